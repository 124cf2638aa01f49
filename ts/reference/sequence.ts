// The two steps that Snappy and LZ4 are made of. Each returns the new length of the output.
import type { Cursor } from './cursor.js'
import { copyBytes } from './values.js'

export function copyLiteral(cursor: Cursor, length: number, out: Uint8Array, at: number): number {
  if (length > cursor.remaining || length > out.length - at) cursor.fail()
  copyBytes(cursor.bytes, cursor.position, length, out, at)
  cursor.position += length
  return at + length
}

/** A match may overlap its own output, and so repeat a pattern. */
export function copyMatch(cursor: Cursor, distance: number, length: number, out: Uint8Array, at: number): number {
  if (distance === 0 || distance > at || length > out.length - at) cursor.fail()
  for (let i = at; i < at + length; i++) out[i] = out[i - distance]
  return at + length
}
