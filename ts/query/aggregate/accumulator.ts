import { emptyBitmap, isPresent, setBit } from '../../format/bitmap.js'
import type { PrimitiveField } from '../../format/fields.js'
import type { ChunkBase, ColumnChunk } from '../../table/chunk.js'
import { withValidity } from '../../table/slice.js'

/** One value for each group. Rows come in file order, so that a result does not depend on the number of threads. */
export interface Accumulator {
  /** Of the result. */
  readonly field: PrimitiveField
  readonly byteLength: number
  /** `groups` has the group of each slot, and all are below `groupCount`. */
  add(chunk: Pick<ColumnChunk, 'validity'>, groups: Int32Array, groupCount: number): void
  /** For groups `start` to `end`, which `add` has been told of. */
  results(start: number, end: number): ColumnChunk
}

export function countValues(counts: Float64Array, validity: Uint8Array | null, groups: Int32Array): void {
  for (let slot = 0; slot < groups.length; slot++) if (isPresent(validity, slot)) counts[groups[slot]]++
}

/** Null for the groups that had no value. */
export function nullWhereZero(counts: Float64Array | Uint8Array): ChunkBase {
  const validity = emptyBitmap(counts.length)
  for (let slot = 0; slot < counts.length; slot++) if (counts[slot] > 0) setBit(validity, slot)
  return withValidity(counts.length, validity)
}
