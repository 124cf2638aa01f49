// Encrypts an encoded column chunk, which moves every page in it.

import type { Cipher } from '../../encryption/cipher.js'
import { BloomFilterHeader } from '../../format/bloom.js'
import { PageHeader } from '../../format/page-header.js'
import { ThriftReader, tryRead } from '../../format/thrift/reader.js'
import { writeThrift } from '../../format/thrift/writer.js'
import { joinBytes } from '../../support/bytes.js'
import { crc32 } from '../../support/crc32.js'
import { inTurn } from '../../support/turns.js'
import type { WrittenChunk } from '../encode/chunk-writer.js'

async function sealPage(cipher: Cipher, header: Uint8Array, body: Uint8Array, ordinal: number): Promise<Uint8Array[]> {
  // The header changes, and its tag takes the place of its checksum.
  const { dataChecksum, dictionaryChecksum, ...fields } = new ThriftReader(header).read(PageHeader)
  const module = fields.dictionary ? 'dictionary page' : 'data page'
  const sealed = await cipher.seal(module, body, ordinal)
  // A checksum is of the ciphertext, and adds nothing to a tag.
  const crc = cipher.file.hasCtrPages ? (await inTurn(() => crc32(sealed))) | 0 : undefined
  const plain = writeThrift(PageHeader, { ...fields, compressedSize: sealed.length, crc })
  return [await cipher.seal(`${module} header`, plain, ordinal), sealed]
}

async function sealBloomFilter(cipher: Cipher, filter: Uint8Array): Promise<Uint8Array> {
  const headerSize = tryRead(BloomFilterHeader, filter)?.end
  return joinBytes([
    await cipher.seal('Bloom filter header', filter.subarray(0, headerSize)),
    await cipher.seal('Bloom filter', filter.subarray(headerSize)),
  ])
}

export async function sealChunk(cipher: Cipher, chunk: WrittenChunk): Promise<WrittenChunk> {
  const { parts, meta, columnIndex, bloomFilter } = chunk
  const pageCount = parts.length / 2
  const dictionaries = pageCount - chunk.locations.length
  const pages = await Promise.all(
    Array.from({ length: pageCount }, (_, page) =>
      sealPage(cipher, parts[2 * page], parts[2 * page + 1], page - dictionaries),
    ),
  )
  const locations: WrittenChunk['locations'] = []
  let [compressedSize, uncompressedSize] = [0, meta.uncompressedSize]
  for (const [page, [header, body]] of pages.entries()) {
    const place = { byteOffset: compressedSize, byteLength: header.length + body.length }
    if (page >= dictionaries) locations.push({ ...chunk.locations[page - dictionaries], ...place })
    compressedSize += place.byteLength
    uncompressedSize += header.length - parts[2 * page].length
  }
  return {
    parts: pages.flat(),
    buffers: chunk.buffers,
    meta: { ...meta, compressedSize, uncompressedSize, dataPageOffset: locations[0].byteOffset },
    locations,
    columnIndex: columnIndex && (await cipher.seal('column index', columnIndex)),
    bloomFilter: bloomFilter && (await sealBloomFilter(cipher, bloomFilter)),
  }
}
