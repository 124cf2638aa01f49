// A filter in its checked form: tests of single columns, joined by "all" and "any". Negation is folded into the tests.

import type { Box } from '../format/box.js'
import type { Field } from '../format/fields.js'
import type { Leaf } from '../format/schema.js'
import type { ParquetError } from '../support/errors.js'
import { complement, intersectAll, type KeySet } from './key-set.js'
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
  /** Each of these four decides in place of `keys`, which then hold every key. A geometry must meet the box. */
  box?: Box
  pattern?: TextPattern
  /** What one element of a list, or one entry of a map, must pass. */
  some?: Condition
  /** What the value of a Variant must pass, and the columns that it is made from. */
  variant?: { matches(value: unknown): boolean; leaves: Leaf[] }
  /** Whether a value that is not null passes just if it fails the one of those four. */
  isNegated?: boolean
  /** Some of `keys`, of which it cannot be known whether they match. A row that holds one ends the read with `error`. */
  undecidable?: { test: Test; error: ParquetError }
}

/** "All" of no parts is true, and "any" of none false. */
export type Condition = Test | { kind: 'all' | 'any'; parts: Condition[] }

export const ALWAYS: Condition = { kind: 'all', parts: [] }
export const NEVER: Condition = { kind: 'any', parts: [] }

export const isNever = (condition: Condition): boolean => condition.kind === 'any' && condition.parts.length === 0

export const isByKeys = (test: Test): boolean => !(test.box ?? test.pattern ?? test.some ?? test.variant)

export const testsOf = (condition: Condition): Test[] =>
  condition.kind === 'test' ? [condition] : condition.parts.flatMap(testsOf)

export function not(condition: Condition): Condition {
  if (condition.kind !== 'test')
    return { kind: condition.kind === 'all' ? 'any' : 'all', parts: condition.parts.map(not) }
  const { keys, matchesNull, matchesNaN } = condition
  if (!isByKeys(condition)) return { ...condition, isNegated: !condition.isNegated, matchesNull: !matchesNull }
  return { ...condition, keys: complement(keys), matchesNull: !matchesNull, matchesNaN: !matchesNaN }
}

/** Tests of one field become one, so that its column is gone through once. */
export function all(conditions: Condition[]): Condition {
  const parts: Condition[] = []
  const testsByField = new Map<Field, Test[]>()
  for (const part of conditions.flatMap(condition => (condition.kind === 'all' ? condition.parts : [condition]))) {
    if (isNever(part)) return NEVER
    if (part.kind !== 'test' || !isByKeys(part)) parts.push(part)
    else if (testsByField.has(part.field)) testsByField.get(part.field)?.push(part)
    else testsByField.set(part.field, [part])
  }
  for (const tests of testsByField.values()) {
    parts.push({
      ...tests[0],
      keys: intersectAll(tests.map(test => test.keys)),
      matchesNull: tests.every(test => test.matchesNull),
      matchesNaN: tests.every(test => test.matchesNaN),
    })
  }
  return parts.length === 1 ? parts[0] : { kind: 'all', parts }
}

export const any = (conditions: Condition[]): Condition => not(all(conditions.map(not)))

const isConstant = (part: Condition): boolean => part.kind !== 'test' && part.parts.length === 0

export function substitute(condition: Condition, replace: (test: Test) => Condition): Condition {
  if (condition.kind === 'test') return replace(condition)
  const { kind } = condition
  const parts = condition.parts.map(part => substitute(part, replace))
  // What is known of a condition, such as that it is a list of keys, stays with it while it is unchanged.
  if (parts.length > 1 && parts.every((part, index) => part === condition.parts[index] && !isConstant(part)))
    return condition
  const deciding = parts.find(part => isConstant(part) && part.kind !== kind)
  const open = parts.filter(part => !isConstant(part))
  return deciding ?? (open.length === 1 ? open[0] : { kind, parts: open })
}

/** As `substitute`, for the tests of elements too. */
export const substituteAll = (condition: Condition, replace: (test: Test) => Condition): Condition =>
  substitute(condition, test => replace(test.some ? { ...test, some: substituteAll(test.some, replace) } : test))

/** With those of the tests of elements. */
export const leavesOf = (condition: Condition): Leaf[] =>
  testsOf(condition).flatMap(({ leaf, some, variant }) => [
    ...(variant?.leaves ?? [leaf]),
    ...(some ? leavesOf(some) : []),
  ])

/** What is left once `failed` tests are known to match no row. */
export const without = (condition: Condition, failed: Set<Test>): Condition =>
  substitute(condition, test => (failed.has(test) ? NEVER : test))
