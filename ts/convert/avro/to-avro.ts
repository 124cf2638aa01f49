// From Parquet fields to an Avro schema.
import type { DurationUnit, Field, PrimitiveField } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { UNIT_NAMES } from './from-avro.js'

const AVRO_NAME = /^[A-Za-z_]\w*$/

const decimal = (precision: number, scale: number): unknown => ({
  type: 'bytes',
  logicalType: 'decimal',
  precision,
  scale,
})

const each = (schema: unknown, ...types: Field['type'][]): [string, unknown][] => types.map(type => [type, schema])

const SIMPLE = new Map([
  ...each('null', 'null'),
  ...each('boolean', 'boolean'),
  ...each('float', 'float', 'float16'),
  ...each('double', 'double'),
  ...each('int', 'int8', 'int16', 'int32', 'uint8', 'uint16'),
  ...each('long', 'uint32', 'int64'),
  ...each(decimal(20, 0), 'uint64'),
  ...each('string', 'string', 'enum', 'json'),
  ...each({ type: 'string', logicalType: 'uuid' }, 'uuid'),
  ...each({ type: 'int', logicalType: 'date' }, 'date'),
  ...each({ type: 'long', logicalType: 'local-timestamp-nanos' }, 'int96'),
])

/** Avro's own duration has no sign and nothing below a millisecond. This is the type that Arrow's Rust library writes. */
const duration = (unit: DurationUnit): unknown => ({ type: 'long', logicalType: `arrow.duration-${UNIT_NAMES[unit]}` })

/** Avro allows only letters, digits and underscores. Names that are valid already stay. */
function avroNames(fields: Field[]): string[] {
  const taken = new Set(fields.map(({ name }) => name))
  if (taken.size < fields.length)
    throw new ParquetError('AMBIGUOUS_COLUMN', 'Several columns have one name, which an Avro record cannot hold.')
  return fields.map(({ name }) => {
    if (AVRO_NAME.test(name)) return name
    const base = name.replace(/\W/g, '_').replace(/^(?=\d|$)/, '_')
    let free = base
    for (let suffix = 2; taken.has(free); suffix++) free = `${base}_${suffix}`
    taken.add(free)
    return free
  })
}

export function toAvro(columns: Field[], timesOutsideDay: Set<Field>): unknown {
  let nameCount = 0

  function record(fields: Field[], name = `Record${++nameCount}`): unknown {
    const described = avroNames(fields).map((name, index) => ({
      name,
      type: optional(fields[index]),
      ...(name !== fields[index].name && { doc: fields[index].name }),
    }))
    return { type: 'record', name, fields: described }
  }

  const optional = (field: Field): unknown =>
    field.nullable && field.type !== 'null' ? ['null', present(field)] : present(field)

  function present(field: Field): unknown {
    if (field.type === 'list') return { type: 'array', items: optional(field.element) }
    if (field.type === 'struct') return field.annotation === 'variant' ? 'string' : record(field.fields)
    if (field.type !== 'map') return primitive(field)
    const { key, value } = field
    if (key.type === 'string' && !key.nullable) return { type: 'map', values: optional(value) }
    return {
      type: 'array',
      items: record([
        { ...key, name: 'key' },
        { ...value, name: 'value' },
      ]),
    }
  }

  function primitive(field: PrimitiveField): unknown {
    if (field.duration) return duration(field.duration)
    if (field.type === 'decimal') return decimal(field.precision, field.scale)
    if (field.type === 'timestamp')
      return { type: 'long', logicalType: `${field.utc ? '' : 'local-'}timestamp-${UNIT_NAMES[field.unit]}` }
    if (field.type === 'time') {
      const { unit } = field
      if (timesOutsideDay.has(field)) return duration(unit)
      return { type: unit === 'ms' ? 'int' : 'long', logicalType: `time-${UNIT_NAMES[unit]}` }
    }
    if (SIMPLE.has(field.type) || !field.typeLength) return SIMPLE.get(field.type) ?? 'bytes'
    const logicalType = field.type === 'interval' ? 'duration' : undefined
    return { type: 'fixed', name: `Fixed${++nameCount}`, size: field.typeLength, logicalType }
  }

  return record(columns, 'Row')
}
