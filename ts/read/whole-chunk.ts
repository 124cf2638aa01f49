// The short way through a column chunk of which every row is wanted: one fetch, one pass over the headers, one job.
import type { DecodedRun } from '../backend/contract.js'
import { placed } from '../errors.js'
import { isDictionaryEncoding, PageType } from '../format/enums.js'
import { type Chunk, placeOf } from '../format/footer.js'
import { isDataPage, readPageHeader } from '../format/page-header.js'
import { isInList } from '../format/schema.js'
import { andThen, ignore, mending, type Soon } from '../promises.js'
import { inTurn, isTurnOver } from '../turns.js'
import type { Meter } from './budget.js'
import { wrongRowCount } from './chunk-reader.js'
import type { ReadContext } from './context.js'
import { TooLargeError } from './faults.js'
import { runJob } from './job.js'
import type { LoadedPage } from './page-table.js'
import { PAGES_PER_TURN } from './page-walker.js'

/**
 * The pages in a chunk's `bytes`. Undefined unless they are just as the footer states, which leaves every quirk, and
 * the words for a fault, to the PageWalker.
 */
function pagesOfChunk(chunk: Chunk, bytes: Uint8Array): Soon<LoadedPage[] | undefined> {
  const loaded: LoadedPage[] = []
  let levelsLeft = isInList(chunk.leaf) ? chunk.meta.levelCount : chunk.rowCount
  let [position, usesDictionary] = [0, false]
  const walkOn = (): Soon<LoadedPage[] | undefined> => {
    while (levelsLeft > 0) {
      const page = readPageHeader(bytes, position, chunk.byteOffset + position)
      if (!page || page.headerSize + page.storedSize > bytes.length - position) return undefined
      if (isDataPage(page) && page.levelCount > 0) {
        levelsLeft -= page.levelCount
        usesDictionary ||= isDictionaryEncoding(page.encoding)
      } else if (page.type !== PageType.DICTIONARY_PAGE || position > 0) return undefined
      loaded.push({ page, bytes, position: position + page.headerSize })
      position += page.headerSize + page.storedSize
      if (loaded.length % PAGES_PER_TURN === 0 && isTurnOver()) return inTurn(walkOn) as ReturnType<typeof walkOn>
    }
    const isRegular = levelsLeft === 0 && loaded.length > 0 && usesDictionary !== isDataPage(loaded[0].page)
    return isRegular ? loaded : undefined
  }
  return walkOn()
}

/** Undefined for a chunk that has to go the long way. Fails only by a rejection. */
export function decodeWhole(
  context: ReadContext,
  chunk: Chunk,
  batch: Meter,
  counts: { pagesRead: number },
): Soon<DecodedRun | undefined> {
  const { rowCount, byteOffset, byteLength } = chunk
  const request = { skipRows: 0, rowCount, byteLimit: rowCount > 1 ? context.byteLimit : undefined }
  const decode = (loaded: LoadedPage[] | undefined): Soon<DecodedRun | undefined> =>
    loaded &&
    andThen(runJob(context, chunk, loaded, request, batch), run => {
      if (run.startedRows !== rowCount) throw wrongRowCount(run.startedRows, rowCount)
      counts.pagesRead += loaded.length - (isDataPage(loaded[0].page) ? 0 : 1)
      return run
    })
  const fetchAndDecode = (): Soon<DecodedRun | undefined> => {
    const inMemory = context.fetcher.peek(byteOffset, byteLength)
    if (inMemory) return andThen(pagesOfChunk(chunk, inMemory), decode)
    return context.fetcher.withLease(async lease => {
      const bytes = await lease.fetch(byteOffset, byteLength)
      // Many fetches end at once, and what follows would be one long stall.
      if (isTurnOver()) await inTurn(ignore)
      return andThen(pagesOfChunk(chunk, bytes), decode)
    })
  }
  return mending(fetchAndDecode, error => {
    throw error instanceof TooLargeError ? error : placed(error, placeOf(chunk))
  })
}
