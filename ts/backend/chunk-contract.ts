// A short cut beside the job contract. For a large read, fetching pages and parsing their headers on the event loop
// costs as much as decoding them, so the addon and WebAssembly do all three on their own threads.
import type { Descriptor } from '../io/source.js'
import type { DecodedRun, DecodeJob } from './contract.js'

/** One column chunk, which has `rowCount` rows. */
export interface ChunkJob
  extends Pick<
    DecodeJob,
    'codec' | 'physicalType' | 'typeLength' | 'nesting' | 'utf8' | 'rowCount' | 'byteLimit' | 'predicate'
  > {
  /** The chunk's bytes, or an open file or a Blob that has them at `byteOffset`. */
  from: Uint8Array | Descriptor | Blob
  byteOffset: number
  byteLength: number
  /** The data pages must have just so many levels, and a dictionary no more entries. */
  levelCount: number
  /** All the pages together must decompress to no more. */
  uncompressedSize: number
  /** The most that those two allow the job to take, but for byte arrays that expand. */
  claimedBytes: number
  /** The most that one page may take, decompressed or at `bytesPerLevel`. */
  pageLimit: number
  bytesPerLevel: number
  /** The wanted rows, unless all are. Only for a back end that `readsParts`, from an open file, and outside any list. */
  part?: Pick<DecodeJob, 'skipRows' | 'rowCount' | 'selection'>
}

export interface DecodedChunk extends DecodedRun {
  /** Those that were decoded. */
  dataPageCount: number
  /** These two come only for a `part`. */
  skippedPageCount?: number
  bytesRead?: number
}

/**
 * Gives undefined, and no reason, for any fault, any quirk of a writer, and a file that is not in the page cache.
 * The ordinary jobs then decide, so it can only ever change how soon a result comes.
 */
export type ChunkDecoder = (job: ChunkJob) => Promise<DecodedChunk | undefined>

/** A chunk that claims less may be decoded on the calling thread. The same number is in native/addon.cpp. */
export const MIN_POOLED_CHUNK_BYTES = 2 ** 16

/** A `part` of a chunk with more data pages is declined. The same number is in native/stored/wanted_pages.h. */
export const MAX_WALKED_PAGES = 128
