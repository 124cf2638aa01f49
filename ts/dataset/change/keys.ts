// The partition keys of a write: columns that leave the files, and periods that are derived from a column that stays.

import { isPresent } from '../../format/bitmap.js'
import type { Field, PrimitiveField } from '../../format/fields.js'
import { ParquetError, quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import type { Batch, ColumnChunk, FixedChunk } from '../../table/chunk.js'
import { MILLISECONDS_PER_DAY } from '../../table/timestamp.js'
import { type PeriodKey, truncationOf } from '../../table/truncate.js'
import { canPartition } from '../list/partitions.js'
import type { DatasetWriteOptions } from '../options.js'
import { finderIn } from '../schema/names.js'

export interface Key {
  field: PrimitiveField
  /** The column of the input that it is. A derived key has none. */
  source?: Field
  /** From a batch of the input. */
  chunkOf(batch: Batch): ColumnChunk
}

export const keyNameOf = (key: string | PeriodKey): string => (typeof key === 'string' ? key : (key.as ?? key.by))

function keyAmong(fields: Field[], key: string | PeriodKey, { encryption }: DatasetWriteOptions): Key {
  const [column, name] = [typeof key === 'string' ? key : key.column, keyNameOf(key)]
  const fail = (reason: string): ParquetError => new ParquetError('INVALID_ARGUMENT', reason, { column })
  const names = fields.map(field => field.name)
  const position = names.indexOf(column)
  if (position < 0)
    throw new ParquetError('UNKNOWN_COLUMN', `There is no such column to partition by. ${suggest(column, names)}`, {
      column,
    })
  if (encryption && (!encryption.columns || Object.hasOwn(encryption.columns, column)))
    throw fail('Folder names would show the values of this encrypted column. List the others in encryption.columns.')
  if (name === '') throw fail('A column without a name cannot name folders.')
  const source = fields[position]
  if (typeof key === 'string') {
    if (!canPartition(source)) throw fail(`This column, of type ${source.type}, cannot name folders.`)
    return { field: source, source, chunkOf: batch => batch.columns[position] }
  }
  if (names.some(other => other.toLowerCase() === name.toLowerCase()))
    throw fail(
      `The rows have a column ${quote(name)} already. Partition by that, or give the derived key another name with "as".`,
    )
  const { field, apply } = truncationOf(source, key, name)
  return { field, chunkOf: batch => apply(batch.columns[position] as FixedChunk) }
}

/** Each takes the spelling that it has among the dataset's `known` keys. */
export function keysAmong(fields: Field[], options: DatasetWriteOptions, known: Field[] = []): Key[] {
  const asked = new Map((options.partitionBy ?? []).map(key => [keyNameOf(key), key]))
  const keys = Array.from(asked.values(), key => keyAmong(fields, key, options))
  if (fields.every(field => asked.has(field.name)))
    throw new ParquetError('INVALID_ARGUMENT', 'partitionBy must leave a column for the files.')
  const findKnown = finderIn(known, [...fields, ...keys.flatMap(key => (key.source ? [] : [key.field]))])
  return keys.map(key => ({ ...key, field: { ...key.field, name: (findKnown(key.field.name) ?? key.field).name } }))
}

/** Of a timestamp in milliseconds. */
export function areAllMidnight({ values, validity, length }: FixedChunk): boolean {
  for (let slot = 0; slot < length; slot++)
    if (isPresent(validity, slot) && Number(values[slot]) % MILLISECONDS_PER_DAY !== 0) return false
  return true
}
