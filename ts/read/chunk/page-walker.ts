// Finds a chunk's pages by going from header to header, no further than the rows that are wanted.
import { PageType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { bodyOffset, damagedPage, isDataPage, type Page, pageEnd, readPageHeader } from '../../format/page-header.js'
import { countDataPages, type PageMap, type PagePlace } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import { type Selection, selectAll } from '../../plan/selection.js'
import { ignore } from '../../support/promises.js'
import { isTurnOver } from '../../support/turns.js'
import type { ReadContext } from '../file/context.js'
import type { PageStore } from './page-store.js'

/** Room for a header with statistics of very long values. */
const MAX_HEADER_BYTES = 2 ** 26
/** So many probes cost as much as reading their bytes in one go. */
const PROBES_WORTH_A_READ = 16
/** A selection thinner than one row in this many is likely to miss most pages. */
const SPARSE_ROWS = 4096
const PAGES_PER_TURN = 1024
/** So many pages of a local file are passed over to check the total, even without a reason for doubt. */
const MAX_CHECKED_PAGES = 64

/** How many rows start in a page of a list column; only its levels can tell. */
export type RowCounter = (page: Page, place: PagePlace) => Promise<number>

/** As far as a walk has come. In a list column, `firstRows` is all zeros unless there was a RowCounter. */
export interface Walked extends PageMap {
  position: number
  levelCount: number
  /** Just past the last byte at which a page may start. */
  chunkEnd: number
  /** Whether a page was neither data nor a dictionary. */
  hasOtherPage: boolean
  isTotalChecked: boolean
}

export class PageWalker {
  readonly map: Walked
  readonly #context: ReadContext
  readonly #chunk: Chunk

  /** Goes on from a copy of `known`. */
  constructor(context: ReadContext, chunk: Chunk, known?: Walked) {
    const { byteOffset, byteLength, leaf } = chunk
    this.#context = context
    this.#chunk = chunk
    this.map = known
      ? { ...known, pages: [...known.pages], firstRows: [...known.firstRows] }
      : {
          dictionary: undefined,
          pages: [],
          firstRows: [0],
          rowsSpanPages: isInList(leaf),
          position: byteOffset,
          levelCount: 0,
          chunkEnd: byteOffset + byteLength,
          hasOtherPage: false,
          isTotalChecked: false,
        }
  }

  get #nextRow(): number {
    return this.map.firstRows[this.map.pages.length]
  }

  /** A list's row may go on in the next page, until another row starts. */
  #covers(end: number): boolean {
    if (!this.map.rowsSpanPages) return this.#nextRow >= end
    return this.#nextRow > end || this.map.levelCount >= this.#chunk.meta.levelCount
  }

  /** Walks until `rows` are covered. Pages whose bodies come along with the headers go into `store`. */
  async walk(rows: Selection, store: PageStore, countRows?: RowCounter): Promise<void> {
    await this.#walkUntil(() => this.#covers(rows.end), rows, store, countRows)
    // Decoding every page checks every count.
    if (rows.count === this.#chunk.rowCount || this.map.isTotalChecked || !this.#shouldCheckTotal(store)) return
    await new PageWalker(this.#context, this.#chunk, this.map).#checkTotal(store)
    this.map.isTotalChecked = true
  }

  /** A wrong type or count in one header shifts the rows of all later pages, and shows only in the chunk's total. */
  #checkTotal(store: PageStore): Promise<void> {
    const { byteOffset, byteLength, rowCount } = this.#chunk
    const statedPages = countDataPages(this.#chunk)?.all ?? 0
    const isAtEnd = (): boolean =>
      this.#covers(rowCount) && (this.map.position >= byteOffset + byteLength || this.map.pages.length >= statedPages)
    return this.#walkUntil(isAtEnd, selectAll({ start: rowCount - 1, end: rowCount }), store)
  }

  /** Whether the rest of the headers are at hand or cheap to read, or there is reason to doubt those so far. */
  #shouldCheckTotal({ range }: PageStore): boolean {
    const { byteOffset, byteLength } = this.#chunk
    const { pages, firstRows, position, hasOtherPage } = this.map
    if (hasOtherPage || (range && range.byteOffset + range.bytes.length >= byteOffset + byteLength)) return true
    if (this.#context.file.source.costs.isRemote || pages.length < 2) return false
    // One wrong count cannot hide among pages that all state the same.
    if (firstRows.some((row, page) => row !== page * firstRows[1])) return true
    const pagesLeft = ((byteOffset + byteLength - position) * pages.length) / (position - pages[0].byteOffset)
    return pagesLeft <= Math.max(MAX_CHECKED_PAGES, pages.length)
  }

  async #walkUntil(isDone: () => boolean, rows: Selection, store: PageStore, countRows?: RowCounter): Promise<void> {
    const { map } = this
    const { cipher } = this.#chunk
    const dataEnd = this.#context.file.footer.byteOffset
    const held = store.range && store.range.byteOffset <= map.position ? store.range : undefined
    let { bytes, byteOffset: bytesOffset } = held ?? { bytes: new Uint8Array(0), byteOffset: map.position }
    for (let step = 1; !isDone(); step++) {
      const { position } = map
      if (position >= Math.min(map.chunkEnd, dataEnd))
        throw damagedPage('the column chunk ends before all its values', position)
      const available = Math.max(bytesOffset + bytes.length - position, 0)
      const start = position - bytesOffset
      const ordinal = map.pages.length
      let page: Page | null = null
      if (cipher) page = await cipher.header(this.#chunk, bytes.subarray(start), position, ordinal)
      else if (available > 0) page = readPageHeader(bytes, start, position)
      if (page) {
        if (pageEnd(page) > dataEnd) throw damagedPage('it runs past the end of the data', position)
        if (pageEnd(page) <= position + available) {
          const opened = cipher && (await cipher.body(page, bytes.subarray(start), ordinal))
          store.put(position, opened ?? { page, bytes, position: bodyOffset(page) - bytesOffset })
        }
        const place = { byteOffset: position, byteLength: pageEnd(page) - position, ordinal }
        const isCounted = isDataPage(page) && map.rowsSpanPages && countRows
        this.#add(page, place, isCounted ? await countRows(page, place) : map.rowsSpanPages ? 0 : page.levelCount)
      } else {
        if (available >= Math.min(dataEnd - position, MAX_HEADER_BYTES))
          throw damagedPage('its header has no end', position)
        bytesOffset = position
        bytes = await store.fetchRange(
          position,
          Math.min(Math.max(this.#readAhead(rows), 4 * available), dataEnd - position),
        )
      }
      // Many fetches end at once, and the walks that follow would be one long stall.
      if ((!page || step % PAGES_PER_TURN === 0) && isTurnOver()) await this.#context.inTurn(ignore)
    }
  }

  #add(page: Page, place: PagePlace, rowCount: number): void {
    const { map } = this
    if (isDataPage(page)) {
      const nextRow = this.#nextRow + rowCount
      const levelCount = map.levelCount + page.levelCount
      if (nextRow > this.#chunk.rowCount || (map.rowsSpanPages && levelCount > this.#chunk.meta.levelCount)) {
        throw damagedPage('it holds more values than the footer states', page.byteOffset)
      }
      map.levelCount = levelCount
      map.pages.push(place)
      map.firstRows.push(nextRow)
    } else if (page.type === PageType.DICTIONARY_PAGE) {
      if (map.dictionary || map.pages.length > 0)
        throw damagedPage('a dictionary comes after other pages', page.byteOffset)
      map.dictionary = place
      // parquet-mr before 1.2.9 left the dictionary's header out of a chunk's size.
      map.chunkEnd += page.headerSize
    } else map.hasOtherPage = true
    map.position = pageEnd(page)
  }

  /** About the bytes of `rows` if they are near and dense, and otherwise a probe that hops over pages. */
  #readAhead({ start, end, count }: Selection): number {
    const { byteOffset, byteLength, rowCount } = this.#chunk
    const { probeBytes } = this.#context.file.source.costs
    const worthARead = PROBES_WORTH_A_READ * probeBytes
    const rest = byteOffset + byteLength - this.map.position
    if (rest <= worthARead) return rest > 0 ? rest : 256
    const bytesPerRow = rest / Math.max(rowCount - this.#nextRow, 1)
    if ((start - this.#nextRow) * bytesPerRow > worthARead || count * SPARSE_ROWS < end - start) {
      const arePagesTiny = (this.map.pages.at(-1)?.byteLength ?? probeBytes) < probeBytes
      return arePagesTiny ? worthARead : probeBytes
    }
    return end === rowCount
      ? rest
      : Math.min(Math.ceil(Math.max(end - this.#nextRow, 0) * bytesPerRow) + probeBytes, rest)
  }
}
