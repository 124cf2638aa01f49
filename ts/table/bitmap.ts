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
