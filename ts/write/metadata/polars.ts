// Polars lists the values of an Enum in the metadata of its Arrow field, and refuses a file that has any other.
import type { BinaryChunk } from '../../table/chunk.js'

export const isEnumKey = (key: string): boolean => key.startsWith('_PL_ENUM_VALUES')

const SEMICOLON = 59

/** `listed` has each value after its length in bytes and a semicolon. */
export function enumHolds(listed: string, { length, offsets, values }: BinaryChunk): boolean {
  const [bytes, decoder] = [new TextEncoder().encode(listed), new TextDecoder()]
  const known = new Set<string>()
  for (let at = 0; at < bytes.length; ) {
    const start = bytes.indexOf(SEMICOLON, at) + 1
    const end = start + Number(decoder.decode(bytes.subarray(at, start - 1)))
    if (start === 0 || !(end >= start)) return false
    known.add(decoder.decode(bytes.subarray(start, end)))
    at = end
  }
  for (let entry = 0; entry < length; entry++)
    if (!known.has(decoder.decode(values.subarray(offsets[entry], offsets[entry + 1])))) return false
  return true
}
