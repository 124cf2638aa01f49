import type { Cursor } from '../codecs/cursor.js'
import { type Integers, unpack } from './unpack.js'

/** Fills `out` from the RLE / bit-packing hybrid encoding, and returns the largest value. */
export function decodeHybrid(cursor: Cursor, bitWidth: number, out: Integers): number {
  let largest = 0
  let filled = 0
  while (filled < out.length) {
    const header = cursor.varint()
    const isPacked = (header & 1) === 1
    const runLength = (header >>> 1) * (isPacked ? 8 : 1)
    const end = Math.min(filled + runLength, out.length)
    if (isPacked) {
      // Some writers stop the last run at its last value, short of a whole group of eight.
      largest = Math.max(largest, unpack(cursor, bitWidth, out, filled, end))
    } else {
      const value = cursor.uint((bitWidth + 7) >> 3)
      if (runLength > 0) largest = Math.max(largest, value)
      // A call of `fill` costs as much as a few dozen stores.
      if (runLength > 48) out.fill(value, filled, end)
      else for (let i = filled; i < end; i++) out[i] = value
    }
    filled = end
  }
  return largest
}

/** Whether the encoding starts with one run of `count` or more times `value`, which fits a byte. */
export function startsWithRun(cursor: Cursor, value: number, count: number): boolean {
  const { position } = cursor
  const header = cursor.varint()
  const isRun = (header & 1) === 0 && header >>> 1 >= count && cursor.byte() === value
  cursor.position = position
  return isRun
}
