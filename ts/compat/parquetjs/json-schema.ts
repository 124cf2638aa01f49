import { describe, ParquetError } from '../../support/errors.js'
import type { FieldDefinition, ParquetType, SchemaDefinition } from './definition.js'
import { createListField, createStructField, createStructListField } from './field-builder.js'

export interface JsonSchema {
  type?: string | string[]
  format?: string
  properties?: Record<string, JsonSchema>
  items?: JsonSchema | JsonSchema[]
  required?: boolean | string[]
}

const SCALARS = new Map<unknown, ParquetType>([
  ['string', 'UTF8'],
  ['integer', 'INT64'],
  ['number', 'DOUBLE'],
  ['boolean', 'BOOLEAN'],
])

function scalarType({ type, format }: JsonSchema, column: string): ParquetType {
  const found = type === 'string' && format === 'date-time' ? 'TIMESTAMP_MILLIS' : SCALARS.get(type)
  if (found) return found
  throw new ParquetError('UNSUPPORTED', `No column stands for the JSON Schema type ${describe(type)}.`, { column })
}

function fieldOf(schema: JsonSchema, optional: boolean, name: string): FieldDefinition {
  if (schema.type === 'object') return createStructField(fromJsonSchema(schema), optional)
  if (schema.type !== 'array') return { optional, type: scalarType(schema, name) }
  const items = (schema.items ?? {}) as JsonSchema
  if (items.type === 'object') return createStructListField(fromJsonSchema(items), optional)
  return createListField(scalarType(items, name), optional)
}

export function fromJsonSchema({ properties = {}, required }: JsonSchema): SchemaDefinition {
  const isRequired = (name: string): boolean => (Array.isArray(required) ? required.includes(name) : !!required)
  return Object.fromEntries(
    Object.entries(properties).map(([name, schema]) => [name, fieldOf(schema, !isRequired(name), name)]),
  )
}
