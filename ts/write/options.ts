import type { BackendName } from '../backend/contract.js'
import type { EncryptionOptions } from '../encryption/options.js'
import { type S3Options, s3Rule } from '../io/s3/options.js'
import { type SortColumn, sortRule } from '../plan/sort-column.js'
import { BACKEND_NAMES } from '../platform/select-backend.js'
import { invalidArgument, ParquetError } from '../support/errors.js'
import {
  abortSignal,
  arrayOf,
  callback,
  checkOptions,
  isBytes,
  isPlainObject,
  oneOf,
  positiveNumber,
  type Rule,
  type Rules,
  rule,
  secretObject,
  text,
} from '../support/validate.js'
import { utf8 } from '../table/strings.js'
import type { SchemaDescription } from './schema/schema-builder.js'

export const CODEC_NAMES = ['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'] as const
export const ENCODING_NAMES = ['plain', 'dictionary', 'delta', 'byte-stream-split', 'alp'] as const

export type CodecName = (typeof CODEC_NAMES)[number]
export type EncodingName = (typeof ENCODING_NAMES)[number]
/** `'compact'` stands for every standard encoding. */
export type EncodingCandidates = 'compact' | readonly EncodingName[]

export interface WriteProgress {
  rowsWritten: number
  bytesWritten: number
}

export interface WriteOptions<Row = unknown> {
  /** Without one, it is that of the first table, or is inferred from the values. */
  schema?: SchemaDescription<unknown, Row>
  /** `'snappy'` by default. */
  codec?: CodecName
  /** For ZSTD, gzip and Brotli. */
  level?: number
  rowGroupRows?: number
  /** The most that a row group's values take before they are encoded. */
  rowGroupBytes?: number
  /** The most that a page's values take before they are encoded. */
  pageBytes?: number
  /** Sorts the whole input, and records the order. */
  sortBy?: readonly (string | SortColumn)[]
  /** How much of the input a sort holds in memory before it spills to disk. */
  sortBytes?: number
  /** Where a sort spills to. */
  tempFolder?: string
  /** The columns to give one. */
  bloomFilters?: readonly string[]
  /** The candidates for every column, or for the columns named. `['plain', 'dictionary']` by default. */
  encodings?: EncodingCandidates | Record<string, EncodingCandidates | EncodingName>
  /** Bytes must be UTF-8. */
  metadata?: Record<string, string | Uint8Array | null>
  encryption?: EncryptionOptions
  s3?: S3Options
  backend?: BackendName | 'auto'
  threads?: number
  signal?: AbortSignal
  onProgress?: (progress: WriteProgress) => void
}

export interface WriteSummary {
  rows: number
  bytes: number
  rowGroups: number
}

const encodingNames = arrayOf(oneOf(...ENCODING_NAMES))

const recordOf =
  (each: Rule): Rule =>
  (value, name) => {
    if (!isPlainObject(value)) throw invalidArgument(name, 'an object', value)
    for (const [key, item] of Object.entries(value)) each(item, `${name}.${key}`)
  }

const encodings: Rule = (value, name) => {
  if (Array.isArray(value)) encodingNames(value, name)
  else if (isPlainObject(value))
    recordOf((names, inner) => names === 'compact' || encodingNames([names].flat(), inner))(value, name)
  else if (value !== 'compact') throw invalidArgument(name, "'compact', a list of encodings, or an object", value)
}

const utf8Bytes: Rule = (bytes, name) => {
  try {
    utf8.decode(bytes as Uint8Array)
  } catch {
    throw new ParquetError('INVALID_ARGUMENT', `The bytes of ${name} are not UTF-8. Store them as Base64 text.`)
  }
}

/** The format calls keys and values strings, and Polars and arrow-rs refuse a whole file for one that is not UTF-8. */
const metadata: Rule = (entries, name) => {
  recordOf((value, inner) => value === null || (isBytes(value) ? utf8Bytes : text)(value, inner))(entries, name)
  for (const key of Object.keys(entries as object)) text(key, `a key of ${name}`)
}

export const WRITE_RULES: Rules<WriteOptions> = {
  schema: rule('{ fields }, as defineSchema() or a table gives it', value => Array.isArray(Object(value).fields)),
  codec: oneOf(...CODEC_NAMES),
  level: rule('a whole number', Number.isInteger),
  rowGroupRows: positiveNumber,
  rowGroupBytes: positiveNumber,
  s3: s3Rule,
  encryption: secretObject,
  pageBytes: positiveNumber,
  sortBy: sortRule,
  sortBytes: positiveNumber,
  tempFolder: text,
  bloomFilters: arrayOf(text),
  encodings,
  metadata,
  backend: oneOf('auto', ...BACKEND_NAMES),
  threads: positiveNumber,
  signal: abortSignal,
  onProgress: callback,
}

const LEVELS: Partial<Record<CodecName, [number, number]>> = { zstd: [-7, 22], gzip: [0, 9], brotli: [0, 11] }

export function checkWriteOptions<Options extends Pick<WriteOptions, 'codec' | 'level'> = WriteOptions>(
  given: unknown,
  rules = WRITE_RULES as Rules<Options>,
): Options {
  const options = checkOptions(given, rules)
  const { codec = 'snappy', level } = options
  const range = LEVELS[codec]
  if (level === undefined || (range && level >= range[0] && level <= range[1])) return options
  throw invalidArgument(`the level of ${codec}`, range ? `a number from ${range[0]} to ${range[1]}` : 'none', level)
}
