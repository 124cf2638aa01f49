// Which columns the files of a write get, and how a batch of its input becomes those.

import type { Field } from '../../format/fields.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import type { Plan } from '../../write/input/intake.js'
import type { Metadata } from '../../write/metadata/keys.js'
import type { DatasetWriteOptions } from '../options.js'
import { finderIn } from '../schema/names.js'
import { widerPrimitive } from '../schema/widen.js'
import { type Existing, fitTo } from './fit.js'
import { labelColumn, levelsToStore, withStoredLevels } from './index-labels.js'
import type { Key } from './keys.js'

interface Column {
  field: Field
  /** `firstRow` counts from the start of the input. */
  chunkOf(batch: Batch, firstRow: number): ColumnChunk
}

export interface FileColumns {
  fields: Field[]
  /** Takes the batches of the input in their order. */
  dataOf(batch: Batch): Promise<Batch>
  describe(): Promise<Metadata>
}

/** A value of another type, such as a date where the files have text, is left to the name of the folder. */
function isStoredIn({ storedKeys, keys }: Existing, { field }: Key): boolean {
  return storedKeys.includes(field.name) && keys.some(key => key.name === field.name && widerPrimitive(key, field))
}

/** A key leaves the files, unless those of the dataset hold it too. */
export function fileColumnsOf(
  plan: Plan,
  keys: Key[],
  first: Batch | undefined,
  existing: Existing | undefined,
  { metadata }: DatasetWriteOptions,
): FileColumns {
  const data = plan.fields.flatMap((field, position): Column[] =>
    keys.some(key => key.source === field) ? [] : [{ field, chunkOf: batch => batch.columns[position] }],
  )
  const storedKeys = keys.filter(key => existing && isStoredIn(existing, key))
  const named = [...data, ...keys].map(({ field }) => field)
  const findNamed = finderIn(named, existing?.fields ?? [])
  const lacking = existing?.fields.filter(field => !findNamed(field.name)) ?? []
  const levels = levelsToStore(lacking, metadata, plan.source)
  const columns: Column[] = [...data, ...storedKeys, ...levels.map(labelColumn)]
  const select = (batch: Batch, firstRow: number): Batch => ({
    rowCount: batch.rowCount,
    columns: columns.map(column => column.chunkOf(batch, firstRow)),
  })
  const own = columns.map(column => column.field)
  // A column of nulls under the name of a key would hide the value of the folder.
  const leaving = keys.filter(key => !storedKeys.includes(key)).map(key => key.field)
  const isKept = ({ name }: Field): boolean => !leaving.some(key => key === findNamed(name))
  const fit = existing && fitTo({ ...existing, fields: existing.fields.filter(isKept) }, own, first && select(first, 0))
  const fields = fit?.fields ?? own
  let rowCount = 0
  return {
    fields,
    async dataOf(batch) {
      const selected = select(batch, rowCount)
      rowCount += batch.rowCount
      return fit ? fit.adapt(selected) : selected
    },
    describe: async () => withStoredLevels(await plan.describe(fields), levels, fields),
  }
}
