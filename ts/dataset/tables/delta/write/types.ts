// From fields to Delta's types, and how those grow with the data.
import { type Field, isText, type PrimitiveField } from '../../../../format/fields.js'
import { ParquetError, quote } from '../../../../support/errors.js'
import type { DeltaField, DeltaType } from '../schema.js'

const MAX_PRECISION = 38
/** The type of a column that has only nulls. */
export const VOID = 'void'

/** Each holds every value of the type that it stands for. */
const PRIMITIVES: Partial<Record<Field['type'], string>> = {
  boolean: 'boolean',
  int8: 'byte',
  int16: 'short',
  int32: 'integer',
  int64: 'long',
  uint8: 'short',
  uint16: 'integer',
  uint32: 'long',
  uint64: 'decimal(20,0)',
  float16: 'float',
  float: 'float',
  double: 'double',
  date: 'date',
  uuid: 'string',
  binary: 'binary',
  bson: 'binary',
  null: VOID,
}

const NUMBER = /^(byte|short|integer|long|float|double|decimal)/

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()

export const named = <Item extends { name: string }>(items: readonly Item[], name: string): Item | undefined =>
  items.find(item => item.name === name) ?? items.find(item => sameName(item.name, name))

export function partsOf(type: DeltaType): DeltaType[] {
  if (typeof type === 'string') return []
  if (type.type === 'struct') return type.fields.map(field => field.type)
  if (type.type === 'map') return [type.keyType, type.valueType]
  return [type.type === 'array' ? type.elementType : type.sqlType]
}

/** The names of the primitive types at any depth. */
export const typesIn = (type: DeltaType): string[] =>
  typeof type === 'string' ? [type] : partsOf(type).flatMap(typesIn)

const fieldsWithin = (type: DeltaType): DeltaField[] =>
  typeof type === 'object' && type.type === 'struct' ? allFields(type.fields) : partsOf(type).flatMap(fieldsWithin)

/** With the members of structs at any depth. */
export const allFields = (fields: DeltaField[]): DeltaField[] =>
  fields.flatMap(field => [field, ...fieldsWithin(field.type)])

function lacking(what: string, path: string[]): never {
  const reason = `Delta has no type for ${what}. Convert the values, or leave the column out.`
  throw new ParquetError('UNSUPPORTED', reason, { column: path.join('.') })
}

/** Nanoseconds and decimals of over 38 digits take the nearest type, and then a value that it would change is an error. */
function primitiveTypeOf(field: PrimitiveField, path: string[]): string {
  if (field.duration) lacking('a duration, and a long would lose its unit', path)
  if (isText(field)) return 'string'
  if (field.type === 'timestamp') return field.utc ? 'timestamp' : 'timestamp_ntz'
  if (field.type !== 'decimal') return PRIMITIVES[field.type] ?? lacking(`${field.type} values`, path)
  if (field.scale > MAX_PRECISION) lacking(`decimals with ${field.scale} digits after the point`, path)
  return `decimal(${Math.min(field.precision, MAX_PRECISION)},${field.scale})`
}

/** All that is nested may be null, since Spark refuses NOT NULL within lists, and applies it under a null struct too. */
function deltaTypeOf(field: Field, path: string[]): DeltaType {
  if (field.type === 'list') return { type: 'array', elementType: deltaTypeOf(field.element, path), containsNull: true }
  if (field.type === 'map') {
    const [keyType, valueType] = [field.key, field.value].map(part => deltaTypeOf(part, [...path, part.name]))
    return { type: 'map', keyType, valueType, valueContainsNull: true }
  }
  if (field.type !== 'struct') return primitiveTypeOf(field, path)
  if (field.annotation === 'file') lacking('file references', path)
  return field.annotation ?? { type: 'struct', fields: deltaFieldsOf(field.fields, path) }
}

export function deltaFieldsOf(fields: Field[], path: string[] = []): DeltaField[] {
  const seen = new Set<string>()
  return fields.map(field => {
    const { name } = field
    if (seen.has(name.toLowerCase()))
      throw new ParquetError(
        'AMBIGUOUS_COLUMN',
        `Delta takes ${quote(name)} and a name in another letter case for one column.`,
      )
    seen.add(name.toLowerCase())
    return { name, type: deltaTypeOf(field, [...path, name]), nullable: true, metadata: {} }
  })
}

/** Whether values of `own` may be stored as `old`. Each of them must then fit it exactly. */
function isConvertible(own: string, old: string): boolean {
  const isDayAndTime = [own, old].includes('date') && [own, old].some(type => type.startsWith('timestamp'))
  return own === old || isDayAndTime || (NUMBER.test(own) && NUMBER.test(old))
}

const nameOf = (type: DeltaType): string => (typeof type === 'string' ? type : type.type)

/** `old`, with the members that `own` adds. Types never change. With `isExact`, `own` must have the very same. */
export function grownType(old: DeltaType, own: DeltaType, path: string[], isExact: boolean): DeltaType {
  if (own === VOID || old === VOID) return own === VOID ? old : own
  if (typeof old === 'string' && typeof own === 'string' && (isExact ? own === old : isConvertible(own, old)))
    return old
  if (typeof old === 'object' && typeof own === 'object') {
    const grow = (part: DeltaType, other: DeltaType): DeltaType => grownType(part, other, path, isExact)
    if (old.type === 'struct' && own.type === 'struct')
      return { ...old, fields: grownFields(old.fields, own.fields, path, isExact) }
    if (old.type === 'array' && own.type === 'array')
      return { ...old, elementType: grow(old.elementType, own.elementType) }
    if (old.type === 'map' && own.type === 'map')
      return { ...old, keyType: grow(old.keyType, own.keyType), valueType: grow(old.valueType, own.valueType) }
  }
  const reason = `The column is of type ${nameOf(old)} in the table, and of type ${nameOf(own)} in the new rows. Pass a schema that gives it the table's type.`
  throw new ParquetError('SCHEMA_MISMATCH', reason, { column: path.join('.') })
}

export function grownFields(old: DeltaField[], own: DeltaField[], path: string[], isExact: boolean): DeltaField[] {
  const added = new Map(own.map(field => [field.name.toLowerCase(), field]))
  const kept = old.map(field => {
    const match = added.get(field.name.toLowerCase())
    added.delete(field.name.toLowerCase())
    return match ? { ...field, type: grownType(field.type, match.type, [...path, field.name], isExact) } : field
  })
  return [...kept, ...added.values()]
}
