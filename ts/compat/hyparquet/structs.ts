// Every field of the footer and the page indexes, with hyparquet's names, bigints and named enums.

import { Codec, Encoding, nameOf, PageType, PhysicalType, Repetition } from '../../format/enums.js'
import { ThriftReader } from '../../format/thrift/reader.js'
import * as thrift from '../../format/thrift/shape.js'
import { ThriftError } from '../../format/thrift/skip.js'
import { ParquetError } from '../../support/errors.js'
import { ALGORITHMS, BOUNDARY_ORDERS, CONVERTED_TYPES } from './enums.js'

/** How a value is stored, and what users get for it. */
export interface Form {
  shape: thrift.Shape<unknown>
  present(stored: never): unknown
}

type Members = Record<string, [id: number, form: Form]>

const asStored = (shape: Form['shape']): Form => ({ shape, present: stored => stored })
const [bool, i8, i32, double, string] = [thrift.bool, thrift.i8, thrift.i32, thrift.double, thrift.string].map(asStored)
const binary: Form = { shape: thrift.binary, present: (bytes: Uint8Array) => bytes.slice() }
const i64: Form = { shape: thrift.i64, present: BigInt }
const named = (table: Record<string, number>): Form => ({ shape: thrift.i32, present: value => nameOf(table, value) })
const listed = (names: readonly string[]): Form => ({ shape: thrift.i32, present: value => names[value] })
const list = ({ shape, present }: Form): Form => ({
  shape: thrift.list(shape),
  present: (items: never[]) => items.map(item => present(item)),
})

function struct(members: Members, required: string[] = []): Form {
  const entries = Object.entries(members)
  const shapes = Object.fromEntries(entries.map(([name, [id, { shape }]]) => [name, [id, shape] as const]))
  return {
    shape: thrift.struct('struct', Object.fromEntries(required.map(name => [name, shapes[name]])), shapes),
    present(stored: Record<string, never>) {
      const value: Record<string, unknown> = {}
      for (const [name, [, form]] of entries)
        value[name] = stored[name] === undefined ? undefined : form.present(stored[name])
      return value
    },
  }
}

function union(members: Members, present: (type: string, value: object) => unknown): Form {
  return {
    shape: struct(members).shape,
    present(stored: Record<string, never>) {
      const [type] = Object.keys(stored)
      return type && present(type, members[type][1].present(stored[type]) as object)
    },
  }
}

const empty = struct({})
const encoding = named(Encoding)
const unit = union({ MILLIS: [1, empty], MICROS: [2, empty], NANOS: [3, empty] }, type => type)
const time = struct({ isAdjustedToUTC: [1, bool], unit: [2, unit] })

const logicalType = union(
  {
    STRING: [1, empty],
    MAP: [2, empty],
    LIST: [3, empty],
    ENUM: [4, empty],
    DECIMAL: [5, struct({ scale: [1, i32], precision: [2, i32] })],
    DATE: [6, empty],
    TIME: [7, time],
    TIMESTAMP: [8, time],
    INTEGER: [10, struct({ bitWidth: [1, i8], isSigned: [2, bool] })],
    NULL: [11, empty],
    JSON: [12, empty],
    BSON: [13, empty],
    UUID: [14, empty],
    FLOAT16: [15, empty],
    VARIANT: [16, struct({ specification_version: [1, i8] })],
    GEOMETRY: [17, struct({ crs: [1, string] })],
    GEOGRAPHY: [18, struct({ crs: [1, string], algorithm: [2, listed(ALGORITHMS)] })],
    FILE: [19, empty],
  },
  (type, parameters) => ({ type, ...parameters }),
)

const schema = list(
  struct(
    {
      type: [1, named(PhysicalType)],
      type_length: [2, i32],
      repetition_type: [3, named(Repetition)],
      name: [4, string],
      num_children: [5, i32],
      converted_type: [6, listed(CONVERTED_TYPES)],
      scale: [7, i32],
      precision: [8, i32],
      field_id: [9, i32],
      logical_type: [10, logicalType],
    },
    ['name'],
  ),
)

const keyValues = list(struct({ key: [1, string], value: [2, string] }))

const statistics = struct({
  max: [1, binary],
  min: [2, binary],
  null_count: [3, i64],
  distinct_count: [4, i64],
  max_value: [5, binary],
  min_value: [6, binary],
  is_max_value_exact: [7, bool],
  is_min_value_exact: [8, bool],
})

const box = struct(
  Object.fromEntries(
    ['xmin', 'xmax', 'ymin', 'ymax', 'zmin', 'zmax', 'mmin', 'mmax'].map((name, index) => [name, [index + 1, double]]),
  ),
)

const columnMetadata = struct({
  type: [1, named(PhysicalType)],
  encodings: [2, list(encoding)],
  path_in_schema: [3, list(string)],
  codec: [4, named(Codec)],
  num_values: [5, i64],
  total_uncompressed_size: [6, i64],
  total_compressed_size: [7, i64],
  key_value_metadata: [8, keyValues],
  data_page_offset: [9, i64],
  index_page_offset: [10, i64],
  dictionary_page_offset: [11, i64],
  statistics: [12, statistics],
  encoding_stats: [13, list(struct({ page_type: [1, named(PageType)], encoding: [2, encoding], count: [3, i32] }))],
  bloom_filter_offset: [14, i64],
  bloom_filter_length: [15, i32],
  size_statistics: [
    16,
    struct({
      unencoded_byte_array_data_bytes: [1, i64],
      repetition_level_histogram: [2, list(i64)],
      definition_level_histogram: [3, list(i64)],
    }),
  ],
  geospatial_statistics: [17, struct({ bbox: [1, box], geospatial_types: [2, list(i32)] })],
})

const columnChunk = struct({
  file_path: [1, string],
  file_offset: [2, i64],
  meta_data: [3, columnMetadata],
  offset_index_offset: [4, i64],
  offset_index_length: [5, i32],
  column_index_offset: [6, i64],
  column_index_length: [7, i32],
  crypto_metadata: [8, empty],
  encrypted_column_metadata: [9, binary],
})

const rowGroup = struct(
  {
    columns: [1, list(columnChunk)],
    total_byte_size: [2, i64],
    num_rows: [3, i64],
    sorting_columns: [4, list(struct({ column_idx: [1, i32], descending: [2, bool], nulls_first: [3, bool] }))],
    file_offset: [5, i64],
    total_compressed_size: [6, i64],
    ordinal: [7, i32],
  },
  ['columns'],
)

export const FILE_METADATA = struct(
  {
    version: [1, i32],
    schema: [2, schema],
    num_rows: [3, i64],
    row_groups: [4, list(rowGroup)],
    key_value_metadata: [5, keyValues],
    created_by: [6, string],
  },
  ['schema', 'row_groups'],
)

/** The part of the footer that says what values mean. */
export const FILE_SCHEMA = struct({ schema: [2, schema], key_value_metadata: [5, keyValues] }, ['schema'])

export const COLUMN_INDEX = struct(
  {
    null_pages: [1, list(bool)],
    min_values: [2, list(binary)],
    max_values: [3, list(binary)],
    boundary_order: [4, listed(BOUNDARY_ORDERS)],
    null_counts: [5, list(i64)],
    repetition_level_histograms: [6, list(i64)],
    definition_level_histograms: [7, list(i64)],
  },
  ['min_values', 'max_values'],
)

export const OFFSET_INDEX = struct(
  {
    page_locations: [1, list(struct({ offset: [1, i64], compressed_page_size: [2, i32], first_row_index: [3, i64] }))],
    unencoded_byte_array_data_bytes: [2, list(i64)],
  },
  ['page_locations'],
)

/** Moves the cursor past the struct. */
export function readStruct<T>({ shape, present }: Form, bytes: Uint8Array, cursor = { offset: 0 }): T {
  const reader = new ThriftReader(bytes, cursor.offset)
  try {
    const value = present(reader.read(shape) as never)
    cursor.offset = reader.position
    return value as T
  } catch (error) {
    if (error instanceof ThriftError)
      throw new ParquetError('CORRUPT_METADATA', `The metadata is damaged: ${error.message}.`)
    throw error
  }
}
