import type { Field } from '../format/fields.js'
import { bufferGone } from '../support/errors.js'
import { sum } from '../support/sum.js'
import type { Batch, ColumnChunk, DictionaryChunk } from '../table/chunk.js'
import { sliceChunk } from '../table/slice.js'
import type { Table } from '../table/table.js'

export interface BatchConsumer {
  /** Resolves when it is ready for more. */
  add(batch: Batch): Promise<void>
}

export function sliceBatch({ columns }: Batch, start: number, end: number): Batch {
  return { rowCount: end - start, columns: columns.map(chunk => sliceChunk(chunk, start, end)) }
}

/** A view whose buffer is transferred or cut short is empty, and reading from it need not throw. */
function isIntact(chunk: ColumnChunk): boolean {
  if (chunk.length === 0) return true
  if (chunk.validity?.length === 0) return false
  switch (chunk.layout) {
    case 'fixed':
      return chunk.values.length >= chunk.length * chunk.stride
    case 'boolean':
      return chunk.values.length > 0
    case 'binary':
      return chunk.offsets.length > 0 && (chunk.values.length > 0 || chunk.offsets[chunk.length] === 0)
    case 'dictionary':
      return chunk.indices.length > 0 && isIntact(chunk.dictionary)
    case 'list':
      return chunk.offsets.length > 0 && isIntact(chunk.child)
    default:
      return chunk.children.every(isIntact)
  }
}

/** Batches share the caller's memory, so this follows whatever copies from them. */
export function throwUnlessIntact(batches: Batch[]): void {
  if (!batches.every(batch => batch.columns.every(isIntact))) throw bufferGone()
}

/** With no entry longer than this, the average is close enough. */
const SHORT_ENTRY_BYTES = 256

const hasLongEntry = new WeakMap<Int32Array, boolean>()

function entryBytes(
  { dictionary: { offsets, values, length }, indices }: DictionaryChunk,
  start: number,
  end: number,
): number {
  if (!hasLongEntry.has(offsets))
    hasLongEntry.set(
      offsets,
      offsets.some((offset, i) => i > 0 && offset - offsets[i - 1] > SHORT_ENTRY_BYTES),
    )
  if (!hasLongEntry.get(offsets)) return ((end - start) * values.length) / (length || 1)
  let bytes = 0
  for (let slot = start; slot < end; slot++) bytes += offsets[indices[slot] + 1] - offsets[indices[slot]]
  return bytes
}

/** About what slots `start` to `end` would take as PLAIN. */
function plainBytes(chunk: ColumnChunk, start: number, end: number): number {
  const count = end - start
  switch (chunk.layout) {
    case 'fixed':
      return count * chunk.stride * chunk.values.BYTES_PER_ELEMENT
    case 'boolean':
      return count
    case 'binary':
      return 4 * count + chunk.offsets[end] - chunk.offsets[start]
    case 'dictionary':
      return 4 * count + entryBytes(chunk, start, end)
    case 'list':
      return 4 * count + plainBytes(chunk.child, chunk.offsets[start], chunk.offsets[end])
    default:
      return sum(chunk.children, child => plainBytes(child, start, end))
  }
}

export function batchBytes({ columns, rowCount }: Batch, start = 0, end = rowCount): number {
  return sum(columns, chunk => plainBytes(chunk, start, end))
}

/** The end of the most rows from `start` that keep within both bounds; one row always does. */
export function endWithin(batch: Batch, start: number, maxRows: number, maxBytes: number): number {
  let [low, high] = [start + 1, Math.min(start + maxRows, batch.rowCount)]
  if (batchBytes(batch, start, high) <= maxBytes) return high
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (batchBytes(batch, start, middle) <= maxBytes) low = middle
    else high = middle - 1
  }
  return low
}

/** About what the objects of a chunk take, which for tiny batches is more than their values. */
const CHUNK_BYTES = 1024

/** Collects batches up to a number of rows or bytes, and hands each full lot on. */
export class Batcher implements BatchConsumer {
  readonly #maxRows: number
  readonly #maxBytes: number
  readonly #onFull: (batches: Batch[]) => Promise<void>
  #batches: Batch[] = []
  #rowCount = 0
  #bytes = 0
  #chunkCount = 0

  constructor(maxRows: number, maxBytes: number, onFull: (batches: Batch[]) => Promise<void>) {
    this.#maxRows = maxRows
    this.#maxBytes = maxBytes
    this.#onFull = onFull
  }

  async add(batch: Batch): Promise<void> {
    for (let start = 0, end = 0; start < batch.rowCount; start = end) {
      end = endWithin(batch, start, this.#maxRows - this.#rowCount, this.#maxBytes - this.#bytes)
      this.#batches.push(sliceBatch(batch, start, end))
      this.#rowCount += end - start
      this.#bytes += batchBytes(batch, start, end)
      this.#chunkCount += batch.columns.length
      const isFull = end < batch.rowCount || this.#rowCount >= this.#maxRows || this.#bytes >= this.#maxBytes
      if (isFull || this.#chunkCount * CHUNK_BYTES >= 4 * this.#maxBytes) await this.#onFull(this.takeRest())
    }
  }

  takeRest(): Batch[] {
    this.#rowCount = 0
    this.#bytes = 0
    this.#chunkCount = 0
    return this.#batches.splice(0)
  }
}

/** All the columns of one of our tables have their chunks at the same rows. */
export function batchesOfTable(table: Table<unknown>): Batch[] {
  const columns = table.columnNames.map((_, index) => table.column(index).chunks)
  return (columns[0] ?? []).map(({ length }, index) => ({
    rowCount: length,
    columns: columns.map(chunks => chunks[index]),
  }))
}

/** Users may have sorted `table.schema.fields`. */
export const fieldsOfTable = (table: Table<unknown>): Field[] =>
  table.columnNames.map((_, index) => table.column(index).field)
