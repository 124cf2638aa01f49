// Timestamps are stored as seconds since the start of 2015 in the writer's time zone, and nanoseconds.
import { DAYS } from '../../calendar/rebase.js'
import { stepsBetween } from '../../calendar/steps.js'
import { FIRST_MODERN_SECOND, SECONDS_PER_DAY, zoneNamed } from '../../calendar/zones.js'
import { ParquetError, quote } from '../../support/errors.js'
import { badStream } from './bounds.js'
import { numberAt, type Words } from './runs.js'

/** The seconds east of UTC at an instant. */
export type Offsets = (second: number) => number

const START_OF_2015 = 1_420_070_400
/** Six days, in which no zone has changed its offset and changed it back. */
const SPAN_SECONDS = 2 ** 19
/** No zone changed its offset before 1840. After 2100 only yearly rules apply, which repeat every 400 years. */
const [START_OF_1840, START_OF_2100, SECONDS_PER_CYCLE] = [-4_102_444_800, 4_102_444_800, 146_097 * SECONDS_PER_DAY]
/** By the low three bits of stored nanoseconds. */
const TRAILING_ZEROS = [1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8]

export const UTC: Offsets = () => 0

/** The runtime takes microseconds to find an offset, so it is asked once for each span of time. */
export function offsetsIn(name: string | undefined, isFromJava: boolean): Offsets {
  if (!name || name === 'GMT' || name === 'UTC') return UTC
  const zone = zoneNamed(name)
  if (!zone) throw new ParquetError('UNSUPPORTED', `The ORC file was written in the unknown time zone ${quote(name)}.`)
  const spans = new Map<number, { before: number; change: number; after: number }>()
  return instant => {
    // java.util.TimeZone knows no history before 1900.
    if (isFromJava && instant < FIRST_MODERN_SECOND) return zone.current.standardOffset
    const second =
      instant > START_OF_2100
        ? START_OF_2100 + ((instant - START_OF_2100) % SECONDS_PER_CYCLE)
        : Math.max(instant, START_OF_1840)
    const index = Math.floor(second / SPAN_SECONDS)
    let span = spans.get(index)
    if (!span) {
      const start = index * SPAN_SECONDS
      const [change = start] = stepsBetween(zone.offsetAt, start, start + SPAN_SECONDS)
      span = { before: zone.offsetAt(start), change, after: zone.offsetAt(change) }
      spans.set(index, span)
    }
    return second < span.change ? span.before : span.after
  }
}

/** Negative where an early writer of Arrow rounded the seconds up. */
export function nanosecondsAt(words: Words, at: number): number {
  const nanoseconds = (words[at + 1] * 2 ** 29 + (words[at] >>> 3)) * TRAILING_ZEROS[words[at] & 7]
  if (Math.abs(nanoseconds) >= 1e9) throw badStream('the fraction of a second is too large')
  return nanoseconds
}

/** Turns `seconds` into the writer's wall clock, in microseconds or nanoseconds since 1970. */
export function toTicks(
  seconds: Words,
  fractions: Words,
  perSecond: number,
  offsetAt: Offsets,
  isJulian: boolean,
): void {
  const epoch = START_OF_2015 - offsetAt(START_OF_2015 - offsetAt(START_OF_2015))
  const nanosecondsPerTick = 1e9 / perSecond
  for (let at = 0; at < seconds.length; at += 2) {
    const nanoseconds = nanosecondsAt(fractions, at)
    let second = numberAt(seconds, at) + epoch
    // Writers divide milliseconds by 1,000, which before 1970 rounds up.
    if (second < 0 && nanoseconds >= 1e6) second--
    second += offsetAt(second)
    if (isJulian) second += DAYS.shiftAt(Math.floor(second / SECONDS_PER_DAY)) * SECONDS_PER_DAY
    // The low word is exact in 32 bits. A double has enough digits to give the high one.
    const fraction = nanoseconds / nanosecondsPerTick
    const low = (Math.imul(second, perSecond) + fraction) >>> 0
    const high = Math.round((second * perSecond + fraction - low) / 2 ** 32)
    if (high !== (high | 0)) {
      const reason =
        perSecond === 1e9
          ? 'The column has digits below a microsecond and times outside 1677 to 2262, and no unit holds both.'
          : 'A timestamp is too large for 64 bits of microseconds.'
      throw new ParquetError('OUT_OF_RANGE', reason)
    }
    seconds[at] = low
    seconds[at + 1] = high
  }
}
