// The files that a dataset has or will have, with the columns that a reader would find in them.

import { type Field, mapPrimitives } from '../../format/fields.js'
import { indexLeaves, type Leaf, leafName } from '../../format/schema.js'
import { streamBatches } from '../../read/api/results.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { ParquetError, quote } from '../../support/errors.js'
import { DEFAULT_LIMITS } from '../../support/limits.js'
import { hasInt96, int96AsTimestamp } from '../../write/metadata/int96.js'
import type { Shared } from '../list/member.js'
import { partitionsOf } from '../list/partitions.js'
import type { StoredFile } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import { Collection } from '../scan/collection.js'
import { type DatasetColumns, describeColumns } from '../schema/describe.js'
import type { Existing } from './fit.js'
import { inputOf } from './inputs.js'
import type { KnownSchema } from './survey.js'

export interface Contents {
  files: StoredFile[]
  schemas: KnownSchema[]
}

export const columnsOf = ({ files, schemas }: Contents, recorded: Field[]): DatasetColumns =>
  describeColumns({ schemas, partitions: files.map(({ path }) => partitionsOf(path)), recorded })

export const readingOf = ({
  backend,
  threads,
  signal,
}: Pick<DatasetWriteOptions, 'backend' | 'threads' | 'signal'>): ResolvedOptions => ({
  backend,
  threads,
  signal,
  limits: DEFAULT_LIMITS,
})

/** The dataset's columns as new files can have them. */
export function writableColumns({ schemas }: Contents, columns: DatasetColumns): Existing {
  const { keys, storedKeys = [], clashes } = columns
  const fields = [...columns.fields, ...keys.filter(key => storedKeys.includes(key.name))]
  const footers = schemas.flatMap(schema => schema.footer ?? [])
  const areTypesKnown = footers.every(footer => footer.leaves.every(leaf => !leaf.isAnnotationUnknown))
  const withInt96 = new Set(fields.filter(hasInt96).map(field => field.name))
  return {
    name: schemas.length === 1 ? schemas[0].name : 'the dataset',
    fields: fields
      .filter(field => !clashes.has(field.name))
      .map(field =>
        mapPrimitives(field, leaf => (leaf.type === 'int96' ? int96AsTimestamp(leaf, footers, 'us') : leaf)),
      ),
    // A column of nulls must not be what changes the dataset's type.
    isAlwaysWritten: ({ name }) => areTypesKnown && !withInt96.has(name) && !storedKeys.includes(name),
    keys,
    storedKeys,
  }
}

export function checkLayout({ files }: Contents, keys: string[]): void {
  const listOf = (names: string[]): string => `[${names.join(', ')}]`
  const layouts = new Set(files.map(({ path }) => listOf(partitionsOf(path).map(([key]) => key))))
  const [[old], own] = [layouts, listOf(keys)]
  if (old === undefined || [...layouts].some(layout => layout.toLowerCase() === own.toLowerCase())) return
  const reason = `The dataset is partitioned by ${old}, and this write by ${own}. Pass the same partitionBy, or overwrite.`
  throw new ParquetError('SCHEMA_MISMATCH', reason)
}

/** The types of which a wider one may not hold every value. */
const MAY_NOT_FIT = /^(u?int64|timestamp|int96)$/

const leavesOf = (fields: Field[]): Leaf[] => indexLeaves(structuredClone(fields)).leaves
const typeOf = ({ field }: Leaf): string => JSON.stringify([field.type, 'unit' in field && field.unit, field.duration])

/** Reads those columns of `files` whose type changes from `before` to `after` in a way that a value might not survive. */
export async function checkValuesFit(
  files: StoredFile[],
  before: Field[],
  after: DatasetColumns,
  shared: Shared,
  options: DatasetWriteOptions,
): Promise<void> {
  const types = new Map(leavesOf(after.fields).map(leaf => [leafName(leaf).toLowerCase(), leaf]))
  const columns = leavesOf(before).flatMap(leaf => {
    const wider = types.get(leafName(leaf).toLowerCase())
    const isUnsure =
      wider && MAY_NOT_FIT.test(leaf.field.type) && typeOf(wider) !== typeOf(leaf) && !after.clashes.has(wider.path[0])
    return isUnsure ? [wider.path] : []
  })
  if (columns.length === 0) return
  const collection = new Collection(undefined, files.map(inputOf), after, shared)
  try {
    for await (const _ of streamBatches(collection, { ...readingOf(options), columns }));
  } catch (error) {
    const { code, column, source } = error as ParquetError
    if (code !== 'INVALID_VALUE' && code !== 'OUT_OF_RANGE') throw error
    const reason = `With these rows no type would hold all the values of ${quote(String(column))}, so the dataset could not be read.`
    throw new ParquetError('SCHEMA_MISMATCH', reason, { column, source, cause: error })
  }
}
