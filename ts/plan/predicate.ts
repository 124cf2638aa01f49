// A test in the forms that kernels and Bloom filters take.
import type { Predicate, Values } from '../backend/contract.js'
import { byteWidthOf, type PrimitiveField } from '../format/fields.js'
import {
  floorDivide,
  JULIAN_EPOCH,
  NANOSECONDS_PER_DAY,
  numberToHalf,
  signedByteLength,
  toLittleEndian,
} from '../format/numbers.js'
import { compareKeys, type Key, Order, type Ordering, orderingOf } from '../format/order.js'
import { xxhash64 } from '../format/xxhash.js'
import type { Test } from './condition.js'
import { has, type KeySet } from './key-set.js'
import { nextKey } from './operands.js'

/** Past this many values, a filter says "maybe" to one of them almost always. */
const MAX_BLOOM_KEYS = 256

/** The keys that a cut can stand for, from the first to just past the last. */
function rangeOf({ order }: Ordering): [Key, Key] | undefined {
  if (order === Order.UNSIGNED) return [0n, 2n ** 64n]
  if (order === Order.SIGNED) return [-(2n ** 63n), 2n ** 63n]
  if (order === Order.INT96) return [-(2n ** 90n), 2n ** 90n]
  return order === Order.DECIMAL ? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY] : undefined
}

function clamp(keys: KeySet, ordering: Ordering): KeySet {
  const range = rangeOf(ordering)
  return range
    ? { startsInside: has(keys, range[0]), cuts: keys.cuts.filter(cut => cut > range[0] && cut < range[1]) }
    : keys
}

function cutBytes(key: Key, order: number): Uint8Array {
  if (typeof key === 'object') return key
  if (typeof key === 'number') return new Uint8Array(Float64Array.of(key).buffer)
  if (order === Order.DECIMAL) return toLittleEndian(key, signedByteLength(key)).reverse()
  const day = floorDivide(key, NANOSECONDS_PER_DAY)
  return new Uint8Array(BigInt64Array.of(day + JULIAN_EPOCH, key - day * NANOSECONDS_PER_DAY).buffer)
}

function joinCuts(cuts: Uint8Array[]): Values {
  const offsets = new Int32Array(cuts.length + 1)
  for (const [index, cut] of cuts.entries()) offsets[index + 1] = offsets[index] + cut.length
  const bytes = new Uint8Array(offsets[cuts.length])
  for (const [index, cut] of cuts.entries()) bytes.set(cut, offsets[index])
  return { count: cuts.length, bytes, offsets }
}

function cutValues(cuts: Key[], order: number): Values {
  if (order !== Order.SIGNED && order !== Order.UNSIGNED) return joinCuts(cuts.map(cut => cutBytes(cut, order)))
  const offsets = new Int32Array(cuts.length + 1).map((_, index) => 8 * index)
  return { count: cuts.length, bytes: new Uint8Array(new BigInt64Array(cuts as bigint[]).buffer), offsets }
}

const predicates = new WeakMap<Test, Predicate>()

export function predicateOf(test: Test): Predicate {
  let predicate = predicates.get(test)
  if (!predicate) {
    const ordering = orderingOf(test.leaf.field)
    const { startsInside, cuts } = clamp(test.keys, ordering)
    predicate = {
      ...ordering,
      startsInside,
      matchesNaN: test.matchesNaN,
      cuts: cutValues(cuts, ordering.order),
    }
    predicates.set(test, predicate)
  }
  return predicate
}

/** A schema can claim any width for a decimal, and each key would be padded to it. */
const MAX_HASHED_WIDTH = 64

/** Every way in which a value with this key may be stored, or undefined if they cannot be listed. */
function storedForms(field: PrimitiveField, key: Key): Uint8Array[] | undefined {
  const { order, bitWidth } = orderingOf(field)
  const width = byteWidthOf(field)
  if (typeof key === 'object') return [key]
  if (width === undefined || width > MAX_HASHED_WIDTH || order === Order.INT96) return undefined
  if (typeof key === 'number') {
    const toItems = (value: number): ArrayBufferView =>
      bitWidth === 16 ? Uint16Array.of(numberToHalf(value)) : (bitWidth === 32 ? Float32Array : Float64Array).of(value)
    // A filter holds the two zeros under different hashes.
    return (key === 0 ? [0, -0] : [key]).map(value => new Uint8Array(toItems(value).buffer))
  }
  if (order === Order.DECIMAL) return [toLittleEndian(key, width).reverse()]
  // Writers differ on whether a small integer keeps its sign in 32 bits.
  const forms = bitWidth < 32 ? new Set([BigInt.asIntN(bitWidth, key), BigInt.asUintN(bitWidth, key)]) : [key]
  return Array.from(forms, form => toLittleEndian(form, width))
}

/** The hashes of a test's keys, if it has only a few single ones. */
export function bloomHashesOf({ keys, leaf }: Test): bigint[] | undefined {
  const { startsInside, cuts } = keys
  if (startsInside || cuts.length % 2 === 1) return undefined
  const hashes: bigint[] = []
  for (let i = 0; i < cuts.length; i += 2) {
    // Neighbouring keys have run together, so each range is counted through.
    for (
      let key: Key | undefined = cuts[i];
      key !== undefined && compareKeys(key, cuts[i + 1]) < 0;
      key = nextKey(key)
    ) {
      const forms = key === Number.NEGATIVE_INFINITY ? undefined : storedForms(leaf.field, key)
      if (!forms || hashes.length >= MAX_BLOOM_KEYS) return undefined
      hashes.push(...forms.map(xxhash64))
    }
  }
  return hashes
}
