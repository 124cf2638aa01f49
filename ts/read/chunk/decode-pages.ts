// Decodes pages of any codec and encoding, within the read's limits.
import type { DecodedRun, Values } from '../../backend/contract.js'
import type { LoadedPage } from '../../backend/page-table.js'
import { Codec, Encoding, PageType, PhysicalType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import type { ReadContext } from '../file/context.js'
import { checkBatchBytes, type Meter, reservesExpansion } from './budget.js'
import { claimedBytes, expands } from './claims.js'
import { inflate, levelBytesOf, valueBytesOf, withPlainValues } from './inflate.js'
import { type JobRequest, runJob } from './job.js'

const loadAlp = lazy(() => import('./alp.js'))

const isAlp = ({ page }: LoadedPage): boolean =>
  page.encoding === Encoding.ALP && page.type !== PageType.DICTIONARY_PAGE

/**
 * The page, checked and decompressed, in memory of its own. Kernels do that by taking it for a column of bytes.
 * They have no ALP, which becomes PLAIN here.
 */
async function toPlainPage(context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> {
  const { page } = loaded
  const isStored = !page.isCompressed || chunk.meta.codec === Codec.UNCOMPRESSED
  const rowCount = isStored ? page.storedSize - levelBytesOf(page) : valueBytesOf(page)
  const asBytes = { ...loaded, page: { ...page, encoding: Encoding.PLAIN, levelCount: rowCount } }
  const column = {
    physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY,
    typeLength: 1,
    nesting: new Uint8Array(0),
    utf8: false,
  }
  const { values } = await decode(context, chunk, [asBytes], { ...column, skipRows: 0, rowCount })
  const decompressed = withPlainValues(loaded, (values as Values).bytes)
  if (!isAlp(loaded)) return decompressed
  const { alpToPlain } = await loadAlp()
  return context.inTurn(() => alpToPlain(chunk, decompressed))
}

export const decompressPage = (context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> =>
  context.workspace.run(claimedBytes(context.options.limits, chunk, [loaded]), () =>
    toPlainPage(context, chunk, loaded),
  )

async function decode(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
): Promise<DecodedRun> {
  if (loaded.some(isAlp))
    loaded = await settleAll(loaded.map(async page => (isAlp(page) ? toPlainPage(context, chunk, page) : page)))
  if (context.backend.codecs.includes(chunk.meta.codec)) return runJob(context, chunk, loaded, request)

  const inflated: LoadedPage[] = []
  const run = (): Promise<DecodedRun> => runJob(context, chunk, inflated, { ...request, codec: Codec.UNCOMPRESSED })
  for (const outcome of await Promise.allSettled(loaded.map(page => inflate(context, chunk, page)))) {
    if (outcome.status === 'rejected') {
      // Kernels go page by page, so a fault in the values of an earlier page comes before one in this page's stream.
      if (inflated.length > 0) await run()
      throw outcome.reason
    }
    inflated.push(outcome.value)
  }
  return run()
}

/** Waits for room to work in, and adds the result's size to `meter`. Without a `byteLimit`, it may take all that the limits allow. */
export function decodePages(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
  meter: Meter,
): Promise<DecodedRun> {
  const { limits } = context.options
  const claimed = claimedBytes(limits, chunk, loaded)
  checkBatchBytes(limits, claimed)
  const expansion = reservesExpansion(limits) && expands(chunk, loaded) ? (request.byteLimit ?? limits.decodedBytes) : 0
  return context.workspace.run(claimed + expansion, async () => {
    meter.check()
    return meter.addRun(await decode(context, chunk, loaded, request))
  })
}
