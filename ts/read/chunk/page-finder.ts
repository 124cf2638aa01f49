import type { Chunk } from '../../format/footer.js'
import type { PageMap } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import { hasWideGaps, type Selection, selectAll } from '../../plan/selection.js'
import { limitConcurrency } from '../../support/concurrency.js'
import type { ReadContext } from '../file/context.js'
import { cacheKey, loadOffsetIndex } from './indexes.js'
import type { PageStore } from './page-store.js'
import { PageWalker, type RowCounter, type Walked } from './page-walker.js'

/** About what a walked page takes in the cache. */
const PLACE_BYTES = 64

/** Finds where the pages of one chunk are, by its offset index or else by a walk. */
export class PageFinder {
  readonly #context: ReadContext
  readonly #chunk: Chunk
  readonly #oneWalkAtATime = limitConcurrency(1)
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

  /** A map that covers `rows`. Counting a list's rows decompresses every page, so where it can it takes them all as one. */
  async find(
    rows: Selection,
    store: PageStore,
    countRows: RowCounter,
    isOnlyUse: boolean,
  ): Promise<PageMap | { all: PageMap }> {
    const { file, isRandomAccess } = this.#context
    const chunk = this.#chunk
    const index = await this.usableIndex(rows)
    if (index) return index

    if (isInList(chunk.leaf) && isOnlyUse && !isRandomAccess && 2 * rows.end > chunk.rowCount) {
      const walker = new PageWalker(file, chunk)
      await walker.walk(selectAll({ start: 0, end: chunk.rowCount }), store)
      return { all: walker.map }
    }
    const key = cacheKey('walk', chunk)
    const isWhole = rows.count === chunk.rowCount
    this.#walker ??= new PageWalker(file, chunk, isWhole ? undefined : file.cache.get<Walked>(key))
    const walker = this.#walker
    await this.#oneWalkAtATime(() => walker.walk(rows, store, countRows))
    if (!isWhole) file.cache.set(key, walker.map, (walker.map.pages.length + 4) * PLACE_BYTES)
    return walker.map
  }

  /** Of a walk that is under way. */
  get walked(): PageMap | undefined {
    return this.#walker?.map
  }
}
