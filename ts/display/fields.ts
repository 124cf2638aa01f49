// Fields as people read them.
import type { Field } from '../index.js'

const NUMERIC_TYPES = /^(u?int(8|16|32|64)|float16|float|double|decimal)$/

export const isNumeric = (field: Field): boolean => NUMERIC_TYPES.test(field.type)

export function typeName(field: Field): string {
  if (field.type === 'decimal') return `decimal(${field.precision}, ${field.scale})`
  if (field.type === 'struct') return field.annotation ?? field.type
  if ('unit' in field) return `${field.type}(${field.unit}${field.utc ? `, ${field.timeZone ?? 'UTC'}` : ''})`
  if (field.type === 'int64' && field.duration) return `duration(${field.duration})`
  return field.type === 'binary' && field.typeLength !== undefined ? `binary(${field.typeLength})` : field.type
}

export function partsOf(field: Field): Field[] {
  if (field.type === 'map') return [field.key, field.value]
  if (field.type === 'list') return [field.element]
  return field.type === 'struct' ? field.fields : []
}
