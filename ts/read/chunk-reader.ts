import { type DecodedRun, type DecodeJob, MAX_OFFSET, type Values } from '../backend/contract.js'
import { ParquetError, placed } from '../errors.js'
import { Encoding, isDictionaryEncoding, PageType } from '../format/enums.js'
import { type Chunk, placeOf } from '../format/footer.js'
import { bodyOffset, type Page } from '../format/page-header.js'
import { isInList } from '../format/schema.js'
import type { Lease } from '../io/fetcher.js'
import type { RowRange } from '../plan/slices.js'
import { limitConcurrency, settleAll } from '../promises.js'
import { lastAtOrBelow } from '../table/column.js'
import type { ReadContext } from './context.js'
import { TooLargeError } from './faults.js'
import { decompressPage, type LoadedPage, runJob } from './job.js'
import { type AtHand, PageWalker } from './page-walker.js'

async function loadPage(page: Page, atHand: AtHand, lease: Lease): Promise<LoadedPage> {
  return atHand.get(page) ?? { page, bytes: await lease.fetch(bodyOffset(page), page.storedSize), position: 0 }
}

/** Decodes ranges of rows from one column chunk. */
export class ChunkReader {
  readonly #context: ReadContext
  readonly #chunk: Chunk
  readonly #readPages = new Set<number>()
  readonly #oneWalkAtATime = limitConcurrency(1)
  #knownPageCount = 0
  #walker: PageWalker | undefined
  #longPage: { page: Page; loading: Promise<LoadedPage> } | undefined
  #dictionary: Promise<Values | null> | undefined

  constructor(context: ReadContext, chunk: Chunk) {
    this.#context = context
    this.#chunk = chunk
  }

  async decode(range: RowRange, lease: Lease): Promise<DecodedRun> {
    try {
      const isWhole = range.start === 0 && range.end === this.#chunk.rowCount
      return await (isWhole ? this.#decodeWhole(range, lease) : this.#decodePart(range, lease))
    } catch (error) {
      throw error instanceof TooLargeError ? error : placed(error, placeOf(this.#chunk))
    }
  }

  /** One fetch and one job, with no need to know where the rows of a list column start. */
  async #decodeWhole(range: RowRange, lease: Lease): Promise<DecodedRun> {
    const walker = new PageWalker(this.#context, this.#chunk)
    const atHand = await walker.walk(range, lease, undefined)
    this.#count(walker.pages, walker)
    const pages = walker.dictionary ? [walker.dictionary, ...walker.pages] : walker.pages
    const loaded = await this.#load(pages, atHand, lease)
    const run = await runJob(this.#context, this.#chunk, loaded, { skipRows: 0, ...this.#extent(range) })
    if (run.startedRows === range.end) return run
    throw new ParquetError(
      'CORRUPT_PAGE',
      `The pages hold ${run.startedRows} rows where the footer states ${range.end}.`,
    )
  }

  async #decodePart(range: RowRange, lease: Lease): Promise<DecodedRun> {
    this.#walker ??= new PageWalker(this.#context, this.#chunk)
    const walker = this.#walker
    const atHand = await this.#oneWalkAtATime(() =>
      walker.walk(range, lease, (page, known) => this.#countRows(page, known)),
    )

    const first = lastAtOrBelow(walker.firstRows, range.start)
    const last = lastAtOrBelow(walker.firstRows, isInList(this.#chunk.leaf) ? range.end : range.end - 1)
    const pages = walker.pages.slice(first, last + 1)
    if (pages.length === 0) throw new ParquetError('CORRUPT_PAGE', 'The pages hold fewer rows than the footer states.')
    this.#keepLongPage(first, range, atHand, lease)
    this.#count(pages, walker)
    const needsDictionary = pages.some(page => isDictionaryEncoding(page.encoding))
    const sharing = needsDictionary ? this.#sharedDictionary(atHand, lease) : Promise.resolve(null)
    const loading = this.#load(pages, atHand, lease)
    await settleAll<unknown>([sharing, loading])

    const [dictionary, loaded] = [await sharing, await loading]
    loaded[0] = { ...loaded[0], isAfterGap: first > 0 }
    const request = { dictionary, skipRows: range.start - walker.firstRows[first], ...this.#extent(range) }
    const run = await runJob(this.#context, this.#chunk, loaded, request)
    return { ...run, values: run.values ?? dictionary }
  }

  #extent({ start, end }: RowRange): Pick<DecodeJob, 'rowCount' | 'byteLimit'> {
    return { rowCount: end - start, byteLimit: end - start > 1 ? this.#context.byteLimit : MAX_OFFSET }
  }

  /** A page that outlasts its second range is kept, or each further one would fetch and decompress it again. */
  #keepLongPage(index: number, range: RowRange, atHand: AtHand, lease: Lease): void {
    const { pages, firstRows } = this.#walker as PageWalker
    const page = pages[index]
    if (this.#longPage?.page === page || !this.#readPages.has(page.byteOffset) || firstRows[index + 1] <= range.end)
      return
    const loading = loadPage(page, atHand, lease).then(loaded => decompressPage(this.#context, this.#chunk, loaded))
    this.#longPage = { page, loading }
  }

  async #load(pages: Page[], atHand: AtHand, lease: Lease): Promise<LoadedPage[]> {
    const long = this.#longPage
    const known = pages.map(page => atHand.get(page))
    if (!long && !known.includes(undefined)) return known as LoadedPage[]
    return settleAll(pages.map(page => (page === long?.page ? long.loading : loadPage(page, atHand, lease))))
  }

  /** The counts in V2 headers are no use here: parquet-cpp long wrote the number of values there. */
  #countRows(page: Page, atHand: AtHand): Promise<number> {
    return this.#context.fetcher.withLease(async lease => {
      const dictionary = isDictionaryEncoding(page.encoding) ? await this.#sharedDictionary(atHand, lease) : null
      const loaded = { ...(await loadPage(page, atHand, lease)), isAfterGap: true }
      return (await runJob(this.#context, this.#chunk, [loaded], { dictionary, skipRows: 0, rowCount: 0 })).startedRows
    })
  }

  /** Decoded once for all the parts of the chunk, as if it were a PLAIN page of a required column. */
  #sharedDictionary(atHand: AtHand, lease: Lease): Promise<Values | null> {
    const decode = async (page: Page | undefined): Promise<Values | null> => {
      if (!page) return null
      const loaded = {
        ...(await loadPage(page, atHand, lease)),
        page: { ...page, type: PageType.DATA_PAGE, encoding: Encoding.PLAIN },
      }
      const request = { nesting: new Uint8Array(0), skipRows: 0, rowCount: page.levelCount }
      return (await runJob(this.#context, this.#chunk, [loaded], request)).values
    }
    this.#dictionary ??= decode(this.#walker?.dictionary)
    return this.#dictionary
  }

  #count(read: Page[], walker: PageWalker): void {
    const { stats } = this.#context
    stats.pagesRead -= this.#readPages.size
    stats.pagesSkipped -= this.#knownPageCount - this.#readPages.size
    for (const page of read) this.#readPages.add(page.byteOffset)
    this.#knownPageCount = Math.max(this.#knownPageCount, walker.pages.length)
    stats.pagesRead += this.#readPages.size
    stats.pagesSkipped += this.#knownPageCount - this.#readPages.size
  }
}
