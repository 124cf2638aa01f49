// One read's filter, translated for each file of a dataset.
import type { Schema } from '../../format/fields.js'
import { mayMatch } from '../../plan/bounds.js'
import {
  allTestsOf,
  type Condition,
  isAlways,
  isNever,
  leavesOf,
  NEVER,
  substitute,
  substituteAll,
  type Test,
} from '../../plan/condition.js'
import type { Columns } from '../../plan/projection.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { Filtering } from '../../read/filter/filtering.js'
import { lazy } from '../../support/lazy.js'
import type { Member } from '../list/member.js'
import type { Defaults } from '../schema/adapt.js'
import { needsValues, testInFile, testPartition } from './conditions.js'

const loadConvertedTest = lazy(() => import('./converted-test.js'))

export type Constants = ReadonlyMap<string, unknown>

/** With the tests of partition keys decided. */
export function inPartition(condition: Condition, values: Constants): Condition {
  if (!leavesOf(condition).some(leaf => values.has(leaf.path[0]))) return condition
  return substitute(condition, test =>
    values.has(test.path[0]) ? testPartition(test, values.get(test.path[0])) : test,
  )
}

/** Without the tests that the member's bounds show no row to pass. */
function withinBounds(condition: Condition, member: Member): Condition {
  if (!member.boundsOf) return condition
  return substitute(condition, test => {
    const summary = member.boundsOf?.(test.leaf)
    return !summary || mayMatch(test, summary) ? test : NEVER
  })
}

/** Files that were written alike share one schema, and with it this work. */
export class OncePerSchema<T> {
  readonly #make: (columns: Columns) => T
  readonly #made = new Map<Schema, T>()

  constructor(make: (columns: Columns) => T) {
    this.#make = make
  }

  of(columns: Columns): T {
    return this.#made.get(columns.schema) ?? this.#add(columns)
  }

  #add(columns: Columns): T {
    const made = this.#make(columns)
    this.#made.set(columns.schema, made)
    return made
  }
}

interface Translation {
  /** With the file's columns. It is right only if no test needs values. */
  condition: Condition
  needingValues: Test[]
}

export class FileFilters {
  readonly #condition: Condition
  readonly #columns: Columns
  readonly #defaults: Defaults
  readonly #inPartitions = new WeakMap<Constants, Condition>()
  readonly #testsIn = new OncePerSchema(() => new WeakMap<Test, Condition>())
  readonly #translationsIn = new OncePerSchema(() => new WeakMap<Condition, Translation>())

  constructor(condition: Condition, columns: Columns, defaults: Defaults) {
    this.#defaults = defaults
    this.#condition = condition
    this.#columns = columns
  }

  /** What rules the file out without its own footer, if anything does. `values` are those of its folders. */
  skips(member: Member, values: Constants): 'partition' | 'statistics' | undefined {
    const { summary } = member
    const inFolder = this.#inPartition(values)
    if (isNever(inFolder)) return 'partition'
    if (member.mayPass && isNever(substitute(inFolder, test => (member.mayPass?.(test) ? test : NEVER))))
      return 'partition'
    const condition = withinBounds(inFolder, member)
    if (isNever(condition)) return 'statistics'
    const inFile = summary && this.#translation(condition, summary.footer)
    if (!inFile || inFile.needingValues.length > 0) return undefined
    const filtering = new Filtering(summary.footer, inFile.condition)
    return summary.rowGroups.some(rowGroup => filtering.passesStatistics(rowGroup)) ? undefined : 'statistics'
  }

  /** Whether the values alone show that every row passes. */
  passesAll(values: Constants): boolean {
    return isAlways(this.#inPartition(values))
  }

  async of(file: OpenFile, values: Constants, options: ResolvedOptions): Promise<Filtering> {
    const { footer } = file
    const condition = this.#inPartition(values)
    const inFile = this.#translation(condition, footer)
    if (inFile.needingValues.length === 0) return new Filtering(footer, inFile.condition)
    const { testsByValues } = await loadConvertedTest()
    const byValues = await testsByValues(
      inFile.needingValues,
      test => this.#translate(test, footer) as Test,
      file,
      options,
    )
    return new Filtering(
      footer,
      substituteAll(condition, test => byValues.get(test) ?? this.#translate(test, footer)),
    )
  }

  #inPartition(values: Constants): Condition {
    const condition = this.#inPartitions.get(values) ?? inPartition(this.#condition, values)
    this.#inPartitions.set(values, condition)
    return condition
  }

  #translate(test: Test, file: Columns): Condition {
    const known = this.#testsIn.of(file)
    if (!known.has(test)) known.set(test, testInFile(test, file, this.#columns, this.#defaults))
    return known.get(test) as Condition
  }

  #translation(condition: Condition, file: Columns): Translation {
    const known = this.#translationsIn.of(file)
    const needsFileValues = (test: Test): boolean => {
      const inFile = this.#translate(test, file)
      return inFile.kind === 'test' && needsValues(test, inFile)
    }
    const translation = known.get(condition) ?? {
      condition: substituteAll(condition, test => this.#translate(test, file)),
      needingValues: allTestsOf(condition).filter(needsFileValues),
    }
    known.set(condition, translation)
    return translation
  }
}
