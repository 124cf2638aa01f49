import type { Cursor } from './cursor.js'
import { type Integers, unpack } from './unpack.js'

/** Fills `out` from the RLE / bit-packing hybrid encoding. */
export function decodeHybrid(cursor: Cursor, bitWidth: number, out: Integers): void {
  let filled = 0
  while (filled < out.length) {
    const header = cursor.varint()
    const isPacked = (header & 1) === 1
    const runLength = (header >>> 1) * (isPacked ? 8 : 1)
    const end = Math.min(filled + runLength, out.length)
    if (isPacked) {
      // Some writers stop the last run at its last value, short of a whole group of eight.
      const byteLength = Math.ceil(((end - filled) * bitWidth) / 8)
      cursor.need(byteLength)
      unpack(cursor.bytes, cursor.position, bitWidth, out, filled, end)
      cursor.position += byteLength
    } else {
      out.fill(cursor.uint(Math.ceil(bitWidth / 8)), filled, end)
    }
    filled = end
  }
}
