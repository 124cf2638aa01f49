// The first rows in an order, with memory for just a few times as many.
import { isPresent } from '../../format/bitmap.js'
import { compareKeys } from '../../format/order.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { gatherChunks } from '../../table/gather.js'
import type { Layout } from '../../write/file/layout.js'
import { gatherRows, sortRows } from '../../write/sort/sort-order.js'
import { holdsNumbers, keysOf, numbersOf, spansOf } from '../values.js'
import type { SortKey, SortKeys } from './sort-keys.js'

/** Sorting fewer rows at a time would cost more than it saves. */
const MIN_SORTED_ROWS = 4096

/** The slots whose key may not come after slot `at` of `bound`. Nulls and NaN are left for the sort to place. */
function slotsUpTo(
  { field, descending, nullsFirst }: SortKey,
  chunk: ColumnChunk,
  bound: ColumnChunk,
  at: number,
): number[] {
  const slots: number[] = []
  const { length, validity } = chunk
  if (!isPresent(bound.validity, at)) {
    for (let slot = 0; slot < length; slot++) if (!nullsFirst || !isPresent(validity, slot)) slots.push(slot)
  } else if (holdsNumbers(field)) {
    const [numbers, last] = [numbersOf(field, chunk), numbersOf(field, bound)[at]]
    for (let slot = 0; slot < length; slot++)
      if (isPresent(validity, slot) ? !(descending ? numbers[slot] < last : numbers[slot] > last) : nullsFirst)
        slots.push(slot)
  } else {
    const [keyAt, last] = [keysOf(field, spansOf(chunk)), keysOf(field, spansOf(bound))(at)]
    for (let slot = 0; slot < length; slot++)
      if (isPresent(validity, slot) ? (descending ? -1 : 1) * compareKeys(keyAt(slot), last) <= 0 : nullsFirst)
        slots.push(slot)
  }
  return slots
}

/** Of rows that tie, those that were added first come first. */
export class FirstRows {
  readonly #firstKey: SortKey | undefined
  readonly #layout: Layout
  readonly #mostRows: number
  #batches: Batch[] = []
  #rowCount = 0
  /** The first key of the rows that lead so far, once there are enough of them. */
  #leaders: ColumnChunk | undefined

  constructor(keys: SortKeys, mostRows: number) {
    this.#firstKey = keys.keys[0]
    this.#layout = keys.layoutWith([])
    this.#mostRows = mostRows
  }

  /** `batch` starts with the keys. `moreColumns` gives further ones, just for the slots that may be among the first. */
  async add(batch: Batch, moreColumns: (slots: Uint32Array) => ColumnChunk[] = () => []): Promise<void> {
    const slots =
      this.#firstKey && this.#leaders
        ? Uint32Array.from(slotsUpTo(this.#firstKey, batch.columns[0], this.#leaders, this.#mostRows - 1))
        : new Uint32Array(batch.rowCount).map((_, slot) => slot)
    if (slots.length === 0 || this.#mostRows === 0) return
    const picks = { chunks: new Uint32Array(slots.length), slots }
    const columns = [...batch.columns.map(chunk => gatherChunks([chunk], picks)), ...moreColumns(slots)]
    this.#batches.push({ rowCount: slots.length, columns })
    this.#rowCount += slots.length
    if (this.#rowCount >= Math.max(2 * this.#mostRows, MIN_SORTED_ROWS))
      this.#leaders = (await this.finish())?.columns[0]
  }

  /** In order. Undefined if there are none. */
  async finish(): Promise<Batch | undefined> {
    if (this.#rowCount === 0) return undefined
    const order = await sortRows(this.#batches, this.#layout)
    const first = await gatherRows(this.#batches, order.subarray(0, this.#mostRows))
    this.#batches = [first]
    this.#rowCount = first.rowCount
    return first
  }
}
