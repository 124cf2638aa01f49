// Hive's partitions: folders named `key=value`.

import type { Field, PrimitiveField } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { finderIn } from '../schema/names.js'
import { canonicalText } from './key-text.js'
import { TYPES_FILE } from './store.js'

export { textOf } from './key-text.js'

const TYPES_FORMAT = 1
const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__'
const MAX_NAME_BYTES = 255

/** A file's keys and values in the order of its folders, unescaped. */
export type PartitionText = [key: string, value: string | null][]

/** Runs of escapes are UTF-8, as pyarrow and DuckDB write them; a stray `%` stands for itself. */
export function unescapeName(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, run => {
    try {
      return decodeURIComponent(run)
    } catch {
      return run
    }
  })
}

/** What Hive escapes and Windows refuses. Other text stays as it is, since Spark would misread UTF-8 in escapes. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is escaped
const UNSAFE = /[\x00-\x1f\x7f"#%'*/:<=>?[\\\]^{|}]|[. ]$|^_(?=_HIVE_DEFAULT_PARTITION__$)/g
const escapeName = (text: string): string =>
  text.replace(UNSAFE, character => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)

/** Counts folders from the file upwards, so that it holds wherever the dataset is opened. */
const emptyMark = (index: number, keyCount: number): string => `.empty-${keyCount - 1 - index}`

/** With `onlyLast`, the run of partition folders that ends at the file; folders further up may be named by chance. */
export function partitionsOf(path: string, onlyLast = false): PartitionText {
  const folders = path.split('/').slice(0, -1)
  const isPartition = (name: string): boolean => name.indexOf('=') > 0
  const named = onlyLast
    ? folders.slice(folders.findLastIndex(name => !isPartition(name)) + 1)
    : folders.filter(isPartition)
  const fileName = path.slice(path.lastIndexOf('/') + 1)
  return named.map((name, index) => {
    const [key, value] = [name.slice(0, name.indexOf('=')), name.slice(name.indexOf('=') + 1)]
    if (value !== NULL_PARTITION) return [unescapeName(key), unescapeName(value)]
    return [unescapeName(key), fileName.includes(`${emptyMark(index, named.length)}.`) ? '' : null]
  })
}

let last: { folder: string; partition: PartitionText } | undefined

/** As `partitionsOf`. Files of one folder that come in a row get one array, so that work on it is done once. */
export function sharedPartitionsOf(path: string): PartitionText {
  const folder = path.slice(0, path.lastIndexOf('/') + 1)
  // There the name of the file has a say.
  if (folder.includes(NULL_PARTITION)) return partitionsOf(path)
  if (last?.folder !== folder) last = { folder, partition: partitionsOf(path) }
  return last.partition
}

/** Ends in `/` unless it is empty. Each step holds a `=` and no separator, so none is `..` or absolute. */
function folderOf(partition: PartitionText): string {
  const names = partition.map(([key, value]) => {
    // A leading dot would hide the folder, as would the ending of a checksum file.
    const name = `${escapeName(key)}=${value ? escapeName(value) : NULL_PARTITION}`
      .replace(/^\.|\.(?=crc$)/g, '%2E')
      .replace(/\$(?=folder\$$)/, '%24')
    if (new TextEncoder().encode(name).length <= MAX_NAME_BYTES) return `${name}/`
    throw new ParquetError('INVALID_VALUE', `The value ${quote(String(value))} is too long for the name of a folder.`, {
      column: key,
    })
  })
  return names.join('')
}

/**
 * Spark refuses a folder named `key=`, and puts the empty string into the folder of null. So do we, and `mark`, a dotted
 * part for the name of the file, tells the two apart.
 */
export function placeOf(partition: PartitionText): { folder: string; mark: string } {
  const marks = partition.map(([, value], index) => (value === '' ? emptyMark(index, partition.length) : ''))
  return { folder: folderOf(partition), mark: marks.join('') }
}

/** The text of each key. Outside the folders of a key, it is null. */
export function textsOf(partition: PartitionText, keys: PrimitiveField[]): (string | null)[] {
  const find = finderIn(
    [...new Map(partition)].map(([name, text]) => ({ name, text })),
    keys,
  )
  return keys.map(key => find(key.name)?.text ?? null)
}

/** The same for two partitions exactly when their values are equal, however they are spelt. */
export function partitionId(partition: PartitionText, keys: PrimitiveField[]): string {
  const values = textsOf(partition, keys).map((text, index) => {
    const canonical = canonicalText(text, keys[index])
    return canonical === undefined ? { text } : canonical
  })
  return JSON.stringify(values)
}

const PARTITION_TYPES = /^(u?int\d+|boolean|string|enum|uuid|date|time|timestamp|decimal|float|double)$/
export const canPartition = (field: Field): field is PrimitiveField => PARTITION_TYPES.test(field.type)

export const partitionField = (description: FieldDescription): Field =>
  resolveFields([{ ...description, nullable: true }])[0]

export const writeTypes = (fields: Field[]): string => `${JSON.stringify({ format: TYPES_FORMAT, fields })}\n`

export function readTypes(text: string | undefined, source: string): FieldDescription[] {
  try {
    const { format, fields } = JSON.parse(text ?? writeTypes([]))
    if (format === TYPES_FORMAT) return fields.map(partitionField)
  } catch {
    // Reported below, as is a format that is unknown.
  }
  throw new ParquetError('CORRUPT_METADATA', `${TYPES_FILE} is damaged, or from a later version.`, { source })
}
