// The one short cut: a back end reads a whole chunk, walks its pages and decodes them, all in one call.
import {
  type ChunkDecoder,
  type ChunkJob,
  type DecodedChunk,
  MIN_POOLED_CHUNK_BYTES,
} from '../../backend/chunk-contract.js'
import { MAX_OFFSET } from '../../backend/contract.js'
import { PhysicalType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import { isInList } from '../../format/schema.js'
import { countRequest } from '../../io/source.js'
import type { ReadContext } from '../file/context.js'
import { type Meter, reservesExpansion } from './budget.js'
import { bytesPerLevel } from './claims.js'
import { mustBeUtf8, nestingOf } from './job.js'
import type { PageStore } from './page-store.js'

/** A small chunk may be decoded on the event loop, so its byte arrays may expand only this many times. */
const MAX_SMALL_EXPANSION = 16
const NO_BYTES = new Uint8Array(0)

function jobOf({ options, byteLimit }: ReadContext, chunk: Chunk): ChunkJob {
  const { leaf, meta, byteOffset, byteLength, rowCount } = chunk
  const levelCount = isInList(leaf) ? meta.levelCount : rowCount
  const levelBytes = bytesPerLevel(leaf)
  // The levels of the data pages, and as many entries of a dictionary.
  const claimedBytes = Math.ceil(Math.max(meta.uncompressedSize + 2 * levelCount * levelBytes, byteLength))
  const isSmall = claimedBytes < MIN_POOLED_CHUNK_BYTES
  return {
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
    utf8: mustBeUtf8(leaf, options),
    rowCount,
    byteLimit: isSmall ? Math.min(byteLimit, MAX_SMALL_EXPANSION * claimedBytes) : byteLimit,
    from: NO_BYTES,
  }
}

async function submit(context: ReadContext, job: ChunkJob, batch: Meter): Promise<DecodedChunk | undefined> {
  const { backend, options, workspace, onThread } = context
  const mayExpand = reservesExpansion(options.limits) && job.physicalType === PhysicalType.BYTE_ARRAY
  return workspace.run(job.claimedBytes + (mayExpand ? job.byteLimit : 0), () =>
    onThread(async () => {
      batch.check()
      const decoded = await (backend.decodeChunk as ChunkDecoder)(job)
      if (decoded?.startedRows !== job.rowCount) return undefined
      batch.addRun(decoded)
      return decoded
    }),
  )
}

/** Undefined if the back end lacks this kernel or declines. What was fetched is then in `store`. */
export async function tryShortCut(
  context: ReadContext,
  chunk: Chunk,
  store: PageStore,
  batch: Meter,
): Promise<DecodedChunk | undefined> {
  const { backend, file, options, stats } = context
  if (!backend.decodeChunk || !backend.codecs.includes(chunk.meta.codec) || chunk.cipher) return undefined
  const job = jobOf(context, chunk)
  if (job.claimedBytes > Math.min(options.limits.decodedBytes, MAX_OFFSET)) return undefined
  const { source } = file
  const decoded = !source.whole && (await source.withDescriptor?.(from => submit(context, { ...job, from }, batch)))
  if (decoded) {
    countRequest({ traffic: stats }, job.byteLength)
    return decoded
  }
  // The back end may have declined only because the bytes were not in the system's cache.
  job.from = await store.fetchRange(job.byteOffset, job.byteLength)
  return submit(context, job, batch)
}
