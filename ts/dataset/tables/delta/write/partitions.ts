// Partition values and paths, as the log spells them.
import type { Field, PrimitiveField } from '../../../../format/fields.js'
import { ParquetError, quote } from '../../../../support/errors.js'
import { canonicalText } from '../../../list/key-text.js'
import type { PartitionText } from '../../../list/partitions.js'
import type { AddFile } from '../actions.js'

/** From the text that a folder's name would have. */
function valueText(text: string | null, key: Field, column: string): string | null {
  const refuse = (reason: string): never => {
    throw new ParquetError('INVALID_VALUE', reason, { column })
  }
  if (text === '') refuse('Delta reads an empty partition value as null. Write null, or some text.')
  if (text === null || (key.type !== 'date' && key.type !== 'timestamp')) return text
  if (!/^(?!0000)\d{4}-/.test(text)) refuse(`The partition value ${quote(text)} is outside the years 1 to 9999.`)
  if (key.type !== 'timestamp') return text
  const [seconds, fraction = ''] = text.split('.')
  const exact = `${seconds}.${fraction.padEnd(6, '0')}`
  // Without a zone, Spark would take it for a time in the zone of its session.
  return key.utc ? `${exact.replace(' ', 'T')}Z` : exact
}

export const partitionValuesOf = (partition: PartitionText, storedKeys: Field[]): AddFile['partitionValues'] =>
  Object.fromEntries(
    storedKeys.map((key, index) => [key.name, valueText(partition[index][1], key, partition[index][0])]),
  )

/** The same for two files exactly when their partition values are equal, however they are spelt. */
export function partitionIdOf({ partitionValues }: AddFile, storedKeys: Field[]): string {
  const values = new Map(Object.entries(partitionValues ?? {}).map(([name, text]) => [name.toLowerCase(), text]))
  return JSON.stringify(
    storedKeys.map(key => {
      const text = values.get(key.name.toLowerCase()) || null
      return text && key.type !== 'binary' ? (canonicalText(text, key as PrimitiveField) ?? text) : text
    }),
  )
}

/**
 * Escapes no more than a URI must. deltalake spells a path so when it removes the file, and then compares the texts, so it
 * would go on reading a file whose path was spelt in another way.
 */
export const uriOf = (path: string): string => encodeURI(path).replace(/[#?:]/g, encodeURIComponent)
