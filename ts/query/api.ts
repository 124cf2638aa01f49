// What files and datasets share. The code for ordering and for aggregates loads on first use.
import { type BatchReader, inFileOrder } from '../read/api/results.js'
import { lazy } from '../support/lazy.js'

export { collectRows, collectTable, streamBatches, streamRowBlocks } from '../read/api/results.js'
export { scannableFile } from '../read/scan/parts.js'

export const loadLastMatches = lazy(() => import('./last-matches.js'))
export const loadAggregates = lazy(() => import('./aggregate/aggregate.js'))
export const loadBrowser = lazy(() => import('./browse/browser.js'))
const loadOrder = lazy(() => import('./order/ordered.js'))

const sorting: BatchReader = async function* (source, request) {
  yield* (await loadOrder()).readInOrder(source, request)
}

/** In the order that the options ask for. */
export const inOrder: BatchReader = (source, request) =>
  (request.options.orderBy?.length ? sorting : inFileOrder)(source, request)
