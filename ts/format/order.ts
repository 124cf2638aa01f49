// How the values of a column sort, and a form of them that JavaScript can compare.
import { viewOf } from '../support/bytes.js'
import type { PrimitiveField } from './fields.js'
import { halfToNumber, int32At, int96ToNanoseconds, signedBigEndian } from './numbers.js'

export const Order = {
  SIGNED: 0,
  /** Booleans too. */
  UNSIGNED: 1,
  /** -0 equals 0, and NaN has no place. */
  FLOAT: 2,
  /** As unsigned bytes, which for UTF-8 is by code point. */
  BYTES: 3,
  /** Big-endian two's complement of any length. */
  DECIMAL: 4,
  /** By the time that it stands for. */
  INT96: 5,
} as const

export interface Ordering {
  order: number
  /** For the first three orders. Of an integer only so many low bits count, as when it is read. */
  bitWidth: number
}

/** A number for FLOAT, bytes for BYTES, and otherwise a bigint. */
export type Key = bigint | number | Uint8Array

export function orderingOf({ type, physicalType }: PrimitiveField): Ordering {
  if (type.startsWith('uint')) return { order: Order.UNSIGNED, bitWidth: Number(type.slice(4)) }
  if (type === 'int8' || type === 'int16') return { order: Order.SIGNED, bitWidth: Number(type.slice(3)) }
  if (type === 'float16') return { order: Order.FLOAT, bitWidth: 16 }
  switch (physicalType) {
    case 'BOOLEAN':
      return { order: Order.UNSIGNED, bitWidth: 8 }
    case 'INT32':
    case 'INT64':
      return { order: Order.SIGNED, bitWidth: physicalType === 'INT32' ? 32 : 64 }
    case 'FLOAT':
    case 'DOUBLE':
      return { order: Order.FLOAT, bitWidth: physicalType === 'FLOAT' ? 32 : 64 }
    case 'INT96':
      return { order: Order.INT96, bitWidth: 0 }
    default:
      return { order: type === 'decimal' ? Order.DECIMAL : Order.BYTES, bitWidth: 0 }
  }
}

/** Returns a reader of the keys of values that lie in `bytes` as PLAIN stores them, but for their length. */
export function keyReader({ order, bitWidth }: Ordering, bytes: Uint8Array): (start: number, end: number) => Key {
  const view = viewOf(bytes)
  const spareBits = 32 - bitWidth
  switch (order) {
    case Order.SIGNED:
      if (bitWidth === 64) return at => view.getBigInt64(at, true)
      return at => BigInt((int32At(bytes, at) << spareBits) >> spareBits)
    case Order.UNSIGNED:
      if (bitWidth === 64) return at => view.getBigUint64(at, true)
      return at => BigInt(bitWidth === 8 ? bytes[at] : (int32At(bytes, at) << spareBits) >>> spareBits)
    case Order.FLOAT:
      if (bitWidth === 16) return at => halfToNumber(view.getUint16(at, true))
      return bitWidth === 32 ? at => view.getFloat32(at, true) : at => view.getFloat64(at, true)
    case Order.DECIMAL:
      return (start, end) => signedBigEndian(bytes, start, end)
    case Order.INT96:
      return at => int96ToNanoseconds(bytes, at)
    default:
      return (start, end) => bytes.subarray(start, end)
  }
}

export function compareKeys(a: Key, b: Key): number {
  if (typeof a !== 'object' || typeof b !== 'object') return a < b ? -1 : a > b ? 1 : 0
  const length = Math.min(a.length, b.length)
  for (let i = 0; i < length; i++) if (a[i] !== b[i]) return a[i] - b[i]
  return a.length - b.length
}

/** How many of the ascending `keys` are at or below `key`. */
export function countAtOrBelow(keys: ArrayLike<Key>, key: Key): number {
  let low = 0
  for (let high = keys.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (compareKeys(keys[middle], key) <= 0) low = middle + 1
    else high = middle
  }
  return low
}

/** The least bytes above everything that starts with `prefix`, if there are any. */
export function afterPrefix(prefix: Uint8Array): Uint8Array | undefined {
  const last = prefix.findLastIndex(byte => byte < 255)
  return last < 0 ? undefined : Uint8Array.from(prefix.subarray(0, last + 1), (byte, index) => byte + +(index === last))
}
