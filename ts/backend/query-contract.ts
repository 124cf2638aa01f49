// The contract of the kernels that group, sort, gather and search decoded columns. A job keeps no state, so any thread
// may run it. Results are the same on every back end, bit for bit.

/**
 * One column of some rows. Its values are items of `width` bytes, or byte arrays if it has `offsets`. In a result, null
 * slots are zero or empty, and `validity` is null if no slot is null.
 */
export interface Vector {
  count: number
  /** One of Order in ts/format/order.ts. SIGNED and UNSIGNED are 1, 2, 4 or 8 bytes wide, FLOAT 2, 4 or 8, and INT96 12. */
  order: number
  width: number
  /** Numbers start at a multiple of their width, as in a typed array. */
  bytes: Uint8Array
  /** Entry `i` is `bytes` from `offsets[i] - offsets[0]` to `offsets[i + 1] - offsets[0]`. For BYTES and DECIMAL only. */
  offsets: Int32Array | null
  /** The entry of each slot, or anything for a null. They need `offsets`. Without them, slot `i` has entry `i`. */
  indices: Uint8Array | Uint16Array | Uint32Array | null
  validity: Uint8Array | null
}

/**
 * One or more vectors of the same order and width, whose rows are numbered through them all.
 * Neighbours with indices and the very same `offsets` and `bytes` share one dictionary.
 */
export type Pieces = Vector[]

export const NO_ROW = 2 ** 32 - 1

/**
 * The result has a slot for each of `rows`, which is null for NO_ROW. If every piece has indices, so has the result:
 * 32 bits wide, into the entries that it uses, in the order of their first use. Equal entries are not merged.
 */
export interface GatherJob {
  pieces: Pieces
  rows: Uint32Array
}

/** Nulls are passed over. All but COUNT give null for a group without values. */
export const Reduction = {
  /** As 64-bit integers. */
  COUNT: 0,
  /**
   * Of FLOAT a double, added up in the order of the rows. Of the others 64-bit integers if all the sums of the result fit,
   * and otherwise DECIMAL of WIDE_SUM_BYTES. The pieces of an exact sum may differ in order and width.
   */
  SUM: 1,
  /** The first of the least values, as a GatherJob gives it. */
  MIN: 2,
  MAX: 3,
} as const

/** Holds 76 digits, and 2^64 of them added up. A value or a sum past it is TOO_LARGE. */
export const WIDE_SUM_BYTES = 40

export const PARTITION_BITS = 4

/**
 * Rows whose keys are all equal form a group. Null equals null, -0 equals 0, and every NaN equals every other.
 * The result is one Groups. Past `mostUnsplit` groups it is 2^PARTITION_BITS of them, by the hash of the keys that
 * ts/reference/query/partition.ts defines, so that threads can merge the results of several jobs apart.
 */
export interface GroupJob {
  /** Of each piece. */
  rowCounts: number[]
  keys: Pieces[]
  /** A piece without slots stands for one whose slots are all null. */
  values: { reduction: number; pieces: Pieces }[]
  mostUnsplit: number
}

/** In the order of their first rows, from which the keys are gathered. */
export interface Groups {
  count: number
  keys: Vector[]
  values: Vector[]
}

/** The result is the numbers of the first `limit` rows. NaN is above every number, and rows that tie keep their order. */
export interface SortJob {
  rowCount: number
  keys: { pieces: Pieces; descending: boolean; nullsFirst: boolean }[]
  limit: number
}

/** The result has a set bit for each slot that is not null and has `part` in it, or at its end. */
export interface SearchJob {
  vector: Vector
  part: Uint8Array
  isAtEnd: boolean
}

/** Each rejects with a KernelFault: BAD_JOB, TOO_LARGE or OUT_OF_MEMORY. */
export interface QueryKernels {
  gather(job: GatherJob): Promise<Vector>
  group(job: GroupJob): Promise<Groups[]>
  sort(job: SortJob): Promise<Uint32Array>
  search(job: SearchJob): Promise<Uint8Array>
}
