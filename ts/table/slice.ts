import { countBits, sliceBits } from '../format/bitmap.js'
import type { ChunkBase, ColumnChunk } from './chunk.js'

export function withValidity(length: number, validity: Uint8Array | null): ChunkBase {
  const nullCount = validity ? length - countBits(validity) : 0
  return { length, nullCount, validity: nullCount > 0 ? validity : null }
}

/** Slots `start` to `end`. Only bitmaps are copied. */
export function sliceChunk(chunk: ColumnChunk, start: number, end: number): ColumnChunk {
  if (start === 0 && end === chunk.length) return chunk
  const base = withValidity(end - start, chunk.validity && sliceBits(chunk.validity, start, end))
  switch (chunk.layout) {
    case 'fixed':
      return { ...chunk, ...base, values: chunk.values.subarray(start * chunk.stride, end * chunk.stride) }
    case 'boolean':
      return { ...chunk, ...base, values: sliceBits(chunk.values, start, end) }
    case 'dictionary':
      return { ...chunk, ...base, indices: chunk.indices.subarray(start, end) }
    case 'struct':
      return { ...chunk, ...base, children: chunk.children.map(child => sliceChunk(child, start, end)) }
    default:
      return { ...chunk, ...base, offsets: chunk.offsets.subarray(start, end + 1) }
  }
}
