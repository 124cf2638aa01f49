// A stable sort of rows. Each key becomes unsigned words that order as it does, and those are sorted digit by digit.

import type { Values } from '../../backend/contract.js'
import { primitivesOf } from '../../format/fields.js'
import { halfToNumber } from '../../format/numbers.js'
import { compareKeys, keyReader, Order, type Ordering, orderingOf } from '../../format/order.js'
import { sum } from '../../support/sum.js'
import { inTurn } from '../../support/turns.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { lastAtOrBelow } from '../../table/column.js'
import { gatherChunks } from '../../table/gather.js'
import { joinPieces } from '../encode/leaf-data.js'
import { shred } from '../encode/shred.js'
import type { Layout, SortKey } from '../file/layout.js'

const SIGN = 0x8000_0000
const DIGIT_BITS = 11

function floatWords({ count, bytes }: Values, bitWidth: number): Uint32Array[] {
  const Items = bitWidth === 64 ? Float64Array : bitWidth === 32 ? Float32Array : Uint16Array
  const items = new Items(bytes.buffer as ArrayBuffer, 0, count)
  const [low, high] = [new Uint32Array(count), new Uint32Array(count)]
  const box = new Float64Array(1)
  const words = new Int32Array(box.buffer)
  for (let i = 0; i < count; i++) {
    // Adding 0 turns -0 into 0. NaN comes after every number.
    box[0] = (bitWidth === 16 ? halfToNumber(items[i]) : items[i]) + 0
    const flip = words[1] >> 31
    low[i] = Number.isNaN(box[0]) ? -1 : words[0] ^ flip
    high[i] = Number.isNaN(box[0]) ? -1 : words[1] ^ (flip | SIGN)
  }
  return [low, high]
}

function ranksOf({ count, bytes, offsets }: Values, ordering: Ordering): Uint32Array {
  const keyAt = keyReader(ordering, bytes)
  const startOf = (i: number): number => (offsets ? offsets[i] : (i * bytes.length) / count)
  const keys = Array.from({ length: count }, (_, i) => keyAt(startOf(i), startOf(i + 1)))
  const sorted = [...keys.keys()].sort((a, b) => compareKeys(keys[a], keys[b]))
  const ranks = new Uint32Array(count)
  for (let i = 1; i < count; i++)
    ranks[sorted[i]] = ranks[sorted[i - 1]] + +(compareKeys(keys[sorted[i]], keys[sorted[i - 1]]) > 0)
  return ranks
}

/** One word for each of `values` in each array, the least significant first. */
function wordsOf(values: Values, ordering: Ordering): Uint32Array[] {
  const { order, bitWidth } = ordering
  const { count, bytes } = values
  if (order === Order.FLOAT) return floatWords(values, bitWidth)
  if (order !== Order.SIGNED && order !== Order.UNSIGNED) return [ranksOf(values, ordering)]
  if (bytes.length === count) return [Uint32Array.from(bytes)]
  const stored = new Uint32Array(bytes.buffer)
  const wordCount = stored.length / count
  return Array.from({ length: wordCount }, (_, word) => {
    const flip = word === wordCount - 1 && order === Order.SIGNED ? SIGN : 0
    return new Uint32Array(count).map((_, i) => stored[i * wordCount + word] ^ flip)
  })
}

/** One word for each row in each array, the least significant first. */
function keyWords(
  batches: Batch[],
  { schema, leafOf }: Layout,
  { leaf, descending, nullsFirst }: SortKey,
): Uint32Array[] {
  const column = schema.fields.findIndex(field => field.name === leaf.path[0])
  const root = schema.fields[column]
  const position = primitivesOf(root).findIndex(field => leafOf.get(field) === leaf)
  const pieces = batches.map(batch => shred(root, batch.columns[column])[position])
  const { values, picks, definition, levelCount } = joinPieces(leaf, pieces, byteLength => new Uint8Array(byteLength))
  const words = wordsOf(values, orderingOf(leaf.field)).map(byValue => {
    const byRow = new Uint32Array(levelCount)
    for (let row = 0, next = 0; row < levelCount; row++) {
      if (!definition || definition[row] === leaf.nesting.length)
        byRow[row] = byValue[picks ? picks[next++] : row] ^ -descending
    }
    return byRow
  })
  return definition
    ? [...words, new Uint32Array(definition).map(level => +(level < leaf.nesting.length !== nullsFirst))]
    : words
}

function sortByDigit(order: Uint32Array, words: Uint32Array, shift: number): Uint32Array {
  const mask = 2 ** DIGIT_BITS - 1
  const starts = new Uint32Array(mask + 2)
  for (let row = 0; row < words.length; row++) starts[((words[row] >>> shift) & mask) + 1]++
  if (starts.includes(words.length)) return order
  for (let digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1]
  const sorted = new Uint32Array(order.length)
  for (let i = 0; i < order.length; i++) sorted[starts[(words[order[i]] >>> shift) & mask]++] = order[i]
  return sorted
}

export const rowCountOf = (batches: Batch[]): number => sum(batches, batch => batch.rowCount)

/** The rows of `batches`, numbered through them all, in the order of the layout's sort keys. */
export async function sortRows(batches: Batch[], layout: Layout): Promise<Uint32Array> {
  let order: Uint32Array = new Uint32Array(rowCountOf(batches)).map((_, row) => row)
  for (const key of layout.sortKeys.toReversed()) {
    for (const words of await inTurn(() => keyWords(batches, layout, key))) {
      for (let shift = 0; shift < 32; shift += DIGIT_BITS) order = await inTurn(() => sortByDigit(order, words, shift))
    }
  }
  return order
}

/** Where each batch's rows start in that numbering. */
export function firstRowsOf(batches: Batch[]): number[] {
  const starts = [0]
  for (const batch of batches.slice(0, -1)) starts.push(starts[starts.length - 1] + batch.rowCount)
  return starts
}

export async function gatherRows(batches: Batch[], rows: Uint32Array): Promise<Batch> {
  const starts = firstRowsOf(batches)
  const chunks = rows.map(row => lastAtOrBelow(starts, row))
  const picks = { chunks, slots: rows.map((row, i) => row - starts[chunks[i]]) }
  const columns: ColumnChunk[] = []
  for (const column of batches[0].columns.keys()) {
    columns.push(
      await inTurn(() =>
        gatherChunks(
          batches.map(batch => batch.columns[column]),
          picks,
        ),
      ),
    )
  }
  return { rowCount: rows.length, columns }
}
