// Partition specs, and the tuples of values that manifests give their files.

import { type Reader, readerOf, recordReader } from '../../../avro/datum.js'
import type { Long } from '../../../avro/decoder.js'
import { type AvroRecord, type AvroType, withoutNull } from '../../../avro/schema.js'
import { byteWidthOf, type Field, isPrimitive, type PrimitiveField } from '../../../format/fields.js'
import { signedBigEndian, toLittleEndian } from '../../../format/numbers.js'
import { type Key, Order, orderingOf } from '../../../format/order.js'
import type { Test } from '../../../plan/condition.js'
import { quote } from '../../../support/errors.js'
import { isBytes } from '../../../support/validate.js'
import { parseUuid } from '../../../table/parse.js'
import { storedValue } from '../../../table/stored-value.js'
import { NANOSECONDS_PER } from '../../../table/timestamp.js'
import { type PartitionTest, partitionTestOf } from './transforms.js'

export interface SpecFieldJson {
  'source-id'?: number
  'source-ids'?: number[]
  'field-id'?: number
  transform: string
}

interface SpecField {
  id: number
  sourceId: number | undefined
  transform: string
  mayPass: PartitionTest | undefined
}

/** Undefined where the manifest states no value. */
type Tuple = (Key | null | undefined)[]

/** Format 1 may leave the ids out. */
const FIRST_FIELD_ID = 1000

const encoder = new TextEncoder()

/** Keys do not change when a type is promoted, as Avro's bytes do. */
function keyReaderOf(declared: AvroType): Reader<Key | null> {
  const { kind, attributes } = withoutNull(declared)
  const read = readerOf(declared)
  return decoder => {
    const value = read(decoder)
    if (value === null || kind === 'float' || kind === 'double') return value as number | null
    if (typeof value === 'string') return encoder.encode(value)
    if (!isBytes(value)) return BigInt(value as Long | boolean)
    return attributes.logicalType === 'decimal' ? signedBigEndian(value, 0, value.length) : value
  }
}

/** A key of the source column's own type, or undefined if it cannot be one. */
function fitted(field: PrimitiveField, key: Key, wasDate: boolean): Key | undefined {
  const { order } = orderingOf(field)
  if (order === Order.FLOAT) return typeof key === 'number' ? key : undefined
  if (order === Order.BYTES && typeof key !== 'object') return undefined
  if (typeof key === 'object') {
    if (field.type === 'decimal') return signedBigEndian(key, 0, key.length)
    // Avro's own form of a UUID is text.
    if (field.type === 'uuid' && key.length !== 16) return parseUuid(new TextDecoder().decode(key))
    return order === Order.BYTES ? key : undefined
  }
  if (typeof key === 'number') return undefined
  return wasDate && field.type === 'timestamp' ? (key * NANOSECONDS_PER.day) / NANOSECONDS_PER[field.unit] : key
}

function valueOfKey(field: PrimitiveField, key: Key | null): unknown {
  if (key === null || typeof key === 'number') return key
  if (typeof key === 'object') return storedValue(field, key)
  const bytes = toLittleEndian(key, byteWidthOf(field) ?? 1)
  return storedValue(field, field.typeLength ? bytes.reverse() : bytes)
}

/** The files of one spec that have equal values share one of these. */
export class Partition {
  readonly spec: Spec
  readonly #tuple: Tuple
  readonly #constants = new WeakMap<Field[], Map<string, unknown>>()

  constructor(spec: Spec, tuple: Tuple) {
    this.spec = spec
    this.#tuple = tuple
  }

  /** The values of those of `columns` that have an identity partition. Imported files may not hold them. */
  constantsOf(columns: Field[]): Map<string, unknown> {
    const known = this.#constants.get(columns)
    if (known) return known
    const constants = new Map<string, unknown>()
    for (const [index, { transform, sourceId }] of this.spec.fields.entries()) {
      const key = this.#tuple[index]
      const column = transform === 'identity' && key !== undefined && columns.find(each => each.fieldId === sourceId)
      if (column && isPrimitive(column)) constants.set(column.name, valueOfKey(column, key))
    }
    this.#constants.set(columns, constants)
    return constants
  }

  mayPass(test: Test): boolean {
    if (test.field !== test.leaf.field) return true
    return this.spec.fields.every(({ sourceId, mayPass }, index) => {
      const key = this.#tuple[index]
      return sourceId !== test.field.fieldId || !mayPass || key === undefined || mayPass(test, key)
    })
  }
}

export class Spec {
  readonly fields: SpecField[]
  readonly isUnpartitioned: boolean
  readonly #sourceOf: (id: number) => PrimitiveField | undefined
  readonly #partitions = new Map<string, Partition>()

  constructor(fields: SpecFieldJson[], sourceOf: (id: number) => PrimitiveField | undefined) {
    this.fields = fields.map((field, index) => {
      const transform = field.transform.toLowerCase()
      const sourceIds = field['source-ids'] ?? [field['source-id']]
      const sourceId = sourceIds.length === 1 ? sourceIds[0] : undefined
      const mayPass = sourceId === undefined ? undefined : partitionTestOf(transform)
      return { id: field['field-id'] ?? FIRST_FIELD_ID + index, sourceId, transform, mayPass }
    })
    this.isUnpartitioned = this.fields.every(field => field.transform === 'void')
    this.#sourceOf = sourceOf
  }

  /** `tuple` is the type of a manifest's `partition`. */
  partitionReader(tuple: AvroRecord): Reader<Partition> {
    const places = new Map(this.fields.map(({ id }, index): [unknown, number] => [id, index]))
    const readValues = recordReader(tuple, stored => {
      const id = stored.attributes['field-id']
      const index = id === undefined ? tuple.fields.indexOf(stored) : places.get(id)
      if (index === undefined || index >= this.fields.length) return undefined
      return { key: String(index), read: this.#valueReader(this.fields[index], stored.type) }
    })
    return decoder => {
      const values = readValues(decoder)
      const keys = this.fields.map((_, index) => values[index]) as Tuple
      const identity = keys.map(key => (Object.is(key, -0) ? '-0' : String(key))).join('/')
      if (!this.#partitions.has(identity)) this.#partitions.set(identity, new Partition(this, keys))
      return this.#partitions.get(identity) as Partition
    }
  }

  #valueReader({ transform, sourceId }: SpecField, type: AvroType): Reader<Key | null> {
    const read = keyReaderOf(type)
    const source = sourceId !== undefined && /^(identity$|truncate\[)/.test(transform) && this.#sourceOf(sourceId)
    if (!source) return read
    const wasDate = withoutNull(type).kind === 'int'
    return decoder => {
      const key = read(decoder)
      const own = key === null ? null : fitted(source, key, wasDate)
      if (own === undefined) throw new Error(`a partition value of ${quote(source.name)} is no ${source.type}`)
      return own
    }
  }
}
