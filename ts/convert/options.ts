import { DATASET_RULES, DATASET_WRITE_RULES } from '../dataset/options.js'
import type { DatasetOptions, DatasetWriteOptions, Source } from '../index.js'
import { TAKE_RULES } from '../read/file/options.js'
import type { Limits } from '../support/limits.js'
import { arrayOf, flag, isPlainObject, oneOf, type Rules, rule, text, wholeNumber } from '../support/validate.js'
import { dateOrderOf } from './date-format.js'

export const FORMAT_NAMES = ['parquet', 'csv', 'tsv', 'jsonl', 'json', 'avro', 'arrow', 'arrows', 'orc'] as const
export const AVRO_CODECS = ['deflate', 'snappy', 'none'] as const

export type FormatName = (typeof FORMAT_NAMES)[number]

export interface ConvertProgress {
  /** Counted from 1. Some inputs are read once for their types, and again for their values. */
  pass: number
  /** Of this pass, from 0 to 1. */
  share: number
}

export interface ConvertOptions
  extends Omit<DatasetWriteOptions, 'onProgress' | 'replaceWhere'>,
    Pick<DatasetOptions, 'columns' | 'filter' | 'orderBy' | 'version' | 'asOf' | 'allowedLocations'> {
  /** In place of `filter`: a condition as people type it, such as `"country = 'DE' and total > 200"`. */
  where?: string
  /** As in `writeDataset`, or a condition on the columns of the output. */
  replaceWhere?: DatasetWriteOptions['replaceWhere'] | string
  /** By default, what the input's first bytes or its extension say. */
  from?: FormatName
  /** By default, what the output's extension says. */
  to?: FormatName
  /** A Parquet file, a dataset or a table, whose types the columns take unless `schema` names them. */
  like?: Source
  /** Between the cells of CSV input, or of the output if only that is CSV. */
  delimiter?: string
  /** Of CSV or JSON input, as `TextDecoder` names it. */
  encoding?: string
  /** False if CSV input has no row of names. */
  header?: boolean
  /** How many rows of CSV input come before the header. */
  skipRows?: number
  decimalMark?: '.' | ','
  /** The order of day, month and year in CSV input, as in `'DD/MM/YYYY'` or `'%m/%d/%y'`. */
  dateFormat?: string
  /** Cells of CSV input that stand for null, besides empty ones. */
  nullValues?: readonly string[]
  /** True reads every empty row of CSV as a row of nulls, and false none. */
  keepEmptyRows?: boolean
  /** Writes text to CSV exactly as stored, even where a spreadsheet would run it. */
  raw?: boolean
  /** The path of a file for the lines of JSON input that would otherwise stop the conversion. */
  badLines?: string
  avroCodec?: (typeof AVRO_CODECS)[number]
  /** What ORC and Parquet input may claim. */
  limits?: Partial<Limits>
  onProgress?: (progress: ConvertProgress) => void
}

function isEncoding(label: unknown): boolean {
  try {
    return typeof label === 'string' && !!new TextDecoder(label)
  } catch {
    return false
  }
}

const { columns, filter, orderBy, version, asOf, allowedLocations } = DATASET_RULES

export const CONVERT_RULES: Rules<ConvertOptions> = {
  ...DATASET_WRITE_RULES,
  columns,
  filter,
  where: text,
  replaceWhere: rule('a filter or a condition', value => typeof value === 'string' || isPlainObject(value)),
  orderBy,
  version,
  asOf,
  allowedLocations,
  like: rule('a Parquet file', value => value !== null && ['string', 'object'].includes(typeof value)),
  from: oneOf(...FORMAT_NAMES),
  to: oneOf(...FORMAT_NAMES),
  delimiter: rule(
    'one character other than a quote or a line end',
    value => typeof value === 'string' && /^[^"\r\n]$/.test(value),
  ),
  encoding: rule("an encoding such as 'windows-1252'", isEncoding),
  header: flag,
  skipRows: wholeNumber,
  decimalMark: oneOf('.', ','),
  dateFormat: rule("a pattern such as 'DD/MM/YYYY'", value => typeof value === 'string' && !!dateOrderOf(value)),
  nullValues: arrayOf(text),
  keepEmptyRows: flag,
  raw: flag,
  badLines: text,
  avroCodec: oneOf(...AVRO_CODECS),
  limits: TAKE_RULES.limits,
}

export const isDataset = ({ format, partitionBy, targetFileBytes, replaceWhere }: ConvertOptions): boolean =>
  !!(format ?? partitionBy ?? targetFileBytes) || replaceWhere !== undefined
