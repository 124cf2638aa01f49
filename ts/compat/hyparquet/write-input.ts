// hyparquet-writer's columns, as the fields and values of the engine's writer.

import type { Field, TimeUnit } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { isBytes } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import type { Row } from '../../table/table.js'
import { formatTime, MILLISECONDS_PER_DAY, NANOSECONDS_PER, Timestamp } from '../../table/timestamp.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { geoJsonToWkb } from './geometry.js'
import { DEFAULT_PARSERS } from './parsers.js'
import { parseElements } from './schema.js'
import type { BasicType, ColumnSource, ParquetWriteOptions } from './types.js'
import { toJson } from './utilities.js'

type Convert = (value: Row[string]) => unknown

const encoder = new TextEncoder()

const noVariant = (column: string): ParquetError =>
  new ParquetError('UNSUPPORTED', 'VARIANT cannot be written. Use JSON.', { column })

function basicTypeOf(value: unknown): BasicType {
  if (typeof value === 'number') return (value | 0) === value ? 'INT32' : 'DOUBLE'
  if (typeof value === 'bigint') return 'INT64'
  if (typeof value === 'boolean') return 'BOOLEAN'
  if (typeof value === 'string') return 'STRING'
  if (value instanceof Date) return 'TIMESTAMP'
  return isBytes(value) ? 'BYTE_ARRAY' : 'JSON'
}

function guess({ name, data }: ColumnSource): { type: BasicType; nullable: boolean } {
  if (data instanceof Float32Array) return { type: 'FLOAT', nullable: false }
  if (data instanceof Float64Array) return { type: 'DOUBLE', nullable: false }
  const types = new Set<BasicType | undefined>()
  for (const value of data) types.add(value === null || value === undefined ? undefined : basicTypeOf(value))
  const nullable = types.delete(undefined) || types.size === 0
  if (types.has('DOUBLE')) types.delete('INT32')
  const [type = 'BYTE_ARRAY', other] = types
  if (other)
    throw new ParquetError('INVALID_VALUE', `The column mixes ${type} and ${other}. Give it a type.`, { column: name })
  return { type, nullable }
}

function describeColumn(column: ColumnSource): FieldDescription {
  const { name } = column
  const { type, nullable } = column.type ? { type: column.type, nullable: column.nullable ?? true } : guess(column)
  if (type === 'VARIANT') throw noVariant(name)
  return { name, nullable, unit: 'ms', type: type === 'BYTE_ARRAY' ? 'binary' : type.toLowerCase() } as FieldDescription
}

export function fieldsOf({ columnData, schema }: ParquetWriteOptions): Field[] {
  if (!schema) return resolveFields(columnData.map(describeColumn))
  const variant = schema.find(element => element.logical_type?.type === 'VARIANT')
  if (variant) throw noVariant(variant.name)
  return resolveFields(parseElements(schema, 'OPTIONAL').schema.fields)
}

const isTicks = (value: unknown): value is number | bigint => typeof value === 'bigint' || Number.isInteger(value)

function timestampConverter(unit: TimeUnit, utc: boolean): Convert {
  return value => {
    if (isTicks(value)) return new Timestamp(BigInt(value) * NANOSECONDS_PER[unit], unit, utc)
    return value instanceof Date && isTicks(+value)
      ? new Timestamp(BigInt(+value) * NANOSECONDS_PER.ms, unit, utc)
      : value
  }
}

function entriesOf(map: Row): [unknown, unknown][] {
  if (map instanceof Map) return [...map]
  return Array.isArray(map)
    ? map.map(entry => (Array.isArray(entry) ? [entry[0], entry[1]] : [entry.key, entry.value]))
    : Object.entries(map)
}

/** What it does not know passes unchanged, for the writer to take or refuse. */
function presentConverter(field: Field): Convert {
  switch (field.type) {
    case 'json':
      return value => JSON.stringify(toJson(value))
    case 'binary':
      return value => (typeof value === 'string' ? encoder.encode(value) : value)
    case 'uuid':
      return value => (isBytes(value) && value.length === 16 ? DEFAULT_PARSERS.uuidFromBytes(value) : value)
    case 'geometry':
    case 'geography':
      return value => (isBytes(value) ? value : geoJsonToWkb(value))
    case 'decimal':
      return value => {
        if (typeof value === 'bigint') return new Decimal(value, field.scale)
        return Number.isFinite(value) ? roundTo(value, field.scale) : value
      }
    case 'date':
      return value =>
        typeof value === 'number' || value instanceof Date
          ? DEFAULT_PARSERS.dateFromDays(value instanceof Date ? Math.floor(+value / MILLISECONDS_PER_DAY) : value)
          : value
    case 'time':
      return value => (isTicks(value) ? formatTime(BigInt(value), field.unit) : value)
    case 'timestamp':
      return timestampConverter(field.unit, field.utc)
    case 'list': {
      const convert = converterOf(field.element)
      return value => (Array.isArray(value) ? value.map(convert) : value)
    }
    case 'map': {
      const [key, item] = [field.key, field.value].map(converterOf)
      return value =>
        typeof value === 'object' ? new Map(entriesOf(value).map(entry => [key(entry[0]), item(entry[1])])) : value
    }
    case 'struct': {
      const children = field.fields.map(child => [child.name, converterOf(child)] as const)
      return value =>
        typeof value === 'object'
          ? Object.fromEntries(children.map(([name, convert]) => [name, convert(value[name])]))
          : value
    }
    default:
      return value => value
  }
}

/** A number with more digits than the scale, such as 0.1 + 0.2, becomes the nearest that fits. */
function roundTo(value: number, scale: number): number {
  return Number(value.toFixed(Math.min(scale, 100)))
}

export function converterOf(field: Field): Convert {
  const convert = presentConverter(field)
  return value => (value === null || value === undefined ? null : convert(value))
}
