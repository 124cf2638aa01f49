import type { DecodedRun, Predicate, Values } from '../../backend/contract.js'
import { Encoding, isDictionaryEncoding, PageType } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import { damagedPage, isDataPage, type Page } from '../../format/page-header.js'
import { countDataPages, type PageMap, type PagePlace } from '../../format/page-index.js'
import type { Lease } from '../../io/fetcher.js'
import { pagesHolding, rowsForJob, type Selection } from '../../plan/selection.js'
import { ParquetError, placed } from '../../support/errors.js'
import type { ReadContext } from '../file/context.js'
import { bytesOfValues, type Meter } from './budget.js'
import { TooLargeError } from './faults.js'
import { decompressPage, runJob } from './job.js'
import { PageFinder } from './page-finder.js'
import { PageStore } from './page-store.js'
import type { LoadedPage } from './page-table.js'

export const wrongRowCount = (found: number, stated: number): ParquetError =>
  new ParquetError(
    'CORRUPT_PAGE',
    `The pages hold ${found} rows where the footer or the offset index states ${stated}.`,
  )

const usesDictionary = ({ page }: LoadedPage): boolean => isDictionaryEncoding(page.encoding)

const rowsIn = ({ firstRows }: PageMap, pages: number[]): number =>
  pages.reduce((sum, page) => sum + firstRows[page + 1] - firstRows[page], 0)

/** What the readers of one row group hold from slice to slice. */
export interface Kept {
  dictionaries: Meter
  /** Of the long pages. */
  pageBytes: number
}

/** Decodes selections of rows from one column chunk. */
export class ChunkReader {
  readonly chunk: Chunk
  readonly finder: PageFinder
  readonly #context: ReadContext
  readonly #kept: Kept
  /** Whether the read takes this chunk in one slice. */
  readonly #isOnlyUse: () => boolean
  readonly #readPages = new Set<number>()
  /** By the footer, if it says. */
  readonly #pageCounts: ReturnType<typeof countDataPages>
  #knownPageCount = 0
  #longPage: { byteOffset: number; byteLength: number; loading: Promise<LoadedPage | undefined> } | undefined
  #dictionary: Promise<Values | null> | undefined

  constructor(context: ReadContext, chunk: Chunk, kept: Kept, isOnlyUse: () => boolean) {
    this.#kept = kept
    this.chunk = chunk
    this.#context = context
    this.finder = new PageFinder(context, chunk)
    this.#isOnlyUse = isOnlyUse
    this.#pageCounts = countDataPages(chunk)
  }

  /** With a predicate, the values are one bit for each slot. */
  async decode(rows: Selection, lease: Lease, predicate: Predicate | null = null, batch?: Meter): Promise<DecodedRun> {
    try {
      const store = this.#storeOf(lease)
      const found = await this.finder.find(
        rows,
        store,
        (page, place) => this.#countRows(page, place, store),
        this.#isOnlyUse(),
      )
      const isTakenWhole = 'all' in found
      const map = isTakenWhole ? found.all : found
      const pages = isTakenWhole ? [...map.pages.keys()] : pagesHolding(rows, map)
      if (pages.length === 0) throw wrongRowCount(map.firstRows[map.pages.length], this.chunk.rowCount)
      if (!isTakenWhole) this.#keepLongPage(map, pages[0], rows, store)

      const loaded = await this.#load(map, pages, store)
      let dictionary: Values | null = null
      if (map.dictionary && loaded.some(usesDictionary)) {
        const own = this.#isOnlyUse() && !this.#dictionary ? await store.load(map.dictionary) : undefined
        if (own?.page.type === PageType.DICTIONARY_PAGE) loaded.unshift(own)
        else dictionary = await this.#sharedDictionary(map.dictionary, store)
      }
      const { skipRows, rowCount, selection } = isTakenWhole
        ? rowsForJob(rows, [0, this.chunk.rowCount], [0])
        : rowsForJob(rows, map.firstRows, pages)
      const byteLimit = rows.count > 1 ? this.#context.byteLimit : undefined
      const request = { skipRows, rowCount, selection, dictionary, predicate, byteLimit }
      const run = await runJob(this.#context, this.chunk, loaded, request, batch)
      const statedRows = isTakenWhole ? this.chunk.rowCount : rowsIn(map, pages)
      if (run.startedRows !== statedRows) throw wrongRowCount(run.startedRows, statedRows)
      run.values ??= dictionary
      return run
    } catch (error) {
      throw error instanceof TooLargeError ? error : placed(error, placeOf(this.chunk))
    }
  }

  /** For a chunk whose dictionary page ends where its data pages start. */
  async dictionaryMayMatch(predicate: Predicate): Promise<boolean> {
    const { byteOffset, byteLength, meta } = this.chunk
    const place = { byteOffset, byteLength: Math.min(meta.dataPageOffset - byteOffset, byteLength) }
    const passes = await this.#context.fetcher
      .withLease(lease => this.#decodeDictionary(place, this.#storeOf(lease), predicate))
      .catch(error => Promise.reject(placed(error, placeOf(this.chunk))))
    return !passes || passes.bytes.some(byte => byte > 0)
  }

  /** Brings the read's counts up to date, with `read` as decoded. */
  countPages(read: PagePlace[] = [], knownCount = 0): void {
    const { stats } = this.#context
    stats.pagesRead -= this.#readPages.size
    stats.pagesSkipped -= this.#knownPageCount - this.#readPages.size
    for (const page of read) this.#readPages.add(page.byteOffset)
    this.#knownPageCount = Math.max(this.#knownPageCount, knownCount, this.#pageCounts?.all ?? 0)
    stats.pagesRead += this.#readPages.size
    stats.pagesSkipped += this.#knownPageCount - this.#readPages.size
  }

  #storeOf(lease: Lease): PageStore {
    const store =
      (lease.notes.get(this) as PageStore | undefined) ??
      new PageStore(lease, this.chunk, this.#context.file.footer.byteOffset)
    lease.notes.set(this, store)
    return store
  }

  async #load(map: PageMap, pages: number[], store: PageStore): Promise<LoadedPage[]> {
    const places = pages.map(page => map.pages[page])
    this.countPages(places, map.pages.length)
    // The dictionary is fetched along with the pages, unless the footer shows that none of them uses it.
    if (map.dictionary && !this.#dictionary && pages[0] < (this.#pageCounts?.withDictionary ?? map.pages.length))
      places.push(map.dictionary)
    const loaded = await store.loadAll(places)
    loaded.length = pages.length
    for (let at = 0; at < pages.length; at++) {
      const { page, bytes, position } = loaded[at]
      if (!isDataPage(page)) throw damagedPage('the offset index takes it for a data page', page.byteOffset)
      const isAfterGap = map.rowsSpanPages && pages[at] !== (at > 0 ? pages[at - 1] + 1 : 0)
      if (isAfterGap) loaded[at] = { page, bytes, position, isAfterGap }
    }
    return loaded
  }

  /** A page that outlasts its second slice is kept, or each further one would fetch and decompress it again. */
  #keepLongPage({ pages, firstRows }: PageMap, index: number, rows: Selection, store: PageStore): void {
    const { byteOffset } = pages[index]
    if (this.#longPage?.byteOffset !== byteOffset) {
      if (this.#isOnlyUse() || !this.#readPages.has(byteOffset) || firstRows[index + 1] <= rows.end) return
      const kept = this.#kept
      kept.pageBytes -= this.#longPage?.byteLength ?? 0
      const decompress = (loaded: LoadedPage): Promise<LoadedPage> | undefined => {
        const byteLength = Math.max(loaded.page.uncompressedSize, loaded.page.storedSize)
        if (kept.pageBytes + byteLength > this.#context.options.limits.decodedBytes) return undefined
        if (this.#longPage === longPage) {
          longPage.byteLength = byteLength
          kept.pageBytes += byteLength
        }
        return decompressPage(this.#context, this.chunk, loaded)
      }
      const loading = Promise.resolve(store.load(pages[index])).then(decompress)
      const longPage = { byteOffset, byteLength: 0, loading }
      this.#longPage = longPage
    }
    store.offer(pages[index], this.#longPage.loading)
  }

  /** The counts in V2 headers are no use here: parquet-cpp long wrote the number of values there. */
  async #countRows(page: Page, place: PagePlace, store: PageStore): Promise<number> {
    const dictionaryPlace = isDictionaryEncoding(page.encoding) ? this.finder.walked?.dictionary : undefined
    const dictionary = dictionaryPlace ? await this.#sharedDictionary(dictionaryPlace, store) : null
    // A page that the walk hopped over is not held on to.
    return this.#context.fetcher.withLease(async lease => {
      const loaded = await (store.has(place) ? store : this.#storeOf(lease)).load(place)
      const request = { dictionary, skipRows: 0, rowCount: 0 }
      return (await runJob(this.#context, this.chunk, [{ ...loaded, isAfterGap: true }], request)).startedRows
    })
  }

  /** Decoded once for all the jobs of the chunk. */
  #sharedDictionary(place: PagePlace, store: PageStore): Promise<Values | null> {
    this.#dictionary ??= this.#decodeDictionary(place, store, null, this.#kept.dictionaries).then(entries => {
      // Only those of byte arrays stay in the table.
      if (entries?.offsets) this.#context.table?.add(bytesOfValues(entries))
      return entries
    })
    return this.#dictionary
  }

  /** As if it were a PLAIN page of a required column. */
  async #decodeDictionary(
    place: PagePlace,
    store: PageStore,
    predicate: Predicate | null,
    meter?: Meter,
  ): Promise<Values | null> {
    const loaded = await store.load(place)
    if (loaded.page.type !== PageType.DICTIONARY_PAGE) return null
    const page = { ...loaded.page, type: PageType.DATA_PAGE, encoding: Encoding.PLAIN }
    const request = { nesting: new Uint8Array(0), skipRows: 0, rowCount: page.levelCount, predicate }
    return (await runJob(this.#context, this.chunk, [{ ...loaded, page }], request, meter)).values
  }
}
