import { Wire } from '../shape.js'
import { skipValue } from '../skip.js'

/** Fills `positions` with the start of each struct of a list, the first of which is at `at`. Returns the list's end. */
export function findStructs(bytes: Uint8Array, at: number, positions: unknown[]): number {
  for (let i = 0; i < positions.length; i++) {
    positions[i] = at
    at = skipValue(bytes, at, Wire.STRUCT, 0)
  }
  return at
}
