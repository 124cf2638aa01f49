// A condition becomes a filter once the types of the columns are known.
import { keysAmong } from '../dataset/change/keys.js'
import { parseCondition } from '../display/where/index.js'
import { type DatasetWriteOptions, type Field, type Filter, openDataset, type Schema } from '../index.js'
import { ParquetError } from '../support/errors.js'

export function filterOn(schema: Schema, condition: string): Filter {
  try {
    return parseCondition(condition, schema)
  } catch (cause) {
    throw new ParquetError('INVALID_ARGUMENT', (cause as Error).message, { cause })
  }
}

async function columnsIn(folder: string | URL, { decryption, s3, signal }: DatasetWriteOptions): Promise<Field[]> {
  try {
    const dataset = await openDataset(folder, { decryption, s3, signal })
    await dataset.close()
    return dataset.schema.fields
  } catch (error) {
    if ((error as ParquetError).code === 'NOT_FOUND') return []
    throw error
  }
}

/** On the columns that the folder has, and on those that rows with these `fields` add to it. */
export async function filterOnOutput(
  folder: string | URL,
  fields: Field[],
  condition: string,
  options: DatasetWriteOptions,
): Promise<Filter> {
  const old = await columnsIn(folder, options)
  const oldNames = new Set(old.map(({ name }) => name.toLowerCase()))
  const derived = keysAmong(fields, options).flatMap(({ field, source }) => (source ? [] : field))
  const added = [...fields, ...derived].filter(({ name }) => !oldNames.has(name.toLowerCase()))
  return filterOn({ fields: [...old, ...added] }, condition)
}
