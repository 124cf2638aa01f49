// A read is cut into slices: ranges of rows, each within one row group, that are fetched and decoded as one.
import { byteWidthOf, type Field, isPrimitive, type PrimitiveField } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'

/** Keeps row numbers within a job's 32 bits, with room to spare. */
const MAX_SLICE_ROWS = 2 ** 26
/** Below this, a second thread saves less than it costs. */
const MIN_SHARED_BYTES = 2 ** 21

/** Rows `start` to `end` of a row group. */
export interface RowRange {
  start: number
  end: number
}

export const slotBytes = (field: PrimitiveField): number =>
  byteWidthOf(field) ?? (field.physicalType === 'BOOLEAN' ? 1 / 8 : 4)

/** What a row takes at the least, known from the schema alone. */
export function leastRowBytes(fields: Field[]): number {
  const bytesOf = (field: Field): number =>
    isPrimitive(field) ? slotBytes(field) : field.type === 'struct' ? leastRowBytes(field.fields) : 4
  return fields.reduce((sum, field) => sum + bytesOf(field), 0)
}

/** About how much memory a range of rows takes once decoded. */
export function decodedBytes(chunks: Chunk[], { start, end }: RowRange): number {
  let total = 0
  for (const { leaf, meta, rowCount } of chunks) {
    const width = slotBytes(leaf.field)
    total += (Math.max(meta.uncompressedSize, Math.max(meta.levelCount, rowCount) * width) * (end - start)) / rowCount
  }
  return total
}

export interface Slicing {
  /** The most that a slice should take once decoded. */
  sliceBytes: number
  /** How many threads this row group alone has to keep busy. */
  threads: number
}

/** A page at a cut is decoded on both sides of it, so the parts are equal and as few as will do. */
export function* cutRange(range: RowRange, chunks: Chunk[], slicing: Slicing): Generator<RowRange> {
  const sizes = chunks.map(chunk => decodedBytes([chunk], range))
  const total = sizes.reduce((sum, size) => sum + size, 0)
  const largest = sizes.reduce((most, size) => Math.max(most, size), 0)
  const forThreads = Math.min(
    Math.round((slicing.threads * largest) / (total || 1)),
    Math.floor(largest / MIN_SHARED_BYTES),
  )
  const { start, end } = range
  // A false size must not make the slices countless. Those that prove too large are halved.
  const storedBytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0)
  const forMemory = total && Math.min(Math.ceil(total / slicing.sliceBytes), storedBytes)
  const count = Math.max(forMemory, Math.ceil((end - start) / MAX_SLICE_ROWS), forThreads)
  const step = Math.ceil((end - start) / count)
  for (let from = start; from < end; from += step) yield { start: from, end: Math.min(from + step, end) }
}
