import { viewOf } from './bytes.js'

/** Entry `256 * k + b` is the remainder of byte `b` followed by `k` zero bytes, for eight bytes a step. */
const TABLE = new Int32Array(8 * 256)
for (let i = 0; i < TABLE.length; i++) {
  let remainder = i < 256 ? i : TABLE[i - 256]
  for (let bit = 0; bit < 8; bit++) remainder = remainder & 1 ? 0xedb88320 ^ (remainder >>> 1) : remainder >>> 1
  TABLE[i] = remainder
}

/** The remainder of four bytes, by the four tables from entry `first` on. */
const remainderOf = (word: number, first: number): number =>
  TABLE[first + 768 + (word & 255)] ^
  TABLE[first + 512 + ((word >>> 8) & 255)] ^
  TABLE[first + 256 + ((word >>> 16) & 255)] ^
  TABLE[first + (word >>> 24)]

/** The CRC-32 of gzip. */
export function crc32(bytes: Uint8Array): number {
  const view = viewOf(bytes)
  let crc = -1
  let i = 0
  for (; i + 8 <= bytes.length; i += 8) {
    crc = remainderOf(crc ^ view.getInt32(i, true), 1024) ^ remainderOf(view.getInt32(i + 4, true), 0)
  }
  for (; i < bytes.length; i++) crc = TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8)
  return ~crc >>> 0
}
