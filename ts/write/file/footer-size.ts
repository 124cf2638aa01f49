// How many row groups a footer holds before it outgrows what a read takes by default.
import { childrenOf, type Field, isPrimitive } from '../../format/fields.js'
import { DEFAULT_LIMITS } from '../../support/limits.js'
import { sum } from '../../support/sum.js'

/** More than a footer spends on a chunk besides its path, and on the bounds of a chunk of byte arrays. */
const CHUNK_BYTES = 200
const BOUNDS_BYTES = 200
/** For a name's length, and the group that a list or map has within it. */
const STEP_BYTES = 16

function chunkBytes(field: Field, outerPathBytes: number): number {
  const pathBytes = outerPathBytes + new TextEncoder().encode(field.name).length + STEP_BYTES
  if (!isPrimitive(field)) return sum(childrenOf(field), child => chunkBytes(child, pathBytes))
  return pathBytes + CHUNK_BYTES + (field.physicalType.endsWith('BYTE_ARRAY') ? BOUNDS_BYTES : 0)
}

/** The schema takes about as much as one more row group. */
export const mostRowGroups = (fields: Field[]): number =>
  Math.floor(DEFAULT_LIMITS.footerBytes / sum(fields, field => chunkBytes(field, 0))) - 1
