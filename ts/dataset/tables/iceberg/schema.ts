// Iceberg's types as fields, with their defaults and the name mapping.
import { childrenOf, type Field } from '../../../format/fields.js'
import { describe, ParquetError } from '../../../support/errors.js'
import { MAX_DEPTH, resolveFields } from '../../../write/schema/fields.js'
import type { FieldDescription } from '../../../write/schema/schema-builder.js'
import type { MappedField } from '../../schema/describe.js'

type TypeJson =
  | string
  | { type: 'struct'; fields: FieldJson[] }
  | { type: 'list'; 'element-id': number; 'element-required': boolean; element: TypeJson }
  | { type: 'map'; 'key-id': number; key: TypeJson; 'value-id': number; 'value-required': boolean; value: TypeJson }

export interface FieldJson {
  id: number
  name: string
  required: boolean
  type: TypeJson
  'initial-default'?: unknown
}

export interface SchemaJson {
  'schema-id'?: number
  fields: FieldJson[]
}

interface MappingJson {
  'field-id'?: number | null
  names?: string[]
  fields?: MappingJson[]
}

type Type = Omit<FieldDescription, 'name'>

const PLAIN_TYPES = new Map<string, Type>([
  ...(['boolean', 'float', 'double', 'date', 'string', 'uuid', 'binary', 'variant'] as const).map(
    (type): [string, Type] => [type, { type }],
  ),
  ['unknown', { type: 'null' }],
  ['int', { type: 'int32' }],
  ['long', { type: 'int64' }],
  ['time', { type: 'time', unit: 'us', utc: false }],
  ['timestamp', { type: 'timestamp', unit: 'us', utc: false }],
  ['timestamptz', { type: 'timestamp', unit: 'us', utc: true }],
  ['timestamp_ns', { type: 'timestamp', unit: 'ns', utc: false }],
  ['timestamptz_ns', { type: 'timestamp', unit: 'ns', utc: true }],
])

function namedType(text: string): Type | undefined {
  const [, word = '', inner] = /^(\w+) ?(?:[([](.*)[)\]])?$/s.exec(text) ?? []
  const type = word.toLowerCase()
  const [first, second] = inner?.split(',').map(part => part.trim().replace(/^(['"])(.*)\1$/, '$2')) ?? []
  if (type === 'decimal') return { type, precision: Number(first), scale: Number(second) }
  if (type === 'fixed') return { type: 'binary', typeLength: Number(first) }
  if (type === 'geometry' || type === 'geography')
    return { type, crs: first === 'OGC:CRS84' ? undefined : first, algorithm: second?.toLowerCase() }
  return inner === undefined ? PLAIN_TYPES.get(type) : undefined
}

function membersOf(type: TypeJson): FieldJson[] {
  if (typeof type === 'string') return []
  if (type.type === 'list')
    return [{ id: type['element-id'], name: 'element', required: type['element-required'], type: type.element }]
  if (type.type !== 'map') return type.fields ?? []
  return [
    { id: type['key-id'], name: 'key', required: true, type: type.key },
    { id: type['value-id'], name: 'value', required: type['value-required'], type: type.value },
  ]
}

function describeField({ id, name, required, type }: FieldJson, depth: number): FieldDescription {
  if (!Number.isInteger(id)) throw new Error(`the field ${describe(name)} has no id`)
  if (depth > MAX_DEPTH) throw new ParquetError('LIMIT_EXCEEDED', `The schema nests deeper than ${MAX_DEPTH} levels.`)
  const base = { name, fieldId: id, nullable: !required }
  const fields = membersOf(type).map(member => describeField(member, depth + 1))
  const kind = typeof type === 'string' ? type : type.type
  if (kind === 'struct') return { ...base, type: kind, fields }
  if (kind === 'list') return { ...base, type: kind, element: fields[0] }
  if (kind === 'map') return { ...base, type: kind, key: fields[0], value: fields[1] }
  const named = namedType(kind)
  if (named) return { ...base, ...named }
  throw new ParquetError('UNSUPPORTED', `The Iceberg type ${describe(kind)} cannot be read.`, { column: name })
}

/** From JSON to the form that a write and a filter take. `stated` has the defaults of a struct's members, by id. */
function defaultOf(field: Field, json: unknown, stated: Map<unknown, unknown>): unknown {
  if (json === null || json === undefined) return null
  const within = (member: Field) => (item: unknown) => defaultOf(member, item, stated)
  switch (field.type) {
    case 'struct': {
      const itemOf = ({ fieldId }: Field): unknown => (json as unknown[])[fieldId as number] ?? stated.get(fieldId)
      return Object.fromEntries(field.fields.map(member => [member.name, within(member)(itemOf(member))]))
    }
    case 'list':
      return (json as unknown[]).map(within(field.element))
    case 'map': {
      const { keys, values } = json as Record<string, unknown[]>
      return new Map(keys.map((key, index) => [within(field.key)(key), within(field.value)(values[index])]))
    }
    case 'binary':
      if (!/^[\da-f]*$/i.test(json as string)) throw new Error(`the default of ${describe(field.name)} is not hex`)
      return Uint8Array.from((json as string).match(/../g) ?? [], pair => Number.parseInt(pair, 16))
    case 'float':
      return Math.fround(Number(json))
    case 'double':
      return Number(json)
    default:
      return json
  }
}

export interface TableColumns {
  fields: Field[]
  defaults: Map<number, unknown>
}

export function columnsOf(declared: FieldJson[]): TableColumns {
  let fields: Field[]
  try {
    fields = resolveFields(declared.map(field => describeField(field, 0)))
  } catch (error) {
    if (!(error instanceof ParquetError) || error.code !== 'INVALID_ARGUMENT') throw error
    throw new ParquetError('UNSUPPORTED', error.reason.replace('written', 'read'), { column: error.column })
  }
  const withMembers = (field: FieldJson): FieldJson[] => [field, ...membersOf(field.type).flatMap(withMembers)]
  const all = declared.flatMap(withMembers)
  const stated = new Map<unknown, unknown>(all.map(field => [field.id, field['initial-default']]))
  if (stated.size < all.length) throw new Error('two fields of a schema have the same id')
  const defaults = new Map<number, unknown>()
  const visit = (field: Field): void => {
    const value = defaultOf(field, stated.get(field.fieldId), stated)
    if (value !== null) defaults.set(field.fieldId as number, value)
    childrenOf(field).forEach(visit)
  }
  fields.forEach(visit)
  return { fields, defaults }
}

/** The structs around the field with this id, and then the field. Lists and maps are not searched. */
export function pathTo(fields: FieldJson[], id: number): FieldJson[] | undefined {
  for (const field of fields) {
    if (field.id === id) return [field]
    const rest = typeof field.type !== 'string' && field.type.type === 'struct' && pathTo(field.type.fields, id)
    if (rest) return [field, ...rest]
  }
  return undefined
}

const mappedFields = (mappings: MappingJson[]): MappedField[] =>
  mappings.map(({ 'field-id': fieldId, names, fields }) => ({
    fieldId: fieldId ?? undefined,
    names: (names ?? []).map(String),
    fields: mappedFields(fields ?? []),
  }))

export const nameMappingOf = (text: string | undefined): MappedField[] | undefined =>
  text ? mappedFields(JSON.parse(text)) : undefined
