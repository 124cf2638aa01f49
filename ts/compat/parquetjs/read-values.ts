// From the values of the main API to those of parquetjs.

import type { Field, ListField, MapField, PrimitiveField } from '../../format/fields.js'
import {
  JULIAN_EPOCH,
  NANOSECONDS_PER_DAY,
  numberToHalf,
  signedByteLength,
  toLittleEndian,
} from '../../format/numbers.js'
import type { Decimal, Timestamp } from '../../index.js'
import { messageOf, ParquetError } from '../../support/errors.js'
import { parseTime, parseUuid } from '../../table/parse.js'
import type { Row } from '../../table/row.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'
import { childrenOf, type ParquetField } from './schema.js'

// biome-ignore lint/suspicious/noExplicitAny: each converter knows its own column's type
type Convert = (value: any) => unknown

const unchanged: Convert = value => value
const toBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
const toDate = (value: Timestamp | Date): Date => (value instanceof Date ? value : new Date(value.valueOf()))
const orNull = (convert: Convert): Convert =>
  convert === unchanged ? convert : value => (value === null ? null : convert(value))

/** parquetjs stores a plain integer in an INT96, which looks like a time near Julian day 0. */
function fromInt96(value: Timestamp): Date | number {
  const sinceDayZero = value.epochNanoseconds + JULIAN_EPOCH * NANOSECONDS_PER_DAY
  const integer = Number(sinceDayZero < 0n ? sinceDayZero + NANOSECONDS_PER_DAY : sinceDayZero)
  return Number.isSafeInteger(integer) ? integer : toDate(value)
}

function parseJson(text: string, column: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new ParquetError('INVALID_VALUE', `A value is not JSON: ${messageOf(cause)}`, { column, cause })
  }
}

function scalarConverter(field: PrimitiveField): Convert {
  switch (field.type) {
    case 'binary':
    case 'bson':
    case 'geometry':
    case 'geography':
      return toBuffer
    case 'uuid':
      return text => toBuffer(parseUuid(text) as Uint8Array)
    case 'float16':
      return value => toBuffer(toLittleEndian(BigInt(numberToHalf(value)), 2))
    case 'json':
      return text => parseJson(text, field.name)
    case 'date':
      return toDate
    case 'int96':
      return fromInt96
    case 'timestamp':
      return field.unit === 'ns' ? (value: Timestamp) => value.epochNanoseconds : toDate
    case 'time': {
      const ticksOf = (text: string): bigint => (parseTime(text) as bigint) / NANOSECONDS_PER[field.unit]
      return field.unit === 'ms' ? text => Number(ticksOf(text)) : ticksOf
    }
    case 'decimal':
      if (field.physicalType.startsWith('INT')) return Number
      return ({ unscaled }: Decimal) =>
        toBuffer(toLittleEndian(unscaled, field.typeLength ?? signedByteLength(unscaled)).reverse())
    default:
      return unchanged
  }
}

/** Changes the object in place. */
export function groupConverter(stored: Pick<ParquetField, 'fields'>, fields: Field[]): (group: Row) => Row {
  const steps = fields
    .map(field => ({ name: field.name, convert: fieldConverter(stored.fields?.[field.name] as ParquetField, field) }))
    .filter(step => step.convert !== unchanged)
  return group => {
    for (const { name, convert } of steps) group[name] = convert(group[name])
    return group
  }
}

const repeated =
  (convert: Convert): Convert =>
  (items: unknown[]) =>
    items.length > 0 ? items.map(item => convert(item)) : null

/** In the old list shapes the repeated field is the element itself. */
function entryConverter(parent: ParquetField, entry: ParquetField, field: ListField | MapField): Convert {
  const [first, second] = childrenOf(entry)
  if (field.type === 'map') {
    const [toKey, toValue] = [fieldConverter(first, field.key), fieldConverter(second, field.value)]
    return ([key, value]) => ({ [first.name]: toKey(key), [second.name]: toValue(value) })
  }
  const isElement =
    parent.originalType !== 'MAP' &&
    (entry.fieldCount !== 1 ||
      first.repetitionType === 'REPEATED' ||
      ['array', `${parent.name}_tuple`].includes(entry.name))
  if (isElement) return valueConverter(entry, field.element)
  const convert = fieldConverter(first, field.element)
  return element => ({ [first.name]: convert(element) })
}

function valueConverter(stored: ParquetField, field: Field): Convert {
  if (field.type === 'struct') return groupConverter(stored, field.fields)
  if (field.type !== 'list' && field.type !== 'map') return scalarConverter(field)
  const [entry] = childrenOf(stored)
  const convert = repeated(entryConverter(stored, entry, field))
  return entries => ({ [entry.name]: convert(field.type === 'map' ? [...entries] : entries) })
}

function fieldConverter(stored: ParquetField, field: Field): Convert {
  if (stored.repetitionType === 'REPEATED') return repeated(valueConverter(stored, (field as ListField).element))
  return orNull(valueConverter(stored, field))
}
