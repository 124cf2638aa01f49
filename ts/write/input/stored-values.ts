// From a JavaScript value to what its column stores. Nothing is rounded, wrapped or cut, but a number to its float.

import { isText, type PrimitiveField } from '../../format/fields.js'
import { halfToNumber, numberToHalf, signedByteLength, toLittleEndian } from '../../format/numbers.js'
import { orderingOf } from '../../format/order.js'
import { isBytes } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import { refuse } from '../../table/misfit.js'
import { intervalBytes, nanosecondsOf, parseDecimal, parseTime, parseUuid } from '../../table/parse.js'
import { NANOSECONDS_PER, Timestamp } from '../../table/timestamp.js'

function integerStorer(field: PrimitiveField): (value: unknown) => number | bigint {
  const { bitWidth } = orderingOf(field)
  const min = field.type.startsWith('u') ? 0n : -(2n ** BigInt(bitWidth - 1))
  const max = min + 2n ** BigInt(bitWidth) - 1n
  const expected = `a whole number from ${min} to ${max}`
  if (bitWidth < 64) {
    const [low, high] = [Number(min), Number(max)]
    return value => {
      const number = typeof value === 'bigint' ? Number(value) : (value as number)
      return Number.isInteger(number) && number >= low && number <= high ? number : refuse(expected, value)
    }
  }
  const isSigned = min < 0n
  return value => {
    // Engines compile this form of the test to machine words.
    if (typeof value === 'bigint' && isSigned && BigInt.asIntN(64, value) === value) return value
    // A number past 2^53 has probably been rounded already.
    const big = Number.isSafeInteger(value) ? BigInt(value as number) : value
    return typeof big === 'bigint' && big >= min && big <= max
      ? big
      : refuse(`${expected}, as a bigint if it is past 2^53`, value)
  }
}

function floatStorer(type: string, round: (value: number) => number): (value: unknown) => number {
  return value => {
    if (typeof value === 'number' && (Number.isFinite(round(value)) || !Number.isFinite(value))) return value
    if (typeof value === 'bigint' && Number.isFinite(round(Number(value))) && BigInt(round(Number(value))) === value)
      return Number(value)
    return refuse(`a number that a ${type} holds`, value)
  }
}

/** A number stands for the digits that it prints as. */
function decimalStorer(precision: number, scale: number): (value: unknown) => bigint {
  const limit = 10n ** BigInt(precision)
  const expected = `a decimal with at most ${precision - scale} digits before the point and ${scale} after it`
  return value => {
    const isPrinted = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint'
    const exact = value instanceof Decimal ? value : isPrinted ? parseDecimal(String(value)) : undefined
    if (!exact) return refuse(expected, value)
    const factor = 10n ** BigInt(Math.abs(scale - exact.scale))
    const unscaled = scale >= exact.scale ? exact.unscaled * factor : exact.unscaled / factor
    const isExact = scale >= exact.scale || unscaled * factor === exact.unscaled
    return isExact && unscaled < limit && unscaled > -limit ? unscaled : refuse(expected, value)
  }
}

const UNIT_NAMES = { day: 'days (midnight UTC)', ms: 'milliseconds', us: 'microseconds', ns: 'nanoseconds' }

function tickStorer(
  unit: keyof typeof UNIT_NAMES,
  bits: number,
  kind: string,
  parse: (value: unknown) => bigint | undefined,
): (value: unknown) => bigint {
  const tick = NANOSECONDS_PER[unit]
  return value => {
    const nanoseconds = parse(value) ?? refuse(kind, value)
    const ticks = nanoseconds / tick
    if (ticks * tick !== nanoseconds) refuse(`whole ${UNIT_NAMES[unit]}`, value)
    return BigInt.asIntN(bits, ticks) === ticks
      ? ticks
      : refuse(`a time that ${bits} bits of ${UNIT_NAMES[unit]} can reach`, value)
  }
}

const MOMENT = 'a Date, a Timestamp or ISO text'

function bigintStorer(field: PrimitiveField): ((value: unknown) => bigint) | undefined {
  if (field.type === 'decimal') return decimalStorer(field.precision, field.scale)
  if (field.type === 'date') return tickStorer('day', 32, MOMENT, nanosecondsOf)
  if (field.type === 'time')
    return tickStorer(field.unit, 64, "text such as '12:34:56'", value =>
      typeof value === 'string' ? parseTime(value) : undefined,
    )
  if (field.type !== 'timestamp') return undefined
  const kind = field.utc
    ? `${MOMENT} for a point in time, not a zoneless Timestamp`
    : `${MOMENT} for a wall clock, not a Timestamp in UTC`
  return tickStorer(field.unit, 64, kind, value =>
    value instanceof Timestamp && value.utc !== field.utc ? undefined : nanosecondsOf(value),
  )
}

/** For a column whose chunks hold a typed array of numbers. */
export function numberStorer(field: PrimitiveField): (value: unknown) => number | bigint {
  if (field.type === 'double') {
    const store = floatStorer('double', Number)
    return value => (typeof value === 'number' ? value : store(value))
  }
  if (field.type === 'float') return floatStorer('float', Math.fround)
  if (field.type === 'float16') {
    const check = floatStorer('float16', value => halfToNumber(numberToHalf(value)))
    return value => numberToHalf(check(value))
  }
  if (field.type === 'null')
    return value => refuse('null, as this column held nothing else when its type was chosen (pass a schema)', value)
  const store = bigintStorer(field)
  if (!store) return integerStorer(field)
  return field.physicalType === 'INT32' ? value => Number(store(value)) : store
}

/** For a column of bytes that are not text. */
export function bytesStorer(field: PrimitiveField): (value: unknown) => Uint8Array {
  const { typeLength } = field
  if (field.type === 'decimal') {
    const store = decimalStorer(field.precision, field.scale)
    return value => {
      const unscaled = store(value)
      return toLittleEndian(unscaled, typeLength ?? signedByteLength(unscaled)).reverse()
    }
  }
  if (field.type === 'uuid')
    return value => (typeof value === 'string' ? parseUuid(value) : undefined) ?? refuse('a UUID as text', value)
  if (field.type === 'interval')
    return value => intervalBytes(value) ?? refuse('{ months, days, milliseconds } of whole numbers below 2^32', value)
  const expected = typeLength ? `a Uint8Array of ${typeLength} bytes` : 'a Uint8Array'
  return value => (isBytes(value) && value.length === (typeLength ?? value.length) ? value : refuse(expected, value))
}

/** Whether a column takes a value just as it is. */
export function holds(field: PrimitiveField): (value: unknown) => boolean {
  if (field.type === 'boolean' || isText(field)) return value => typeof value === (isText(field) ? 'string' : 'boolean')
  const store =
    field.physicalType.endsWith('BYTE_ARRAY') && field.type !== 'float16' ? bytesStorer(field) : numberStorer(field)
  const round =
    field.type === 'float16'
      ? (value: number) => halfToNumber(numberToHalf(value))
      : field.type === 'float' && Math.fround
  return value => {
    try {
      store(value)
      return !round || typeof value !== 'number' || Object.is(round(value), value)
    } catch {
      return false
    }
  }
}
