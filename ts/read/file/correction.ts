// For columns whose stored values are not the ones that their writer meant.

import type { Footer } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import { sparkMarksOf } from '../../format/spark-marks.js'
import type { ValueCorrection } from '../../plan/value-correction.js'
import { lazy } from '../../support/lazy.js'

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
