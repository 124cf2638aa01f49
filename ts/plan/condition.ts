// A filter in its checked form: tests of single columns, joined by "all" and "any". Negation is folded into the tests.

import type { Box } from '../format/box.js'
import type { Field } from '../format/fields.js'
import type { Leaf } from '../format/schema.js'
import type { ParquetError } from '../support/errors.js'
import { complement, intersectAll, type KeySet, uniteAll } from './key-set.js'
import type { KeyTable, PairTable } from './lists/key-table.js'
import type { ValueList } from './lists/value-list.js'
import type { TextPattern } from './text-pattern.js'

export interface Test {
  kind: 'test'
  /** As the filter names it. */
  name: string
  /** The names of the groups around the field, and its own. */
  path: string[]
  /** A primitive, or else a group, list or map, of which only null and `some` can be asked. */
  field: Field
  /** The field's own column, or its first. */
  leaf: Leaf
  /** The definition level at which the field is not null. */
  level: number
  keys: KeySet
  matchesNull: boolean
  matchesNaN: boolean
  /** Each of these five decides in place of `keys`, which then hold every key. This one has the values of a long `$in`. */
  among?: ValueList
  /** What a geometry must meet. */
  box?: Box
  pattern?: TextPattern
  /** What one element of a list, or one entry of a map, must pass. */
  some?: Condition
  /** What the value of a Variant must pass, what the filter wants of which member, and the Variant's columns. */
  variant?: { matches(value: unknown): boolean; path: string | undefined; wanted: unknown; leaves: Leaf[] }
  /** Whether a value that is not null passes just if it fails the one of those five. */
  isNegated?: boolean
  /** Some of `keys`, of which it cannot be known whether they match. A row that holds one ends the read with `error`. */
  undecidable?: { test: Test; error: ParquetError }
}

/** The terms of an "any" that each name one value of the same columns, in a form that one pass can test. */
export interface KeyList {
  /** A test says where the column is. `tuples` numbers the pairs of a tuple of the columns before and one of `ids`. */
  columns: { test: Test; ids: KeyTable; tuples: PairTable }[]
  /** What the terms ask of one more column, by the numbers of their tuples. */
  rest: { test: Test; ofTuples: Test[] } | undefined
}

/** "All" of no parts is true, and "any" of none false. */
export interface Group {
  kind: 'all' | 'any'
  parts: Condition[]
  /** Stands for the parts. Of "all", it has the rows that fail. */
  list?: KeyList
}

export type Condition = Test | Group

export const ALWAYS: Condition = { kind: 'all', parts: [] }
export const NEVER: Condition = { kind: 'any', parts: [] }

export const isNever = (condition: Condition): boolean => condition.kind === 'any' && condition.parts.length === 0

export const isAlways = (condition: Condition): boolean => condition.kind === 'all' && condition.parts.length === 0

export const isByKeys = (test: Test): boolean => !(test.among ?? test.box ?? test.pattern ?? test.some ?? test.variant)

export const testsOf = (condition: Condition): Test[] =>
  condition.kind === 'test' ? [condition] : condition.parts.flatMap(testsOf)

/** With the tests of elements. */
export const allTestsOf = (condition: Condition): Test[] =>
  testsOf(condition).flatMap(test => (test.some ? [test, ...allTestsOf(test.some)] : test))

export function not(condition: Condition): Condition {
  if (condition.kind !== 'test')
    return { kind: condition.kind === 'all' ? 'any' : 'all', parts: condition.parts.map(not) }
  const opposite = { ...condition, matchesNull: !condition.matchesNull, matchesNaN: !condition.matchesNaN }
  if (isByKeys(condition)) opposite.keys = complement(condition.keys)
  else opposite.isNegated = !condition.isNegated
  return opposite
}

/** The same test by its keys, if it is of a long `$in`. */
export function withKeys(test: Test): Test {
  const { among, isNegated, ...rest } = test
  return among ? { ...rest, keys: isNegated ? complement(among.keys) : among.keys } : test
}

const isConstant = (part: Condition): boolean => part.kind !== 'test' && part.parts.length === 0

function merge(kind: Group['kind'], tests: Test[]): Test {
  const quantifier = kind === 'all' ? 'every' : 'some'
  return {
    ...tests[0],
    keys: (kind === 'all' ? intersectAll : uniteAll)(tests.map(test => test.keys)),
    matchesNull: tests[quantifier](test => test.matchesNull),
    matchesNaN: tests[quantifier](test => test.matchesNaN),
  }
}

/** Tests of one field become one, so that its column is gone through once. */
function join(kind: Group['kind'], conditions: Condition[]): Condition {
  if (conditions.length === 1) return conditions[0]
  const parts: Condition[] = []
  const testsByField = new Map<Field, Test[]>()
  for (const condition of conditions) {
    for (const part of condition.kind === kind ? condition.parts : [condition]) {
      if (isConstant(part)) return part
      if (part.kind !== 'test' || !isByKeys(part)) parts.push(part)
      else if (!testsByField.get(part.field)?.push(part)) testsByField.set(part.field, [part])
    }
  }
  for (const tests of testsByField.values()) parts.push(tests.length === 1 ? tests[0] : merge(kind, tests))
  return parts.length === 1 ? parts[0] : { kind, parts }
}

export const all = (conditions: Condition[]): Condition => join('all', conditions)

export const any = (conditions: Condition[]): Condition => join('any', conditions)

type Replace<Part> = (part: Part) => Condition

/** A group that has a `list` is not taken apart, but goes to `replaceList`. */
export function substitute(condition: Condition, replace: Replace<Test>, replaceList?: Replace<Group>): Condition {
  if (condition.kind === 'test') return replace(condition)
  if (condition.list) return replaceList?.(condition) ?? condition
  const { kind } = condition
  const parts = condition.parts.map(part => substitute(part, replace, replaceList))
  // What has been worked out for a condition stays with it while it is unchanged.
  if (parts.length > 1 && parts.every((part, index) => part === condition.parts[index] && !isConstant(part)))
    return condition
  const deciding = parts.find(part => isConstant(part) && part.kind !== kind)
  const open = parts.filter(part => !isConstant(part))
  return deciding ?? (open.length === 1 ? open[0] : { kind, parts: open })
}

/** As `substitute`, for the tests of elements too. */
export const substituteAll = (condition: Condition, replace: Replace<Test>, replaceList?: Replace<Group>): Condition =>
  substitute(
    condition,
    test => replace(test.some ? { ...test, some: substituteAll(test.some, replace, replaceList) } : test),
    replaceList,
  )

/** A dataset asks for each of its files, and a condition may have thousands of tests. */
const knownLeaves = new WeakMap<Condition, Leaf[]>()

/** Each once, with those of the tests of elements. */
export function leavesOf(condition: Condition): Leaf[] {
  if (!knownLeaves.has(condition))
    knownLeaves.set(condition, [...new Set(allTestsOf(condition).flatMap(test => test.variant?.leaves ?? test.leaf))])
  return knownLeaves.get(condition) as Leaf[]
}

/** What is left once `failed` tests are known to match no row. */
export const without = (condition: Condition, failed: Set<Test>): Condition =>
  substitute(condition, test => (failed.has(test) ? NEVER : test))
