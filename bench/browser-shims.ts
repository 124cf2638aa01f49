// What checksum.ts takes from Node, for a page.
const encoder = new TextEncoder()

export const Buffer = { byteLength: (text: string): number => encoder.encode(text).length }

export function crc32(data: string | ArrayBufferView, seed = 0): number {
  const bytes =
    typeof data === 'string' ? encoder.encode(data) : new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
  let crc = ~seed
  for (let i = 0; i < bytes.length; i++) {
    crc ^= bytes[i]
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1))
  }
  return ~crc >>> 0
}
