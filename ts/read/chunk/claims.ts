// What pages say that they will take, checked before any of it is allocated.
import { Fault } from '../../backend/contract.js'
import type { LoadedPage } from '../../backend/page-table.js'
import { Codec, Encoding, isDictionaryEncoding, Repetition } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { isDataPage } from '../../format/page-header.js'
import type { Leaf } from '../../format/schema.js'
import { slotBytes } from '../../plan/slices.js'
import { checkLimit, type Limits } from '../../support/limits.js'
import { faultError } from './faults.js'

const OFFSET_BYTES = 4

/** The most that one stored byte can stand for, in the codecs that have a useful bound. */
const MAX_RATIOS: Record<number, number> = {
  [Codec.SNAPPY]: 22,
  [Codec.LZ4]: 255,
  [Codec.LZ4_RAW]: 255,
  [Codec.GZIP]: 1032,
  [Codec.ZSTD]: 2 ** 15,
}

/** A few bytes of run lengths can stand for any number of values. Each may also start a list at every depth. */
export function bytesPerLevel({ field, nesting }: Leaf): number {
  let bytes = Math.max(slotBytes(field), OFFSET_BYTES)
  for (const step of nesting) bytes += step === Repetition.REPEATED ? OFFSET_BYTES : 1 / 8
  return bytes
}

/** The most that the pages take, decompressed or decoded, but for byte arrays that expand. */
export function claimedBytes(limits: Limits, chunk: Chunk, loaded: LoadedPage[]): number {
  const { leaf, meta } = chunk
  const levelBytes = bytesPerLevel(leaf)
  let total = 0
  for (const { page } of loaded) {
    const isCompressed = page.isCompressed && meta.codec !== Codec.UNCOMPRESSED
    if (isCompressed && page.uncompressedSize > page.storedSize * MAX_RATIOS[meta.codec])
      throw faultError(Fault.BAD_COMPRESSION, chunk, page)
    const byteLength = Math.max(isCompressed ? page.uncompressedSize : page.storedSize, page.levelCount * levelBytes)
    checkLimit(limits, 'pageBytes', byteLength, 'A page claims')
    total += Math.ceil(byteLength)
  }
  return total
}

/** Whether byte arrays are made from prefixes, or copied out of a dictionary that some pages do not use. */
export function expands({ leaf }: Chunk, loaded: LoadedPage[]): boolean {
  if (leaf.field.physicalType !== 'BYTE_ARRAY') return false
  const encodings = loaded.filter(({ page }) => isDataPage(page)).map(({ page }) => page.encoding)
  const isMixed = encodings.some(isDictionaryEncoding) && !encodings.every(isDictionaryEncoding)
  return isMixed || encodings.includes(Encoding.DELTA_BYTE_ARRAY)
}
