// A read is cut into slices: ranges of rows, each within one row group, that are fetched and decoded as one.

import { byteWidthOf, type Field, isPrimitive, type PrimitiveField } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import { sum } from '../support/sum.js'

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
  return sum(fields, bytesOf)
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
export function rowsPerSlice(range: RowRange, chunks: Chunk[], slicing: Slicing): number {
  let [total, largest, storedBytes] = [0, 0, 0]
  for (const chunk of chunks) {
    const size = decodedBytes([chunk], range)
    total += size
    largest = Math.max(largest, size)
    storedBytes += chunk.byteLength
  }
  const forThreads = Math.min(
    Math.round((slicing.threads * largest) / (total || 1)),
    Math.floor(largest / MIN_SHARED_BYTES),
  )
  // A false size must not make the slices countless. Those that prove too large are halved.
  const forMemory = total && Math.min(Math.ceil(total / slicing.sliceBytes), storedBytes)
  const rowCount = range.end - range.start
  return Math.ceil(rowCount / Math.max(forMemory, Math.ceil(rowCount / MAX_SLICE_ROWS), forThreads))
}
