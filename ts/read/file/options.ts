import type { BackendName } from '../../backend/contract.js'
import type { DecryptionOptions } from '../../encryption/options.js'
import type { HttpOptions } from '../../io/http/client.js'
import { type S3Options, s3Rule } from '../../io/s3/options.js'
import type { ExpectedField } from '../../plan/expected-schema.js'
import type { Filter } from '../../plan/filter.js'
import type { ColumnSelector } from '../../plan/projection.js'
import { type SortColumn, sortRule } from '../../plan/sort-column.js'
import { BACKEND_NAMES } from '../../platform/select-backend.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { DEFAULT_LIMITS, type Limits } from '../../support/limits.js'
import {
  abortSignal,
  callback,
  checkOptions,
  isPlainObject,
  isWhole,
  oneOf,
  positiveNumber,
  type Rules,
  rule,
  secretObject,
  text,
  upperBound,
  wholeNumber,
} from '../../support/validate.js'
import type { ValueOptions } from '../../table/scalars.js'

export interface Progress {
  /** Rows that have been gone through, of the `totalRows` that the read covers. */
  rowsRead: number
  totalRows: number
  bytesRead: number
}

export interface ReadOptions extends ValueOptions {
  /** Names, paths into nested data, or positions. Only these are fetched. */
  columns?: readonly ColumnSelector[]
  /** Row groups and pages that cannot match are skipped. */
  filter?: Filter
  /** Rows that tie keep their order. It may name columns that are not returned. */
  orderBy?: readonly (string | SortColumn)[]
  /** How much `orderBy` holds in memory before it spills to disk, and where to. */
  sortBytes?: number
  tempFolder?: string
  /** Both count rows that passed the filter. */
  offset?: number
  limit?: number
  /** One that is asked for by name never falls back. */
  backend?: BackendName | 'auto'
  /** The most jobs that run at once. */
  threads?: number
  signal?: AbortSignal
  onProgress?: (progress: Progress) => void
  limits?: Partial<Limits>
}

/** The options of a call that opens a source. */
export type OpenOptions = ReadOptions & HttpOptions & { s3?: S3Options; decryption?: DecryptionOptions }

export type TakeOptions = Omit<ReadOptions, 'filter' | 'orderBy' | 'sortBytes' | 'tempFolder' | 'offset' | 'limit'>

export interface BatchOptions extends ReadOptions {
  /** The most rows in one batch. */
  batchRows?: number
}

const LIMIT_RULES = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map(name => [name, upperBound])) as Rules<Limits>

const isPath = (value: unknown): boolean =>
  Array.isArray(value) && value.length > 0 && value.every(step => typeof step === 'string')

export const TAKE_RULES: Rules<TakeOptions> = {
  columns(value, name) {
    if (!Array.isArray(value)) throw invalidArgument(name, 'an array of names', value)
    for (const [index, selector] of value.entries()) {
      if (typeof selector === 'string' || isWhole(selector) || isPath(selector)) continue
      throw invalidArgument(`${name}[${index}]`, 'a name, an array of names or a position', selector)
    }
  },
  backend: oneOf('auto', ...BACKEND_NAMES),
  threads: positiveNumber,
  signal: abortSignal,
  onProgress: callback,
  limits: (value, name) => checkOptions(value, LIMIT_RULES, name),
  int64: oneOf('bigint', 'number'),
  decimal: oneOf('decimal', 'number'),
  timestamp: oneOf('timestamp', 'date'),
  binary: oneOf('bytes', 'string'),
  string: oneOf('string', 'bytes'),
  geometry: oneOf('wkb', 'geojson'),
}

export const READ_RULES: Rules<ReadOptions> = {
  ...TAKE_RULES,
  filter: rule('an object', isPlainObject),
  orderBy: sortRule,
  sortBytes: positiveNumber,
  tempFolder: text,
  offset: wholeNumber,
  limit: upperBound,
}

export const OPEN_RULES: Rules<OpenOptions> = {
  ...READ_RULES,
  headers(value, name) {
    // What was received is not shown, as it may be a token.
    if (typeof value !== 'object')
      throw new ParquetError('INVALID_ARGUMENT', `Expected an object or Headers for ${name}.`)
  },
  fetch: callback,
  s3: s3Rule,
  decryption: secretObject,
}

export const schemaRule = rule('a schema', value => Array.isArray(Object(value).fields))

export const BATCH_RULES: Rules<BatchOptions> = { ...READ_RULES, batchRows: positiveNumber }

/** Checked options over those that the file was opened with, and the default limits beneath both. */
export function resolveOptions<Options extends Partial<ReadOptions>>(
  given: unknown,
  rules: Rules<Options>,
  base: ReadOptions = {},
): Options & { limits: Limits } {
  const options = checkOptions(given, rules)
  // Objects that begin with a spread each get a hidden class of their own, so V8 would optimise every read anew.
  const limits = Object.assign({}, DEFAULT_LIMITS, base.limits, checkOptions(options.limits, LIMIT_RULES))
  return Object.assign({}, base, options, { limits })
}

export type ResolvedOptions = OpenOptions & { limits: Limits; schema?: { fields: readonly ExpectedField[] } }

/** What applies the `columns` option. A page that reads every column does not download it. */
export const loadProjection = lazy(() => import('../../plan/projection.js'))
