// A long `$or` whose terms each name one value of the same few columns, or its negation. One pass tests them all.
import { compareKeys, type Key } from '../../format/order.js'
import type { Leaf } from '../../format/schema.js'
import { any, type Condition, type Group, isByKeys, type KeyList, not, type Test } from '../condition.js'
import { nextKey } from '../operands.js'
import { ABSENT, keyTableFor, PairTable } from './key-table.js'

/** Up to here, a pass of the kernels for each test is as fast. */
const MAX_SEPARATE_TERMS = 16

/** The tables number other keys from 1. */
export const NULL_ID = 0

interface Term {
  /** As the group has it, so negated if the group is of "all". */
  part: Condition
  /** In the order of their leaves. */
  named: { test: Test; key: Key | null }[]
  /** One test of another kind, such as a range. */
  rest: Test | undefined
}

const isPlain = (part: Condition): part is Test =>
  part.kind === 'test' &&
  isByKeys(part) &&
  part.field === part.leaf.field &&
  part.field.type !== 'null' &&
  !part.undecidable

function onlyKeyOf({ keys: { startsInside, cuts }, matchesNull, matchesNaN }: Test): Key | null | undefined {
  if (matchesNaN || startsInside) return undefined
  if (matchesNull) return cuts.length === 0 ? null : undefined
  const next = cuts.length === 2 ? nextKey(cuts[0]) : undefined
  return next !== undefined && compareKeys(next, cuts[1]) === 0 ? cuts[0] : undefined
}

function termOf(part: Condition, isNegated: boolean, numberOf: (leaf: Leaf) => number): Term | undefined {
  const wanted = isNegated ? not(part) : part
  const tests = wanted.kind === 'all' ? wanted.parts : [wanted]
  if (!tests.every(isPlain)) return undefined
  const term: Term = { part, named: [], rest: undefined }
  for (const test of tests) {
    const key = onlyKeyOf(test)
    if (key !== undefined) term.named.push({ test, key })
    else if (term.rest) return undefined
    else term.rest = test
  }
  term.named.sort((a, b) => numberOf(a.test.leaf) - numberOf(b.test.leaf))
  return term.named.length > 0 ? term : undefined
}

function keyListOf(terms: Term[]): KeyList {
  const columns = terms[0].named.map(({ test }) => ({
    test,
    ids: keyTableFor(test.leaf.field, terms.length),
    tuples: new PairTable(terms.length),
  }))
  const rests: Test[][] = []
  for (const { named, rest } of terms) {
    const ids = named.map(({ key }, index) => (key === null ? NULL_ID : columns[index].ids.add(key)))
    // No value of the column is as large as that key.
    if (ids.includes(ABSENT)) continue
    const tuple = ids.reduce((before, id, index) => columns[index].tuples.add(before, id), 0)
    if (rest) {
      rests[tuple] ??= []
      rests[tuple].push(rest)
    }
  }
  const { rest } = terms[0]
  return { columns, rest: rest && { test: rest, ofTuples: rests.map(tests => any(tests) as Test) } }
}

function gather({ kind, parts }: Group): Condition {
  const leaves: Leaf[] = []
  const numberOf = (leaf: Leaf): number => (leaves.includes(leaf) ? leaves.indexOf(leaf) : leaves.push(leaf) - 1)
  const byColumns = new Map<string, Term[]>()
  const gathered: Condition[] = []
  for (const part of parts) {
    const term = termOf(part, kind === 'all', numberOf)
    if (!term) {
      gathered.push(withKeyLists(part))
      continue
    }
    const columns = `${term.named.map(({ test }) => numberOf(test.leaf))} ${term.rest && numberOf(term.rest.leaf)}`
    if (!byColumns.get(columns)?.push(term)) byColumns.set(columns, [term])
  }
  for (const terms of byColumns.values()) {
    const listed = terms.map(({ part }) => part)
    if (terms.length > MAX_SEPARATE_TERMS) gathered.push({ kind, parts: listed, list: keyListOf(terms) })
    else gathered.push(...listed)
  }
  return { kind, parts: gathered }
}

/** The files of a dataset that were written alike have one condition. */
const known = new WeakMap<Condition, Condition>()

/** The same condition, in which the terms of each list of keys are a group of their own. */
export function withKeyLists(condition: Condition): Condition {
  if (condition.kind === 'test')
    return condition.some ? { ...condition, some: withKeyLists(condition.some) } : condition
  if (condition.parts.length <= MAX_SEPARATE_TERMS) return { ...condition, parts: condition.parts.map(withKeyLists) }
  if (!known.has(condition)) known.set(condition, gather(condition))
  return known.get(condition) as Condition
}
