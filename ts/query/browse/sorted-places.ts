// Any stretch of a sorted result, without holding all the rows before it.
//
// Near the start, one scan keeps the first rows. Further on, a scan takes every nth row of each sorted batch. A sample's
// rank among the samples bounds its rank among all rows, so one can be chosen that lies shortly before the stretch.
// A second scan counts the rows up to that pivot, and keeps the first rows after it.
import type { QueryKernels } from '../../backend/query-contract.js'
import type { Scannable, ScanRequest } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import type { Batch, FixedChunk } from '../../table/chunk.js'
import { sliceBatch } from '../../write/batch.js'
import { gatherRows, type SortKey, sortRows } from '../../write/sort/sort-order.js'
import { withKernels } from '../kernels.js'
import { FirstRows } from '../order/first-rows.js'
import { chunkOf, placeKey } from '../order/places.js'
import { orderKeysOf } from '../order/sort-keys.js'

/** Up to this rank, keeping all the rows before it costs less than a second scan. */
const NEAR_ROWS = 2 ** 17

export const scansFor = (offset: number): number => (offset > NEAR_ROWS ? 2 : 1)

interface Job {
  source: Scannable
  /** For the columns of the keys. */
  request: ScanRequest
  placesOf(batch: Batch): Float64Array
  /** One row in so many is a sample. */
  stride: number
}

interface Pivot {
  row: Batch
  /** At least so many rows come before it, or are it. */
  leastRank: number
}

class Ranking {
  readonly #kernels: QueryKernels
  readonly #job: Job
  readonly #keys: SortKey[]
  /** Ties keep the order of the files. */
  readonly #keysAndPlace: SortKey[]

  constructor(kernels: QueryKernels, job: Job) {
    const { fields, options } = job.request
    this.#kernels = kernels
    this.#job = job
    this.#keys = orderKeysOf(fields, options.orderBy ?? [])
    this.#keysAndPlace = [...this.#keys, placeKey(fields.length)]
  }

  async stretch(offset: number, limit: number): Promise<Float64Array> {
    const pivot = scansFor(offset) > 1 ? await this.#pivotBefore(offset) : undefined
    const mostRows = offset + limit - (pivot?.leastRank ?? 0)
    const first = new FirstRows(this.#kernels, this.#keysAndPlace, mostRows)
    let rank = 0
    const narrow = async (batch: Batch): Promise<Batch | undefined> => {
      if (!pivot) return (await first.narrow(batch, this.#keys)).batch
      const order = await sortRows(this.#kernels, [batch, pivot.row], this.#keysAndPlace)
      const before = order.indexOf(batch.rowCount)
      rank += before
      return this.#gather(batch, order.slice(before + 1, before + 1 + mostRows))
    }
    for await (const batch of this.#scan(narrow)) if (batch) await first.add(batch)
    const places = (await first.soFar())?.columns.at(-1) as FixedChunk | undefined
    return Float64Array.from((places?.values as Float64Array)?.subarray(offset - rank, offset - rank + limit) ?? [])
  }

  async #pivotBefore(offset: number): Promise<Pivot | undefined> {
    const { stride } = this.#job
    const samples = new FirstRows(this.#kernels, this.#keysAndPlace, Math.ceil(offset / stride))
    const sample = async (batch: Batch): Promise<Batch | undefined> =>
      this.#gather(
        batch,
        (await sortRows(this.#kernels, [batch], this.#keys)).filter((_, rank) => (rank + 1) % stride === 0),
      )
    // In each batch, fewer than `stride` rows lie between its last sample before the pivot and the pivot.
    let doubt = 0
    for await (const batch of this.#scan(sample)) {
      doubt += stride - 1
      if (batch) await samples.add(batch)
    }
    const sorted = await samples.soFar()
    const count = Math.min(Math.floor((offset - doubt) / stride), sorted?.rowCount ?? 0)
    return sorted && count > 0 ? { row: sliceBatch(sorted, count - 1, count), leastRank: count * stride } : undefined
  }

  /** Batches get the places of their rows as a last column. */
  #scan<T>(reduce: (batch: Batch) => Promise<T>): AsyncGenerator<T> {
    const { source, request, placesOf } = this.#job
    return scan(source, request, batch =>
      reduce({ rowCount: batch.rowCount, columns: [...batch.columns, chunkOf(placesOf(batch))] }),
    )
  }

  async #gather(batch: Batch, slots: Uint32Array): Promise<Batch | undefined> {
    return slots.length > 0 ? (await gatherRows(this.#kernels, [batch], slots).next()).value : undefined
  }
}

export const placesInOrder = (job: Job, offset: number, limit: number): Promise<Float64Array> =>
  withKernels(job.source, job.request, kernels => new Ranking(kernels, job).stretch(offset, limit))
