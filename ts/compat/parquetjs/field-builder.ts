// Shorthands for field definitions. A field is optional unless told otherwise.
import type { FieldDefinition, ParquetType, SchemaDefinition } from './definition.js'

const creator =
  (type: ParquetType) =>
  (optional = true, options: FieldDefinition = {}): FieldDefinition => ({ ...options, optional, type })

const listOf = (element: FieldDefinition, optional: boolean): FieldDefinition => ({
  type: 'LIST',
  optional,
  fields: { list: { repeated: true, fields: { element } } },
})

export const createStringField = creator('UTF8')
export const createBooleanField = creator('BOOLEAN')
export const createFloatField = creator('FLOAT')
export const createDoubleField = creator('DOUBLE')
export const createTimestampField = creator('TIMESTAMP_MILLIS')

export const createIntField = (size: 32 | 64, optional = true, options?: FieldDefinition): FieldDefinition =>
  creator(`INT${size}`)(optional, options)

/** A FLOAT, as in @dsnp/parquetjs. */
export const createDecimalField = (precision: number, optional = true, options?: FieldDefinition): FieldDefinition =>
  createFloatField(optional, { ...options, precision })

export const createStructField = (fields: SchemaDefinition, optional = true): FieldDefinition => ({ optional, fields })

export const createStructListField = (fields: SchemaDefinition, optional = true): FieldDefinition =>
  listOf({ fields }, optional)

export const createListField = (type: ParquetType, optional = true, element?: FieldDefinition): FieldDefinition =>
  listOf({ optional: true, ...element, type }, optional)
