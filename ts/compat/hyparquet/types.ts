// Options and results.
import type { Row } from '../../table/table.js'
import type { CompressionCodec, Encoding, FileMetaData, KeyValue, SchemaElement } from './metadata-types.js'

/** The key of a row's position in its file, with `includeRowIndex`. */
export const rowIndex: unique symbol = Symbol('rowIndex')

type Value = Row[string]

export type Awaitable<T> = T | Promise<T>
export type ParquetRow = Row & { readonly [rowIndex]?: number }
export type DecodedArray =
  Value[] | Uint8Array | Int32Array | Uint32Array | BigInt64Array | BigUint64Array | Float32Array | Float64Array
export type Compressors = Partial<Record<CompressionCodec, (input: Uint8Array, outputLength: number) => Uint8Array>>

export interface AsyncBuffer {
  byteLength: number
  slice(start: number, end?: number): Awaitable<ArrayBuffer>
}

export interface DataReader {
  view: DataView
  offset: number
}

export type ParquetParsers = Record<`timestampFrom${'Milli' | 'Micro' | 'Nano'}seconds`, (ticks: bigint) => Value> &
  Record<`${'string' | 'json' | 'uuid' | 'geometry' | 'geography'}FromBytes`, (bytes: Uint8Array) => Value> & {
    dateFromDays(days: number): Value
  }

export interface MetadataOptions {
  parsers?: Partial<ParquetParsers>
  /** False leaves the columns that GeoParquet metadata names as plain byte arrays. */
  geoparquet?: boolean
}

type Operand = string | number | bigint | boolean | object | null | undefined
type Operators = Partial<Record<'$eq' | '$ne' | '$lt' | '$lte' | '$gt' | '$gte', Operand>> & {
  $in?: Operand[]
  $nin?: Operand[]
  $not?: Operators
}

export type ParquetQueryFilter =
  | { [column: string]: Operators }
  | { $and: ParquetQueryFilter[] }
  | { $or: ParquetQueryFilter[] }
  | { $nor: ParquetQueryFilter[] }

export interface ParquetRowRange {
  readonly rowStart: number
  readonly rowEnd: number
}

interface Run {
  columnData: DecodedArray
  rowStart: number
  rowEnd: number
}

export interface ColumnData extends Run {
  columnName: string
}

export interface SubColumnData extends Run {
  pathInSchema: string[]
}

export interface SourceOptions extends MetadataOptions {
  file: AsyncBuffer
  metadata?: FileMetaData
  columns?: string[]
  rowStart?: number
  rowEnd?: number
  /** False compares with `==`. */
  filterStrict?: boolean
  /** False leaves byte arrays without an annotation as bytes. */
  utf8?: boolean
  /** These four have no effect: codecs are built in, and indexes are used where they help. */
  compressors?: Compressors
  useOffsetIndex?: boolean
  useBloomFilters?: boolean
  usePageIndex?: boolean
}

export interface BaseParquetReadOptions extends SourceOptions {
  filter?: ParquetQueryFilter
  includeRowIndex?: boolean
  onChunk?: (chunk: ColumnData) => void
  onPage?: (page: SubColumnData) => void
}

export type ParquetReadOptions = BaseParquetReadOptions &
  (
    | { rowFormat?: 'array'; onComplete?: (rows: Value[][]) => void }
    | { rowFormat: 'object'; onComplete?: (rows: ParquetRow[]) => void }
  )

export interface ParquetScanOptions extends SourceOptions {
  /** Narrows `ranges`, and filters no values. */
  pruningFilter?: ParquetQueryFilter
}

export interface ParquetScanColumnOptions extends ParquetRowRange {
  column: string
}

export interface ParquetScan {
  metadata: FileMetaData
  ranges: readonly ParquetRowRange[]
  readColumn(options: ParquetScanColumnOptions): Promise<DecodedArray>
}

/** Declared for programs that import it. No public function gives one. */
export interface AsyncRowGroup {
  groupStart: number
  groupRows: number
  selectStart?: number
  selectEnd?: number
  asyncColumns: { pathInSchema: string[]; data: Promise<{ skipped: number; data: DecodedArray[] }> }[]
}

export type BasicType =
  | 'BOOLEAN'
  | 'INT32'
  | 'INT64'
  | 'FLOAT'
  | 'DOUBLE'
  | 'FLOAT16'
  | 'BYTE_ARRAY'
  | 'STRING'
  | 'JSON'
  | 'UUID'
  | 'TIMESTAMP'
  | 'GEOMETRY'
  | 'GEOGRAPHY'
  | 'VARIANT'

export interface ColumnSource {
  name: string
  data: DecodedArray
  type?: BasicType
  nullable?: boolean
  codec?: CompressionCodec
  encoding?: Encoding
  bloomFilter?: boolean | { fpp?: number; maxBytes?: number }
  /** These four have no effect. */
  statistics?: boolean
  columnIndex?: boolean
  offsetIndex?: boolean
  shredding?: unknown
}

export interface ParquetWriteOptions {
  columnData: ColumnSource[]
  schema?: SchemaElement[]
  codec?: CompressionCodec
  /** For codecs other than SNAPPY, LZ4_RAW and UNCOMPRESSED. */
  compressors?: Partial<Record<CompressionCodec, (input: Uint8Array) => Uint8Array>>
  /** Of a list, the last size repeats. */
  rowGroupSize?: number | number[]
  pageSize?: number
  kvMetadata?: KeyValue[]
  /** These four have no effect. */
  createdBy?: string
  statistics?: boolean
  statisticsTruncateLength?: number
  dictionarySize?: number
}
