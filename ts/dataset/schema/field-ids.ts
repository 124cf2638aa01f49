// Matching by field id. A file's fields take the dataset's names as its footer is loaded, so all else can go by name.
import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  hasAnnotation,
  type Schema,
  withChildren,
} from '../../format/fields.js'
import { type FileSchema, indexLeaves, type Renamer } from '../../format/schema.js'
import { ParquetError } from '../../support/errors.js'
import type { MappedField, StatedColumns } from './describe.js'
import { withVariantsMarked } from './variants.js'

const hasId = (field: Field): boolean => field.fieldId !== undefined
const identityOf = (field: Field): number | string => field.fieldId ?? field.name

function checkIds(stored: Field[], wanted: Field[]): void {
  const refuse = (reason: string, { name }: Field): never => {
    throw new ParquetError('SCHEMA_MISMATCH', `Columns are matched by field id, but ${reason}.`, { column: name })
  }
  // Every value would be read as null.
  if (stored.length > 0 && !stored.some(hasId) && wanted.some(hasId)) refuse('the file gives none here', stored[0])
  const seen = new Set<number | undefined>()
  for (const field of stored.filter(hasId)) {
    if (seen.has(field.fieldId)) refuse(`the file gives the id ${field.fieldId} twice`, field)
    seen.add(field.fieldId)
  }
}

/** The fields of one group. One that the dataset lacks gets a name that no other answers to, in any letter case. */
function renameAll(stored: Field[], wanted: Field[], isMapped: boolean): Field[] {
  if (!isMapped) checkIds(stored, wanted)
  const byIdentity = new Map(wanted.map(field => [identityOf(field), field]))
  const taken = new Set(wanted.map(field => field.name.toLowerCase()))
  return stored.map(field => {
    const match = byIdentity.get(identityOf(field))
    if (match) return { ...renameWithin(field, match, isMapped), name: match.name }
    let { name } = field
    while (taken.has(name.toLowerCase())) name += ' (dropped)'
    return { ...field, name }
  })
}

/** The parts of a list or a map are told by their place, and those of a variant by their names. */
function renameWithin(stored: Field, wanted: Field, isMapped: boolean): Field {
  if (stored.type !== wanted.type || groupAnnotationOf(stored) || groupAnnotationOf(wanted)) return stored
  const [own, theirs] = [childrenOf(stored), childrenOf(wanted)]
  const children =
    stored.type === 'struct'
      ? renameAll(own, theirs, isMapped)
      : own.map((child, index) => renameWithin(child, theirs[index], isMapped))
  return withChildren(stored, children)
}

/** `stored` with the ids that the mapping gives, and no others. */
function withMappedIds(stored: Field[], mapping: MappedField[], parent?: Field): Field[] {
  const byName = new Map(mapping.flatMap(mapped => mapped.names.map(name => [name, mapped])))
  const roles = parent?.type === 'list' ? ['element'] : parent?.type === 'map' ? ['key', 'value'] : undefined
  return stored.map((field, index) => {
    const mapped = roles ? (byName.get(roles[index]) ?? mapping[index]) : byName.get(field.name)
    const children = withMappedIds(childrenOf(field), mapped?.fields ?? [], field)
    return { ...withChildren(field, children), fieldId: mapped?.fieldId }
  })
}

function renamed(stored: Field[], wanted: Field[], { matchBy, nameMapping }: Partial<StatedColumns>): Field[] {
  if (matchBy === 'name') return stored
  const isMapped = nameMapping && (matchBy === 'mappedName' || !stored.some(hasId))
  return isMapped ? renameAll(withMappedIds(stored, nameMapping), wanted, true) : renameAll(stored, wanted, false)
}

/** What makes a file's fields those of the stated columns, if they can differ. Files that share a schema share the result. */
export function renamerFor(columns: Partial<StatedColumns> & { fields: Field[] }): Renamer | undefined {
  const wanted = columns.storedFields ?? columns.fields
  const hasVariants = wanted.some(field => hasAnnotation(field, 'variant'))
  if (columns.matchBy === 'name' && !hasVariants) return undefined
  const known = new Map<Schema, FileSchema>()
  return ({ schema, leaves }) => {
    if (!known.has(schema)) {
      const fields = renamed(schema.fields, wanted, columns)
      known.set(schema, indexLeaves(hasVariants ? withVariantsMarked(fields, wanted) : fields, leaves))
    }
    return known.get(schema) as FileSchema
  }
}
