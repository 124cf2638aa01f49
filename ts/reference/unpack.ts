import type { Cursor } from '../codecs/cursor.js'

export type Integers = Uint8Array | Uint32Array

/** The `bitWidth` (up to 32) bits that start `bitOffset` bits into `bytes`, lowest first. */
export function readBits(bytes: Uint8Array, bitOffset: number, bitWidth: number): number {
  let at = Math.floor(bitOffset / 8)
  let skipped = bitOffset % 8
  let value = 0
  for (let filled = 0; filled < bitWidth; filled += 8 - skipped, skipped = 0) {
    value |= (bytes[at++] >>> skipped) << filled
  }
  return (bitWidth === 32 ? value : value & ~(-1 << bitWidth)) >>> 0
}

/** Fills `out[start..end)` with values packed lowest bit first, and returns the largest. */
export function unpack(cursor: Cursor, bitWidth: number, out: Integers, start: number, end: number): number {
  const { bytes, view, position, remaining } = cursor
  const byteLength = Math.ceil(((end - start) * bitWidth) / 8)
  cursor.skip(byteLength)
  // One load of four bytes holds any value of up to 25 bits. The last few of a page go byte by byte.
  const loadableBytes = bitWidth > 25 ? 0 : Math.max(Math.min(remaining - 3, 2 ** 27), 0)
  const loadable = byteLength <= loadableBytes ? end - start : Math.floor((8 * loadableBytes) / bitWidth)
  const split = start + (loadable & ~3)
  let largest = unpackInFours(view, position, bitWidth, out, start, split)
  for (let i = split; i < end; i++) {
    out[i] = readBits(bytes, position * 8 + (i - start) * bitWidth, bitWidth)
    largest = Math.max(largest, out[i])
  }
  return largest
}

const loadBits = (view: DataView, at: number, bit: number): number =>
  view.getInt32((at + (bit >> 3)) | 0, true) >> (bit & 7)

/** Four at a time, because engines check the arrays anew in each round. */
function unpackInFours(
  view: DataView,
  at: number,
  bitWidth: number,
  out: Integers,
  start: number,
  end: number,
): number {
  const mask = (1 << bitWidth) - 1
  let largest = 0
  for (let i = start, bit = 0; i < end; i += 4, bit += 4 * bitWidth) {
    const a = loadBits(view, at, bit) & mask
    const b = loadBits(view, at, bit + bitWidth) & mask
    const c = loadBits(view, at, bit + 2 * bitWidth) & mask
    const d = loadBits(view, at, bit + 3 * bitWidth) & mask
    out[i] = a
    out[i + 1] = b
    out[i + 2] = c
    out[i + 3] = d
    if (a > largest || b > largest || c > largest || d > largest) largest = Math.max(largest, a, b, c, d)
  }
  return largest
}

/** The old BIT_PACKED encoding of levels, highest bit first. Returns the largest. */
export function unpackHighestFirst(bytes: Uint8Array, bitWidth: number, out: Uint8Array): number {
  let largest = 0
  for (let i = 0, bit = 0; i < out.length; i++) {
    let value = 0
    for (let k = 0; k < bitWidth; k++, bit++)
      value = (value << 1) | ((bytes[Math.floor(bit / 8)] >> (7 - (bit % 8))) & 1)
    out[i] = value
    largest = Math.max(largest, value)
  }
  return largest
}
