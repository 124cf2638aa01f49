// One schema for files whose schemas drifted: columns match by name, and types widen where no value can change.

import {
  type ArrowTraits,
  childrenOf,
  type Field,
  groupAnnotationOf,
  isFloat,
  isPrimitive,
  type PrimitiveField,
  withChildren,
} from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { nanosecondsPer } from '../../write/input/retype.js'
import { fitsAsItIs } from '../../write/schema/fields.js'
import { nameIdentity, namesOf } from './names.js'
import { widerPrimitive } from './widen.js'

export interface FileFields {
  name: string | undefined
  fields: Field[]
}

/** One column, as one file has it. */
interface Stored<Kind extends Field = Field> {
  file: string | undefined
  field: Kind
}

function describe(field: Field): string {
  if (field.type === 'timestamp' && !field.utc) return 'zoneless timestamp'
  return isPrimitive(field) && field.duration ? `duration(${field.duration})` : (groupAnnotationOf(field) ?? field.type)
}

function clash(path: string[], earlier: Stored, later: Stored): ParquetError {
  const [was, is] = [earlier, later].map(({ field }) => describe(field))
  const how = was === 'variant' && is === 'variant' ? ', shredded another way,' : ''
  const reason = `The column is of type ${was} in ${earlier.file}, and of type ${is}${how} in ${later.file}. No type holds both. Choose one with the schema option of openDataset.`
  return new ParquetError('SCHEMA_MISMATCH', reason, { column: path.join('.') })
}

/** Files without a trait, such as those of a writer that stores no Arrow schema, take that of the others. */
function mergeTraits(all: Stored<PrimitiveField>[], merged: PrimitiveField, path: string[]): ArrowTraits {
  const distinct = <Name extends keyof ArrowTraits>(name: Name): NonNullable<ArrowTraits[Name]>[] =>
    [...new Set(all.flatMap(({ field }) => field[name] ?? []))] as NonNullable<ArrowTraits[Name]>[]
  const [units, zones] = [distinct('duration'), distinct('timeZone')]
  const [timed, bare] = [true, false].map(isTimed => all.find(({ field }) => !!field.duration === isTimed))
  // Beside durations in several units, nobody can tell what a bare integer counts.
  if (timed && bare && (units.length > 1 || merged.type !== 'int64')) throw clash(path, timed, bare)
  if (timed) return { duration: units.reduce((a, b) => (nanosecondsPer(a) < nanosecondsPer(b) ? a : b)) }
  if (
    zones.length === 1 &&
    (merged.type === 'int96' || (merged.type === 'timestamp' && merged.utc && zones[0] !== 'UTC'))
  )
    return { timeZone: zones[0] }
  if (!all.every(({ field }) => field.categorical)) return {}
  return { categorical: distinct('categorical').includes('unordered') ? 'unordered' : 'ordered' }
}

function mergePrimitives(all: Stored<PrimitiveField>[], path: string[]): Field {
  const bare = ({ timeZone: _zone, duration: _unit, categorical: _order, ...rest }: PrimitiveField): PrimitiveField =>
    rest
  // A float comes first, because int64 with uint64 would make a decimal, which no float holds.
  const float = all.find(({ field }) => isFloat(field))
  let merged = bare((float && widerPrimitive(float.field, all[0].field) ? float : all[0]).field)
  for (const [index, later] of all.entries()) {
    const wider = widerPrimitive(merged, bare(later.field))
    if (!wider) {
      const earlier = all.slice(0, index).find(({ field }) => !widerPrimitive(bare(field), bare(later.field)))
      throw clash(path, earlier ?? { file: `the files up to ${all[index - 1].file}`, field: merged }, later)
    }
    merged = wider
  }
  return { ...merged, ...mergeTraits(all, merged, path) }
}

function mergeField(given: Stored[], path: string[]): Field {
  const base = {
    name: given[0].field.name,
    nullable: given.some(({ field }) => field.nullable || field.type === 'null'),
  }
  const all = given.filter(({ field }) => field.type !== 'null')
  const [first = given[0]] = all
  const isAlike = ({ field }: Stored): boolean => {
    if (isPrimitive(field) || isPrimitive(first.field)) return isPrimitive(field) && isPrimitive(first.field)
    if (field.type !== first.field.type || groupAnnotationOf(field) !== groupAnnotationOf(first.field)) return false
    // Merged columns would change the types of values, and hide the members that only one side shreds.
    return groupAnnotationOf(field) !== 'variant' || fitsAsItIs({ ...field, ...base }, { ...first.field, ...base })
  }
  const other = all.find(each => !isAlike(each))
  if (other) throw clash(path, first, other)
  if (all.length <= 1) return { ...first.field, ...base }
  if (isPrimitive(first.field)) return { ...mergePrimitives(all as Stored<PrimitiveField>[], path), ...base }
  const groups = all.map(({ file, field }) => ({ name: file, fields: childrenOf(field) }))
  const children =
    first.field.type === 'struct'
      ? mergeSchemas(groups, path)
      : groups[0].fields.map((_, index) =>
          mergeField(
            groups.map(({ name, fields }) => ({ file: name, field: fields[index] })),
            first.field.type === 'map' ? [...path, index === 0 ? 'key' : 'value'] : path,
          ),
        )
  return { ...withChildren(first.field, children), ...base }
}

/** Each column as the files have it, in the order in which columns are first met. */
function matchColumns(schemas: FileFields[]): Stored[][] {
  const identify = nameIdentity(schemas.map(({ fields }) => namesOf(fields)))
  const columns = new Map<string, Stored[]>()
  for (const { name: file, fields } of schemas) {
    if (new Set(namesOf(fields)).size < fields.length) {
      const reason = 'Two columns have one name, so they cannot be matched with those of other files.'
      throw new ParquetError('AMBIGUOUS_COLUMN', reason, { source: file })
    }
    for (const field of fields)
      if (!columns.get(identify(field.name))?.push({ file, field }))
        columns.set(identify(field.name), [{ file, field }])
  }
  return [...columns.values()]
}

/** A column takes its first spelling, and becomes nullable if some file lacks it. One that clashes keeps its first type. */
export function mergeColumns(
  schemas: FileFields[],
  path: string[] = [],
): { fields: Field[]; clashes: Map<string, ParquetError> } {
  const clashes = new Map<string, ParquetError>()
  if (schemas.length === 1) return { fields: schemas[0].fields, clashes }
  const fields = matchColumns(schemas).map(all => {
    const { name } = all[0].field
    try {
      const merged = mergeField(all, [...path, name])
      return all.length < schemas.length ? { ...merged, nullable: true } : merged
    } catch (error) {
      if (!(error instanceof ParquetError)) throw error
      clashes.set(name, error)
      return { ...(all.find(({ field }) => field.type !== 'null') as Stored).field, name, nullable: true }
    }
  })
  return { fields, clashes }
}

/** Throws the first clash. */
export function mergeSchemas(schemas: FileFields[], path: string[] = []): Field[] {
  const { fields, clashes } = mergeColumns(schemas, path)
  const [first] = clashes.values()
  if (first) throw first
  return fields
}
