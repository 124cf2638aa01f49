// From an Avro schema to Parquet fields.
import type { AvroType } from '../../avro/schema.js'
import type { DurationUnit, TimeUnit } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'

type Type = Omit<FieldDescription, 'name'>

export interface Mapping {
  /** Of a union with one type besides null, that type. */
  type: AvroType
  field: Type
  /** One for each child of the field. */
  members?: Mapping[]
  /** Of a union: for each branch, its place among those that are not null, or -1. */
  branches?: number[]
}

const PRIMITIVES: Record<string, FieldDescription['type']> = {
  boolean: 'boolean',
  int: 'int32',
  long: 'int64',
  float: 'float',
  double: 'double',
  bytes: 'binary',
  string: 'string',
  enum: 'string',
}
/** A named type can be used many times, so a short schema could stand for any number of fields. */
const MAX_FIELDS = 2 ** 18
export const UNIT_NAMES = { s: 'seconds', ms: 'millis', us: 'micros', ns: 'nanos' }

const unitNamed = (name?: string): DurationUnit | undefined =>
  (Object.keys(UNIT_NAMES) as DurationUnit[]).find(unit => UNIT_NAMES[unit] === name)

/** Undefined for a logical type that is unknown or misplaced, which the specification says to pass over. */
function logicalOf({ kind: type, attributes }: AvroType): Type | undefined {
  const {
    logicalType = '',
    precision = 0,
    scale = 0,
    size,
  } = attributes as Type & { logicalType?: string; size?: number }
  const [, kind, unitName] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? []
  const unit = unitNamed(unitName) as TimeUnit
  const duration = unitNamed(/^arrow\.duration-(.*)/.exec(logicalType)?.[1])
  if (duration && type === 'long') return { type: 'int64', duration }
  if (kind === 'time' && type === (unit === 'ms' ? 'int' : 'long')) return { type: 'time', unit }
  if (kind && kind !== 'time' && type === 'long') return { type: 'timestamp', unit, utc: kind === 'timestamp' }
  if (logicalType === 'date' && type === 'int') return { type: 'date' }
  if (logicalType === 'decimal' && (type === 'bytes' || type === 'fixed') && precision > 0 && scale <= precision)
    return { type: 'decimal', precision, scale }
  if (logicalType === 'uuid' && (type === 'string' || (type === 'fixed' && size === 16))) return { type: 'uuid' }
  return logicalType === 'duration' && type === 'fixed' && size === 12 ? { type: 'interval' } : undefined
}

function typeNameOf(declared: unknown): string {
  const { name, type } = Object(declared)
  return typeof declared === 'string' ? declared : (name ?? typeNameOf(type))
}

/** A branch is named as the schema spells its type. Those that would share a name take their namespaces too. */
function branchNames(declared: unknown[], branches: AvroType[]): string[] {
  const isShared = (names: string[], name: string): boolean => names.indexOf(name) !== names.lastIndexOf(name)
  const spelled = declared.map(typeNameOf)
  const full = spelled.map((name, index) => (isShared(spelled, name) && branches[index].fullName) || name)
  // A record without a namespace may be called "map", beside a map.
  return full.map((name, index) => (isShared(full, name) && branches[index].fullName ? `.${name}` : name))
}

function ofUnion(type: AvroType & { kind: 'union' }, map: (type: AvroType) => Mapping): Mapping {
  if (type.branches.length === 0 || type.branches.some(({ kind }) => kind === 'union'))
    throw new Error('a union in its schema is empty, or holds another')
  const names = branchNames(type.declared, type.branches).filter((_, index) => type.branches[index].kind !== 'null')
  const members: Mapping[] = []
  const branches = type.branches.map(branch => (branch.kind === 'null' ? -1 : members.push(map(branch)) - 1))
  const nullable = branches.includes(-1)
  if (members.length <= 1) {
    const only = members[0] ?? map(type.branches[0])
    return { ...only, field: { ...only.field, nullable }, branches }
  }
  const fields = members.map(({ field }, index) => ({ name: names[index], ...field, nullable: true }))
  return { type, field: { type: 'struct', nullable, fields }, members, branches }
}

/** A file of anything but records is a table of one column. */
export function fromAvro(root: AvroType): Mapping {
  const open = new Set<AvroType>()
  let fieldCount = 0
  function map(type: AvroType): Mapping {
    if (++fieldCount > MAX_FIELDS)
      throw new ParquetError('LIMIT_EXCEEDED', `The Avro schema stands for more than ${MAX_FIELDS} fields.`)
    if (type.kind === 'union') return ofUnion(type, map)
    if (type.kind === 'null') return { type, field: { type: 'null' } }
    if (type.kind === 'fixed') return { type, field: logicalOf(type) ?? { type: 'binary', typeLength: type.size } }
    if ('items' in type) {
      const [key, item] = [map({ kind: 'string', attributes: {} }), map(type.items)]
      return type.kind === 'array'
        ? { type, field: { type: 'list', element: item.field }, members: [item] }
        : { type, field: { type: 'map', key: key.field, value: item.field }, members: [key, item] }
    }
    if (type.kind !== 'record') return { type, field: logicalOf(type) ?? { type: PRIMITIVES[type.kind] } }
    if (open.has(type)) {
      const reason = `The Avro type ${quote(String(type.attributes.name))} contains itself, which no Parquet type can.`
      throw new ParquetError('UNSUPPORTED', reason)
    }
    open.add(type)
    const members = type.fields.map(field => map(field.type))
    open.delete(type)
    const fields = members.map(({ field }, index) => ({ name: type.fields[index].name, ...field }))
    return { type, field: { type: 'struct', fields }, members }
  }
  const mapping = map(root)
  if (mapping.field.type === 'struct' && !mapping.field.nullable) return mapping
  return map({ kind: 'record', fields: [{ name: 'value', type: root, attributes: {} }], attributes: {} })
}
