// From Parquet fields to an Avro schema, and from their values to those of the types in from-avro.ts.
import { toJson } from '../../display/values.js'
import type { DurationUnit, Field, MapField, PrimitiveField } from '../../format/fields.js'
import { signedByteLength, toLittleEndian } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import { intervalBytes, nanosecondsOf } from '../../table/parse.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'
import { asBuffer } from './container.js'
import { type Dynamic, same, UNIT_NAMES } from './from-avro.js'
import { ticksOfTime } from './times.js'

interface Exported {
  schema: unknown
  convert(value: Dynamic): unknown
}

const AVRO_NAME = /^[A-Za-z_]\w*$/

const plain = (schema: unknown, convert: Exported['convert'] = same): Exported => ({ schema, convert })

const decimal = (precision: number, scale: number): Exported =>
  plain({ type: 'bytes', logicalType: 'decimal', precision, scale }, value => {
    const unscaled = value.unscaled ?? value
    return asBuffer(toLittleEndian(unscaled, signedByteLength(unscaled)).reverse())
  })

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

class Exporter {
  readonly #timesOutsideDay: Set<Field>
  #nameCount = 0

  constructor(timesOutsideDay: Set<Field>) {
    this.#timesOutsideDay = timesOutsideDay
  }

  /** The converter takes the fields' values by position. */
  record(fields: Field[], name = `Record${++this.#nameCount}`): Exported {
    const members = fields.map(field => this.#field(field))
    const keys = fields.map((_, index) => `f${index}`)
    const described = avroNames(fields).map((name, index) => ({
      name,
      type: members[index].schema,
      ...(name !== fields[index].name && { doc: fields[index].name }),
    }))
    const blank = Object.fromEntries(keys.map(key => [key, null as unknown]))
    return plain({ type: 'record', name, fields: described }, values => {
      const record = { ...blank }
      for (let index = 0; index < keys.length; index++) record[keys[index]] = members[index].convert(values[index])
      return record
    })
  }

  #field(field: Field): Exported {
    const { schema, convert } = this.#present(field)
    if (!field.nullable || field.type === 'null') return { schema, convert }
    return plain(['null', schema], value => (value === null ? null : convert(value)))
  }

  #present(field: Field): Exported {
    if (field.type === 'map') return this.#map(field)
    if (field.type === 'list') {
      const { schema, convert } = this.#field(field.element)
      return plain({ type: 'array', items: schema }, items => items.map(convert))
    }
    if (field.type !== 'struct') return this.#primitive(field as PrimitiveField)
    if (field.annotation === 'variant') return plain('string', value => toJson(value))
    const { schema, convert } = this.record(field.fields)
    return plain(schema, object => convert(field.fields.map(({ name }) => object[name])))
  }

  #map({ key, value }: MapField): Exported {
    if (key.type !== 'string' || key.nullable) {
      const { schema, convert } = this.record([
        { ...key, name: 'key' },
        { ...value, name: 'value' },
      ])
      return plain({ type: 'array', items: schema }, map => Array.from(map, convert))
    }
    const { schema, convert } = this.#field(value)
    return plain({ type: 'map', values: schema }, (map: Map<string, unknown>) => ({
      f0: Array.from(map, ([name, item]) => ({ f0: name, f1: convert(item) })),
    }))
  }

  #fixed(size: number, logicalType?: string): unknown {
    return { type: 'fixed', name: `Fixed${++this.#nameCount}`, size, logicalType }
  }

  #primitive(field: PrimitiveField): Exported {
    const ticks = (unit: keyof typeof NANOSECONDS_PER, nanoseconds?: bigint): bigint =>
      (nanoseconds as bigint) / NANOSECONDS_PER[unit]
    switch (field.type) {
      case 'null':
      case 'boolean':
      case 'float':
      case 'double':
        return plain(field.type)
      case 'float16':
        return plain('float')
      case 'int8':
      case 'int16':
      case 'int32':
      case 'uint8':
      case 'uint16':
        return plain('int')
      case 'uint32':
        return plain('long', BigInt)
      case 'int64':
        return plain(field.duration ? duration(field.duration) : 'long')
      case 'uint64':
        return decimal(20, 0)
      case 'decimal':
        return decimal(field.precision, field.scale)
      case 'string':
      case 'enum':
      case 'json':
        return plain('string')
      case 'uuid':
        return plain({ type: 'string', logicalType: 'uuid' })
      case 'date':
        return plain({ type: 'int', logicalType: 'date' }, day => Number(ticks('day', nanosecondsOf(day))))
      case 'time': {
        const { unit } = field
        if (this.#timesOutsideDay.has(field)) return plain(duration(unit), ticksOfTime)
        const schema = { type: unit === 'ms' ? 'int' : 'long', logicalType: `time-${UNIT_NAMES[unit]}` }
        return plain(schema, unit === 'ms' ? text => Number(ticksOfTime(text)) : ticksOfTime)
      }
      case 'int96':
      case 'timestamp': {
        const { unit, utc } = field.type === 'timestamp' ? field : ({ unit: 'ns', utc: false } as const)
        const logicalType = `${utc ? '' : 'local-'}timestamp-${UNIT_NAMES[unit]}`
        return plain({ type: 'long', logicalType }, moment => ticks(unit, moment.epochNanoseconds))
      }
      case 'interval':
        return plain(this.#fixed(12, 'duration'), value => asBuffer(intervalBytes(value) as Uint8Array))
      default:
        return plain(field.typeLength ? this.#fixed(field.typeLength) : 'bytes', asBuffer)
    }
  }
}

export const toAvro = (fields: Field[], timesOutsideDay: Set<Field>): Exported =>
  new Exporter(timesOutsideDay).record(fields, 'Row')
