// The `schema` option, whose types replace those that merging gave.

import { childrenOf, type Field, groupAnnotationOf, isPrimitive, withChildren } from '../../format/fields.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { finderIn } from './names.js'

/** A chosen type says nothing of nulls, which any file may hold. */
function allowingNulls(field: Field): Field {
  if (isPrimitive(field) || groupAnnotationOf(field)) return { ...field, nullable: true }
  const children = childrenOf(field).map((child, index) =>
    field.type === 'map' && index === 0 ? child : allowingNulls(child),
  )
  return { ...withChildren(field, children), nullable: true }
}

export function settle(
  columns: { fields: Field[]; clashes: Map<string, unknown>; settled: string[] },
  descriptions: readonly FieldDescription[],
): void {
  const find = finderIn(columns.fields, descriptions)
  for (const field of descriptions.length > 0 ? resolveFields(descriptions).map(allowingNulls) : []) {
    const merged = find(field.name)
    // How a Variant is shredded is no part of its type.
    const isVariant = [field, merged].every(each => each && groupAnnotationOf(each) === 'variant')
    if (isVariant && merged?.name === field.name && !columns.clashes.has(field.name)) continue
    columns.fields[merged ? columns.fields.indexOf(merged) : columns.fields.length] = field
    if (merged) columns.clashes.delete(merged.name)
    columns.settled.push(field.name)
  }
}
