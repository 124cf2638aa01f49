// From Spark's hybrid calendar to the proleptic Gregorian one. The date and time that a clock showed stay the same,
// so the count since 1970 changes.
import { FIRST_MODERN_SECOND, offsetAtLocalTime, SECONDS_PER_DAY, type Zone } from './zones.js'

/** Counts days or seconds since 1970. */
export interface Rebase {
  countsPerDay: number
  /** From here on the calendars agree. */
  firstModern: number
  /** What to add to a stored count. */
  shiftAt(count: number): number
}

/** 15 October 1582. */
const FIRST_GREGORIAN_DAY = -141_427
/** 1 March of the year 0, and 1 January of the year 1, in the Julian calendar. */
const JULIAN_MARCH_OF_YEAR_0 = -719_470
const JULIAN_START_OF_YEAR_1 = -719_164
const DAYS_PER_FOUR_YEARS = 1461

/** Years count from March here, so a 29 February that only the Julian calendar has becomes 1 March, as in Spark. */
function shiftOfDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return 0
  const year = Math.floor((4 * (day - JULIAN_MARCH_OF_YEAR_0) + 3) / DAYS_PER_FOUR_YEARS)
  return 2 - Math.floor(year / 100) + Math.floor(year / 400)
}

export const DAYS: Rebase = { countsPerDay: 1, firstModern: FIRST_GREGORIAN_DAY, shiftAt: shiftOfDay }

/** Java's old calendar gives all times before 1900 the zone's latest standard offset. Its new one knows the history. */
export function secondsIn({ tabulated, current }: Zone): Rebase {
  const startOfYear1 = JULIAN_START_OF_YEAR_1 * SECONDS_PER_DAY - tabulated.standardOffset
  return {
    countsPerDay: SECONDS_PER_DAY,
    firstModern: FIRST_MODERN_SECOND,
    shiftAt(second) {
      if (second >= FIRST_MODERN_SECOND) return 0
      const rules = second < startOfYear1 ? current : tabulated
      const hybridLocal = second + rules.standardOffset
      const local = hybridLocal + shiftOfDay(Math.floor(hybridLocal / SECONDS_PER_DAY)) * SECONDS_PER_DAY
      return local - offsetAtLocalTime(rules, local) - second
    },
  }
}
