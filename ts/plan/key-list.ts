// A long `$or` whose terms each name one value of the same few columns. One pass with a hash set tests them all.
import { compareKeys, type Key } from '../format/order.js'
import type { Leaf } from '../format/schema.js'
import { type Condition, isByKeys, not, type Test } from './condition.js'
import { nextKey } from './operands.js'

/** Up to here, a pass of the kernels for each test is as fast. */
const MAX_SEPARATE_TERMS = 16

/** A key in a form that a Map compares by value. */
export type Mappable = Exclude<Key, Uint8Array> | string

export function mappable(key: Key): Mappable {
  if (typeof key !== 'object') return key
  let text = ''
  for (const byte of key) text += String.fromCharCode(byte)
  return text
}

export interface KeyList {
  /** For each column a test, which says where the column is, and numbers for the values that the terms name. */
  columns: { test: Test; ids: Map<Mappable, number> }[]
  /** The numbers of each term, joined by commas. */
  terms: Set<string>
  /** The terms of any other form. */
  others: Condition[]
}

function onlyKeyOf(part: Condition): Key | undefined {
  if (part.kind !== 'test' || !isByKeys(part) || part.field !== part.leaf.field || part.undecidable) return undefined
  const { keys, matchesNull, matchesNaN, leaf } = part
  if (matchesNull || matchesNaN || keys.startsInside || keys.cuts.length !== 2) return undefined
  const next = leaf.field.physicalType === 'BOOLEAN' ? undefined : nextKey(keys.cuts[0])
  return next !== undefined && compareKeys(next, keys.cuts[1]) === 0 ? keys.cuts[0] : undefined
}

function findKeyList(parts: Condition[]): KeyList | undefined {
  const list: KeyList = { columns: [], terms: new Set(), others: [] }
  for (const part of parts) {
    const tests =
      part.kind === 'all' && part.parts.every(each => onlyKeyOf(each) !== undefined) ? (part.parts as Test[]) : []
    const byLeaf = new Map<Leaf, Test>(tests.map(test => [test.leaf, test]))
    if (list.columns.length === 0) list.columns = Array.from(byLeaf.values(), test => ({ test, ids: new Map() }))
    const fits =
      tests.length > 0 &&
      tests.length === list.columns.length &&
      list.columns.every(({ test }) => byLeaf.has(test.leaf))
    if (!fits) {
      list.others.push(part)
      continue
    }
    const numbers = list.columns.map(({ test, ids }) => {
      const key = mappable(byLeaf.get(test.leaf)?.keys.cuts[0] as Key)
      if (!ids.has(key)) ids.set(key, ids.size)
      return ids.get(key)
    })
    list.terms.add(numbers.join())
  }
  return list.terms.size > 0 ? list : undefined
}

const known = new WeakMap<Condition, KeyList | undefined>()

export function keyListOf(condition: Condition): KeyList | undefined {
  if (condition.kind !== 'any' || condition.parts.length <= MAX_SEPARATE_TERMS) return undefined
  if (!known.has(condition)) known.set(condition, findKeyList(condition.parts))
  return known.get(condition)
}

const complements = new WeakMap<Condition, Condition | undefined>()

/** The negation of `condition`, if that is a list of keys. Removing listed rows keeps those that pass such a condition. */
export function negatedKeyList(condition: Condition): Condition | undefined {
  if (condition.kind !== 'all' || condition.parts.length <= MAX_SEPARATE_TERMS) return undefined
  if (!complements.has(condition)) {
    const complement = not(condition)
    complements.set(condition, keyListOf(complement) && complement)
  }
  return complements.get(condition)
}

/** The tests that are worth a look at Bloom filters, dictionaries and page indexes each. */
export function separateTestsOf(condition: Condition): Test[] {
  if (condition.kind === 'test') return [condition]
  if (negatedKeyList(condition)) return []
  return (keyListOf(condition)?.others ?? condition.parts).flatMap(separateTestsOf)
}
