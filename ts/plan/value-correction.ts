import type { DecodedRun } from '../backend/contract.js'
import type { Test } from './condition.js'

/** For a column whose stored values are not the ones that its writer meant. */
export interface ValueCorrection {
  /** The run with the values that were meant. Throws if one of them cannot be known. */
  values(run: DecodedRun): DecodedRun
  /** The same for a bound of the statistics, but undefined if it cannot be known. */
  bound(stored: Uint8Array): Uint8Array | undefined
  /** The test of stored values that passes the same rows, so that kernels and indexes need no correction. */
  test(test: Test): Test
}
