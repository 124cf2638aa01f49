// The values of a chunk in forms that loops can compare, whatever its layout.
import { bitAt } from '../format/bitmap.js'
import type { PrimitiveField } from '../format/fields.js'
import { halfToNumber } from '../format/numbers.js'
import { type Key, keyReader, orderingOf } from '../format/order.js'
import { inTurn } from '../support/turns.js'
import type { Batch, BooleanChunk, ColumnChunk, FixedChunk, NumericArray } from '../table/chunk.js'
import { sliceBatch } from '../write/batch.js'

/** So many rows take about a millisecond, and their arrays stay in the processor's cache. */
const BLOCK_ROWS = 2 ** 15

/** Hands a batch to `use` in blocks, between which the event loop can go round. */
export async function forEachBlock(
  batch: Batch,
  use: (block: Batch, start: number) => void | Promise<void>,
): Promise<void> {
  for (let start = 0; start < batch.rowCount; start += BLOCK_ROWS)
    await inTurn(() => use(sliceBatch(batch, start, Math.min(start + BLOCK_ROWS, batch.rowCount)), start))
}

/** Whether `numbersOf` takes its chunks. The others hold strings of bytes. */
export const holdsNumbers = ({ type, physicalType }: PrimitiveField): boolean =>
  type === 'float16' || ['BOOLEAN', 'INT32', 'INT64', 'FLOAT', 'DOUBLE'].includes(physicalType)

/** One for each slot. That of a null slot has no meaning. */
export function numbersOf({ type }: PrimitiveField, chunk: ColumnChunk): NumericArray {
  if (type === 'float16') return Float32Array.from((chunk as FixedChunk).values as Uint16Array, halfToNumber)
  if (chunk.layout === 'fixed') return chunk.values
  const flags = new Uint8Array(chunk.length)
  for (let slot = 0; slot < flags.length; slot++) flags[slot] = bitAt((chunk as BooleanChunk).values, slot)
  return flags
}

/** The low and the high word of each 64-bit item. */
export const wordsOf = ({ buffer, byteOffset, length }: NumericArray): Int32Array =>
  new Int32Array(buffer, byteOffset, 2 * length)

/** Slot `i` is `bytes` from `startOf(i)` to `endOf(i)`. */
export interface Spans {
  bytes: Uint8Array
  startOf(slot: number): number
  endOf(slot: number): number
}

export function spansOf(chunk: ColumnChunk): Spans {
  if (chunk.layout === 'binary') {
    const { values, offsets } = chunk
    return { bytes: values, startOf: slot => offsets[slot], endOf: slot => offsets[slot + 1] }
  }
  if (chunk.layout === 'dictionary') {
    const {
      indices,
      dictionary: { values, offsets },
    } = chunk
    return { bytes: values, startOf: slot => offsets[indices[slot]], endOf: slot => offsets[indices[slot] + 1] }
  }
  const { values, stride } = chunk as FixedChunk
  return { bytes: values as Uint8Array, startOf: slot => slot * stride, endOf: slot => (slot + 1) * stride }
}

/** For a chunk that holds strings of bytes. A key may be a view of the chunk. */
export function keysOf(field: PrimitiveField, { bytes, startOf, endOf }: Spans): (slot: number) => Key {
  const keyAt = keyReader(orderingOf(field), bytes)
  return slot => keyAt(startOf(slot), endOf(slot))
}

/** `array`, or a longer copy if it has fewer than `length` items. New items are zero. */
export function withRoom<Items extends NumericArray>(array: Items, length: number): Items {
  if (length <= array.length) return array
  const grown = new (array.constructor as new (length: number) => Items)(Math.max(length, 2 * array.length))
  grown.set(array as never)
  return grown
}
