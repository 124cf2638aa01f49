// The structs of parquet.thrift, as hyparquet's users know them.
import type * as Enums from '../../format/enums.js'
import type { ALGORITHMS, BOUNDARY_ORDERS, CONVERTED_TYPES } from './enums.js'

export type ParquetType = keyof typeof Enums.PhysicalType
export type FieldRepetitionType = keyof typeof Enums.Repetition
export type Encoding = keyof typeof Enums.Encoding | 'GROUP_VAR_INT'
export type CompressionCodec = keyof typeof Enums.Codec
export type PageType = keyof typeof Enums.PageType
export type ConvertedType = (typeof CONVERTED_TYPES)[number]
export type BoundaryOrder = (typeof BOUNDARY_ORDERS)[number]
export type TimeUnit = 'MILLIS' | 'MICROS' | 'NANOS'

type Optional<Names extends string, Value> = { [Name in Names]?: Value }
type Marker<Name> = Name extends string ? { type: Name } : never

export type LogicalType =
  | Marker<
      'STRING' | 'ENUM' | 'JSON' | 'BSON' | 'UUID' | 'FILE' | 'DATE' | 'INTERVAL' | 'FLOAT16' | 'NULL' | 'LIST' | 'MAP'
    >
  | (Marker<'TIME' | 'TIMESTAMP'> & { unit: TimeUnit; isAdjustedToUTC: boolean })
  | { type: 'INTEGER'; isSigned: boolean; bitWidth: number }
  | { type: 'DECIMAL'; scale: number; precision: number }
  | { type: 'GEOMETRY'; crs?: string }
  | { type: 'GEOGRAPHY'; crs?: string; algorithm?: (typeof ALGORITHMS)[number] }
  | { type: 'VARIANT'; specification_version?: number }

export interface SchemaElement
  extends Optional<'type_length' | 'num_children' | 'scale' | 'precision' | 'field_id', number> {
  name: string
  type?: ParquetType
  repetition_type?: FieldRepetitionType
  logical_type?: LogicalType
  converted_type?: ConvertedType
}

export interface SchemaTree {
  element: SchemaElement
  path: string[]
  children: SchemaTree[]
  /** Of the elements in this subtree. */
  count: number
}

export interface KeyValue {
  key: string
  value?: string
}

export interface Statistics
  extends Optional<'min' | 'max' | 'min_value' | 'max_value', number | bigint | string | boolean | Date | Uint8Array>,
    Optional<'null_count' | 'distinct_count', bigint>,
    Optional<'is_min_value_exact' | 'is_max_value_exact', boolean> {}

export type BoundingBox = Record<`${'x' | 'y'}${'min' | 'max'}`, number> &
  Optional<`${'z' | 'm'}${'min' | 'max'}`, number>

export interface GeospatialStatistics {
  geospatial_types?: number[]
  bbox?: BoundingBox
}

export interface ColumnMetaData
  extends Record<'num_values' | 'total_uncompressed_size' | 'total_compressed_size' | 'data_page_offset', bigint>,
    Optional<`${'index_page' | 'dictionary_page' | 'bloom_filter'}_offset`, bigint> {
  path_in_schema: string[]
  type: ParquetType
  codec: CompressionCodec
  encodings: Encoding[]
  encoding_stats?: { page_type: PageType; encoding: Encoding; count: number }[]
  bloom_filter_length?: number
  key_value_metadata?: KeyValue[]
  statistics?: Statistics
  geospatial_statistics?: GeospatialStatistics
  size_statistics?: { unencoded_byte_array_data_bytes?: bigint } & Optional<`${Level}_level_histogram`, bigint[]>
}

type Level = 'repetition' | 'definition'
type Index = 'offset_index' | 'column_index'

export interface ColumnChunk extends Optional<`${Index}_offset`, bigint>, Optional<`${Index}_length`, number> {
  meta_data?: ColumnMetaData
  file_offset: bigint
  file_path?: string
  crypto_metadata?: Record<string, never>
  encrypted_column_metadata?: Uint8Array
}

export interface RowGroup extends Optional<'file_offset' | 'total_compressed_size', bigint> {
  num_rows: bigint
  total_byte_size: bigint
  columns: ColumnChunk[]
  ordinal?: number
  sorting_columns?: { column_idx: number; descending: boolean; nulls_first: boolean }[]
}

export interface FileMetaData {
  num_rows: bigint
  schema: SchemaElement[]
  row_groups: RowGroup[]
  version: number
  metadata_length: number
  created_by?: string
  key_value_metadata?: KeyValue[]
}

export interface OffsetIndex {
  page_locations: { first_row_index: bigint; offset: bigint; compressed_page_size: number }[]
  unencoded_byte_array_data_bytes?: bigint[]
}

export interface ColumnIndex extends Optional<'null_counts' | `${Level}_level_histograms`, bigint[]> {
  boundary_order: BoundaryOrder
  null_pages: boolean[]
  /** Declared as hyparquet declares them, though in both they are converted values. */
  min_values: Uint8Array[]
  max_values: Uint8Array[]
}

interface PageValues {
  num_values: number
  encoding: Encoding
}

export interface DictionaryPageHeader extends PageValues {
  is_sorted?: boolean
}

export interface DataPageHeader extends PageValues, Record<`${Level}_level_encoding`, Encoding> {
  statistics?: Statistics
}

export interface PageHeader extends Record<`${'un' | ''}compressed_page_size`, number> {
  type: PageType
  crc?: number
  dictionary_page_header?: DictionaryPageHeader
  index_page_header?: Record<string, never>
  data_page_header?: DataPageHeader
  data_page_header_v2?: PageValues &
    Record<'num_nulls' | 'num_rows' | `${Level}_levels_byte_length`, number> & {
      is_compressed?: boolean
      statistics?: Statistics
    }
}
