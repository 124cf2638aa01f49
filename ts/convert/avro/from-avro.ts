// From an Avro schema to Parquet fields, and to the avsc types that code its rows.
// avsc gets a schema with the same bytes but names of our own: fields are f0, f1, …, and a map is a list of pairs.
// So any name that a writer chose can be read, and a map keeps its order and a key such as __proto__.
import { isUtf8 } from 'node:buffer'
import type { Type } from 'avsc'
import avsc from 'avsc/lib/types.js'
import type { DurationUnit, TimeUnit } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import { Decimal } from '../../table/decimal.js'
import { formatTime, NANOSECONDS_PER, Timestamp } from '../../table/timestamp.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'

// biome-ignore lint/suspicious/noExplicitAny: the shapes of schemas and values are known only from the file
export type Dynamic = any

export interface Mapping {
  wire: Type
  /** Of a record, enum or fixed: its name with its namespace. */
  fullName?: string
  field: Omit<FieldDescription, 'name'>
  /** From avsc's value to the writer's. */
  convert(value: Dynamic): unknown
}

export const same = (value: unknown): unknown => value

const EXACT_LONG = avsc.builtins.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer(value: bigint) {
    const bytes = Buffer.allocUnsafe(8)
    bytes.writeBigInt64LE(value)
    return bytes
  },
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (a: bigint, b: bigint) => Number(a - b),
}) as Type

const PRIMITIVES = new Map<string, FieldDescription['type']>([
  ['null', 'null'],
  ['boolean', 'boolean'],
  ['int', 'int32'],
  ['long', 'int64'],
  ['float', 'float'],
  ['double', 'double'],
  ['bytes', 'binary'],
  ['string', 'string'],
])
/** Items such as nulls take no bytes, so a list may have more of them than its block has bytes. */
const MAX_EMPTY_ITEMS = 2 ** 20
export const UNIT_NAMES = { s: 'seconds', ms: 'millis', us: 'micros', ns: 'nanos' }

const unitNamed = (name?: string): DurationUnit | undefined =>
  (Object.keys(UNIT_NAMES) as DurationUnit[]).find(unit => UNIT_NAMES[unit] === name)

const wireOf = (schema: Dynamic, wrapUnions = false): Type => avsc.Type.forSchema(schema, { wrapUnions })

/** avsc's own list believes any count, so one damaged byte could fill the memory. */
function wireList(items: Dynamic): Type {
  const read = (tap: Dynamic): unknown[] => {
    const list = []
    for (let count = tap.readLong(); count !== 0; count = tap.readLong()) {
      // A negative count is followed by a size in bytes.
      if (count < 0) tap.skipLong()
      if (!(list.length + Math.abs(count) <= tap.buf.length + MAX_EMPTY_ITEMS)) throw new Error('a list is too long')
      for (let left = Math.abs(count); left > 0; left--) list.push(items._read(tap))
      if (!tap.isValid()) break
    }
    return list
  }
  return Object.create(wireOf({ type: 'array', items }), { _read: { value: read } })
}

/** avsc's own string puts U+FFFD in place of bytes that are not UTF-8. */
function readText(tap: Dynamic): string | undefined {
  const start = tap.pos
  const text = tap.readString()
  if (!text?.includes('\ufffd')) return text
  tap.pos = start
  if (isUtf8(tap.readBytes())) return text
  throw new ParquetError('INVALID_UTF8', 'An Avro string is not UTF-8.')
}

const EXACT_TEXT: Type = Object.create(wireOf('string'), { _read: { value: readText } })

const signedOf = (bytes: Buffer): bigint => BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`))

/** Undefined for a logical type that is unknown or misplaced, which the specification says to pass over. */
function logicalOf({ type, logicalType, precision, scale = 0, size }: Dynamic): Omit<Mapping, 'wire'> | undefined {
  const [, kind, unitName] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? []
  const unit = unitNamed(unitName) as TimeUnit
  const duration = unitNamed(/^arrow\.duration-(.*)/.exec(logicalType)?.[1])
  if (duration && type === 'long') return { field: { type: 'int64', duration }, convert: same }
  if (kind === 'time' && type === (unit === 'ms' ? 'int' : 'long'))
    return { field: { type: 'time', unit }, convert: ticks => formatTime(BigInt(ticks), unit) }
  if (kind && kind !== 'time' && type === 'long') {
    const utc = kind === 'timestamp'
    const convert = (ticks: bigint): Timestamp => new Timestamp(ticks * NANOSECONDS_PER[unit], unit, utc)
    return { field: { type: 'timestamp', unit, utc }, convert }
  }
  if (logicalType === 'date' && type === 'int')
    return { field: { type: 'date' }, convert: days => new Timestamp(BigInt(days) * NANOSECONDS_PER.day) }
  if (logicalType === 'decimal' && (type === 'bytes' || type === 'fixed') && precision > 0 && scale <= precision)
    return { field: { type: 'decimal', precision, scale }, convert: bytes => new Decimal(signedOf(bytes), scale) }
  if (logicalType === 'uuid' && type === 'string') return { field: { type: 'uuid' }, convert: same }
  if (logicalType === 'uuid' && size === 16) {
    const convert = (bytes: Buffer): string => bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
    return { field: { type: 'uuid' }, convert }
  }
  if (logicalType !== 'duration' || size !== 12) return undefined
  return {
    field: { type: 'interval' },
    convert: bytes => ({
      months: bytes.readUInt32LE(0),
      days: bytes.readUInt32LE(4),
      milliseconds: bytes.readUInt32LE(8),
    }),
  }
}

const typeNameOf = (schema: Dynamic): string =>
  typeof schema === 'string' ? schema : (schema.name ?? typeNameOf(schema.type))

/** A branch is named as the schema spells its type. Those that would share a name take their namespaces too. */
function branchNames(schemas: Dynamic[], branches: Mapping[]): string[] {
  const isShared = (names: string[], name: string): boolean => names.indexOf(name) !== names.lastIndexOf(name)
  const spelled = schemas.map(typeNameOf)
  const full = spelled.map((name, index) => (isShared(spelled, name) && branches[index].fullName) || name)
  // A record without a namespace may be called "map", beside a map.
  return full.map((name, index) => (isShared(full, name) && branches[index].fullName ? `.${name}` : name))
}

class Mapper {
  /** By full name. Undefined while the type is being defined. */
  readonly #named = new Map<string, Mapping | undefined>()
  #nameCount = 0

  map(schema: Dynamic, namespace: string): Mapping {
    if (Array.isArray(schema)) return this.#union(schema, namespace)
    if (typeof schema === 'string') return this.map({ type: schema }, namespace)
    const { type } = schema
    if (typeof type === 'object') return this.map(type, namespace)
    if (['record', 'error', 'enum', 'fixed'].includes(type)) return this.#define(schema, namespace)
    if (type === 'array') {
      const { wire, field, convert } = this.map(schema.items, namespace)
      return {
        wire: wireList(wire),
        field: { type: 'list', element: field },
        convert: items => items.map(convert),
      }
    }
    if (type === 'map') return this.#map(this.map(schema.values, namespace))
    const primitive = PRIMITIVES.get(type)
    if (!primitive) return this.#lookUp(type, namespace)
    const wire = type === 'long' ? EXACT_LONG : type === 'string' ? EXACT_TEXT : wireOf(type)
    return { wire, field: { type: primitive }, convert: same, ...logicalOf(schema) }
  }

  #lookUp(name: string, namespace: string): Mapping {
    const candidates = String(name).includes('.') ? [name] : [`${namespace}.${name}`, `.${name}`]
    const fullName = candidates.find(candidate => this.#named.has(candidate))
    if (fullName === undefined) throw new Error(`its schema does not define the type ${quote(String(name))}`)
    const mapping = this.#named.get(fullName)
    if (mapping) return mapping
    throw new ParquetError('UNSUPPORTED', `The Avro type ${quote(name)} contains itself, which no Parquet type can.`)
  }

  #define(schema: Dynamic, outer: string): Mapping {
    const fullName: string = schema.name.includes('.') ? schema.name : `${schema.namespace ?? outer}.${schema.name}`
    const { type, size, symbols } = schema
    this.#named.set(fullName, undefined)
    let mapping: Mapping
    if (type === 'fixed') {
      const wire = this.#wireNamed({ type, size })
      mapping = { wire, field: { type: 'binary', typeLength: size }, convert: same, ...logicalOf(schema) }
    } else if (type === 'enum') {
      const wire = this.#wireNamed({ type, symbols: symbols.map((_: string, index: number) => `s${index}`) })
      mapping = { wire, field: { type: 'string' }, convert: symbol => symbols[symbol.slice(1)] }
    } else mapping = this.#record(schema.fields, fullName.slice(0, fullName.lastIndexOf('.')))
    mapping.fullName = fullName.replace(/^\./, '')
    this.#named.set(fullName, mapping)
    return mapping
  }

  #wireNamed(schema: object): Type {
    return wireOf({ ...schema, name: `T${this.#nameCount++}` })
  }

  #wireRecord(types: Type[]): Type {
    return this.#wireNamed({ type: 'record', fields: types.map((type, index) => ({ name: `f${index}`, type })) })
  }

  #record(fields: { name: string; type: unknown }[], namespace: string): Mapping {
    const members = fields.map(({ name, type }, index) => ({ name, key: `f${index}`, ...this.map(type, namespace) }))
    return {
      wire: this.#wireRecord(members.map(({ wire }) => wire)),
      field: { type: 'struct', fields: members.map(({ name, field }) => ({ name, ...field })) },
      convert: record => Object.fromEntries(members.map(({ name, key, convert }) => [name, convert(record[key])])),
    }
  }

  /** The list is inside a record, since a union may hold both a map and an array. */
  #map({ wire, field, convert }: Mapping): Mapping {
    return {
      wire: this.#wireRecord([wireList(this.#wireRecord([EXACT_TEXT, wire]))]),
      field: { type: 'map', key: { type: 'string' }, value: field },
      convert: ({ f0: pairs }) => new Map(pairs.map((pair: Dynamic) => [pair.f0, convert(pair.f1)])),
    }
  }

  #union(schemas: Dynamic[], namespace: string): Mapping {
    const mappings = schemas.map(schema => this.map(schema, namespace))
    const branches = branchNames(schemas, mappings).map((name, index) => ({ name, ...mappings[index] }))
    const members = branches.filter(({ field }) => field.type !== 'null')
    const nullable = members.length < branches.length
    const wire = wireOf(
      branches.map(branch => branch.wire),
      members.length > 1,
    )
    if (members.length <= 1) {
      const { field, convert } = members[0] ?? branches[0]
      return { wire, field: { ...field, nullable }, convert: value => (value === null ? null : convert(value)) }
    }
    const pick = (wrapped: Dynamic, member: Mapping): unknown => {
      const value = wrapped[member.wire.branchName as string]
      return value === undefined ? null : member.convert(value)
    }
    return {
      wire,
      field: {
        type: 'struct',
        nullable,
        fields: members.map(({ name, field }) => ({ name, ...field, nullable: true })),
      },
      convert: wrapped => wrapped && Object.fromEntries(members.map(member => [member.name, pick(wrapped, member)])),
    }
  }
}

export const fromAvro = (schema: unknown): Mapping => new Mapper().map(schema, '')
