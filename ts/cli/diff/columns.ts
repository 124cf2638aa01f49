// How the columns of two schemas differ.
import { partsOf, typeName } from '../../display/fields.js'
import type { Field } from '../../index.js'

export interface ColumnChange {
  column: string
  change: 'added' | 'removed' | 'type' | 'moved'
  old?: string
  new?: string
}

/** A column that both inputs have. Each array has the old input's entry, and then the new one's. */
export interface SharedColumn {
  name: string
  fields: Field[]
  positions: number[]
}

/** In the old order. Columns that share a name are paired in turn. */
export function sharedColumns(before: Field[], after: Field[]): SharedColumn[] {
  const unpaired = new Map<string, number[]>()
  for (const [at, { name }] of after.entries()) unpaired.set(name, [...(unpaired.get(name) ?? []), at])
  return before.flatMap((field, at) => {
    const other = unpaired.get(field.name)?.shift()
    return other === undefined ? [] : { name: field.name, fields: [field, after[other]], positions: [at, other] }
  })
}

const typeOf = (field: Field): string => typeName(field) + (field.nullable ? '' : ', required')

function changesWithin(column: string, [before, after]: Field[]): ColumnChange[] {
  const own: ColumnChange[] =
    typeOf(before) === typeOf(after) ? [] : [{ column, change: 'type', old: typeOf(before), new: typeOf(after) }]
  if (typeName(before) !== typeName(after) || typeName(before) === 'variant') return own
  if (before.type === 'struct') return [...own, ...columnChanges(before.fields, partsOf(after), `${column}.`)]
  const suffixes = before.type === 'list' ? ['[]'] : ['[].key', '[].value']
  return [
    ...own,
    ...partsOf(before).flatMap((part, at) => changesWithin(column + suffixes[at], [part, partsOf(after)[at]])),
  ]
}

export function columnChanges(before: Field[], after: Field[], prefix = ''): ColumnChange[] {
  const shared = sharedColumns(before, after)
  const alone = (fields: Field[], side: number): Field[] => {
    const paired = new Set(shared.map(({ positions }) => positions[side]))
    return fields.filter((_, at) => !paired.has(at))
  }
  const moved = shared.filter(({ positions }, at) => at > 0 && positions[1] < shared[at - 1].positions[1])
  return [
    ...alone(before, 0).map(field => ({ column: prefix + field.name, change: 'removed' as const, old: typeOf(field) })),
    ...alone(after, 1).map(field => ({ column: prefix + field.name, change: 'added' as const, new: typeOf(field) })),
    ...shared.flatMap(({ name, fields }) => changesWithin(prefix + name, fields)),
    ...moved.map(({ name }) => ({ column: prefix + name, change: 'moved' as const })),
  ]
}
