// Rows into the files of a table, by the route that every write takes.
import type { Field } from '../../../../format/fields.js'
import { indexLeaves, leafName } from '../../../../format/schema.js'
import type { Filter } from '../../../../plan/filter.js'
import { streamBatches } from '../../../../read/api/results.js'
import type { Batch } from '../../../../table/chunk.js'
import type { Row, Table } from '../../../../table/table.js'
import { CategoryOrders } from '../../../../write/encode/categories.js'
import type { Plan } from '../../../../write/input/intake.js'
import { inTodaysCalendar } from '../../../../write/metadata/spark.js'
import type { CodecName } from '../../../../write/options.js'
import { resolveFields } from '../../../../write/schema/fields.js'
import { readingOf } from '../../../change/contents.js'
import type { WrittenFile } from '../../../change/file-series.js'
import { keyNameOf } from '../../../change/keys.js'
import { newNames } from '../../../change/names.js'
import type { Staging } from '../../../change/partitioner.js'
import { folderPart } from '../../../change/survey.js'
import { writeFiles } from '../../../change/write-files.js'
import type { PartitionText } from '../../../list/partitions.js'
import type { DatasetWriteOptions } from '../../../options.js'
import { constantChunk } from '../../../schema/adapt.js'
import type { AddFile } from '../actions.js'
import { conform, keysFor } from './conform.js'
import { fileFieldsOf, rowFieldsOf, storedFields, storedKeysOf } from './definition.js'
import { CHANGE_DATA, type Definition, propertyOf } from './features.js'
import { partitionValuesOf } from './partitions.js'
import { collect, type OpenTable } from './table.js'
import type { DeltaTransaction } from './transaction.js'
import { named } from './types.js'

export interface NewFiles {
  files: WrittenFile[]
  adds: AddFile[]
}

const CODECS = new Map<string | undefined, CodecName>([
  ['uncompressed', 'none'],
  ['none', 'none'],
  ['snappy', 'snappy'],
  ['gzip', 'gzip'],
  ['lz4_raw', 'lz4'],
  ['zstd', 'zstd'],
])

const codecOf = (table: Definition): CodecName | undefined =>
  CODECS.get(propertyOf(table, 'delta.parquet.compression.codec')?.toLowerCase())

/** The log states the columns, so what a source's footer says of them is not carried over. */
const planOf = (fields: Field[], { metadata = {} }: DatasetWriteOptions): Plan => ({
  fields,
  isInferred: false,
  categories: new CategoryOrders(fields),
  source: undefined,
  describe: async () => inTodaysCalendar(metadata),
})

/** `definition` is the table as the new files need it. */
export async function writeRows(
  { definition: old, state }: OpenTable,
  transaction: DeltaTransaction,
  data: unknown,
  options: DatasetWriteOptions,
): Promise<NewFiles & { definition: Definition }> {
  const replacesAll = options.overwrite === true || state.version < 0
  const partitionBy = keysFor(old, options, replacesAll)
  const values = new Map<string, AddFile['partitionValues']>()
  const name = newNames()
  let definition = old
  let keys: Field[]
  const staging: Staging = {
    transaction,
    conform(plan, first) {
      const conformity = conform(old, { plan, first, partitionBy, replacesAll })
      keys = storedKeysOf(conformity.table)
      definition = conformity.table
      return { ...conformity, plan: planOf(conformity.fields, options) }
    },
    storedAs: fields => storedFields(definition, fields),
    names(partition, index) {
      const stored: PartitionText = partition.map(([, text], at) => [keys[at].name, text])
      const path = name(stored, index)
      values.set(path, partitionValuesOf(partition, keys))
      return path
    },
  }
  const derived = partitionBy.flatMap(key => (typeof key === 'string' ? [] : { name: keyNameOf(key) }))
  const expected = state.version < 0 ? undefined : rowFieldsOf(old).filter(field => !named(derived, field.name))
  const { files } = await writeFiles(staging, data, { ...options, codec: options.codec ?? codecOf(old) }, expected)
  const adds = await transaction.describe(definition, files, path => values.get(path) ?? {})
  return { files, adds, definition }
}

/** Options that come from an old file may name columns that the table has dropped, or keeps in its log. */
export function forColumnsOf(table: Definition, options: DatasetWriteOptions): DatasetWriteOptions {
  const names = new Set(indexLeaves(fileFieldsOf(table)).leaves.map(leafName))
  return {
    ...options,
    bloomFilters: options.bloomFilters?.filter(name => names.has(name)),
    sortBy: options.sortBy?.filter(key => names.has(typeof key === 'string' ? key : key.column)),
  }
}

interface Copy {
  /** The table's own by default. */
  definition?: Definition
  filter?: Filter
  /** Set for a change data file, whose rows say what became of them. */
  changeType?: 'insert' | 'delete'
  onRows?(rowCount: number): void
}

/** The rows of some files of one partition, or those that pass `filter`, in new files beside them. */
export async function rewrite(
  table: OpenTable,
  transaction: DeltaTransaction,
  old: AddFile[],
  options: DatasetWriteOptions,
  { definition = table.definition, filter, changeType, onRows }: Copy,
): Promise<NewFiles> {
  const fields = fileFieldsOf(definition)
  const reading = { ...readingOf(options), filter, columns: fields.map(({ name }) => [name]) }
  async function* tables(): AsyncGenerator<Table> {
    for await (const rows of streamBatches<Row>(collect(table, definition, old), reading)) {
      yield rows
      onRows?.(rows.numRows)
    }
  }
  const extra = changeType ? resolveFields([{ name: '_change_type', type: 'string', nullable: true }]) : []
  const adapt = async ({ rowCount, columns }: Batch): Promise<Batch> => ({
    rowCount,
    columns: [...columns, ...extra.map(field => constantChunk(field, changeType, rowCount))],
  })
  const staging: Staging = {
    transaction,
    names: newNames((changeType ? `${CHANGE_DATA}/` : '') + folderPart(table.state.keyOf(old[0]))),
    conform: () => ({ plan: planOf([...fields, ...extra], options), partitionBy: [], adapt }),
    storedAs: () => [...storedFields(definition, fields), ...extra],
  }
  const { files } = await writeFiles(staging, tables(), { ...options, schema: { fields } })
  return { files, adds: await transaction.describe(definition, files, () => old[0].partitionValues ?? {}) }
}
