// The first rows in an order, with memory for just a few times as many.
import type { QueryKernels } from '../../backend/query-contract.js'
import type { Batch } from '../../table/chunk.js'
import { gatherRows, type SortKey, sortRows } from '../../write/sort/sort-order.js'

/** Sorting fewer rows at a time would cost more than it saves. */
const MIN_SORTED_ROWS = 4096

/** Of rows that tie, those that were added first come first. */
export class FirstRows {
  readonly #kernels: QueryKernels
  readonly #keys: SortKey[]
  readonly #mostRows: number
  #batches: Batch[] = []
  #rowCount = 0

  constructor(kernels: QueryKernels, keys: SortKey[], mostRows: number) {
    this.#kernels = kernels
    this.#keys = keys
    this.#mostRows = mostRows
  }

  /** Those rows of a batch that may be among the first, and their slots if they are not all. May run for many batches at once. */
  async narrow(batch: Batch, keys = this.#keys): Promise<{ batch: Batch; slots?: Uint32Array }> {
    if (batch.rowCount <= this.#mostRows) return { batch }
    const slots = await sortRows(this.#kernels, [batch], keys, this.#mostRows)
    return { batch: await this.#gather([batch], slots), slots }
  }

  async add(batch: Batch): Promise<void> {
    this.#batches.push(batch)
    this.#rowCount += batch.rowCount
    if (this.#rowCount >= Math.max(2 * this.#mostRows, MIN_SORTED_ROWS)) await this.soFar()
  }

  /** In order. Undefined if there are none. */
  async soFar(): Promise<Batch | undefined> {
    if (this.#rowCount === 0) return undefined
    const first = await this.#gather(
      this.#batches,
      await sortRows(this.#kernels, this.#batches, this.#keys, this.#mostRows),
    )
    this.#batches = [first]
    this.#rowCount = first.rowCount
    return first
  }

  async #gather(batches: Batch[], rows: Uint32Array): Promise<Batch> {
    return (await gatherRows(this.#kernels, batches, rows).next()).value
  }
}
