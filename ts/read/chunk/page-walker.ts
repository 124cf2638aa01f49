// Finds a chunk's pages by going from header to header, no further than the rows that are wanted.
import { PageType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { bodyOffset, damagedPage, isDataPage, type Page, pageEnd, readPageHeader } from '../../format/page-header.js'
import type { PageMap, PagePlace } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import type { Selection } from '../../plan/selection.js'
import { ignore } from '../../support/promises.js'
import { inTurn, isTurnOver } from '../../support/turns.js'
import type { OpenFile } from '../file/context.js'
import type { PageStore } from './page-store.js'

/** Room for a header with statistics of very long values. */
const MAX_HEADER_BYTES = 2 ** 26
/** So many probes cost as much as reading their bytes in one go. */
const PROBES_WORTH_A_READ = 16
/** A selection thinner than one row in this many is likely to miss most pages. */
const SPARSE_ROWS = 4096
export const PAGES_PER_TURN = 1024

/** How many rows start in a page of a list column; only its levels can tell. */
export type RowCounter = (page: Page, place: PagePlace) => Promise<number>

/** As far as a walk has come. In a list column, `firstRows` is all zeros unless there was a RowCounter. */
export interface Walked extends PageMap {
  position: number
  levelCount: number
  /** Just past the last byte at which a page may start. */
  chunkEnd: number
}

export class PageWalker {
  readonly map: Walked
  readonly #file: OpenFile
  readonly #chunk: Chunk

  /** Goes on from a copy of `known`. */
  constructor(file: OpenFile, chunk: Chunk, known?: Walked) {
    const { byteOffset, byteLength, leaf } = chunk
    this.#file = file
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

  /** Pages whose bodies come along with the headers go into `store`. */
  async walk(rows: Selection, store: PageStore, countRows?: RowCounter): Promise<void> {
    const { map } = this
    const { cipher } = this.#chunk
    const dataEnd = this.#file.footer.byteOffset
    let bytes: Uint8Array = new Uint8Array(0)
    let bytesOffset = map.position
    for (let step = 1; !this.#covers(rows.end); step++) {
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
        bytes = await store.lease.fetch(
          position,
          Math.min(Math.max(this.#readAhead(rows), 4 * available), dataEnd - position),
        )
      }
      // Many fetches end at once, and the walks that follow would be one long stall.
      if ((!page || step % PAGES_PER_TURN === 0) && isTurnOver()) await inTurn(ignore)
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
    }
    map.position = pageEnd(page)
  }

  /** About the bytes of `rows` if they are near and dense, and otherwise a probe that hops over pages. */
  #readAhead({ start, end, count }: Selection): number {
    const { byteOffset, byteLength, rowCount } = this.#chunk
    const { probeBytes } = this.#file.source.costs
    const worthARead = PROBES_WORTH_A_READ * probeBytes
    const rest = byteOffset + byteLength - this.map.position
    if (rest <= worthARead) return Math.max(rest, 256)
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
