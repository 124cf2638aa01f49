// Loads what a file stores beside its pages, through the open file's cache.
import type { Chunk } from '../../format/footer.js'
import { type PageMap, readOffsetIndex, trustsIndexes } from '../../format/page-index.js'
import type { ReadContext } from '../file/context.js'

/** About what an entry costs besides its content, and what each stored byte of an index becomes in objects. */
const ENTRY_BYTES = 256
const PARSED_BYTES_PER_BYTE = 10
const MAX_INDEX_BYTES = 2 ** 27

export const cacheKey = (kind: string, chunk: Chunk): string => `${kind} ${chunk.rowGroup} ${chunk.leaf.index}`

/** Undefined if the range is not stated or not within the data, or if `parse` finds it damaged. */
export async function loadIndex<T>(
  { file, fetcher }: ReadContext,
  key: string,
  [byteOffset = 0, byteLength = 0]: (number | undefined)[],
  parse: (bytes: Uint8Array) => T | undefined | Promise<T | undefined>,
): Promise<T | undefined> {
  const isInData = byteOffset > 0 && byteLength > 0 && byteOffset + byteLength <= file.footer.byteOffset
  if (!isInData || byteLength > MAX_INDEX_BYTES || !trustsIndexes(file.footer)) return undefined
  const known = file.cache.get<{ index: T | undefined }>(key)
  if (known) return known.index
  // A copy, since what is parsed points into it and outlives the lease.
  const index = await parse(await fetcher.withLease(async lease => (await lease.fetch(byteOffset, byteLength)).slice()))
  file.cache.set(key, { index }, ENTRY_BYTES + byteLength * (index instanceof Uint8Array ? 1 : PARSED_BYTES_PER_BYTE))
  return index
}

export function loadOffsetIndex(context: ReadContext, chunk: Chunk): Promise<PageMap | undefined> {
  const range = [chunk.offsetIndexOffset, chunk.offsetIndexLength]
  return loadIndex(context, cacheKey('offsets', chunk), range, async bytes => {
    if (!chunk.cipher) return readOffsetIndex(bytes, chunk)
    const map = readOffsetIndex(await chunk.cipher.openIndex('offset index', chunk, bytes), chunk)
    return map && { ...map, pages: map.pages.map((place, ordinal) => ({ ...place, ordinal })) }
  })
}
