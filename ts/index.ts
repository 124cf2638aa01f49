export type { BackendName } from './backend/contract.js'
export { compact, deleteRows, openDataset, openSplit, type TypedDataset, vacuum, writeDataset } from './dataset/api.js'
export type {
  CompactReport,
  DatasetSize,
  DatasetSummary,
  DeleteReport,
  VacuumReport,
} from './dataset/change/reports.js'
export type { Dataset, DatasetFile } from './dataset/dataset.js'
export type {
  CompactOptions,
  CompactProgress,
  DatasetOptions,
  DatasetWriteOptions,
  DeleteOptions,
  HistoryOptions,
  SplitOptions,
  VacuumOptions,
} from './dataset/options.js'
export type { DatasetExplanation, FileExplanation } from './dataset/scan/explain.js'
export type { Split } from './dataset/scan/splits.js'
export type { TableInfo, TableVersion } from './dataset/tables/format.js'
export type { DecryptionOptions, EncryptionKey, EncryptionOptions } from './encryption/options.js'
export {
  openParquet,
  ParquetFile,
  readMetadata,
  readRows,
  readTable,
  type TypedParquetFile,
} from './file/parquet-file.js'
export type { FilterOf } from './file/typed.js'
export type { Box } from './format/box.js'
export type {
  DurationUnit,
  Field,
  ListField,
  MapField,
  PrimitiveField,
  Schema,
  StructField,
  TimeUnit,
} from './format/fields.js'
export type { Geometry } from './geo/wkb.js'
export type { S3Credentials, S3Options } from './io/s3/options.js'
export type { Destination, NodeWritable } from './io/sink.js'
export type { CustomSource, Source } from './io/source.js'
export type { Comparisons, Filter, Operand } from './plan/filter.js'
export type { ColumnSelector } from './plan/projection.js'
export type { SortColumn } from './plan/sort-column.js'
export { type BackendStatus, backends } from './platform/select-backend.js'
export type { ColumnExplanation, Explanation, RowGroupExplanation } from './query/explain/explain.js'
export type { AggregateOptions, AggregateValue } from './query/options.js'
export type { ColumnChunkMetadata, ColumnStatistics, FileMetadata, RowGroupMetadata } from './read/api/metadata.js'
export type { BatchOptions, OpenOptions, Progress, ReadOptions, TakeOptions } from './read/file/options.js'
export { configure, type Settings } from './support/configure.js'
export { type ErrorCode, ParquetError } from './support/errors.js'
export type { Limits } from './support/limits.js'
export type {
  BinaryChunk,
  BooleanChunk,
  ColumnChunk,
  DictionaryChunk,
  FixedChunk,
  ListChunk,
  NumericArray,
  StructChunk,
} from './table/chunk.js'
export { Column } from './table/column.js'
export { Decimal } from './table/decimal.js'
export { stringify } from './table/json.js'
export type { ValueOptions } from './table/scalars.js'
export { type ReadStats, type Row, Table, type TableMessage } from './table/table.js'
export { Timestamp } from './table/timestamp.js'
export type { Period, PeriodKey } from './table/truncate.js'
export {
  type ArrowTable,
  type Columns,
  createWriter,
  encodeParquet,
  type ParquetWriter,
  type WriteData,
  writeParquet,
} from './write/api.js'
export type {
  CodecName,
  EncodingCandidates,
  EncodingName,
  WriteOptions,
  WriteProgress,
  WriteSummary,
} from './write/options.js'
export {
  type ColumnType,
  defineSchema,
  type FieldDescription,
  type InputOf,
  type RowOf,
  type SchemaDescription,
  t,
} from './write/schema/schema-builder.js'
