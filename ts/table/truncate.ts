// The year, month, day, hour or minute in which a date or a time lies.

import { isPresent } from '../format/bitmap.js'
import type { Field, PrimitiveField } from '../format/fields.js'
import { floorDivide, int96ToNanoseconds } from '../format/numbers.js'
import { ParquetError } from '../support/errors.js'
import { checkOptions, isPlainObject, oneOf, type Rule, text } from '../support/validate.js'
import type { FixedChunk } from './chunk.js'
import { MAX_DATE_MILLISECONDS, MILLISECONDS_PER_DAY, NANOSECONDS_PER } from './timestamp.js'

export const PERIODS = ['year', 'month', 'day', 'hour', 'minute'] as const
export type Period = (typeof PERIODS)[number]

/** A key that is derived from a date or a timestamp. */
export interface PeriodKey {
  column: string
  by: Period
  /** Its name. */
  as?: string
  /** Whose clock and calendar count. UTC by default. */
  timeZone?: string
}

/** For the name of a column, or a PeriodKey. */
export const keyRule: Rule = (key, name) => {
  if (!isPlainObject(key)) return text(key, name)
  const { column, by } = checkOptions<PeriodKey>(
    key,
    { column: text, by: oneOf(...PERIODS), as: text, timeZone: text },
    name,
  )
  text(column, `${name}.column`)
  oneOf(...PERIODS)(by, `${name}.by`)
}

const MINUTE = 60_000
const LENGTHS = { minute: MINUTE, hour: 60 * MINUTE }
const MAX_KNOWN_HOURS = 2 ** 16

const floorTo = (time: number, length: number): number => Math.floor(time / length) * length

/** How many milliseconds the zone's clock is ahead of UTC at a time. */
function offsetFinder(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  const offsetAt = (time: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+−-])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(time)) ?? []
    return (sign === '+' ? 1000 : -1000) * (+hours * 3600 + +minutes * 60 + +seconds)
  }
  // Asking takes microseconds. NaN stands for an hour in which the clock changes.
  const byHour = new Map<number, number>()
  return time => {
    const hour = floorTo(time, LENGTHS.hour)
    if (!byHour.has(hour)) {
      if (byHour.size >= MAX_KNOWN_HOURS) byHour.clear()
      const offset = offsetAt(hour)
      byHour.set(hour, offset === offsetAt(hour + LENGTHS.hour - 1) ? offset : Number.NaN)
    }
    const known = byHour.get(hour) as number
    return Number.isNaN(known) ? offsetAt(time) : known
  }
}

/** The first day of the period, counted from 1970. */
function firstDay(wallClock: number, by: Period): number {
  const day = Math.floor(wallClock / MILLISECONDS_PER_DAY)
  if (by === 'day') return day
  const date = new Date(day * MILLISECONDS_PER_DAY)
  return date.setUTCMonth(by === 'year' ? 0 : date.getUTCMonth(), 1) / MILLISECONDS_PER_DAY
}

function millisecondsReader(source: PrimitiveField, { values }: FixedChunk): (slot: number) => number {
  if (source.type === 'date') return slot => (values[slot] as number) * MILLISECONDS_PER_DAY
  if (source.type !== 'timestamp')
    return slot => Number(floorDivide(int96ToNanoseconds(values as Uint8Array, 12 * slot), NANOSECONDS_PER.ms))
  const ticksPerMillisecond = NANOSECONDS_PER.ms / NANOSECONDS_PER[source.unit]
  return slot => Number(floorDivide(values[slot] as bigint, ticksPerMillisecond))
}

export interface Truncation {
  /** A date for a day or longer, and otherwise a timestamp. */
  field: PrimitiveField
  apply(chunk: FixedChunk): FixedChunk
}

export function truncationOf(source: Field, { by, timeZone, column }: PeriodKey, name: string): Truncation {
  const fail = (reason: string): ParquetError => new ParquetError('INVALID_ARGUMENT', reason, { column })
  const length = by === 'hour' || by === 'minute' ? LENGTHS[by] : undefined
  if (source.type !== 'timestamp' && source.type !== 'int96' && (source.type !== 'date' || length))
    throw fail(`A column of type ${source.type} has no ${by}.`)
  const utc = source.type === 'timestamp' && source.utc
  if (timeZone !== undefined && !utc && source.type !== 'int96')
    throw fail('A timeZone needs points in time, and this column holds dates or wall clocks.')
  let offsetOf = (_time: number): number => 0
  try {
    if (timeZone !== undefined) offsetOf = offsetFinder(timeZone)
  } catch {
    throw fail(`There is no time zone ${JSON.stringify(timeZone)}.`)
  }
  const unit = source.type === 'timestamp' ? source.unit : 'ms'
  const ticksPerMillisecond = NANOSECONDS_PER.ms / NANOSECONDS_PER[unit]
  const type = length
    ? ({ type: 'timestamp', unit, utc, physicalType: 'INT64' } as const)
    : ({ type: 'date', physicalType: 'INT32' } as const)
  return {
    field: { name, nullable: source.nullable, ...type },
    apply(chunk) {
      const timeAt = millisecondsReader(source, chunk)
      const values = length ? new BigInt64Array(chunk.length) : new Int32Array(chunk.length)
      for (let slot = 0; slot < chunk.length; slot++) {
        if (!isPresent(chunk.validity, slot)) continue
        const time = timeAt(slot)
        if (Math.abs(time) > MAX_DATE_MILLISECONDS - 400 * MILLISECONDS_PER_DAY)
          throw new ParquetError('OUT_OF_RANGE', `A time is too far from 1970 to find its ${by}.`, { column })
        const offset = offsetOf(time)
        values[slot] = length
          ? BigInt(floorTo(time + offset, length) - offset) * ticksPerMillisecond
          : firstDay(time + offset, by)
      }
      return { ...chunk, values, stride: 1 }
    },
  }
}
