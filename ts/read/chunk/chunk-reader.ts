// The one way from a column chunk and a selection of its rows to decoded values.
import type { DecodedChunk } from '../../backend/chunk-contract.js'
import type { DecodedRun, Predicate, Values } from '../../backend/contract.js'
import type { LoadedPage } from '../../backend/page-table.js'
import { Encoding, isDictionaryEncoding, PageType } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import { damagedPage, isDataPage, type Page } from '../../format/page-header.js'
import { countDataPages, type PagePlace } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import { countRequest } from '../../io/source.js'
import type { JobRows, Selection } from '../../plan/selection.js'
import { placed } from '../../support/errors.js'
import { settleAll } from '../../support/promises.js'
import type { ReadContext } from '../file/context.js'
import { bytesOfValues, Meter } from './budget.js'
import { decodePages, decompressPage } from './decode-pages.js'
import { TooLargeError, wrongRowCount } from './faults.js'
import { type FoundPages, PageFinder } from './page-finder.js'
import { PageStore } from './page-store.js'
import { hasShortCut, hasShortCutToParts, takeShortCut, takeShortCutInPlace } from './short-cut.js'

const usesDictionary = ({ page }: LoadedPage): boolean => isDictionaryEncoding(page.encoding)

/** What the chunks of one row group have in common. */
export interface RowGroupState {
  /** Set once the rows are known to come in several slices, which then share dictionaries and long pages. */
  isSliced: boolean
  /** Of the columns that are wanted. */
  readers: ChunkReader[]
  dictionaries: Meter
  longPageBytes: number
  /** As a job over all the pages of a chunk names them. */
  partOf(rows: Selection): JobRows
}

export class ChunkReader {
  readonly chunk: Chunk
  readonly #context: ReadContext
  readonly #group: RowGroupState
  /** By their byte offsets. */
  #readPages: Set<number> | undefined
  #finder: PageFinder | undefined
  /** What this chunk has added to the read's statistics. */
  #counted = { read: 0, all: 0 }
  #longPage: { byteOffset: number; byteLength: number; loading: Promise<LoadedPage | undefined> } | undefined
  #dictionary: Promise<Values | null> | undefined

  constructor(context: ReadContext, chunk: Chunk, group: RowGroupState) {
    this.chunk = chunk
    this.#context = context
    this.#group = group
  }

  get finder(): PageFinder {
    this.#finder ??= new PageFinder(this.#context, this.chunk)
    return this.#finder
  }

  /**
   * Adds the result to `batch`. With a predicate, the values are one bit for each slot. Fetched pages stay in `lease` for
   * later calls, and without one are freed at once.
   */
  async read(
    rows: Selection,
    lease: Lease | undefined,
    predicate: Predicate | null,
    batch = this.#ownMeter(),
  ): Promise<DecodedRun> {
    const { chunk } = this
    const context = this.#context
    // Slices share a dictionary, and rows that an index chose must be checked against that index.
    const takesParts = !this.#group.isSliced && !this.#finder && hasShortCutToParts(context, chunk)
    // The short cut keeps no pages. After a test, it must be able to read those of the passing rows again.
    const needsPages = lease?.notes.has(this) || (predicate && !takesParts && this.#group.readers.includes(this))
    const mayCut = !needsPages && hasShortCut(context, chunk)
    const isWhole = mayCut && rows.count === chunk.rowCount
    const part = mayCut && takesParts && !isWhole ? this.#group.partOf(rows) : undefined
    try {
      const inPlace = (isWhole || part) && (await takeShortCutInPlace(context, chunk, predicate, batch, part))
      if (inPlace) {
        countRequest({ traffic: context.stats }, inPlace.bytesRead ?? chunk.byteLength)
        return this.#withPagesCounted(inPlace)
      }
      const fetchAndDecode = async (held: Lease): Promise<DecodedRun> => {
        const store = this.#storeOf(held)
        // The back end may have declined only because the bytes were not in the system's cache.
        const bytes = isWhole && (await store.fetchRange(chunk.byteOffset, chunk.byteLength))
        const decoded = bytes && (await takeShortCut(context, chunk, bytes, predicate, batch))
        return decoded ? this.#withPagesCounted(decoded) : this.#readPagesOf(rows, store, predicate, batch)
      }
      return await (lease ? fetchAndDecode(lease) : context.fetcher.withLease(fetchAndDecode))
    } catch (error) {
      throw error instanceof TooLargeError ? error : placed(error, placeOf(chunk))
    }
  }

  /** For a chunk whose dictionary page ends where its data pages start. */
  async dictionaryMayMatch(predicate: Predicate): Promise<boolean> {
    const { byteOffset, byteLength, meta } = this.chunk
    const place = { byteOffset, byteLength: Math.min(meta.dataPageOffset - byteOffset, byteLength) }
    const passes = await this.#context.fetcher
      .withLease(lease => this.#decodeDictionary(place, this.#storeOf(lease), predicate, this.#ownMeter()))
      .catch(error => Promise.reject(placed(error, placeOf(this.chunk))))
    return !passes || passes.bytes.some(byte => byte > 0)
  }

  /** Brings the read's statistics up to date. Pages count as skipped until they are read. */
  countPages(readCount = 0, knownCount = countDataPages(this.chunk)?.all ?? 0): void {
    const before = this.#counted
    const [read, all] = [Math.max(before.read, readCount), Math.max(before.all, readCount, knownCount)]
    this.#context.stats.pagesRead += read - before.read
    this.#context.stats.pagesSkipped += all - read - (before.all - before.read)
    this.#counted = { read, all }
  }

  #withPagesCounted(decoded: DecodedChunk): DecodedRun {
    this.countPages(decoded.dataPageCount, decoded.dataPageCount + (decoded.skippedPageCount ?? 0))
    return decoded
  }

  async #readPagesOf(
    rows: Selection,
    store: PageStore,
    predicate: Predicate | null,
    batch: Meter,
  ): Promise<DecodedRun> {
    const isOnlySlice = !this.#group.isSliced
    const found = await this.finder.find(rows, store, (page, place) => this.#countRows(page, place, store), isOnlySlice)
    if (!isOnlySlice) this.#keepLongPage(found, rows, store)
    const loaded = await this.#load(found, store)
    let dictionary: Values | null = null
    if (found.map.dictionary && loaded.some(usesDictionary)) {
      const own = isOnlySlice && !this.#dictionary ? await store.load(found.map.dictionary) : undefined
      if (own?.page.type === PageType.DICTIONARY_PAGE) loaded.unshift(own)
      else dictionary = await this.#sharedDictionary(found.map.dictionary, store)
    }
    const { skipRows, rowCount, selection } = found.jobRows
    const byteLimit = rows.count > 1 ? this.#context.byteLimit : undefined
    const request = { skipRows, rowCount, selection, dictionary, predicate, byteLimit }
    const run = await decodePages(this.#context, this.chunk, loaded, request, batch)
    if (run.startedRows !== found.rowCount) throw wrongRowCount(run.startedRows, found.rowCount)
    run.values ??= dictionary
    return run
  }

  /** For a result that is no part of a batch. */
  #ownMeter(): Meter {
    return new Meter(this.#context.options.limits)
  }

  #storeOf(lease: Lease): PageStore {
    if (!lease.notes.has(this))
      lease.notes.set(this, new PageStore(lease, this.chunk, this.#context.file.footer.byteOffset))
    return lease.notes.get(this) as PageStore
  }

  async #load({ map, pages }: FoundPages, store: PageStore): Promise<LoadedPage[]> {
    const places = pages.map(page => map.pages[page])
    const stated = countDataPages(this.chunk)
    this.#readPages ??= new Set()
    for (const { byteOffset } of places) this.#readPages.add(byteOffset)
    this.countPages(this.#readPages.size, Math.max(map.pages.length, stated?.all ?? 0))
    // The dictionary is fetched along with the pages, unless the footer shows that none of them uses it.
    if (map.dictionary && !this.#dictionary && pages[0] < (stated?.withDictionary ?? map.pages.length))
      places.push(map.dictionary)
    const loading = places.map(place => store.load(place))
    const loaded = loading.some(page => page instanceof Promise) ? await settleAll(loading) : (loading as LoadedPage[])
    const isFlat = !isInList(this.chunk.leaf)
    return pages.map((index, at) => {
      const { page, bytes, position } = loaded[at]
      if (!isDataPage(page)) throw damagedPage('the offset index takes it for a data page', page.byteOffset)
      const statedRows = map.firstRows[index + 1] - map.firstRows[index]
      if (isFlat && page.levelCount !== statedRows) throw wrongRowCount(page.levelCount, statedRows)
      const isAfterGap = map.rowsSpanPages && index !== (at > 0 ? pages[at - 1] + 1 : 0)
      return isAfterGap ? { page, bytes, position, isAfterGap } : loaded[at]
    })
  }

  /** A page that outlasts its second slice is kept, or each further one would fetch and decompress it again. */
  #keepLongPage({ map, pages: [index] }: FoundPages, rows: Selection, store: PageStore): void {
    const place = map.pages[index]
    if (this.#longPage?.byteOffset !== place.byteOffset) {
      if (!this.#readPages?.has(place.byteOffset) || map.firstRows[index + 1] <= rows.end) return
      const group = this.#group
      group.longPageBytes -= this.#longPage?.byteLength ?? 0
      const decompress = (loaded: LoadedPage): Promise<LoadedPage> | undefined => {
        const byteLength = Math.max(loaded.page.uncompressedSize, loaded.page.storedSize)
        if (group.longPageBytes + byteLength > this.#context.options.limits.decodedBytes) return undefined
        if (this.#longPage === longPage) {
          longPage.byteLength = byteLength
          group.longPageBytes += byteLength
        }
        return decompressPage(this.#context, this.chunk, loaded)
      }
      const loading = Promise.resolve(store.load(place)).then(decompress)
      const longPage = { byteOffset: place.byteOffset, byteLength: 0, loading }
      this.#longPage = longPage
    }
    store.offer(place, this.#longPage.loading)
  }

  /** The counts in V2 headers are no use here: parquet-cpp long wrote the number of values there. */
  async #countRows(page: Page, place: PagePlace, store: PageStore): Promise<number> {
    const dictionaryPlace = isDictionaryEncoding(page.encoding) ? this.finder.walked?.dictionary : undefined
    const dictionary = dictionaryPlace ? await this.#sharedDictionary(dictionaryPlace, store) : null
    // A page that the walk hopped over is not held on to.
    return this.#context.fetcher.withLease(async lease => {
      const loaded = [{ ...(await (store.has(place) ? store : this.#storeOf(lease)).load(place)), isAfterGap: true }]
      const request = { dictionary, skipRows: 0, rowCount: 0 }
      return (await decodePages(this.#context, this.chunk, loaded, request, this.#ownMeter())).startedRows
    })
  }

  /** Decoded once for all the jobs of the chunk. */
  #sharedDictionary(place: PagePlace, store: PageStore): Promise<Values | null> {
    this.#dictionary ??= this.#decodeDictionary(place, store, null, this.#group.dictionaries).then(entries => {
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
    meter: Meter,
  ): Promise<Values | null> {
    const loaded = await store.load(place)
    if (loaded.page.type !== PageType.DICTIONARY_PAGE) return null
    const page = { ...loaded.page, type: PageType.DATA_PAGE, encoding: Encoding.PLAIN }
    const request = { nesting: new Uint8Array(0), skipRows: 0, rowCount: page.levelCount, predicate }
    return (await decodePages(this.#context, this.chunk, [{ ...loaded, page }], request, meter)).values
  }
}
