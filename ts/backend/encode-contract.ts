// The writer's half of the job contract. Every choice is the facade's; kernels do as they are told, and before
// compression all give the same bytes.
import type { Ordering } from '../format/order.js'
import type { Values } from './contract.js'

/** One column chunk, to be written as V1 data pages. */
export interface EncodeJob {
  physicalType: number
  typeLength: number
  /** As in a decoded run, except that a BOOLEAN is a byte of 0 or 1. */
  values: Values
  /** For each value to write, in order, its position in `values`. Null to write `values` as they are. */
  picks: Uint32Array | null
  maxRepetition: number
  maxDefinition: number
  /** One level for each value or null. Null where every level is 0, for repetition, or the maximum, for definition. */
  repetition: Uint8Array | null
  definition: Uint8Array | null
  /**
   * Two words for each page: how many levels, and how many values, have been written at its end.
   * A page has at most 2^31 - 1 levels.
   */
  pageEnds: Uint32Array
  /**
   * PLAIN, DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT, or RLE_DICTIONARY, whose
   * entries differ in their bytes and stand in the order in which they are first written. BOOLEAN is always PLAIN.
   */
  encoding: number
  /** The job gives TOO_LARGE as soon as the dictionary, as PLAIN, would be longer. */
  dictionaryBytes: number
  codec: number
  /** For ZSTD. */
  level: number
  /** How to find each page's least and greatest value; null for a type without an order. */
  ordering: Ordering | null
  /** The number of 32-byte blocks in the Bloom filter to build, or 0. Values are hashed as PLAIN, without a length. */
  bloomBlocks: number
}

/** The words of one row of an encoded chunk's page table. */
export const EncodedField = {
  STORED_SIZE: 0,
  UNCOMPRESSED_SIZE: 1,
  /** Of the stored bytes. */
  CRC: 2,
  /** Positions in the job's `values` of values that are least and greatest in the page, NaN aside, or NO_POSITION. */
  MIN: 3,
  MAX: 4,
  NAN_COUNT: 5,
} as const

export const ENCODED_WORDS = 6

export const NO_POSITION = 2 ** 32 - 1

export interface EncodedChunk {
  /** The pages' bodies, side by side and without headers. More than 2^31 - 1 bytes give TOO_LARGE. */
  bytes: Uint8Array
  /** ENCODED_WORDS words for each page. With RLE_DICTIONARY the first is the dictionary, which has no bounds. */
  pages: Uint32Array
  /** Of the dictionary, or 0. */
  entryCount: number
  bloom: Uint8Array | null
}

export interface Encoder {
  /** The codecs of its kernels. The facade compresses pages of any other. */
  readonly codecs: readonly number[]
  /** Rejects with a KernelFault. */
  encode(job: EncodeJob): Promise<EncodedChunk>
  /** Frees the `bytes` of a result, and every view of them, without waiting for a collection. */
  free?(bytes: Uint8Array): void
}

/** For a job of values alone: no levels, bounds or Bloom filter. */
export const BARE_VALUES = {
  picks: null,
  maxRepetition: 0,
  maxDefinition: 0,
  repetition: null,
  definition: null,
  ordering: null,
  bloomBlocks: 0,
} satisfies Partial<EncodeJob>
