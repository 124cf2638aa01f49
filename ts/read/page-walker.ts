// Finds a chunk's pages by going from header to header, no further than the rows that are wanted.
import { PageType } from '../format/enums.js'
import type { Chunk } from '../format/footer.js'
import { bodyOffset, damagedPage, isDataPage, type Page, pageEnd, readPageHeader } from '../format/page-header.js'
import { isInList } from '../format/schema.js'
import type { Lease } from '../io/fetcher.js'
import type { RowRange } from '../plan/slices.js'
import { ignore } from '../promises.js'
import { inTurn } from '../turns.js'
import type { ReadContext } from './context.js'
import type { LoadedPage } from './job.js'

/** Room for a header with statistics of very long values. */
const MAX_HEADER_BYTES = 2 ** 26
/** A rest of no more than this many probes is read in one go. */
const WHOLE_REST_PROBES = 16
const PAGES_PER_TURN = 1024

/** The pages whose bodies came along with the headers of one walk. */
export type AtHand = Map<Page, LoadedPage>

/** How many rows start in a page of a list column; only its levels can tell. */
export type RowCounter = (page: Page, atHand: AtHand) => Promise<number>

export class PageWalker {
  dictionary: Page | undefined
  /** The data pages found so far. */
  readonly pages: Page[] = []
  /** The first row that starts in each of `pages`, or after them. In a list column, known only with a RowCounter. */
  readonly firstRows = [0]
  readonly #context: ReadContext
  readonly #chunk: Chunk
  readonly #isInList: boolean
  #position: number
  #levelCount = 0

  constructor(context: ReadContext, chunk: Chunk) {
    this.#context = context
    this.#chunk = chunk
    this.#isInList = isInList(chunk.leaf)
    this.#position = chunk.byteOffset
  }

  get #nextRow(): number {
    return this.firstRows[this.pages.length]
  }

  /** A list's row may go on in the next page, until another row starts. */
  #covers(end: number): boolean {
    if (!this.#isInList) return this.#nextRow >= end
    return this.#nextRow > end || this.#levelCount >= this.#chunk.meta.levelCount
  }

  async walk(range: RowRange, lease: Lease, countRows: RowCounter | undefined): Promise<AtHand> {
    const dataEnd = this.#context.file.footer.byteOffset
    const atHand: AtHand = new Map()
    let bytes: Uint8Array = new Uint8Array(0)
    let bytesOffset = this.#position
    let pageCount = 0
    while (!this.#covers(range.end)) {
      const available = Math.max(bytesOffset + bytes.length - this.#position, 0)
      this.#checkPosition()
      const page = available > 0 ? readPageHeader(bytes, this.#position - bytesOffset, this.#position) : null
      if (!page) {
        bytesOffset = this.#position
        const rest = dataEnd - bytesOffset
        if (available >= Math.min(rest, MAX_HEADER_BYTES)) throw damagedPage('its header has no end', bytesOffset)
        bytes = await lease.fetch(bytesOffset, Math.min(Math.max(this.#readAhead(range), 4 * available), rest))
        // Many fetches end at once, and the walks that follow would be one long stall.
        await inTurn(ignore)
        continue
      }
      if (pageEnd(page) > dataEnd) throw damagedPage('it runs past the end of the data', page.byteOffset)
      if (pageEnd(page) <= bytesOffset + bytes.length)
        atHand.set(page, { page, bytes, position: bodyOffset(page) - bytesOffset })
      if (isDataPage(page)) {
        const rowCount = !this.#isInList ? page.levelCount : countRows ? await countRows(page, atHand) : 0
        this.#addDataPage(page, rowCount)
      } else if (page.type === PageType.DICTIONARY_PAGE) {
        if (this.dictionary || this.pages.length > 0)
          throw damagedPage('a dictionary comes after other pages', page.byteOffset)
        this.dictionary = page
      }
      this.#position = pageEnd(page)
      if (++pageCount % PAGES_PER_TURN === 0) await inTurn(ignore)
    }
    return atHand
  }

  #addDataPage(page: Page, rowCount: number): void {
    const { rowCount: totalRows, meta } = this.#chunk
    const nextRow = this.#nextRow + rowCount
    this.#levelCount += page.levelCount
    if (nextRow > totalRows || (this.#isInList && this.#levelCount > meta.levelCount)) {
      throw damagedPage('it holds more values than the footer states', page.byteOffset)
    }
    this.pages.push(page)
    this.firstRows.push(nextRow)
  }

  #checkPosition(): void {
    // parquet-mr before 1.2.9 left the dictionary's header out of a chunk's size.
    const chunkEnd = this.#chunk.byteOffset + this.#chunk.byteLength + (this.dictionary?.headerSize ?? 0)
    if (this.#position >= Math.min(chunkEnd, this.#context.file.footer.byteOffset)) {
      throw damagedPage('the column chunk ends before all its values', this.#position)
    }
  }

  /** About the bytes of `range` if it is near, and otherwise a probe that hops over pages. */
  #readAhead({ start, end }: RowRange): number {
    const { byteOffset, byteLength, rowCount } = this.#chunk
    const { probeBytes } = this.#context.file.source.costs
    const rest = byteOffset + byteLength - this.#position
    if (rest <= WHOLE_REST_PROBES * probeBytes) return Math.max(rest, 256)
    const bytesPerRow = rest / Math.max(rowCount - this.#nextRow, 1)
    if ((start - this.#nextRow) * bytesPerRow > WHOLE_REST_PROBES * probeBytes) return probeBytes
    return end === rowCount
      ? rest
      : Math.min(Math.ceil(Math.max(end - this.#nextRow, 0) * bytesPerRow) + probeBytes, rest)
  }
}
