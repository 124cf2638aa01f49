// The one short cut: a back end reads a chunk, walks its pages and decodes the wanted rows, all in one call.
import {
  type ChunkDecoder,
  type ChunkJob,
  type DecodedChunk,
  MAX_WALKED_PAGES,
  MIN_POOLED_CHUNK_BYTES,
} from '../../backend/chunk-contract.js'
import { MAX_OFFSET, type Predicate } from '../../backend/contract.js'
import { PhysicalType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { countDataPages } from '../../format/page-index.js'
import { isInList } from '../../format/schema.js'
import type { ReadContext } from '../file/context.js'
import { type Meter, reservesExpansion } from './budget.js'
import { bytesPerLevel } from './claims.js'
import { mustBeUtf8, nestingOf } from './job.js'

/** A small chunk may be decoded on the event loop, so its byte arrays may expand only this many times. */
const MAX_SMALL_EXPANSION = 16

function jobOf(
  { options, byteLimit }: ReadContext,
  chunk: Chunk,
  from: ChunkJob['from'],
  predicate: Predicate | null,
  part: ChunkJob['part'],
): ChunkJob {
  const { leaf, meta, byteOffset, byteLength, rowCount } = chunk
  const levelCount = isInList(leaf) ? meta.levelCount : rowCount
  const levelBytes = bytesPerLevel(leaf)
  // The levels of the data pages, and as many entries of a dictionary.
  const claimedBytes = Math.ceil(Math.max(meta.uncompressedSize + 2 * levelCount * levelBytes, byteLength))
  const isSmall = claimedBytes < MIN_POOLED_CHUNK_BYTES
  return {
    from,
    byteOffset,
    byteLength,
    levelCount,
    uncompressedSize: meta.uncompressedSize,
    claimedBytes,
    pageLimit: options.limits.pageBytes,
    bytesPerLevel: levelBytes,
    codec: meta.codec,
    physicalType: PhysicalType[leaf.field.physicalType],
    typeLength: leaf.field.typeLength ?? 0,
    nesting: nestingOf(leaf),
    utf8: !predicate && mustBeUtf8(leaf, options),
    predicate,
    rowCount,
    part,
    byteLimit: isSmall ? Math.min(byteLimit, MAX_SMALL_EXPANSION * claimedBytes) : byteLimit,
  }
}

export const hasShortCut = ({ backend }: ReadContext, chunk: Chunk): boolean =>
  !!backend.decodeChunk && backend.codecs.includes(chunk.meta.codec) && !chunk.cipher

/** Whether the back end can read some rows of the chunk from the file, and leave the pages of the others unread. */
export const hasShortCutToParts = ({ backend, file: { source } }: ReadContext, chunk: Chunk): boolean =>
  !!backend.readsParts &&
  !!source.withDescriptor &&
  !source.whole &&
  !isInList(chunk.leaf) &&
  (countDataPages(chunk)?.all ?? 0) <= MAX_WALKED_PAGES

/** Undefined if the back end declines. */
export function takeShortCut(
  context: ReadContext,
  chunk: Chunk,
  from: ChunkJob['from'],
  predicate: Predicate | null,
  batch: Meter,
  part?: ChunkJob['part'],
): Promise<DecodedChunk | undefined> {
  const { backend, options, workspace, onThread, inTurn } = context
  const job = jobOf(context, chunk, from, predicate, part)
  if (job.claimedBytes > Math.min(options.limits.decodedBytes, MAX_OFFSET)) return Promise.resolve(undefined)
  const decode = (): Promise<DecodedChunk | undefined> => {
    batch.check()
    return (backend.decodeChunk as ChunkDecoder)(job)
  }
  const expansion =
    reservesExpansion(options.limits) && job.physicalType === PhysicalType.BYTE_ARRAY ? job.byteLimit : 0
  const count = (decoded: DecodedChunk | undefined): DecodedChunk | undefined =>
    decoded?.startedRows === job.rowCount ? batch.addRun(decoded) : undefined
  // A small chunk takes no thread, and no room worth waiting for.
  if (job.claimedBytes < MIN_POOLED_CHUNK_BYTES && expansion === 0) return inTurn(decode).then(count)
  return workspace.run(job.claimedBytes + expansion, () => onThread(decode).then(count))
}

/** The same without a fetch, for a file that is in memory or that the back end can read itself. */
export function takeShortCutInPlace(
  context: ReadContext,
  chunk: Chunk,
  predicate: Predicate | null,
  batch: Meter,
  part: ChunkJob['part'],
): Promise<DecodedChunk | undefined> | undefined {
  const { source } = context.file
  if (source.blob && context.backend.readsBlobs) return takeShortCut(context, chunk, source.blob, predicate, batch)
  if (!source.whole)
    return source.withDescriptor?.(descriptor => takeShortCut(context, chunk, descriptor, predicate, batch, part))
  const bytes = source.whole.subarray(chunk.byteOffset, chunk.byteOffset + chunk.byteLength)
  return takeShortCut(context, chunk, bytes, predicate, batch)
}
