// What the author of a filter meant, as a place among a column's keys.
import type { PrimitiveField } from '../format/fields.js'
import { floorDivide, halfToNumber, numberToHalf } from '../format/numbers.js'
import type { Key } from '../format/order.js'
import { isBytes, isWellFormed } from '../support/validate.js'
import { Decimal } from '../table/decimal.js'
import { intervalBytes, nanosecondsOf, parseDecimal, parseTime, parseUuid } from '../table/parse.js'
import { isReadAsString, type ValueOptions } from '../table/scalars.js'
import { NANOSECONDS_PER } from '../table/timestamp.js'
import { type KeySet, keysOfRanges } from './key-set.js'

/** The first key that is at least the operand, and the first that is above it; undefined where there is none. */
export interface Place {
  from: Key | undefined
  to: Key | undefined
}

export interface OperandKind {
  /** For messages. */
  expected: string
  /** Undefined for an operand of another kind. Null and NaN never get here. */
  place(operand: unknown): Place | undefined
  /** Whether the key of a string is its UTF-8. */
  takesText?: boolean
}

/** The keys that equal one of the operands. */
export const keysOfPlaces = (places: (Place | undefined)[]): KeySet =>
  keysOfRanges(places.filter((place): place is Place & { from: Key } => place?.from !== undefined))

function placeOfFraction(numerator: bigint, denominator: bigint): Place {
  const floor = floorDivide(numerator, denominator)
  return { from: floor * denominator === numerator ? floor : floor + 1n, to: floor + 1n }
}

/** Among the integers that count tenths to the power of `scale`. A number stands for the digits that it prints as. */
function placeOfExact(operand: unknown, scale: number): Place | undefined {
  if (operand === Number.POSITIVE_INFINITY) return { from: undefined, to: undefined }
  if (operand === Number.NEGATIVE_INFINITY) return { from: operand, to: operand }
  const isNumeric = ['number', 'bigint', 'string'].includes(typeof operand) || operand instanceof Decimal
  const exact = isNumeric ? parseDecimal(String(operand)) : undefined
  if (!exact) return undefined
  const shift = BigInt(scale - exact.scale)
  return shift >= 0n
    ? placeOfFraction(exact.unscaled * 10n ** shift, 1n)
    : placeOfFraction(exact.unscaled, 10n ** -shift)
}

function nextDouble(value: number): number | undefined {
  if (value === Number.POSITIVE_INFINITY) return undefined
  if (value === 0) return Number.MIN_VALUE
  const box = Float64Array.of(value)
  new BigInt64Array(box.buffer)[0] += value > 0 ? 1n : -1n
  return box[0]
}

export function nextKey(key: Key): Key | undefined {
  if (typeof key === 'bigint') return key + 1n
  if (typeof key === 'number') return nextDouble(key)
  const next = new Uint8Array(key.length + 1)
  next.set(key)
  return next
}

const placeOfKey = (key: Key | undefined): Place | undefined =>
  key === undefined ? undefined : { from: key, to: nextKey(key) }

function placeOfFloat(operand: unknown, round: (value: number) => number): Place | undefined {
  if (typeof operand !== 'number' && typeof operand !== 'bigint' && !(operand instanceof Decimal)) return undefined
  const value = Number(operand)
  // A finite operand beyond the type's range is still less than infinity.
  return placeOfKey(Number.isFinite(round(value)) ? round(value) : value)
}

const placeOfTicks = (nanoseconds: bigint | undefined, unit: keyof typeof NANOSECONDS_PER): Place | undefined =>
  nanoseconds === undefined ? undefined : placeOfFraction(nanoseconds, NANOSECONDS_PER[unit])

const moments = (unit: keyof typeof NANOSECONDS_PER): OperandKind => ({
  expected: "a Date, a Timestamp or ISO text such as '2024-05-31T12:00:00Z'",
  place: operand => placeOfTicks(nanosecondsOf(operand), unit),
})

const floats = (round: (value: number) => number): OperandKind => ({
  expected: 'a number',
  place: operand => placeOfFloat(operand, round),
})

const encoder = new TextEncoder()

const textBytes = (operand: unknown): Uint8Array | undefined =>
  typeof operand === 'string' && isWellFormed(operand) ? encoder.encode(operand) : undefined

export function operandKindOf(field: PrimitiveField, options: ValueOptions): OperandKind {
  switch (field.type) {
    case 'boolean':
      return {
        expected: 'true or false',
        place: operand => placeOfKey(typeof operand === 'boolean' ? BigInt(operand) : undefined),
      }
    case 'float16':
      return floats(value => halfToNumber(numberToHalf(value)))
    case 'float':
      return floats(Math.fround)
    case 'double':
      return floats(Number)
    case 'decimal':
      return {
        expected: "a number, a bigint, a Decimal or text such as '19.99'",
        place: operand => placeOfExact(operand, field.scale),
      }
    case 'date':
      return moments('day')
    case 'int96':
      return moments('ns')
    case 'timestamp':
      return moments(field.unit)
    case 'time':
      return {
        expected: "text such as '12:34:56'",
        place: operand => placeOfTicks(typeof operand === 'string' ? parseTime(operand) : undefined, field.unit),
      }
    case 'uuid':
      return {
        expected: 'a UUID as text',
        place: operand => placeOfKey(typeof operand === 'string' ? parseUuid(operand) : undefined),
      }
    case 'interval':
      return { expected: '{ months, days, milliseconds }', place: operand => placeOfKey(intervalBytes(operand)) }
    case 'null':
      return { expected: 'anything', place: () => ({ from: undefined, to: undefined }) }
  }
  if (field.physicalType === 'INT32' || field.physicalType === 'INT64') {
    const place = (operand: unknown): Place | undefined => {
      if (typeof operand === 'bigint' || Number.isInteger(operand)) return placeOfKey(BigInt(operand as number))
      return typeof operand === 'string' ? undefined : placeOfExact(operand, 0)
    }
    return { expected: 'a number or a bigint', place }
  }
  if (isReadAsString(field, options))
    return { expected: 'a well-formed string', place: operand => placeOfKey(textBytes(operand)), takesText: true }
  const expected = field.type === 'binary' ? "a Uint8Array (or a string, with binary: 'string')" : 'a Uint8Array'
  return { expected, place: operand => placeOfKey(isBytes(operand) ? Uint8Array.from(operand) : undefined) }
}
