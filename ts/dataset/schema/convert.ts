// Values of one primitive type as another. Each is converted exactly, or is an error.

import { type Field, isText, type PrimitiveField } from '../../format/fields.js'
import { halfToNumber, numberToHalf } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import { arrayClassOf, type ColumnChunk, type FixedChunk } from '../../table/chunk.js'
import { Decimal } from '../../table/decimal.js'
import { Timestamp } from '../../table/timestamp.js'
import { readValues } from '../../table/values.js'
import { arrayChunk, convertChunk } from '../../write/input/columns.js'
import { parseValue, shortestFloat, textOf } from '../list/key-text.js'
import { isWidening } from './widen.js'

export type Adapter = (chunk: ColumnChunk) => ColumnChunk | Promise<ColumnChunk>

const PLAIN_NUMBER = /^(u?int(8|16|32)|float|double)$/
const ROUNDINGS: Record<string, (value: number) => number> = {
  float16: value => halfToNumber(numberToHalf(value)),
  float: Math.fround,
  double: Number,
}

export const isLongAsDouble = (wanted: Field, stored: Field): boolean =>
  wanted.type === 'double' && (stored.type === 'int64' || stored.type === 'uint64')

/** Older writers of Iceberg tables leave the annotation out. The bytes, and their order, are the same. */
export const isBareUuid = (wanted: Field, stored: PrimitiveField): boolean =>
  wanted.type === 'uuid' && stored.type === 'binary' && stored.typeLength === 16

function wouldRound(value: unknown, { name, type }: Field): never {
  const reason = `The value ${value} would be rounded as a ${type}. Choose another type with the schema option.`
  throw new ParquetError('INVALID_VALUE', reason, { column: name })
}

function longsAsDoubles(chunk: FixedChunk, wanted: Field): FixedChunk {
  const values = new Float64Array(chunk.length)
  for (let slot = 0; slot < values.length; slot++) {
    const long = chunk.values[slot]
    values[slot] = Number(long)
    if (!Number.isSafeInteger(values[slot]) && BigInt(values[slot]) !== long) wouldRound(long, wanted)
  }
  return { ...chunk, values }
}

const withoutTrailingZeros = (decimal: Decimal): string => String(decimal).replace(/(\.\d*[1-9])0+$|\.0+$/, '$1')

/** A decimal becomes the float that prints as the same digits. */
function asFloat(value: unknown, wanted: Field): unknown {
  const round = ROUNDINGS[wanted.type]
  if (typeof value === 'number') return Object.is(round(value), value) ? value : wouldRound(value, wanted)
  if (typeof value === 'bigint')
    return round(Number(value)) === Number(value) && BigInt(Number(value)) === value ? value : wouldRound(value, wanted)
  if (!(value instanceof Decimal)) return value
  const number = Number(String(value))
  const printed = wanted.type === 'float' ? shortestFloat(round(number)) : round(number)
  const digitsOf = (text: string): string => text.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '')
  return digitsOf(String(printed)) === digitsOf(String(value)) ? number : wouldRound(value, wanted)
}

/** In a form that builders and filters of `wanted` take. What has no such form is left for the builder to refuse. */
export function convertValue(value: unknown, stored: PrimitiveField, wanted: PrimitiveField): unknown {
  if (value === null) return null
  if (isText(wanted)) {
    if (stored.type === 'date') return textOf(stored, value)
    if (stored.type === 'float') return String(shortestFloat(value as number))
    return typeof value !== 'object' || value instanceof Decimal || value instanceof Timestamp ? String(value) : value
  }
  if (typeof value === 'string')
    return wanted.type === 'binary' ? new TextEncoder().encode(value) : parseValue(value, wanted)
  // A wall clock counts as UTC, as it does in a filter.
  if (value instanceof Timestamp && wanted.type === 'timestamp')
    return new Timestamp(value.epochNanoseconds, value.unit, wanted.utc)
  if (wanted.type in ROUNDINGS) return asFloat(value, wanted)
  if (wanted.type === 'decimal') return stored.type === 'float' ? shortestFloat(value as number) : value
  if (value instanceof Decimal) return parseValue(withoutTrailingZeros(value), wanted)
  return Number.isInteger(value) ? BigInt(value as number) : value
}

export const convertValues = (
  values: ArrayLike<unknown>,
  stored: PrimitiveField,
  wanted: PrimitiveField,
): Promise<ColumnChunk> =>
  arrayChunk(
    Array.from(values, value => convertValue(value, stored, wanted)),
    0,
    values.length,
    wanted,
    Number.NaN,
    false,
  )

export function primitiveAdapter(wanted: PrimitiveField, stored: PrimitiveField): Adapter {
  if (isText(stored) && isText(wanted)) return chunk => chunk
  if (isBareUuid(wanted, stored)) return chunk => chunk
  if (isLongAsDouble(wanted, stored)) return chunk => longsAsDoubles(chunk as FixedChunk, wanted)
  if (!isWidening(stored, wanted)) {
    const options = isText(wanted) ? ({ binary: 'string' } as const) : {}
    return chunk => convertValues(readValues(stored, chunk, options, 0, chunk.length), stored, wanted)
  }
  if (PLAIN_NUMBER.test(wanted.type) && PLAIN_NUMBER.test(stored.type) && wanted.type !== stored.type) {
    const Items = arrayClassOf(wanted)
    return chunk => (chunk.layout === 'fixed' ? { ...chunk, values: new Items(chunk.values as Int32Array) } : chunk)
  }
  return chunk => convertChunk(stored, chunk, wanted, Number.NaN, {})
}
