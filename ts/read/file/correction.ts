// For columns whose stored values are not the ones that their writer meant.
import type { DecodedRun } from '../../backend/contract.js'
import type { Footer } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import { sparkMarksOf } from '../../format/spark-marks.js'
import type { Test } from '../../plan/condition.js'
import { lazy } from '../../support/lazy.js'

export interface ValueCorrection {
  /** The run with the values that were meant. Throws if one of them cannot be known. */
  values(run: DecodedRun): DecodedRun
  /** The same for a bound of the statistics, but undefined if it cannot be known. */
  bound(stored: Uint8Array): Uint8Array | undefined
  /** The test of stored values that passes the same rows, so that kernels and indexes need no correction. */
  test(test: Test): Test
}

const loadCalendar = lazy(() => import('../../calendar/corrections.js'))

const corrections = new WeakMap<Footer, Map<Leaf, ValueCorrection>>()

export const correctionOf = (footer: Footer, leaf: Leaf): ValueCorrection | undefined =>
  corrections.get(footer)?.get(leaf)

/** Every footer passes through here before its file is read. */
export async function withCorrections(footer: Footer): Promise<Footer> {
  const marks = sparkMarksOf(footer)
  const isHybrid = marks.hybridDateTime || marks.hybridInt96
  if (isHybrid && footer.leaves.some(({ field }) => ['date', 'timestamp', 'int96'].includes(field.type)))
    corrections.set(footer, (await loadCalendar()).calendarCorrections(footer, marks))
  return footer
}
