// Decompression for the codecs that a back end's kernels lack.
import { inflaters } from '#platform'
import { Fault } from '../../backend/contract.js'
import type { LoadedPage } from '../../backend/page-table.js'
import { Codec, nameOf } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import type { Page } from '../../format/page-header.js'
import { joinBytes } from '../../support/bytes.js'
import { crc32 } from '../../support/crc32.js'
import { ParquetError } from '../../support/errors.js'
import type { ReadContext } from '../file/context.js'
import { faultError } from './faults.js'

export async function inflate(context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> {
  const { page, position } = loaded
  const inflater = inflaters.get(chunk.meta.codec)
  if (!inflater) {
    const reason = `The codec ${nameOf(Codec, chunk.meta.codec)} cannot be read. Leave the column out with the columns option.`
    throw new ParquetError('UNSUPPORTED', reason, placeOf(chunk))
  }
  if (!page.isCompressed) return loaded
  const stored = loaded.bytes.subarray(position, position + page.storedSize)
  if (page.crc !== undefined) {
    if ((await context.inTurn(() => crc32(stored))) !== page.crc) throw faultError(Fault.CRC_MISMATCH, chunk, page)
  }
  const values = await context.onThread(() => inflater(stored.subarray(levelBytesOf(page)), valueBytesOf(page)))
  if (values?.length !== valueBytesOf(page)) throw faultError(Fault.BAD_COMPRESSION, chunk, page)
  return withPlainValues(loaded, values)
}

export const levelBytesOf = (page: Page): number => page.repetitionSize + page.definitionSize
export const valueBytesOf = (page: Page): number => page.uncompressedSize - levelBytesOf(page)

export function withPlainValues(loaded: LoadedPage, values: Uint8Array): LoadedPage {
  const levelBytes = levelBytesOf(loaded.page)
  const levels = loaded.bytes.subarray(loaded.position, loaded.position + levelBytes)
  const bytes = levelBytes > 0 ? joinBytes([levels, values]) : values
  const page = { ...loaded.page, storedSize: bytes.length, isCompressed: false, crc: undefined }
  return { ...loaded, page, bytes, position: 0 }
}
