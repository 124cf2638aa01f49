import type { LoadedPage } from '../../backend/page-table.js'
import type { Chunk } from '../../format/footer.js'
import { bodyOffset, damagedPage, pageEnd, readPageHeader } from '../../format/page-header.js'
import type { PagePlace } from '../../format/page-index.js'
import type { Lease } from '../../io/fetcher.js'

/** The pages of one chunk that one lease holds, so that none is fetched twice. */
export class PageStore {
  /** The latest bytes that were fetched before it was known which pages they hold. */
  range: { byteOffset: number; bytes: Uint8Array } | undefined
  readonly #lease: Lease
  readonly #chunk: Chunk
  readonly #dataEnd: number
  readonly #pages = new Map<number, LoadedPage | Promise<LoadedPage>>()

  constructor(lease: Lease, chunk: Chunk, dataEnd: number) {
    this.#chunk = chunk
    this.#lease = lease
    this.#dataEnd = dataEnd
  }

  async fetchRange(byteOffset: number, byteLength: number): Promise<Uint8Array> {
    const bytes = await this.#lease.fetch(byteOffset, byteLength)
    this.range = { byteOffset, bytes }
    return bytes
  }

  put(byteOffset: number, page: LoadedPage | Promise<LoadedPage>): void {
    this.#pages.set(byteOffset, page)
  }

  /** As `put`, but if `page` comes to nothing, the page is loaded as usual. */
  offer(place: PagePlace, page: Promise<LoadedPage | undefined>): void {
    const own = this.#pages.get(place.byteOffset)
    this.put(
      place.byteOffset,
      page.then(offered => offered ?? own ?? this.#fetch(place)),
    )
  }

  has(place: PagePlace): boolean {
    return this.#pages.has(place.byteOffset)
  }

  load(place: PagePlace): LoadedPage | Promise<LoadedPage> {
    const page = this.#pages.get(place.byteOffset) ?? this.#fetch(place)
    this.put(place.byteOffset, page)
    return page
  }

  async #fetch(place: PagePlace): Promise<LoadedPage> {
    const { byteOffset, byteLength } = place
    const bytes = await this.#lease.fetch(byteOffset, byteLength)
    if (this.#chunk.cipher) return this.#chunk.cipher.page(this.#chunk, bytes, place)
    const page = readPageHeader(bytes, 0, byteOffset)
    if (!page || pageEnd(page) > this.#dataEnd)
      throw damagedPage('it is not where the offset index puts it', byteOffset)
    if (pageEnd(page) <= byteOffset + byteLength) return { page, bytes, position: page.headerSize }
    // Some writers leave the header out of a page's size in the index.
    return { page, bytes: await this.#lease.fetch(bodyOffset(page), page.storedSize), position: 0 }
  }
}
