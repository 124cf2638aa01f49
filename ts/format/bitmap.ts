// Bitmaps as Arrow has them: lowest bit first, spare bits zero.

export const bitAt = (bitmap: Uint8Array, index: number): number => (bitmap[index >>> 3] >> (index & 7)) & 1

export const emptyBitmap = (length: number): Uint8Array => new Uint8Array(Math.ceil(length / 8))

const ONES = new Uint8Array(256)
for (let byte = 1; byte < 256; byte++) ONES[byte] = ONES[byte >> 1] + (byte & 1)

export function countBits(bitmap: Uint8Array): number {
  let count = 0
  for (let i = 0; i < bitmap.length; i++) count += ONES[bitmap[i]]
  return count
}

export function sliceBits(bitmap: Uint8Array, start: number, end: number): Uint8Array {
  const out = emptyBitmap(end - start)
  const first = start >>> 3
  const shift = start & 7
  for (let i = 0; i < out.length; i++) {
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
