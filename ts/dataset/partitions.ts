// Hive's partitions: folders named `key=value`.
import { ParquetError, quote } from '../errors.js'
import type { Field, PrimitiveField } from '../format/fields.js'
import { nanosecondsOf } from '../table/parse.js'
import { resolveFields } from '../write/fields.js'
import type { FieldDescription } from '../write/schema-builder.js'
import { bytesStorer, numberStorer } from '../write/stored-values.js'

/** Holds the types of the keys, which their text alone does not tell. */
export const TYPES_FILE = '_partitioning.json'
const TYPES_FORMAT = 1
const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__'
const MAX_NAME_BYTES = 255

/** A file's keys and values in the order of its folders, unescaped. */
export type PartitionText = [key: string, value: string | null][]

/** Runs of escapes are UTF-8, as pyarrow and DuckDB write them; a stray `%` stands for itself. */
function unescapeName(text: string): string {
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

/** With `onlyLast`, the run of partition folders that ends at the file; folders further up may be named by chance. */
export function partitionsOf(path: string, onlyLast = false): PartitionText {
  const folders = path.split('/').slice(0, -1)
  const isPartition = (name: string): boolean => name.indexOf('=') > 0
  const named = onlyLast
    ? folders.slice(folders.findLastIndex(name => !isPartition(name)) + 1)
    : folders.filter(isPartition)
  return named.map(name => {
    const [key, value] = [name.slice(0, name.indexOf('=')), name.slice(name.indexOf('=') + 1)]
    return [unescapeName(key), value === NULL_PARTITION ? null : unescapeName(value)]
  })
}

/** Ends in `/` unless it is empty. Each step holds a `=` and no separator, so none is `..` or absolute. */
export function folderOf(partition: PartitionText): string {
  const names = partition.map(([key, value]) => {
    // A leading dot would hide the folder, as would the ending of a checksum file.
    const name = `${escapeName(key)}=${value === null ? NULL_PARTITION : escapeName(value)}`
      .replace(/^\.|\.(?=crc$)/g, '%2E')
      .replace(/\$(?=folder\$$)/, '%24')
    if (new TextEncoder().encode(name).length <= MAX_NAME_BYTES) return `${name}/`
    throw new ParquetError('INVALID_VALUE', `The value ${quote(String(value))} is too long for the name of a folder.`, {
      column: key,
    })
  })
  return names.join('')
}

const PARTITION_TYPES = /^(u?int\d+|boolean|string|enum|uuid|date|time|timestamp|decimal|float|double)$/
export const canPartition = (field: Field): field is PrimitiveField => PARTITION_TYPES.test(field.type)

export function textOf(value: unknown): string | null {
  return value instanceof Date ? value.toISOString().replace(/T.*/, '') : value === null ? null : String(value)
}

/** What `text` stands for, in a form that both builders and filters take. */
export function partitionValue(text: string | null, { type }: Field): unknown {
  if (text === null) return null
  if (type === 'boolean') return text === 'true' || (text === 'false' ? false : text)
  if (/^u?int/.test(type)) return /^-?\d+$/.test(text) ? BigInt(text) : text
  return (type === 'float' || type === 'double') && String(Number(text)) === text ? Number(text) : text
}

function fits(texts: string[], field: PrimitiveField): boolean {
  if (field.type === 'string' || field.type === 'enum') return true
  if (field.type === 'boolean') return texts.every(text => text === 'true' || text === 'false')
  const store = field.physicalType.endsWith('BYTE_ARRAY') ? bytesStorer(field) : numberStorer(field)
  try {
    for (const text of texts) store(partitionValue(text, field))
    return true
  } catch {
    return false
  }
}

/** A type is taken only if every value would be spelt just so in it, which keeps `007` and `1.50` text. */
const INFERRED: [FieldDescription['type'], (text: string) => boolean][] = [
  ['int32', text => String(Number(text) | 0) === text],
  ['int64', text => /^-?\d+$/.test(text) && String(BigInt.asIntN(64, BigInt(text))) === text],
  ['double', text => Math.abs(Number(text)) < 2 ** 53 && String(Number(text)) === text],
  ['boolean', text => text === 'true' || text === 'false'],
  ['date', text => /^\d{4}-\d\d-\d\d$/.test(text) && nanosecondsOf(text) !== undefined],
]

const partitionField = (description: FieldDescription): Field => resolveFields([{ ...description, nullable: true }])[0]

/** A type in `asked` must fit; one that was `recorded` gives way if another writer has added values outside it. */
export function partitionFields(
  partitions: PartitionText[],
  asked: readonly FieldDescription[],
  recorded: FieldDescription[],
): PrimitiveField[] {
  const textsByKey = new Map<string, Set<string>>()
  for (const [key, value] of partitions.flat()) {
    const texts = textsByKey.get(key) ?? new Set()
    textsByKey.set(key, value === null ? texts : texts.add(value))
  }
  const unknown = asked.find(({ name }) => !textsByKey.has(name))
  if (unknown) throw new ParquetError('UNKNOWN_COLUMN', 'No folder has this partition key.', { column: unknown.name })
  return Array.from(textsByKey, ([name, set]) => {
    const texts = [...set]
    for (const given of [asked, recorded]) {
      const description = given.find(field => field.name === name)
      const field = description && partitionField(description)
      if (field && canPartition(field) && fits(texts, field)) return field
      if (field && given === asked) {
        const misfit = texts.find(text => !canPartition(field) || !fits([text], field))
        throw new ParquetError('INVALID_VALUE', `The partition value ${quote(String(misfit))} is no ${field.type}.`, {
          column: name,
        })
      }
    }
    const type = INFERRED.find(([, isSpeltSo]) => texts.length > 0 && texts.every(isSpeltSo))?.[0] ?? 'string'
    return partitionField({ name, type }) as PrimitiveField
  })
}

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
