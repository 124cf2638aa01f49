import { decompressSnappy } from '../../codecs/snappy.js'
import { ParquetError } from '../../support/errors.js'
import { isBytes } from '../../support/validate.js'
import type { Row } from '../../table/table.js'
import type { DecodedArray } from './types.js'

/** A copy that `JSON.stringify` takes: bigints become numbers, bytes arrays, and dates text. */
export function toJson(value: Row[string]): unknown {
  if (typeof value === 'bigint') return Number(value)
  if (Object.is(value, -0)) return 0
  if (typeof value !== 'object' || value === null) return value ?? null
  if (value instanceof Date) return value.toISOString()
  if (Array.isArray(value) || isBytes(value)) return Array.from(value, toJson)
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toJson(item)]])),
  )
}

/** A single chunk is returned as it is. */
export function flatten(chunks: DecodedArray[] = []): DecodedArray {
  return chunks.length === 1 ? chunks[0] : chunks.flatMap(chunk => Array.from<unknown>(chunk))
}

/** Fills `output`, which must have the decompressed length. */
export function snappyUncompress(input: Uint8Array, output: Uint8Array): void {
  try {
    output.set(decompressSnappy(input, output.length))
  } catch (cause) {
    throw new ParquetError('INVALID_VALUE', `The input is not Snappy data of ${output.length} bytes.`, { cause })
  }
}
