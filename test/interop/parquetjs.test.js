import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import real from '@dsnp/parquetjs'
import { expect, test } from 'vitest'
import ours from '../../ts/compat/parquetjs/index.ts'
import { readMetadata } from '../../ts/index.ts'
import { FOLDERS_WITH_VALUES } from '../support/corpus.js'

const SUFFIX = '.parquet.json.gz'

/** The files at which @dsnp/parquetjs throws, by cause. */
const REFUSED = Object.values({
  zstd: [
    'byte_stream_split.zstd',
    'delta_length_byte_array',
    'nested_structs.rust',
    'page_v2_empty_compressed',
    'geography-lines',
    'geography-points',
    'geography-polygons',
    'v2-pages-nulls-at-every-nesting-level',
  ],
  lz4: [
    'hadoop_lz4_compressed',
    'hadoop_lz4_compressed_larger',
    'non_hadoop_lz4_compressed',
    'lz4_raw_compressed',
    'lz4_raw_compressed_larger',
  ],
  encodings: [
    'byte_stream_split_extended.gzip',
    'datapage_v2.snappy',
    'delta_binary_packed',
    'delta_byte_array',
    'delta_encoding_optional_column',
    'delta_encoding_required_column',
    'strings-with-bom-nul-astral',
  ],
  pages: ['datapage_v2_empty_datapage.snappy', 'rle_boolean_encoding'],
  schemas: ['column-names-dots-commas-proto-case', 'decimals-negative-up-to-76-digits'],
}).flat()

/** The columns in which the two differ. */
const DIFFERENT = {
  // It drops the day of an INT96.
  alltypes_dictionary: ['timestamp_col'],
  alltypes_plain: ['timestamp_col'],
  'alltypes_plain.snappy': ['timestamp_col'],
  alltypes_tiny_pages: ['timestamp_col'],
  alltypes_tiny_pages_plain: ['timestamp_col'],
  int96_from_spark: ['a'],
  'int96-negative-nanos-of-day': ['usual', 'negative_nanos'],
  // It repeats a dictionary's first entry.
  'nation.dict-malformed': ['name', 'comment_col'],
  // It reads unsigned integers as signed, and rounds up before 1970. An invalid Date, in both, equals nothing.
  'duckdb-time-uuid-json-interval': ['u32', 'u64', 'day', 'zoned'],
  // It rounds times before 1970 up.
  'timestamps-before-1970-and-year-9999': ['us_utc', 'us_local'],
  // We do not keep the bits of a FLOAT16 NaN.
  floating_orders_nan_count: ['float16_ieee754', 'float16_typedef'],
}

const files = FOLDERS_WITH_VALUES.flatMap(folder =>
  readdirSync(folder)
    .filter(file => file.endsWith(SUFFIX))
    .map(file => file.slice(0, -SUFFIX.length))
    .map(name => [name, join(folder, `${name}.parquet`)]),
)

async function rowsOf({ ParquetReader }, path) {
  const reader = await ParquetReader.openFile(path)
  const rows = []
  try {
    for await (const row of reader) rows.push(row)
  } finally {
    await reader.close()
  }
  return rows
}

test.each(files)('%s reads as in @dsnp/parquetjs', async (name, path) => {
  const rows = await rowsOf(ours, path)
  expect(rows).toHaveLength((await readMetadata(path)).numRows)
  if (REFUSED.includes(name)) return expect(rowsOf(real, path)).rejects.toBeDefined()
  const theirs = await rowsOf(real, path)
  expect(rows).toHaveLength(theirs.length)
  const differs = column => rows.some((row, index) => !isDeepStrictEqual(row[column], theirs[index][column]))
  expect(Object.keys({ ...rows[0], ...theirs[0] }).filter(differs)).toEqual(DIFFERENT[name] ?? [])
})
