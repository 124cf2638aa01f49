// The columns of a dataset, as its files' schemas and its folders give them. No I/O.

import { type Field, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { canonicalText, inferType } from '../list/key-text.js'
import { canPartition, type PartitionText, partitionField } from '../list/partitions.js'
import { type FileFields, mergeColumns } from './merge.js'
import { finderIn, nameIdentity, namesOf } from './names.js'
import { settle } from './settle.js'

export interface Evidence {
  schemas: FileFields[]
  partitions: PartitionText[]
  /** The types of keys in `_partitioning.json`. They give way if another writer has added values outside them. */
  recorded: readonly FieldDescription[]
  /** The `partitioning` option. */
  asked?: readonly FieldDescription[]
  /** The `schema` option. */
  settled?: readonly FieldDescription[]
}

/** The names under which files may store the field with this id. It has the form of Iceberg's name mapping. */
export interface MappedField {
  fieldId?: number
  names: string[]
  /** Of a list there is one, and of a map two. Those are told by their place, unless they are named `element`, `key` or `value`. */
  fields?: MappedField[]
}

/** For columns that were stated, and not merged from the files. A file may lack some, and have others. */
export interface StatedColumns {
  /**
   * How to find them in a file. With `'fieldId'`, a file that has no ids gets them from `nameMapping`, or is refused. With
   * `'mappedName'`, every file gets them from there.
   */
  matchBy: 'name' | 'fieldId' | 'mappedName'
  nameMapping?: MappedField[]
  /** By field id, at any depth: the value in files that lack the field, in place of null. In the form of a constant. */
  defaults?: ReadonlyMap<number, unknown>
  /** The columns as the table has them, where the `schema` option has chosen other types. */
  storedFields?: Field[]
}

export interface DatasetColumns extends Partial<StatedColumns> {
  /** Without the keys. */
  fields: Field[]
  keys: PrimitiveField[]
  /** By top-level name. Such a column fails the reads and filters that touch it. */
  clashes: Map<string, ParquetError>
  /** The keys that some files also hold. There the file's value counts, and not the folder's. */
  storedKeys?: string[]
  /** The columns whose type the caller chose, to which each file's values are converted. */
  settled?: string[]
}

function textsByKey(partitions: PartitionText[]): { name: string; texts: Set<string> }[] {
  const identify = nameIdentity(partitions.map(partition => [...new Set(partition.map(([name]) => name))]))
  const keys = new Map<string, { name: string; texts: Set<string> }>()
  for (const [name, text] of partitions.flat()) {
    const key = keys.get(identify(name)) ?? { name, texts: new Set() }
    keys.set(identify(name), key)
    if (text !== null) key.texts.add(text)
  }
  return [...keys.values()]
}

const misfitAmong = (texts: string[], key: PrimitiveField): string | undefined =>
  texts.find(text => canonicalText(text, key) === undefined)

function askedKey(description: FieldDescription, texts: string[]): PrimitiveField {
  const key = partitionField(description)
  const misfit = canPartition(key) ? misfitAmong(texts, key) : texts[0]
  if (canPartition(key) && misfit === undefined) return key
  const reason = `The partition value ${quote(String(misfit))} is no ${key.type}.`
  throw new ParquetError('INVALID_VALUE', reason, { column: key.name })
}

function folderKey(name: string, texts: string[], recorded: FieldDescription | undefined): PrimitiveField {
  const key = recorded && partitionField({ ...recorded, name })
  if (key && canPartition(key) && misfitAmong(texts, key) === undefined) return key
  return partitionField({ ...inferType(texts), name }) as PrimitiveField
}

/** The key takes the type of the column. A file without the column needs a folder whose value is of that type. */
function storedKey(name: string, texts: string[], column: PrimitiveField, schemas: FileFields[]) {
  const key = { ...column, name, nullable: true }
  const lacking = schemas.find(({ fields }) => !finderIn(fields, [column])(column.name))
  const misfit = lacking && misfitAmong(texts, key)
  if (misfit === undefined) return { key }
  const reason = `Some files hold this partition key as ${key.type}, which the folder value ${quote(misfit)} is not. Choose a type with the schema option.`
  return { key, clash: new ParquetError('SCHEMA_MISMATCH', reason, { column: name }) }
}

export function describeColumns({ schemas, partitions, recorded, asked = [], settled = [] }: Evidence): DatasetColumns {
  const found = textsByKey(partitions)
  const unknown = asked.find(({ name }) => !finderIn(found, asked)(name))
  if (unknown) throw new ParquetError('UNKNOWN_COLUMN', 'No folder has this partition key.', { column: unknown.name })
  const { fields, clashes } = mergeColumns(schemas)
  const columns: Required<Omit<DatasetColumns, keyof StatedColumns>> = {
    fields: [...fields],
    keys: [],
    clashes,
    storedKeys: [],
    settled: [],
  }
  // A write of ours that had both `ID` and `id` put one in the folders and the other in the files.
  const apart = recorded.filter(({ name }) => !namesOf(fields).includes(name))
  const written = [...fields, ...apart]
  const findColumn = finderIn(written, found)
  const chosenKeys = new Set<FieldDescription>()
  for (const { name, texts: set } of found) {
    const texts = [...set]
    const column = fields.find(field => field === findColumn(name))
    const chosen =
      finderIn(asked, found)(name) ??
      finderIn(settled, [...found, ...written.filter(each => each !== findColumn(name))])(name)
    if (column && !isPrimitive(column)) continue
    let clash = column && clashes.get(column.name)
    if (column) {
      columns.fields.splice(columns.fields.indexOf(column), 1)
      clashes.delete(column.name)
    }
    const isStored = column && column.type !== 'null'
    if (isStored) columns.storedKeys.push(name)
    if (chosen) {
      chosenKeys.add(chosen)
      columns.keys.push(askedKey({ ...chosen, name }, texts))
    } else if (isStored) {
      const stored = storedKey(name, texts, column, schemas)
      columns.keys.push(stored.key)
      clash ??= stored.clash
      if (clash) clashes.set(name, clash)
    } else columns.keys.push(folderKey(name, texts, finderIn(recorded, found)(name)))
  }
  settle(
    columns,
    settled.filter(field => !chosenKeys.has(field)),
  )
  return columns
}
