// Reads a file with the drop-in and with hyparquet itself.
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import * as theirs from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { expect } from 'vitest'
import * as ours from '../../ts/compat/hyparquet/index.ts'

/** The columns that hyparquet gets wrong, or cannot read. Other tests hold the engine to their right values. */
const WRONG_VALUES = {
  // It loses keys named __proto__.
  'column-names-dots-commas-proto-case.parquet': ['__proto__', 'size'],
  'maps-with-non-string-keys.parquet': ['by_text'],
  // It throws.
  'dictionary-pages-with-no-index-bits.parquet': ['never_set', 'null_page_between'],
  'duckdb-time-uuid-json-interval.parquet': ['span'],
  'nation.dict-malformed.parquet': ['name', 'comment_col'],
  // It gives dates in 4129 BC.
  'int96-negative-nanos-of-day.parquet': ['negative_nanos'],
  'int96_from_spark.parquet': ['a'],
  // It loses the keys of a map without values.
  'map_no_value.parquet': ['my_map_no_v'],
}

/** For each file whose metadata it gets wrong, a function that removes that part. */
const WRONG_METADATA = {
  // The bounds of decimals of varying length come as text.
  'stats-negative-decimals.parquet': ({ row_groups }) => {
    for (const { columns } of row_groups) columns[3].meta_data.statistics = undefined
  },
  // Fields that it does not understand come as raw Thrift.
  'dict-page-offset-zero.parquet': ({ row_groups }) => {
    row_groups[0].columns[0].meta_data.bloom_filter_length = undefined
  },
  'unknown-logical-type.parquet': ({ schema }) => {
    schema[2].logical_type = undefined
  },
}

export const load = path => new Uint8Array(readFileSync(path)).buffer

/** hyparquet scales decimals in two roundings, so their last digits are not compared. */
function rounded(value) {
  if (typeof value === 'number') return Number(value.toPrecision(13))
  if (Array.isArray(value)) return value.map(rounded)
  if (Object.prototype.toString.call(value) !== '[object Object]') return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rounded(item)]))
}

const hasDecimal = ({ element, children }) =>
  element.converted_type === 'DECIMAL' || element.logical_type?.type === 'DECIMAL' || children.some(hasDecimal)

export async function expectSameValues(path) {
  const file = load(path)
  const wrong = WRONG_VALUES[basename(path)] ?? []
  for (const column of ours.parquetSchema(ours.parquetMetadata(file)).children) {
    const { name } = column.element
    const options = { file, compressors, columns: [name] }
    const comparable = hasDecimal(column) ? rounded : rows => rows
    const actual = comparable(await ours.parquetReadObjects(options))
    const expected = await theirs.parquetReadObjects(options).then(comparable, error => error.message)
    if (wrong.includes(name)) expect.soft(actual, name).not.toEqual(expected)
    else expect.soft(actual, name).toEqual(expected)
  }
}

export function expectSameMetadata(path) {
  const [actual, expected] = [ours, theirs].map(library => {
    const metadata = library.parquetMetadata(load(path))
    WRONG_METADATA[basename(path)]?.(metadata)
    return rounded({ metadata, tree: library.parquetSchema(metadata) })
  })
  expect(actual).toEqual(expected)
}
