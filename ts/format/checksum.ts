// The checksum that ends the footer, page headers and page indexes of our files.
// docs/contributing/format-tests.md describes it.
import { crc32 } from '../support/crc32.js'

/**
 * The header of an i64 field 15 numbers after the last. The specification's extensions are binary fields numbered
 * 32767, but fastparquet cannot parse that number, and Polars refuses an unknown binary field that is not UTF-8.
 */
const FIELD_HEADER = 0xf6
/** The last two bytes of the field's varint, which tell it from another program's field. */
const TAG = [0xcd, 0x51]
/** The field, and the STOP of the struct. */
const ENDING_BYTES = 9

function endingOf(fields: Uint8Array): number[] {
  const crc = crc32(fields)
  return [FIELD_HEADER, ...[0, 7, 14, 21, 28].map(shift => ((crc >>> shift) & 127) | 128), ...TAG, 0]
}

/** `struct` is the compact form of a Thrift struct. */
export function withChecksum(struct: Uint8Array): Uint8Array {
  const fields = struct.subarray(0, -1)
  const bytes = new Uint8Array(fields.length + ENDING_BYTES)
  bytes.set(fields)
  bytes.set(endingOf(fields), fields.length)
  return bytes
}

/** Found from the end, since damage can lead a parser past it. */
export const hasChecksum = (struct: Uint8Array): boolean =>
  struct.at(-ENDING_BYTES) === FIELD_HEADER && struct.at(-3) === TAG[0] && struct.at(-2) === TAG[1]

/** False for a struct that has none. */
export const failsChecksum = (struct: Uint8Array): boolean =>
  hasChecksum(struct) &&
  endingOf(struct.subarray(0, -ENDING_BYTES)).some((byte, index) => byte !== struct.at(index - ENDING_BYTES))
