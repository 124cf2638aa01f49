// Bitmaps as Arrow has them: lowest bit first, spare bits zero.
import { viewOf } from '../support/bytes.js'

export const bitAt = (bitmap: Uint8Array, index: number): number => (bitmap[index >>> 3] >> (index & 7)) & 1

export const emptyBitmap = (length: number): Uint8Array => new Uint8Array(Math.ceil(length / 8))

function onesIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x5555_5555)
  const fours = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333)
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24
}

export function countBits(bitmap: Uint8Array): number {
  const view = viewOf(bitmap)
  let count = 0
  let at = 0
  for (; at + 4 <= bitmap.length; at += 4) count += onesIn(view.getInt32(at))
  for (; at < bitmap.length; at++) count += onesIn(bitmap[at])
  return count
}

export function sliceBits(bitmap: Uint8Array, start: number, end: number): Uint8Array {
  const out = emptyBitmap(end - start)
  const first = start >>> 3
  const shift = start & 7
  let i = 0
  // A view costs more than a few bytes do.
  if (out.length > 64) {
    const [from, to] = [viewOf(bitmap), viewOf(out)]
    for (const last = Math.min(out.length, bitmap.length - first) - 4; i < last; i += 4)
      to.setInt32(i, (from.getInt32(first + i, true) >>> shift) | ((bitmap[first + i + 4] << 24) << (8 - shift)), true)
  }
  for (; i < out.length; i++) {
    const next = first + i + 1 < bitmap.length ? bitmap[first + i + 1] : 0
    out[i] = ((next << 8) | bitmap[first + i]) >> shift
  }
  if ((end - start) & 7) out[out.length - 1] &= (1 << ((end - start) & 7)) - 1
  return out
}

/** Null stands for a bitmap with every bit set. */
export function bothSet(a: Uint8Array | null, b: Uint8Array | null): Uint8Array | null {
  return a && b ? a.map((byte, index) => byte & b[index]) : (a ?? b)
}

export function setBit(bitmap: Uint8Array, index: number): void {
  bitmap[index >>> 3] |= 1 << (index & 7)
}

export function setBits(bitmap: Uint8Array, start: number, end: number): void {
  for (; start < end && start & 7; start++) setBit(bitmap, start)
  for (; start < end && end & 7; end--) setBit(bitmap, end - 1)
  if (start < end) bitmap.fill(255, start >>> 3, end >>> 3)
}

/** Sets in `to`, from `at` on, the bits that are set in `from[start..end)`. */
export function copyBits(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  const bits = sliceBits(from, start, end)
  for (let i = 0; i < bits.length; i++) {
    const shifted = bits[i] << (at & 7)
    to[(at >>> 3) + i] |= shifted
    if (shifted > 255) to[(at >>> 3) + i + 1] |= shifted >>> 8
  }
}

/** The first set bit from `start` on, or else the bitmap's length in bits. */
export function nextSetBit(bitmap: Uint8Array, start: number): number {
  let index = start >>> 3
  let byte = bitmap[index] & (255 << (start & 7))
  while (byte === 0 && ++index < bitmap.length) byte = bitmap[index]
  return byte === 0 ? 8 * bitmap.length : 8 * index + 31 - Math.clz32(byte & -byte)
}

/** The positions of the set bits, unless there are more than `most`. The bitmap starts at a multiple of 4. */
export function fewSetBits(bitmap: Uint8Array, most: number): number[] | undefined {
  const words = new Int32Array(bitmap.buffer, bitmap.byteOffset, bitmap.length >>> 2)
  const positions: number[] = []
  for (let i = 0; i < words.length; i++) {
    for (let word = words[i]; word !== 0; word &= word - 1) {
      if (positions.push(32 * i + 31 - Math.clz32(word & -word)) > most) return undefined
    }
  }
  for (let bit = 32 * words.length; bit < 8 * bitmap.length; bit++) if (bitAt(bitmap, bit)) positions.push(bit)
  return positions
}

/** One bit for each of `flags`, which are 0 or 1. */
export function packFlags(flags: Uint8Array): Uint8Array {
  const bitmap = new Uint8Array(Math.ceil(flags.length / 8))
  for (let i = 0; i < flags.length; i++) bitmap[i >>> 3] |= flags[i] << (i & 7)
  return bitmap
}

/** Without a bitmap, every slot is present. */
export const isPresent = (present: Uint8Array | null, slot: number): boolean => !present || bitAt(present, slot) === 1
