// Stops a conversion before its footer outgrows what a read takes by default.
import { childrenOf, type Field, isPrimitive } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import { DEFAULT_LIMITS } from '../support/limits.js'
import { sum } from '../support/sum.js'
import { resolveFields } from '../write/schema/fields.js'
import type { SchemaDescription } from '../write/schema/schema-builder.js'

/** More than a footer spends on a chunk besides its path, and on the bounds of a chunk of byte arrays. */
const CHUNK_BYTES = 200
const BOUNDS_BYTES = 200
/** For a name's length, and the group that a list or map has within it. */
const STEP_BYTES = 16

function chunkBytes(field: Field, outerPathBytes: number): number {
  const pathBytes = outerPathBytes + Buffer.byteLength(field.name) + STEP_BYTES
  if (!isPrimitive(field)) return sum(childrenOf(field), child => chunkBytes(child, pathBytes))
  return pathBytes + CHUNK_BYTES + (field.physicalType.endsWith('BYTE_ARRAY') ? BOUNDS_BYTES : 0)
}

/** Gives a function to call after each row group. */
export function footerGuard(schema: SchemaDescription): () => void {
  let bytesEach: number | undefined
  let rowGroupCount = 0
  return () => {
    bytesEach ??= sum(resolveFields(schema.fields), field => chunkBytes(field, 0))
    // The schema takes about as much as one more row group.
    if ((++rowGroupCount + 1) * bytesEach <= DEFAULT_LIMITS.footerBytes) return
    const reason = `With ${rowGroupCount} row groups of these columns, the footer may pass the ${DEFAULT_LIMITS.footerBytes} bytes that a read takes. Raise rowGroupBytes, or set targetFileBytes to write several files.`
    throw new ParquetError('LIMIT_EXCEEDED', reason)
  }
}
