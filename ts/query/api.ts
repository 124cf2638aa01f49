// What files and datasets share. The code for ordering and for aggregates loads on first use.
import { type BatchReader, inFileOrder } from '../read/api/results.js'
import type { ResolvedOptions } from '../read/file/options.js'
import { lazy } from '../support/lazy.js'

export { collectRows, collectTable, streamBatches, streamRowBlocks, throwIfStopped } from '../read/api/results.js'
export { scannableFile } from '../read/scan/parts.js'

export const loadAggregates = lazy(() => import('./aggregate/aggregate.js'))
const loadOrder = lazy(() => import('./order/ordered.js'))

const sorting: BatchReader = async function* (source, request) {
  yield* (await loadOrder()).readInOrder(source, request)
}

/** In the order that the options ask for. */
export const inOrder: BatchReader = (source, request) =>
  (request.options.orderBy?.length ? sorting : inFileOrder)(source, request)

/** Any row may be among the first in an order, so `offset` and `limit` rule none out beforehand. */
export const toExplain = ({ orderBy = [], ...options }: ResolvedOptions): ResolvedOptions => {
  if (orderBy.length === 0) return options
  const keys = orderBy.map(key => (typeof key === 'string' ? key : key.column))
  return { ...options, columns: options.columns && [...options.columns, ...keys], offset: undefined, limit: undefined }
}
