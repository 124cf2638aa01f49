// From Avro's types to fields, and from its values to those that a write of such fields takes.
import { arrayReader, mapReader, type Reader, readerOf, recordReader, unionReader } from '../../../avro/datum.js'
import type { Long } from '../../../avro/decoder.js'
import { type AvroRecord, type AvroType, parseSchema, withoutNull } from '../../../avro/schema.js'
import { type Field, isPrimitive, type PrimitiveField, type TimeUnit } from '../../../format/fields.js'
import { signedBigEndian } from '../../../format/numbers.js'
import { ParquetError, quote } from '../../../support/errors.js'
import { type Limits, overLimit } from '../../../support/limits.js'
import { Decimal } from '../../../table/decimal.js'
import { formatTime, NANOSECONDS_PER, Timestamp } from '../../../table/timestamp.js'
import { resolveFields } from '../../../write/schema/fields.js'
import type { FieldDescription } from '../../../write/schema/schema-builder.js'
import { convertValue } from '../../schema/convert.js'
import { finderIn } from '../../schema/names.js'
import { unsupported } from './properties.js'

type Type = Omit<FieldDescription, 'name'>

const UNITS: Record<string, TimeUnit> = { millis: 'ms', micros: 'us', nanos: 'ns' }
const PLAIN_TYPES: Record<string, Type['type']> = { int: 'int32', long: 'int64', bytes: 'binary', enum: 'string' }

/** Avro says to pass over a logical type that is unknown or misplaced. */
function primitiveOf(type: AvroType): Type {
  const { kind, attributes } = type
  const { logicalType, precision, scale = 0 } = attributes
  const [, moment, unitName] =
    /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(String(logicalType)) ?? []
  const unit = UNITS[unitName]
  if (moment === 'time' && kind === (unit === 'ms' ? 'int' : 'long')) return { type: 'time', unit }
  if (moment && moment !== 'time' && kind === 'long') return { type: 'timestamp', unit, utc: moment === 'timestamp' }
  if (logicalType === 'date' && kind === 'int') return { type: 'date' }
  const fixed = type.kind === 'fixed' && ({ physicalType: 'FIXED_LEN_BYTE_ARRAY', typeLength: type.size } as const)
  if (logicalType === 'decimal' && (fixed || kind === 'bytes'))
    return { type: 'decimal', precision: Number(precision), scale: Number(scale), ...fixed }
  return fixed ? { type: 'binary', ...fixed } : { type: PLAIN_TYPES[kind] ?? (kind as Type['type']) }
}

export function parseRecordSchema(json: string): AvroRecord {
  const schema = withoutNull(parseSchema(JSON.parse(json)))
  if (schema.kind === 'record') return schema
  throw new Error('its schema is not of a record')
}

/** All are nullable, since older files may lack them. */
export function describeFields(schema: AvroRecord, limits: Limits): FieldDescription[] {
  let count = 0
  const describe = (declared: AvroType, name: string, depth: number): Type => {
    // A named type can be used many times, and within itself.
    const passed = depth > limits.schemaDepth ? 'schemaDepth' : ++count > limits.footerEntries && 'footerEntries'
    if (passed) throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, passed, "The table's schema is too large"))
    const type = withoutNull(declared)
    if (type.kind === 'union') throw unsupported(`a union of several types in the field ${quote(name)}`)
    if (type.kind === 'record') {
      const fields = type.fields.map(field => ({ name: field.name, ...describe(field.type, field.name, depth + 1) }))
      return { type: 'struct', nullable: true, fields }
    }
    if (!('items' in type)) return { ...primitiveOf(type), nullable: true }
    const item = describe(type.items, name, depth + 2)
    return type.kind === 'array'
      ? { type: 'list', nullable: true, element: item }
      : { type: 'map', nullable: true, key: { type: 'string', nullable: false }, value: item }
  }
  return [...(describe(schema, '', 0).fields ?? [])] as FieldDescription[]
}

/** From what Avro stores for a field to its value. */
export function valueFromAvro(stored: unknown, field: PrimitiveField): unknown {
  switch (field.type) {
    case 'int64':
      return BigInt(stored as Long)
    case 'date':
      return new Timestamp(BigInt(stored as Long) * NANOSECONDS_PER.day)
    case 'time':
      return formatTime(BigInt(stored as Long), field.unit)
    case 'timestamp':
      return new Timestamp(BigInt(stored as Long) * NANOSECONDS_PER[field.unit], field.unit, field.utc)
    case 'decimal':
      return new Decimal(signedBigEndian(stored as Uint8Array, 0, (stored as Uint8Array).length), field.scale)
    default:
      return stored
  }
}

function primitiveReader(type: AvroType, wanted: PrimitiveField): Reader {
  const stored = resolveFields([{ ...primitiveOf(type), name: wanted.name }])[0] as PrimitiveField
  const read = readerOf(type)
  return stored.type === wanted.type && stored.type !== 'timestamp'
    ? decoder => valueFromAvro(read(decoder), stored)
    : decoder => convertValue(valueFromAvro(read(decoder), stored), stored, wanted)
}

function valueReader(type: AvroType, wanted: Field): Reader {
  if (type.kind === 'null') return () => null
  if (type.kind === 'union' && type.branches.length <= 2 && withoutNull(type).kind !== 'union')
    return unionReader(type.branches.map(branch => valueReader(branch, wanted)))
  if (type.kind === 'record' && wanted.type === 'struct') return structReader(type, wanted.fields)
  if (type.kind === 'array' && wanted.type === 'list') return arrayReader(valueReader(type.items, wanted.element))
  if (type.kind === 'map' && wanted.type === 'map') return mapReader(valueReader(type.items, wanted.value))
  if (isPrimitive(wanted) && !/^(union|record|array|map)$/.test(type.kind)) return primitiveReader(type, wanted)
  const reason = `A log block's ${type.kind} cannot be converted to the ${wanted.type} of the table's schema.`
  throw new ParquetError('SCHEMA_MISMATCH', reason, { column: wanted.name })
}

/** Reads records of an older schema too: fields that are not `wanted` are skipped, and types are promoted. */
export function structReader(schema: AvroRecord, wanted: Field[]): Reader<Record<string, unknown>> {
  const findStored = finderIn(schema.fields, wanted)
  const targets = new Map(wanted.map(field => [findStored(field.name), field]))
  return recordReader(schema, stored => {
    const field = targets.get(stored)
    return field && { key: field.name, read: valueReader(stored.type, field) }
  })
}
