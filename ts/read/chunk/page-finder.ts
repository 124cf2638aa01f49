import type { Chunk } from '../../format/footer.js'
import type { PageMap } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import { hasWideGaps, type JobRows, pagesHolding, rowsForJob, type Selection, selectAll } from '../../plan/selection.js'
import { type Limiter, limitConcurrency } from '../../support/concurrency.js'
import { sum } from '../../support/sum.js'
import type { ReadContext } from '../file/context.js'
import { wrongRowCount } from './faults.js'
import { cacheKey, loadOffsetIndex } from './indexes.js'
import type { PageStore } from './page-store.js'
import { PageWalker, type RowCounter, type Walked } from './page-walker.js'

/** About what a walked page takes in the cache. */
const PLACE_BYTES = 64

/** The pages of one job. */
export interface FoundPages {
  map: PageMap
  /** By their positions in `map`. */
  pages: number[]
  /** How many rows start in them. */
  rowCount: number
  jobRows: JobRows
}

/** Finds where the pages of one chunk are, by its offset index or else by a walk. */
export class PageFinder {
  readonly #context: ReadContext
  readonly #chunk: Chunk
  #oneWalkAtATime: Limiter | undefined
  #index: Promise<PageMap | undefined> | undefined
  #walker: PageWalker | undefined

  constructor(context: ReadContext, chunk: Chunk) {
    this.#context = context
    this.#chunk = chunk
  }

  offsetIndex(): Promise<PageMap | undefined> {
    this.#index ??= loadOffsetIndex(this.#context, this.#chunk)
    return this.#index
  }

  /** The offset index, if it is at hand or can save more on `rows` than it costs to fetch. */
  usableIndex(rows: Selection): Promise<PageMap | undefined> | undefined {
    const { rowCount, byteLength, offsetIndexOffset } = this.#chunk
    if (offsetIndexOffset === undefined || this.#index) return this.#index
    const isDense = rows.start === 0 && rows.end === rowCount && !hasWideGaps(rows)
    return isDense || byteLength <= 2 * this.#context.file.source.costs.mergeGap ? undefined : this.offsetIndex()
  }

  /** `isOnlySlice` says that the read wants nothing else of the chunk. */
  async find(rows: Selection, store: PageStore, countRows: RowCounter, isOnlySlice: boolean): Promise<FoundPages> {
    const { leaf, rowCount } = this.#chunk
    const index = await this.usableIndex(rows)
    // Counting a list's rows decompresses every page, so where most are wanted they all go into the job.
    if (!index && isInList(leaf) && isOnlySlice && !this.#context.isRandomAccess && 2 * rows.end > rowCount) {
      const walker = new PageWalker(this.#context, this.#chunk)
      await walker.walk(selectAll({ start: 0, end: rowCount }), store)
      if (walker.map.pages.length === 0) throw wrongRowCount(0, rowCount)
      return {
        map: walker.map,
        pages: [...walker.map.pages.keys()],
        rowCount,
        jobRows: rowsForJob(rows, [0, rowCount], [0]),
      }
    }
    const map = index ?? (await this.#walk(rows, store, countRows))
    const { firstRows } = map
    const pages = pagesHolding(rows, map)
    if (pages.length === 0) throw wrongRowCount(firstRows[map.pages.length], rowCount)
    const startedRows = sum(pages, page => firstRows[page + 1] - firstRows[page])
    return { map, pages, rowCount: startedRows, jobRows: rowsForJob(rows, firstRows, pages) }
  }

  async #walk(rows: Selection, store: PageStore, countRows: RowCounter): Promise<PageMap> {
    const { cache } = this.#context.file
    const key = rows.count < this.#chunk.rowCount && cacheKey('walk', this.#chunk)
    this.#walker ??= new PageWalker(this.#context, this.#chunk, key ? cache.get<Walked>(key) : undefined)
    this.#oneWalkAtATime ??= limitConcurrency(1)
    const walker = this.#walker
    await this.#oneWalkAtATime(() => walker.walk(rows, store, countRows))
    if (key) cache.set(key, walker.map, (walker.map.pages.length + 4) * PLACE_BYTES)
    return walker.map
  }

  /** Of a walk that is under way. */
  get walked(): PageMap | undefined {
    return this.#walker?.map
  }
}
