// Answers the planner's questions about one row group.
import { BLOCK_BYTES, blockHolds, blockOf, isOdd, readBloomHeader } from '../../format/bloom.js'
import type { Chunk } from '../../format/footer.js'
import { readColumnIndex } from '../../format/page-index.js'
import type { Leaf } from '../../format/schema.js'
import { predicateOf } from '../../plan/predicate.js'
import type { Evidence } from '../../plan/prune.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { cacheKey, loadIndex } from '../chunk/indexes.js'
import type { RowGroupReader } from '../chunk/row-group-reader.js'
import type { ReadContext } from '../file/context.js'

const BLOOM_HEADER_PROBE = 64
/** A count tests so many local bytes in less time than it takes to look into their indexes and dictionaries. */
const QUICK_TEST_BYTES = 2 ** 19

/** A small filter is read whole, and of a large one only the header and the blocks that the hashes pick. */
async function bloomMayHold(context: ReadContext, chunk: Chunk, hashes: bigint[]): Promise<boolean> {
  const { bloomFilterOffset: byteOffset = 0, bloomFilterLength } = chunk.meta
  const { footer, source } = context.file
  const load = (
    start: number,
    byteLength: number,
    parse = (bytes: Uint8Array): Uint8Array | Promise<Uint8Array> => bytes,
  ): Promise<Uint8Array | undefined> =>
    loadIndex(context, cacheKey(`bloom ${start} ${byteLength}`, chunk), [byteOffset + start, byteLength], parse)
  if (chunk.cipher) {
    const blocks = await chunk.cipher.bloomFilter(chunk, footer.byteOffset - byteOffset, load)
    if (!blocks) return true
    return hashes.some(hash =>
      blockHolds(blocks.subarray(blockOf(hash, blocks.length / BLOCK_BYTES) * BLOCK_BYTES), hash),
    )
  }

  const isSmall = bloomFilterLength !== undefined && bloomFilterLength <= source.costs.probeBytes / 4
  const front = await load(
    0,
    isSmall ? bloomFilterLength : Math.min(BLOOM_HEADER_PROBE, footer.byteOffset - byteOffset),
  )
  const header = front && readBloomHeader(front)
  if (!front || !header) return true
  const byteLength = header.headerSize + header.blockCount * BLOCK_BYTES
  if (byteLength !== (bloomFilterLength ?? byteLength) || byteOffset + byteLength > footer.byteOffset) return true

  const answers = hashes.map(async hash => {
    const start = header.headerSize + blockOf(hash, header.blockCount) * BLOCK_BYTES
    const block = start + BLOCK_BYTES <= front.length ? front.subarray(start) : await load(start, BLOCK_BYTES)
    // Our writer makes every block even, so an odd one is damaged.
    return !block || blockHolds(block, hash) || (footer.hasChecksum && isOdd(block))
  })
  return (await settleAll(answers)).includes(true)
}

export function evidenceOf(context: ReadContext, reader: RowGroupReader, tested: Leaf[]): Evidence {
  const { costs } = context.file.source
  const isOnlyCounted = reader.readers.length === 0 && !costs.isRemote
  const isQuickToTest = isOnlyCounted && sum(reader.chunksWith(tested), chunk => chunk.byteLength) < QUICK_TEST_BYTES
  return {
    costs,
    chunk: leaf => reader.readerOf(leaf).chunk,
    bloomMayHold: (chunk, hashes) => bloomMayHold(context, chunk, hashes),
    dictionaryMayMatch: async (chunk, test) =>
      isQuickToTest || reader.readerOf(chunk.leaf).dictionaryMayMatch(predicateOf(test)),
    async pageIndex(chunk) {
      const range = [chunk.columnIndexOffset, chunk.columnIndexLength]
      if (isQuickToTest || range.includes(undefined)) return undefined
      const loading = loadIndex(context, cacheKey('bounds', chunk), range, async bytes =>
        readColumnIndex(chunk.cipher ? await chunk.cipher.openIndex('column index', chunk, bytes) : bytes, chunk),
      )
      const [pages, bounds] = await Promise.all([reader.readerOf(chunk.leaf).finder.offsetIndex(), loading])
      return pages && bounds?.mins.length === pages.pages.length && bounds ? { pages, bounds } : undefined
    },
  }
}
