import type { Vector } from '../../backend/query-contract.js'

/** One value for each group. */
export interface Accumulator {
  /** `block` has the rows from `firstRow` on, and `ids` the group of each. Blocks come in the order of the rows. */
  add(block: Vector, ids: Int32Array, firstRow: number): void
  result(groups: Uint32Array): Vector
}
