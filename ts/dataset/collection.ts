// Many files as one thing to scan.

import { ParquetError } from '../errors.js'
import type { Field, PrimitiveField, Schema } from '../format/fields.js'
import { indexLeaves, type Leaf } from '../format/schema.js'
import type { Requester } from '../io/source.js'
import { type Condition, isNever, substitute, type Test } from '../plan/condition.js'
import { compileFilter, type Filter } from '../plan/filter.js'
import { planRange } from '../plan/plan.js'
import type { Columns } from '../plan/projection.js'
import type { OpenFile } from '../read/context.js'
import { Filtering } from '../read/filtering.js'
import type { ResolvedOptions } from '../read/options.js'
import { type Part, planFiltered, type Scannable, type ScanRequest } from '../read/parts.js'
import { sum } from '../sum.js'
import { fitsAsItIs } from '../write/fields.js'
import { adaptersFor } from './adapt.js'
import { testInFile, testPartition } from './conditions.js'
import { loadMembers, type Member, type Shared } from './member.js'
import { mergeSchemas } from './merge.js'
import { partitionValue } from './partitions.js'

export function columnsOf(fields: Field[]): Columns {
  const { schema, leaves, leafOf } = indexLeaves(structuredClone(fields))
  return { schema, leaves, leafOf: field => leafOf.get(field) as Leaf }
}

const NO_VALUES = new Map<string, unknown>()

export function partitionValues({ partition }: Member, keys: PrimitiveField[]): Map<string, unknown> {
  if (keys.length === 0) return NO_VALUES
  const texts = new Map(partition)
  return new Map(keys.map(field => [field.name, partitionValue(texts.get(field.name) ?? null, field)]))
}

export function allOf(...given: (Filter | undefined)[]): Filter | undefined {
  const filters = given.filter(filter => filter !== undefined)
  return filters.length > 0 ? { $and: filters } : undefined
}

/** With the tests of partition keys decided. */
export function inPartition(condition: Condition, values: Map<string, unknown>): Condition {
  return substitute(condition, test =>
    values.has(test.path[0]) ? testPartition(test, values.get(test.path[0])) : test,
  )
}

/** Files that were written alike share one schema, and with it this work. */
function onceForEachSchema<T>(make: (columns: Columns) => T): (columns: Columns) => T {
  const made = new Map<Schema, T>()
  return columns => {
    if (!made.has(columns.schema)) made.set(columns.schema, make(columns))
    return made.get(columns.schema) as T
  }
}

export interface Choice {
  member: Member
  skippedBy?: 'partition' | 'statistics'
  part?: Part
}

export class Collection implements Scannable {
  readonly name: string | undefined
  readonly members: Member[]
  readonly columns: Columns
  /** The last of the columns. */
  readonly keys: PrimitiveField[]
  readonly closed: AbortSignal
  /** Applies to every read, since the files that it rules out are not here. */
  readonly filter: Filter | undefined
  readonly #shared: Shared

  constructor(
    name: string | undefined,
    members: Member[],
    fields: Field[],
    keys: PrimitiveField[],
    shared: Shared,
    filter?: Filter,
  ) {
    const isKey = (field: Field): boolean => keys.some(key => key.name === field.name)
    this.name = name
    this.members = members
    this.columns = columnsOf([...fields.filter(field => !isKey(field)), ...keys])
    this.keys = keys
    this.closed = shared.closed
    this.filter = filter
    this.#shared = shared
  }

  get rowGroupCount(): number {
    const countOf = ({ file, summary, share }: Member): number =>
      share ? share.end - share.start : (file?.footer.rowGroups.length ?? summary?.rowGroups.length ?? 0)
    return sum(this.members, member => countOf(member))
  }

  async plan({ fields, options, stats }: ScanRequest, signal: AbortSignal): Promise<Part[]> {
    const choices = await this.choose(fields, options, { signal, traffic: stats })
    return choices.flatMap(({ part }) => part ?? [])
  }

  /** For each file, how it would be read, or why not. */
  async choose(fields: Field[], options: ResolvedOptions, requester: Requester): Promise<Choice[]> {
    const filter = allOf(this.filter, options.filter)
    const condition = filter && compileFilter(filter, this.columns, options)
    const testsIn = onceForEachSchema(() => new Map<Test, Condition>())
    const filteringOf = (footer: OpenFile['footer'], values: Map<string, unknown>): Filtering | undefined => {
      const known = testsIn(footer)
      const translate = (test: Test): Condition =>
        known.get(test) ?? (known.set(test, testInFile(test, footer)).get(test) as Condition)
      return condition && new Filtering(footer, substitute(inPartition(condition, values), translate))
    }

    const choices = this.members.map((member): Choice & { values: Map<string, unknown> } => {
      const values = partitionValues(member, this.keys)
      if (condition && isNever(inPartition(condition, values))) return { member, values, skippedBy: 'partition' }
      const bySummary = member.summary && filteringOf(member.summary.footer, values)
      const isRuledOut = bySummary && !member.summary?.rowGroups.some(rowGroup => bySummary.passesStatistics(rowGroup))
      return isRuledOut ? { member, values, skippedBy: 'statistics' } : { member, values }
    })
    const wanted = choices.filter(choice => !choice.skippedBy)
    const late = new Set(wanted.flatMap(({ member }) => (member.file ? [] : [member])))
    const [failure] = await loadMembers([...late], this.#shared, requester)
    if (failure) throw failure

    const isKey = new Set(this.keys.map(key => key.name))
    const adaptersIn = onceForEachSchema(({ schema }) => {
      const [stored, adaptAll] = adaptersFor(
        fields,
        schema.fields.filter(field => !isKey.has(field.name)),
      )
      const isAlike =
        stored.length === fields.length && stored.every((field, index) => fitsAsItIs(field, fields[index]))
      return { stored, adaptAll: isAlike ? undefined : adaptAll }
    })
    let { offset = 0, limit = Number.POSITIVE_INFINITY } = options
    for (const choice of wanted) {
      const { member, values } = choice
      const file = member.file as OpenFile
      if (late.has(member)) this.#checkLateFile(member, file, isKey)
      const filtering = filteringOf(file.footer, values)
      const { start = 0, end = file.footer.rowGroups.length } = member.share ?? {}
      const rowsBefore = (rowGroup: number): number =>
        sum(file.footer.rowGroups.slice(0, rowGroup), ({ rowCount }) => rowCount)
      const all = filtering
        ? planFiltered(file, filtering, options)
        : planRange(file.footer, rowsBefore(start) + offset, limit)
      const plans = all.filter(({ rowGroup }) => rowGroup >= start && rowGroup < end)
      offset = Math.max(offset - rowsBefore(end) + rowsBefore(start), 0)
      for (const plan of plans) limit -= plan.end - plan.start
      const { stored, adaptAll } = adaptersIn(file.footer)
      choice.part = {
        file,
        fields: stored,
        filtering,
        plans,
        adapt:
          adaptAll && (async batch => ({ ...batch, columns: await adaptAll(batch.columns, batch.rowCount, values) })),
      }
    }
    return choices
  }

  /** Its footer had no say in the schema, so it must not need one. */
  #checkLateFile(member: Member, { footer, source }: OpenFile, isKey: Set<string>): void {
    const [ours, theirs] = [this.columns, footer].map(({ schema }) =>
      schema.fields.filter(field => !isKey.has(field.name)),
    )
    const merged = mergeSchemas([
      { name: 'the dataset', fields: ours },
      { name: member.name, fields: theirs },
    ])
    const fits = merged.length === ours.length && merged.every((field, index) => fitsAsItIs(field, ours[index]))
    if (fits && source.byteLength === (member.share?.byteLength ?? source.byteLength)) return
    member.file = undefined
    throw new ParquetError(
      'SOURCE_CHANGED',
      'The file is not the one that the dataset was planned with. Open the folder again.',
      { source: member.name },
    )
  }
}
