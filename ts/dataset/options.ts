import type { Filter } from '../plan/filter.js'
import {
  OPEN_RULES,
  type OpenOptions,
  type ResolvedOptions,
  schemaRule,
  TAKE_RULES,
  type TakeOptions,
} from '../read/file/options.js'
import { arrayOf, callback, flag, isDate, oneOf, positiveNumber, type Rules, rule } from '../support/validate.js'
import { keyRule, type PeriodKey } from '../table/truncate.js'
import { REWRITE_RULES, type RewriteOptions } from '../write/encrypt/rewrite.js'
import { WRITE_RULES, type WriteOptions } from '../write/options.js'
import type { SchemaDescription } from '../write/schema/schema-builder.js'

export interface DatasetOptions extends OpenOptions {
  /** The types of some partition keys, or false to take no folder for a partition. */
  partitioning?: SchemaDescription | false
  /**
   * The types of some columns. Each file's values are converted to them exactly, or give an error. A whole schema of
   * `defineSchema` also types the rows, and `{ fields: schema.fields }` leaves them untyped.
   */
  schema?: { fields: SchemaDescription['fields']; read?: undefined }
  /** Of a table: a Delta version, an Iceberg snapshot id or a Hudi instant. */
  version?: number | bigint
  /** Of a table: its state at this time. */
  asOf?: Date
  /** Folders, prefixes and URLs outside a table whose files its log may name. */
  allowedLocations?: readonly (string | URL)[]
}

export type ResolvedDatasetOptions = DatasetOptions & ResolvedOptions

export interface SplitOptions extends Pick<TakeOptions, 'columns' | 'signal'> {
  filter?: Filter
  /** About how much of the files one split covers. */
  splitBytes?: number
}

export interface HistoryOptions {
  /** The most versions to give. */
  limit?: number
  signal?: AbortSignal
}

export interface DatasetWriteOptions<Row = unknown> extends WriteOptions<Row>, RewriteOptions {
  /** Starts a Delta table. A folder that is one needs no such option. */
  format?: 'delta'
  /** Top-level columns, which become folders and leave the files, or periods of a column that stays. */
  partitionBy?: readonly (string | PeriodKey)[]
  /** The size at which a file ends and the next begins. */
  targetFileBytes?: number
  /** Replaces every Parquet file of the dataset, or only those of the partitions that get rows. */
  overwrite?: boolean | 'partitions'
  /** Removes the rows that pass it in the same commit. Every new row must pass it. */
  replaceWhere?: Filter
}

export interface DeleteOptions
  extends Pick<WriteOptions, 'encryption' | 'backend' | 'threads' | 'signal' | 'sortBytes' | 'tempFolder' | 's3'>,
    RewriteOptions {
  /** Counts the rows, and changes nothing. */
  dryRun?: boolean
}

export interface CompactProgress {
  filesDone: number
  totalFiles: number
  rowsDone: number
  totalRows: number
}

export interface CompactOptions extends Omit<WriteOptions, 'schema' | 'onProgress'>, RewriteOptions {
  targetFileBytes?: number
  /** Reports what would be merged, and changes nothing. */
  dryRun?: boolean
  onProgress?: (progress: CompactProgress) => void
}

export interface VacuumOptions extends Pick<WriteOptions, 's3' | 'signal'> {
  /** How long a file stays after it has left the table. By default what the table says, or a week. */
  retentionHours?: number
  /** Allows a retention below the table's. That is safe only while nothing else reads or writes the table. */
  force?: boolean
  /** Lists the files, and deletes nothing. */
  dryRun?: boolean
}

export const DATASET_RULES: Rules<DatasetOptions> = {
  ...OPEN_RULES,
  schema: schemaRule,
  version: rule('a safe integer or a bigint', value => Number.isSafeInteger(value) || typeof value === 'bigint'),
  asOf: rule('a valid Date', value => isDate(value) && !Number.isNaN(value.getTime())),
  allowedLocations: arrayOf(
    rule('a folder or a URL', value => value instanceof URL || (typeof value === 'string' && value !== '')),
  ),
  partitioning: rule('a schema, or false', value => value === false || Array.isArray(Object(value).fields)),
}

export const SPLIT_RULES: Rules<SplitOptions> = {
  columns: TAKE_RULES.columns,
  signal: TAKE_RULES.signal,
  filter: OPEN_RULES.filter,
  splitBytes: positiveNumber,
}

export const HISTORY_RULES: Rules<HistoryOptions> = { limit: OPEN_RULES.limit, signal: TAKE_RULES.signal }

export const DATASET_WRITE_RULES: Rules<DatasetWriteOptions> = {
  ...WRITE_RULES,
  ...REWRITE_RULES,
  format: oneOf('delta'),
  partitionBy: arrayOf(keyRule),
  replaceWhere: OPEN_RULES.filter,
  targetFileBytes: positiveNumber,
  overwrite: rule("true, false or 'partitions'", value => typeof value === 'boolean' || value === 'partitions'),
}

const { schema: _schema, ...OUTPUT_RULES } = WRITE_RULES

const { encryption, backend, threads, signal, sortBytes, tempFolder, s3 } = WRITE_RULES

export const DELETE_RULES: Rules<DeleteOptions> = {
  encryption,
  backend,
  threads,
  signal,
  sortBytes,
  tempFolder,
  s3,
  ...REWRITE_RULES,
  dryRun: flag,
}

export const COMPACT_RULES: Rules<CompactOptions> = {
  ...OUTPUT_RULES,
  ...REWRITE_RULES,
  targetFileBytes: positiveNumber,
  dryRun: flag,
  onProgress: callback,
}

export const VACUUM_RULES: Rules<VacuumOptions> = {
  s3,
  signal,
  retentionHours: rule('a number of hours, or 0', value => Number.isFinite(value) && (value as number) >= 0),
  force: flag,
  dryRun: flag,
}
