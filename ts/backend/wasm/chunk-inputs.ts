// How the thread that decodes some chunks comes by their bytes.
import { type ByteRange, mergeRanges } from '../../io/fetcher.js'
import type { Descriptor } from '../../io/source.js'
import type { ChunkJob } from '../chunk-contract.js'

/** Writes a chunk into a module's memory. Returns whether all of it was there. */
export type ChunkInput = (target: Uint8Array) => boolean

/** It waits for the disk, so only a worker has one. */
export type DescriptorReader = (descriptor: Descriptor, target: Uint8Array, byteOffset: number) => boolean

/** Each slice of a Blob is a call to another process, which takes as long as reading this much. */
const BLOB_COSTS = { mergeGap: 2 ** 16, mergeLimit: 2 ** 30 }

const copying =
  (bytes: Uint8Array): ChunkInput =>
  target => {
    target.set(bytes)
    return bytes.length === target.length
  }

/** Reads all the ranges at once, since each read of a Blob sets up a pipe to another process. */
async function readBlob(blob: Blob, ranges: ByteRange[]): Promise<Map<ByteRange, Uint8Array>> {
  const merged = mergeRanges(ranges, BLOB_COSTS)
  const slices = merged.map(({ byteOffset, byteLength }) => blob.slice(byteOffset, byteOffset + byteLength))
  const bytes = new Uint8Array(await (slices.length > 1 ? new Blob(slices) : slices[0]).arrayBuffer())
  const found = new Map<ByteRange, Uint8Array>()
  let position = 0
  for (const { byteOffset, byteLength, parts } of merged) {
    for (const part of parts) {
      const start = position + part.byteOffset - byteOffset
      found.set(part, bytes.subarray(start, start + part.byteLength))
    }
    position += byteLength
  }
  return found
}

/**
 * Gives a function from each of `jobs` to its input. The function rejects if a Blob cannot be read, and gives
 * undefined for an open file on a thread that has no `readDescriptor`.
 */
export function chunkInputs(jobs: ChunkJob[], readDescriptor?: DescriptorReader) {
  const reads = new Map<Blob, ReturnType<typeof readBlob>>()
  return async (job: ChunkJob): Promise<ChunkInput | undefined> => {
    const { from } = job
    if (ArrayBuffer.isView(from)) return copying(from)
    if ('inode' in from) return readDescriptor && (target => readDescriptor(from, target, job.byteOffset))
    const read =
      reads.get(from) ??
      readBlob(
        from,
        jobs.filter(other => other.from === from),
      )
    reads.set(from, read)
    return copying((await read).get(job) as Uint8Array)
  }
}
