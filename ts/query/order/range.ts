import type { ReadOptions } from '../../read/file/options.js'
import type { Batch } from '../../table/chunk.js'
import { sliceBatch } from '../../write/batch.js'

/** Applies `offset` and `limit` to batches that come in their final order. */
export async function* inRange(
  batches: Iterable<Batch> | AsyncIterable<Batch>,
  { offset = 0, limit = Number.POSITIVE_INFINITY }: ReadOptions,
): AsyncGenerator<Batch> {
  let rowsBefore = 0
  for await (const batch of batches) {
    const [start, end] = [Math.max(offset - rowsBefore, 0), Math.min(offset + limit - rowsBefore, batch.rowCount)]
    if (start < end) yield sliceBatch(batch, start, end)
    rowsBefore += batch.rowCount
    if (rowsBefore >= offset + limit) return
  }
}
