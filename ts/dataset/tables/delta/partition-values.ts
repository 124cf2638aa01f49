import { isPrimitive, isText, type PrimitiveField } from '../../../format/fields.js'
import { ParquetError, quote } from '../../../support/errors.js'
import { canonicalText, parseValue } from '../../list/key-text.js'
import { finderIn } from '../../schema/names.js'
import type { AddFile, Metadata } from './actions.js'
import type { DeltaSchema } from './schema.js'

type Constants = ReadonlyMap<string, unknown>

function parsePartitionValue(text: string | null, field: PrimitiveField): unknown {
  if (text === null || text === '' || field.type === 'null') return null
  if (isText(field)) return text
  if (field.type === 'binary') return new TextEncoder().encode(text)
  // Java gives a year past 9999 a sign, but not the six digits of ISO 8601.
  const spelt = text.replace(/^([+-]?)(\d{4,5})(?=-\d\d-)/, (whole, sign, year) =>
    sign || year.length > 4 ? (sign || '+') + year.padStart(6, '0') : whole,
  )
  if (canonicalText(spelt, field)) return parseValue(spelt, field)
  const reason = `The table's log is damaged: the partition value ${quote(text)} is no ${field.type}.`
  throw new ParquetError('CORRUPT_METADATA', reason, { column: field.name })
}

/** Gives the partition values of a file by the names of their columns. Files of one partition get the same map. */
export function partitionReader(
  { partitionColumns }: Metadata,
  schema: DeltaSchema,
): (file: AddFile) => Constants | undefined {
  const find = finderIn(schema.fields, schema.fields)
  const keys = [partitionColumns ?? []].flat().map(name => {
    const field = find(String(name))
    if (field && isPrimitive(field)) return { field, physicalName: schema.physicalPathOf([field.name])[0] }
    throw new ParquetError(
      'CORRUPT_METADATA',
      `The table is partitioned by ${quote(String(name))}, which is no primitive column.`,
    )
  })
  if (keys.length === 0) return () => undefined
  const known = new Map<string, Constants>()
  const textOf = (values: AddFile['partitionValues'], name: string): string | null => {
    const key = Object.hasOwn(values, name)
      ? name
      : Object.keys(values).find(each => each.toLowerCase() === name.toLowerCase())
    return key === undefined || values[key] === null ? null : String(values[key])
  }
  return ({ partitionValues }) => {
    const texts = keys.map(({ physicalName }) => textOf(partitionValues ?? {}, physicalName))
    const id = texts.length === 1 ? (texts[0] ?? '') : JSON.stringify(texts)
    if (!known.has(id))
      known.set(id, new Map(keys.map(({ field }, index) => [field.name, parsePartitionValue(texts[index], field)])))
    return known.get(id)
  }
}
