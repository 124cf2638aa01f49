/** Entry `256 * k + b` is the remainder of byte `b` followed by `k` zero bytes, for four bytes a step. */
const TABLE = new Int32Array(4 * 256)
for (let i = 0; i < TABLE.length; i++) {
  let remainder = i < 256 ? i : TABLE[i - 256]
  for (let bit = 0; bit < 8; bit++) remainder = remainder & 1 ? 0xedb88320 ^ (remainder >>> 1) : remainder >>> 1
  TABLE[i] = remainder
}

/** The CRC-32 of gzip. */
export function crc32(bytes: Uint8Array): number {
  let crc = -1
  let i = 0
  for (; i + 4 <= bytes.length; i += 4) {
    crc ^= bytes[i] | (bytes[i + 1] << 8) | (bytes[i + 2] << 16) | (bytes[i + 3] << 24)
    crc =
      TABLE[768 + (crc & 255)] ^
      TABLE[512 + ((crc >>> 8) & 255)] ^
      TABLE[256 + ((crc >>> 16) & 255)] ^
      TABLE[crc >>> 24]
  }
  for (; i < bytes.length; i++) crc = TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8)
  return ~crc >>> 0
}
