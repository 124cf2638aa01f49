// What a read asks of an encrypted column chunk. ts/encryption provides it.
import type { Page } from './page-header.js'

export interface DecryptedPage {
  page: Page
  /** Holds the page's body from `position` on. */
  bytes: Uint8Array
  position: number
}

/** Gives a range of a Bloom filter as `parse` makes it, or undefined if the range is not in the file. */
export type BloomLoader = (
  start: number,
  byteLength: number,
  parse: (bytes: Uint8Array) => Promise<Uint8Array>,
) => Promise<Uint8Array | undefined>

/** An `ordinal` counts the data pages of the chunk. */
export interface Decryptor<Chunk> {
  openIndex(kind: 'column index' | 'offset index', chunk: Chunk, bytes: Uint8Array): Promise<Uint8Array>
  /** Of the page at the start of `bytes`, with its sizes as stored. Null if `bytes` ends inside the header. */
  header(chunk: Chunk, bytes: Uint8Array, byteOffset: number, ordinal?: number): Promise<Page | null>
  /** `bytes` starts with the page's header. */
  body(page: Page, bytes: Uint8Array, ordinal?: number): Promise<DecryptedPage>
  /** The header and the body in one step. */
  page(chunk: Chunk, bytes: Uint8Array, place: { byteOffset: number; ordinal?: number }): Promise<DecryptedPage>
  /** All its blocks, since one tag covers them. `room` is how many bytes it can have. */
  bloomFilter(chunk: Chunk, room: number, load: BloomLoader): Promise<Uint8Array | undefined>
}
