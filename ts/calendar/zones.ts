// A time zone before 1900, as Spark sees it. Offsets are seconds east of UTC.
import { REVISED_ZONES, type ZoneRules } from './revised-zones.js'
import { stepsBetween } from './steps.js'

export const SECONDS_PER_DAY = 86_400
/** The start of 1900 in UTC. */
export const FIRST_MODERN_SECOND = -2_208_988_800

/** Spark looks up times since the year 1 in tables that it ships, and asks Java about earlier ones. */
export interface Zone {
  tabulated: ZoneRules
  current: ZoneRules
  /** At an instant of any year, by the runtime's rules. */
  offsetAt(second: number): number
}

/** The standard offsets in Spark's tables are those of this year. */
const TABULATED_YEAR = 2022
/** Later than any change that has been announced. */
const FUTURE_YEAR = 2037
/** No zone changed its offset before then. */
const FIRST_YEAR_OF_CHANGES = 1840

/** Java takes these for fixed offsets, where runtimes take them for cities. */
const FIXED_HOURS = new Map([
  ['EST', -5],
  ['MST', -7],
  ['HST', -10],
])

export const offsetAtLocalTime = ({ firstOffset, changes }: ZoneRules, localSecond: number): number =>
  changes.findLast(([from]) => from <= localSecond)?.[1] ?? firstOffset

export function fixedZone(offset: number): Zone {
  const rules = { standardOffset: offset, firstOffset: offset, changes: [] }
  return { tabulated: rules, current: rules, offsetAt: () => offset }
}

function parseOffset(text: string): number | undefined {
  const match = /GMT(?:([-+−])(\d\d?):?(\d\d)?(?::(\d\d))?)?$/.exec(text)
  if (!match) return undefined
  const [, sign, hours = 0, minutes = 0, seconds = 0] = match
  return (sign === '+' ? 1 : -1) * (+hours * 3600 + +minutes * 60 + +seconds) || 0
}

const startOf = (year: number, month = 0): number => Date.UTC(year, month) / 1000

function zoneFrom(format: Intl.DateTimeFormat, name: string): Zone {
  const offsetAt = (second: number): number => parseOffset(format.format(second * 1000)) as number
  const standardOffsetIn = (year: number): number =>
    Math.min(...Array.from({ length: 12 }, (_, month) => offsetAt(startOf(year, month))))
  const changes: ZoneRules['changes'] = []
  for (let year = FIRST_YEAR_OF_CHANGES; year <= 1900; year++) {
    for (const second of stepsBetween(offsetAt, startOf(year), startOf(year + 1)))
      changes.push([second + offsetAt(second), offsetAt(second)])
  }
  const history = { firstOffset: offsetAt(startOf(FIRST_YEAR_OF_CHANGES)), changes }
  return {
    tabulated: { ...history, standardOffset: standardOffsetIn(TABULATED_YEAR), ...REVISED_ZONES.get(name) },
    current: { ...history, standardOffset: standardOffsetIn(FUTURE_YEAR) },
    offsetAt,
  }
}

/** Undefined if the runtime does not know the zone. */
export function zoneNamed(name: string): Zone | undefined {
  const hours = FIXED_HOURS.get(name)
  if (hours !== undefined) return fixedZone(hours * 3600)
  if (/^GMT[-+]\d\d?(:?\d\d)?$/.test(name)) return fixedZone(parseOffset(name) as number)
  // Spark accepts other ways to write an offset, but java.util.TimeZone, with which it rebases, takes them for UTC.
  if (/^(Z|UTC?|(UTC?|GMT)?[-+][\d:]+)$/.test(name)) return fixedZone(0)
  try {
    return zoneFrom(new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' }), name)
  } catch (error) {
    if (error instanceof RangeError) return undefined
    throw error
  }
}
