// Reads the pages and the Bloom filter of one encrypted column chunk.

import { BLOCK_BYTES, readBloomHeader } from '../format/bloom.js'
import type { BloomLoader, DecryptedPage, Decryptor } from '../format/decryptor.js'
import { PageType } from '../format/enums.js'
import { type Chunk, placeOf } from '../format/footer.js'
import { damagedPage, type Page, readPageHeader } from '../format/page-header.js'
import type { PagePlace } from '../format/page-index.js'
import { joinBytes } from '../support/bytes.js'
import { crc32 } from '../support/crc32.js'
import { ParquetError } from '../support/errors.js'
import { Cipher, GCM_OVERHEAD, type Module, moduleLength, notAuthentic } from './cipher.js'

/** Some writers pad the header. */
const BLOOM_HEADER_PROBE = 512

export class ChunkCipher extends Cipher implements Decryptor<Chunk> {
  async openIndex(module: Module, chunk: Chunk, bytes: Uint8Array): Promise<Uint8Array> {
    const plain = await this.tryOpen(module, bytes)
    if (plain) return plain
    const { code, reason } = notAuthentic(module)
    throw new ParquetError(code, reason, placeOf(chunk))
  }

  async header(chunk: Chunk, bytes: Uint8Array, byteOffset: number, ordinal = 0): Promise<Page | null> {
    const headerSize = moduleLength(bytes)
    if (headerSize > chunk.byteLength && Number.isFinite(headerSize)) throw notAuthentic('data page header', byteOffset)
    if (headerSize > bytes.length) return null
    // Not every writer says in the footer whether the first page is a dictionary.
    const plain =
      (byteOffset === chunk.byteOffset && (await this.tryOpen('dictionary page header', bytes))) ||
      (await this.tryOpen('data page header', bytes, ordinal))
    if (!plain) throw notAuthentic('data page header', byteOffset)
    const page = readPageHeader(plain, 0, byteOffset)
    if (!page) throw damagedPage('its header has no end', byteOffset)
    return { ...page, headerSize }
  }

  async body(page: Page, bytes: Uint8Array, ordinal = 0): Promise<DecryptedPage> {
    const { byteOffset, headerSize, storedSize } = page
    const module = page.type === PageType.DICTIONARY_PAGE ? 'dictionary page' : 'data page'
    const stored = bytes.subarray(headerSize, headerSize + storedSize)
    // A checksum is of the ciphertext, and adds nothing to a tag.
    if (this.file.hasCtrPages && page.crc !== undefined && crc32(stored) !== page.crc)
      throw new ParquetError('CRC_MISMATCH', 'An encrypted page does not match its checksum.', { byteOffset })
    const levelBytes = page.repetitionSize + page.definitionSize
    // parquet-java leaves the levels of a V2 page outside the module.
    const levels = stored.subarray(0, moduleLength(stored) === storedSize ? 0 : levelBytes)
    const sealed = stored.subarray(levels.length)
    let plain = moduleLength(sealed) === storedSize - levels.length && (await this.tryOpen(module, sealed, ordinal))
    if (!plain) throw notAuthentic(module, byteOffset)
    if (levels.length > 0) plain = joinBytes([levels, plain])
    if (plain.length < levelBytes) throw damagedPage('its header states an impossible size', byteOffset)
    const isCompressed = page.isCompressed && plain.length > levelBytes
    return { page: { ...page, storedSize: plain.length, isCompressed, crc: undefined }, bytes: plain, position: 0 }
  }

  async page(chunk: Chunk, bytes: Uint8Array, { byteOffset, ordinal }: PagePlace): Promise<DecryptedPage> {
    const page = await this.header(chunk, bytes, byteOffset, ordinal)
    if (!page) throw notAuthentic('data page header', byteOffset)
    return this.body(page, bytes, ordinal)
  }

  async bloomFilter(chunk: Chunk, room: number, load: BloomLoader): Promise<Uint8Array | undefined> {
    const front = await load(0, Math.min(BLOOM_HEADER_PROBE, room), async bytes => bytes)
    const header = front && readBloomHeader(await this.openIndex('Bloom filter header', chunk, front))
    if (!front || !header) return undefined
    const byteLength = header.blockCount * BLOCK_BYTES
    const blocks = await load(moduleLength(front), byteLength + GCM_OVERHEAD, bytes =>
      this.openIndex('Bloom filter', chunk, bytes),
    )
    return blocks?.length === byteLength ? blocks : undefined
  }
}
