// An Avro schema with its names resolved. A record that refers to itself is a circle of objects.
import { quote } from '../support/errors.js'

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const
const MAX_DEPTH = 256

/** The JSON object that declared a type or a field, for `logicalType`, `default`, `field-id` and the like. */
export type Attributes = Record<string, unknown>

export interface AvroField {
  name: string
  type: AvroType
  attributes: Attributes
}

export type AvroRecord = { kind: 'record'; fields: AvroField[]; attributes: Attributes; fullName?: string }

export type AvroType =
  | AvroRecord
  | ({ attributes: Attributes; fullName?: string } & (
      | { kind: (typeof PRIMITIVES)[number] }
      | { kind: 'fixed'; size: number }
      | { kind: 'enum'; symbols: string[] }
      | { kind: 'array' | 'map'; items: AvroType }
      | { kind: 'union'; branches: AvroType[]; declared: unknown[] }
    ))

function listIn(attributes: Attributes, key: string): unknown[] {
  if (Array.isArray(attributes[key])) return attributes[key]
  throw new Error(`a type in its schema has no ${key}`)
}

/** `json` is what JSON.parse gives. */
export function parseSchema(json: unknown): AvroType {
  const named = new Map<string, AvroType>()
  const fullName = (name: string, namespace: unknown): string =>
    name.includes('.') || !namespace ? name : `${namespace}.${name}`

  function parse(declared: unknown, namespace: string, depth: number): AvroType {
    if (depth > MAX_DEPTH) throw new Error(`its schema is nested more than ${MAX_DEPTH} deep`)
    const within = (inner: unknown, space = namespace): AvroType => parse(inner, space, depth + 1)
    if (Array.isArray(declared))
      return { kind: 'union', branches: declared.map(each => within(each)), declared, attributes: {} }
    const attributes = (typeof declared === 'string' ? { type: declared } : (declared ?? {})) as Attributes
    const { type } = attributes
    if (type === undefined) throw new Error('its schema lacks a type')
    if (typeof type !== 'string') return within(type)
    const primitive = PRIMITIVES.find(kind => kind === type)
    if (primitive) return { kind: primitive, attributes }
    if (type === 'array') return { kind: type, items: within(attributes.items), attributes }
    if (type === 'map') return { kind: type, items: within(attributes.values), attributes }

    const name = fullName(String(attributes.name), attributes.namespace ?? namespace)
    const define = <Type extends AvroType>(defined: Type): Type => {
      named.set(name, defined)
      defined.fullName = name
      return defined
    }
    if (type === 'fixed') return define({ kind: type, size: Math.trunc(Number(attributes.size)), attributes })
    if (type === 'enum') return define({ kind: type, symbols: listIn(attributes, 'symbols').map(String), attributes })
    if (type === 'record' || type === 'error') {
      const record = define<AvroRecord>({ kind: 'record', fields: [], attributes })
      const space = name.slice(0, Math.max(name.lastIndexOf('.'), 0))
      for (const field of listIn(attributes, 'fields') as Attributes[])
        record.fields.push({ name: String(field.name), type: within(field.type, space), attributes: field })
      return record
    }
    const known = named.get(fullName(type, namespace)) ?? named.get(type)
    if (!known) throw new Error(`its schema does not define the type ${quote(type)}`)
    return known
  }
  return parse(json, '', 0)
}

/** Of a union of null and one other type, that type. Of any other type, itself. */
export function withoutNull(type: AvroType): AvroType {
  const others = type.kind === 'union' ? type.branches.filter(branch => branch.kind !== 'null') : []
  return others.length === 1 ? others[0] : type
}
