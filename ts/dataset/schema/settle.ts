// The `schema` option, whose types replace those that merging gave.

import { childrenOf, type Field, groupAnnotationOf, isPrimitive, withChildren } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { finderIn, looksMisspelt, namesOf } from './names.js'

/** A chosen type says nothing of nulls, which any file may hold. */
function allowingNulls(field: Field): Field {
  if (isPrimitive(field) || groupAnnotationOf(field)) return { ...field, nullable: true }
  const children = childrenOf(field).map((child, index) =>
    field.type === 'map' && index === 0 ? child : allowingNulls(child),
  )
  return { ...withChildren(field, children), nullable: true }
}

function checkMembers(chosen: Field[], found: Field[], above: string): void {
  const [find, findChosen] = [finderIn(found, chosen), finderIn(chosen, found)]
  const unnamed = namesOf(found).filter(name => !findChosen(name))
  for (const field of chosen) {
    const [match, column] = [find(field.name), above + field.name]
    if (match) checkWithin(field, match, column)
    else if (!field.nullable || looksMisspelt(field.name, unnamed)) {
      const otherwise = looksMisspelt(field.name, unnamed) ? '' : ' If it is yet to come, make it optional.'
      const advice = suggest(field.name, unnamed.length > 0 ? unnamed : namesOf(found)) + otherwise
      const reason = `The schema names ${quote(column)}, which the dataset lacks. ${advice}`
      throw new ParquetError('UNKNOWN_COLUMN', reason, { column })
    }
  }
}

function checkWithin(chosen: Field, found: Field, column: string): void {
  if (chosen.type !== found.type || groupAnnotationOf(chosen) || groupAnnotationOf(found)) return
  const [wanted, stored] = [childrenOf(chosen), childrenOf(found)]
  if (chosen.type === 'struct') checkMembers(wanted, stored, `${column}.`)
  else for (const [index, child] of wanted.entries()) checkWithin(child, stored[index], column)
}

/**
 * Refuses a name that no file has, whose column would be all nulls. An optional one may be yet to come, so it passes
 * unless it looks like a slip for a name that the schema leaves out.
 */
export function checkNames(
  { fields, keys = [], clashes }: { fields: Field[]; keys?: Field[]; clashes?: Map<string, unknown> },
  descriptions: readonly FieldDescription[],
): void {
  if (descriptions.length === 0) return
  // The field of a column whose types clash does not show the members of all files.
  const found = fields.map(field => (clashes?.has(field.name) ? ({ ...field, type: 'null' } as Field) : field))
  const stored = new Set(namesOf(fields))
  checkMembers(resolveFields(descriptions), [...found, ...keys.filter(key => !stored.has(key.name))], '')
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
