// The job contract: all that the facade and the three sets of kernels know of each other.
// Kernels know neither Thrift nor logical types, and trust nothing in a job: they check every bound again.
// Numbers for types, encodings, codecs and page types are those of parquet.thrift.

export type BackendName = 'native' | 'wasm' | 'ts'

/** The words of one row of a job's page table. */
export const PageField = {
  /** DATA_PAGE, DATA_PAGE_V2, or DICTIONARY_PAGE, which only the first row may be. */
  TYPE: 0,
  /** Of the values. A dictionary page is always read as PLAIN. */
  ENCODING: 1,
  /** Which of the job's `inputs` holds the page's body. */
  INPUT: 2,
  BYTE_OFFSET: 3,
  /** Both sizes include a V2 page's levels. A page without the COMPRESSED flag has only a stored size. */
  STORED_SIZE: 4,
  UNCOMPRESSED_SIZE: 5,
  /** Values and nulls; for a dictionary page, its entries. */
  LEVEL_COUNT: 6,
  /** Byte lengths of the levels of a V2 page. */
  REPETITION_SIZE: 7,
  DEFINITION_SIZE: 8,
  CRC: 9,
  FLAGS: 10,
} as const

export const PAGE_WORDS = 11

export const MAX_OFFSET = 2 ** 31 - 1

export const PageFlag = {
  COMPRESSED: 1,
  /** CRC holds the CRC-32 of the stored bytes, to be checked before anything else. */
  HAS_CRC: 2,
  /** V1 levels in the old BIT_PACKED encoding: highest bit first, and no length prefix. */
  BIT_PACKED_REPETITION: 4,
  BIT_PACKED_DEFINITION: 8,
  /** The page before this one is not in the job, so levels ahead of the next row's start are dropped. */
  AFTER_GAP: 16,
} as const

/** Why a kernel gave up. */
export const Fault = {
  /** The job contradicts itself, as with a page outside its input. */
  BAD_JOB: 1,
  CRC_MISMATCH: 2,
  /** The codec refused the page, or gave another size than the header states. */
  BAD_COMPRESSION: 3,
  /** Levels end early, pass their maximum, or continue a list that was never begun. */
  BAD_LEVELS: 4,
  /** Values end early or break their encoding's rules. */
  BAD_VALUES: 5,
  /** An index past the dictionary's end, or indices with no dictionary. */
  BAD_DICTIONARY_INDEX: 6,
  /** Unknown, or not defined for the physical type. */
  UNSUPPORTED_ENCODING: 7,
  INVALID_UTF8: 8,
  /** The result would pass `byteLimit`, or offsets 2^31 - 1. The facade asks again for fewer rows. */
  TOO_LARGE: 9,
  OUT_OF_MEMORY: 10,
} as const

export type FaultCode = (typeof Fault)[keyof typeof Fault]

export class KernelFault extends Error {
  readonly fault: FaultCode
  /** The row of the page table, or -1 where no single page is to blame. */
  page: number

  constructor(fault: FaultCode, page = -1) {
    super(`kernel fault ${fault}`)
    this.fault = fault
    this.page = page
  }
}

/** Values side by side: a bitmap for BOOLEAN, bytes and offsets for BYTE_ARRAY, little-endian items for the rest. */
export interface Values {
  count: number
  bytes: Uint8Array
  /** `count + 1` positions in `bytes`, from 0. BYTE_ARRAY only. */
  offsets: Int32Array | null
}

/**
 * A set of values: those with an odd number of `cuts` at or below them, or with an even number if `startsInside`.
 * `order` is one of Order in ts/format/order.ts, and suits the physical type.
 */
export interface Predicate {
  order: number
  /** SIGNED and UNSIGNED: how many low bits of a stored integer count; 8 for BOOLEAN. FLOAT: 16, 32 or 64. */
  bitWidth: number
  /**
   * Ascending byte arrays, by order. SIGNED, UNSIGNED and FLOAT: one int64, uint64 or double. BYTES and DECIMAL: as
   * a BYTE_ARRAY value. INT96: two int64s, the Julian day and then nanoseconds from 0 to below a day.
   */
  cuts: Values
  startsInside: boolean
  /** FLOAT only; NaN has no place among the cuts. */
  matchesNaN: boolean
}

/**
 * A run of pages from one column chunk. Rows are numbered from 0 in the order in which they start in these pages.
 * The job asks for `rowCount` rows after the first `skipRows`, thinned by `selection`; rows that the pages do not hold
 * are simply absent from the result. Bitmaps here and in results have the lowest bit first, as in Arrow.
 */
export interface DecodeJob {
  /** Not padded, and not touched by anyone else while the job runs. */
  inputs: Uint8Array[]
  /** PAGE_WORDS words for each page. */
  pages: Uint32Array
  codec: number
  physicalType: number
  /** The width of a FIXED_LEN_BYTE_ARRAY. */
  typeLength: number
  /**
   * OPTIONAL or REPEATED for each field on the path to the leaf that is not required, outermost first.
   * Entry `i` stands for definition level `i + 1`. At most 255 entries.
   */
  nesting: Uint8Array
  /** Whether BYTE_ARRAY values must be UTF-8: each one that is returned, and every entry of a dictionary page. */
  utf8: boolean
  /** The chunk's dictionary where several jobs share it, decoded and checked; `pages` then has no dictionary page. */
  dictionary: Values | null
  skipRows: number
  rowCount: number
  /** One bit for each of the `rowCount` rows, or null for all of them. */
  selection: Uint8Array | null
  /**
   * The most bytes that expanded BYTE_ARRAY values may take in the result, at most 2^31 - 1. Not for a dictionary.
   * With a predicate, the most that prefixes are expanded to at a time, unless a single value is longer.
   */
  byteLimit: number
  /**
   * With one, `utf8` is false and the result's values are a bitmap, as for BOOLEAN, of the slots that hold a value of the set. It is
   * worked out once for each entry of a dictionary.
   */
  predicate: Predicate | null
}

/**
 * What one entry of `nesting` comes to. Its slots are the rows, or the elements of the nearest list around it.
 * A null group still has a slot in each of its fields, as in Arrow.
 */
export interface DecodedLevel {
  slotCount: number
  /** OPTIONAL: how many slots have a definition level below this entry's. REPEATED: 0. */
  nullCount: number
  /** OPTIONAL with nulls: a set bit for each slot that is not null. */
  validity: Uint8Array | null
  /** REPEATED: `slotCount + 1` positions among the slots of the next depth, from 0. */
  offsets: Int32Array | null
}

/** Buffers have their exact length and start at a multiple of 8. Null slots and the spare bits of bitmaps are zero. */
export interface DecodedRun {
  /** How many rows start in the job's pages, asked for or not. */
  startedRows: number
  /** One for each entry of `nesting`. */
  levels: DecodedLevel[]
  /** One value for each slot of the leaf; but with `indices`, the dictionary, or null if the job brought it along. */
  values: Values | null
  /**
   * For BYTE_ARRAY when there is a dictionary and every data page is dictionary-encoded: one index for each slot.
   * 8 bits wide for up to 256 entries, 16 for up to 65,536, otherwise 32.
   */
  indices: Uint8Array | Uint16Array | Uint32Array | null
}
/** Decompresses a page that must come to `byteLength` bytes, and gives up soon after passing that. Null if damaged. */
export type Inflater = (input: Uint8Array, byteLength: number) => Promise<Uint8Array | null>
