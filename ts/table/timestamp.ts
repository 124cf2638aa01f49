import type { TimeUnit } from '../format/fields.js'
import { floorDivide, NANOSECONDS_PER_DAY } from '../format/numbers.js'
import { invalidArgument, ParquetError } from '../support/errors.js'

export const NANOSECONDS_PER: Record<TimeUnit | 'day', bigint> = {
  ns: 1n,
  us: 1000n,
  ms: 1_000_000n,
  day: NANOSECONDS_PER_DAY,
}
const DIGITS: Record<TimeUnit, number> = { ms: 3, us: 6, ns: 9 }
export const MILLISECONDS_PER_DAY = 86_400_000
/** How far from 1970 a Date reaches. */
export const MAX_DATE_MILLISECONDS = 8.64e15
/** After which the Gregorian calendar repeats. */
export const DAYS_PER_400_YEARS = 146_097

const pad = (value: number | bigint, length: number): string => String(value).padStart(length, '0')

/** `12:34:56.000`, with the unit's digits. */
export function formatTime(ticks: bigint, unit: TimeUnit): string {
  if (ticks < 0n) return `-${formatTime(-ticks, unit)}`
  const perSecond = 1_000_000_000n / NANOSECONDS_PER[unit]
  const seconds = ticks / perSecond
  return `${pad(seconds / 3600n, 2)}:${pad((seconds / 60n) % 60n, 2)}:${pad(seconds % 60n, 2)}.${pad(ticks % perSecond, DIGITS[unit])}`
}

/** A hidden property of a `Date` at midnight UTC that was read from a timestamp, and so is not a day. */
export const HAS_TIME = Symbol()

/** As `Date` spells it, but for any year. */
function formatDay(epochDay: number): string {
  const cycles = Math.floor(epochDay / DAYS_PER_400_YEARS)
  const date = new Date((epochDay - cycles * DAYS_PER_400_YEARS) * MILLISECONDS_PER_DAY)
  const year = date.getUTCFullYear() + 400 * cycles
  const yearText = year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6)
  return yearText + date.toISOString().slice(4, 10)
}

/** A point in time, or a reading of a wall clock, with every digit that the file holds. */
export class Timestamp {
  /** Since 1970. A zoneless value counts its wall clock as if in UTC. */
  declare readonly epochNanoseconds: bigint
  /** How many digits are printed. */
  declare readonly unit: TimeUnit
  /** False for a zoneless value. */
  declare readonly utc: boolean

  constructor(epochNanoseconds: bigint, unit: TimeUnit = 'ns', utc = true) {
    if (typeof epochNanoseconds !== 'bigint') throw invalidArgument('epochNanoseconds', 'a bigint', epochNanoseconds)
    if (unit !== 'ns' && unit !== 'us' && unit !== 'ms') throw invalidArgument('unit', "'ms', 'us' or 'ns'", unit)
    this.epochNanoseconds = epochNanoseconds
    this.unit = unit
    this.utc = utc
    Object.freeze(this)
  }

  /** Whole milliseconds since 1970, rounded down. */
  valueOf(): number {
    return Number(floorDivide(this.epochNanoseconds, NANOSECONDS_PER.ms))
  }

  toDate(): Date {
    const milliseconds = this.valueOf()
    if (Math.abs(milliseconds) <= MAX_DATE_MILLISECONDS) return new Date(milliseconds)
    throw new ParquetError(
      'OUT_OF_RANGE',
      'A timestamp is beyond the range of Date. Use epochNanoseconds or toString().',
    )
  }

  toString(): string {
    const day = floorDivide(this.epochNanoseconds, NANOSECONDS_PER.day)
    const sinceMidnight = this.epochNanoseconds - day * NANOSECONDS_PER.day
    const unit = sinceMidnight % NANOSECONDS_PER[this.unit] === 0n ? this.unit : 'ns'
    return `${formatDay(Number(day))}T${formatTime(sinceMidnight / NANOSECONDS_PER[unit], unit)}${this.utc ? 'Z' : ''}`
  }

  toJSON(): string {
    return this.toString()
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `Timestamp(${this})`
  }
}
