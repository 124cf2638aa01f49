// The JavaScript value of one slot of a primitive column.

import { isText, type PrimitiveField, type TimeUnit } from '../format/fields.js'
import { halfToNumber, hex, int32At, int96ToNanoseconds, signedBigEndian } from '../format/numbers.js'
import { ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { Decimal, nearestNumber } from './decimal.js'
import {
  formatTime,
  HAS_TIME,
  MAX_DATE_MILLISECONDS,
  MILLISECONDS_PER_DAY,
  NANOSECONDS_PER,
  Timestamp,
} from './timestamp.js'

/** Ways to trade the exact defaults for plainer values. */
export interface ValueOptions {
  /** `'number'` throws on a value that would round. */
  int64?: 'bigint' | 'number'
  decimal?: 'decimal' | 'number'
  /** `'date'` drops digits below a millisecond. */
  timestamp?: 'timestamp' | 'date'
  /** `'string'` for old files that left text unmarked. */
  binary?: 'bytes' | 'string'
  /** `'bytes'` for text that is not UTF-8. */
  string?: 'string' | 'bytes'
  /** `'geojson'` parses GEOMETRY and GEOGRAPHY, and drops their measures. */
  geometry?: 'wkb' | 'geojson'
}

export function isReadAsString(field: PrimitiveField, options: ValueOptions): boolean {
  return isText(field) ? options.string !== 'bytes' : field.type === 'binary' && options.binary === 'string'
}

export const invalidUtf8 = (field: PrimitiveField): ParquetError => {
  const advice = isText(field) ? "Pass string: 'bytes'" : "Leave out binary: 'string'"
  return new ParquetError('INVALID_UTF8', `A value is not valid UTF-8. ${advice} to read the bytes as they are.`)
}

function exactNumber(value: bigint): number {
  const number = Number(value)
  if (Number.isSafeInteger(number) || BigInt(number) === value) return number
  // The value is not shown, as it may have been decrypted.
  throw new ParquetError('OUT_OF_RANGE', "A value would round as a number. Leave out int64: 'number' to get a bigint.")
}

function dayToDate(epochDay: number): Date | Timestamp {
  const milliseconds = epochDay * MILLISECONDS_PER_DAY
  if (Math.abs(milliseconds) <= MAX_DATE_MILLISECONDS) return new Date(milliseconds)
  return new Timestamp(BigInt(epochDay) * NANOSECONDS_PER.day, 'ms')
}

function timestampMaker(unit: TimeUnit, utc: boolean, options: ValueOptions): (ticks: bigint) => Timestamp | Date {
  const scale = NANOSECONDS_PER[unit]
  if (options.timestamp !== 'date') return ticks => new Timestamp(ticks * scale, unit, utc)
  return ticks => {
    const timestamp = new Timestamp(ticks * scale, unit, utc)
    const milliseconds = timestamp.valueOf()
    if (Math.abs(milliseconds) > MAX_DATE_MILLISECONDS) return timestamp
    const date = new Date(milliseconds)
    return milliseconds % MILLISECONDS_PER_DAY ? date : Object.defineProperty(date, HAS_TIME, {})
  }
}

function decimalMaker(scale: number, options: ValueOptions): (unscaled: bigint) => Decimal | number {
  return options.decimal === 'number'
    ? unscaled => nearestNumber(unscaled, scale)
    : unscaled => new Decimal(unscaled, scale)
}

/** For a column stored as numbers. Null where the stored number is the value. */
export function numberConverter(field: PrimitiveField, options: ValueOptions): ((stored: never) => unknown) | null {
  switch (field.type) {
    case 'int64':
    case 'uint64':
      return options.int64 === 'number' ? exactNumber : null
    case 'float16':
      return halfToNumber
    case 'date':
      return dayToDate
    case 'time':
      return (ticks: number | bigint) => formatTime(BigInt(ticks), field.unit)
    case 'timestamp':
      return timestampMaker(field.unit, field.utc, options)
    case 'decimal': {
      const make = decimalMaker(field.scale, options)
      return (unscaled: number | bigint) => make(BigInt(unscaled))
    }
    default:
      return null
  }
}

let toGeoJson: (wkb: Uint8Array) => unknown

/** Values are made without waiting, so a read with `geometry: 'geojson'` calls this first. */
export const loadGeoJson = lazy(async () => {
  toGeoJson = (await import('../geo/wkb.js')).toGeoJson
})

type BytesConverter = (bytes: Uint8Array, start: number, end: number) => unknown

/** For a column stored as bytes that is not read as text. */
export function bytesConverter(field: PrimitiveField, options: ValueOptions): BytesConverter {
  if (options.geometry === 'geojson' && (field.type === 'geometry' || field.type === 'geography'))
    return (bytes, start, end) => toGeoJson(bytes.subarray(start, end))
  switch (field.type) {
    case 'decimal': {
      const make = decimalMaker(field.scale, options)
      return (bytes, start, end) => make(signedBigEndian(bytes, start, end))
    }
    case 'int96': {
      const make = timestampMaker('ns', false, options)
      return (bytes, start) => make(int96ToNanoseconds(bytes, start))
    }
    case 'uuid':
      return (bytes, at) =>
        `${hex(bytes, at, at + 4)}-${hex(bytes, at + 4, at + 6)}-${hex(bytes, at + 6, at + 8)}-${hex(bytes, at + 8, at + 10)}-${hex(bytes, at + 10, at + 16)}`
    case 'interval':
      return (bytes, at) => ({
        months: int32At(bytes, at) >>> 0,
        days: int32At(bytes, at + 4) >>> 0,
        milliseconds: int32At(bytes, at + 8) >>> 0,
      })
    default:
      // A copy: a view would tie the value to the whole chunk, and let a change to one row show in others.
      return (bytes, start, end) => bytes.slice(start, end)
  }
}
