// A schema as users see it: plain data, with the many ways to write a list or a map reduced to one each.
import type { PhysicalType } from './enums.js'

export type TimeUnit = 'ms' | 'us' | 'ns'
export type DurationUnit = 's' | TimeUnit

export type IntegerType = 'int8' | 'int16' | 'int32' | 'int64' | 'uint8' | 'uint16' | 'uint32' | 'uint64'

export type PrimitiveType =
  | { type: IntegerType | 'boolean' | 'float16' | 'float' | 'double' | 'date' | 'int96' | 'interval' | 'null' }
  | { type: 'string' | 'enum' | 'json' | 'uuid' | 'binary' | 'bson' }
  | { type: 'decimal'; precision: number; scale: number }
  | { type: 'time' | 'timestamp'; unit: TimeUnit; utc: boolean }
  | { type: 'geometry' | 'geography'; crs?: string; algorithm?: string }

export interface FieldBase {
  name: string
  nullable: boolean
  fieldId?: number
}

/** What Parquet's schema cannot say of a column, and an Arrow schema in the footer can. No JavaScript value depends on it. */
export interface ArrowTraits {
  /** Of a timestamp in UTC, or of INT96: the zone in which its writer shows it, such as `'Asia/Kolkata'`. */
  timeZone?: string
  /** Of an int64 that is a length of time: the unit that it counts. */
  duration?: DurationUnit
  /** Of text or bytes whose dictionary lists categories, with those that no row has. */
  categorical?: 'ordered' | 'unordered'
}

export type PrimitiveField = FieldBase &
  PrimitiveType &
  ArrowTraits & {
    physicalType: keyof typeof PhysicalType
    /** The width of a FIXED_LEN_BYTE_ARRAY. */
    typeLength?: number
  }

/** What a group stands for. The `fields` of a variant are its stored columns, not the members of its values. */
export type GroupAnnotation = 'variant' | 'file'

export type StructField = FieldBase & { type: 'struct'; fields: Field[]; annotation?: GroupAnnotation }
export type ListField = FieldBase & { type: 'list'; element: Field }
export type MapField = FieldBase & { type: 'map'; key: Field; value: Field }
export type Field = PrimitiveField | StructField | ListField | MapField

export interface Schema {
  fields: Field[]
}

export const isPrimitive = (field: Field): field is PrimitiveField => 'physicalType' in field

export function childrenOf(field: Field): Field[] {
  if (field.type === 'struct') return field.fields
  if (field.type === 'list') return [field.element]
  return field.type === 'map' ? [field.key, field.value] : []
}

export const memberOf = (group: Field, name: string): Field | undefined =>
  group.type === 'struct' ? group.fields.find(field => field.name === name) : undefined

export const groupAnnotationOf = (field: Field): GroupAnnotation | undefined =>
  field.type === 'struct' ? field.annotation : undefined

/** On the field itself, or on one within it. */
export const hasAnnotation = (field: Field, annotation: GroupAnnotation): boolean =>
  groupAnnotationOf(field) === annotation || childrenOf(field).some(child => hasAnnotation(child, annotation))

/** A copy of `field` with `children` in place of those that `childrenOf` gives. */
export function withChildren(field: Field, children: Field[]): Field {
  if (field.type === 'struct') return { ...field, fields: children }
  if (field.type === 'list') return { ...field, element: children[0] }
  return field.type === 'map' ? { ...field, key: children[0], value: children[1] } : field
}

/** A copy of `field` whose leaves are what `change` makes of them, in the order of the file's columns. */
export const mapPrimitives = (field: Field, change: (leaf: PrimitiveField) => Field): Field =>
  isPrimitive(field)
    ? change(field)
    : withChildren(
        field,
        childrenOf(field).map(child => mapPrimitives(child, change)),
      )

export const hasTraits = (leaf: ArrowTraits): boolean => !!(leaf.timeZone ?? leaf.duration ?? leaf.categorical)

/** In the order of the file's columns. */
export function primitivesOf(field: Field): PrimitiveField[] {
  return isPrimitive(field) ? [field] : childrenOf(field).flatMap(primitivesOf)
}

const WIDTHS: Record<string, number | undefined> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 }

/** Bytes for each value; undefined for BOOLEAN and BYTE_ARRAY. */
export function byteWidthOf({ physicalType, typeLength }: PrimitiveField): number | undefined {
  return WIDTHS[physicalType] ?? typeLength
}

export const isFloat = ({ type }: Field): boolean => type === 'float16' || type === 'float' || type === 'double'

export const isText = ({ type }: Field): boolean => type === 'string' || type === 'enum' || type === 'json'
