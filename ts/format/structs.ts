// The structs of parquet.thrift. A field is required here only if reading cannot do without it.
import { binary, bool, double, type Infer, i8, i32, i64, list, string, struct, structPosition } from './thrift/shape.js'

const Empty = struct('marker', {})
const TimeUnit = struct('TimeUnit', {}, { MILLIS: [1, Empty], MICROS: [2, Empty], NANOS: [3, Empty] })
const TimeType = struct('TimeType', { isAdjustedToUtc: [1, bool], unit: [2, TimeUnit] })

const LogicalType = struct(
  'LogicalType',
  {},
  {
    STRING: [1, Empty],
    MAP: [2, Empty],
    LIST: [3, Empty],
    ENUM: [4, Empty],
    DECIMAL: [5, struct('DecimalType', { scale: [1, i32], precision: [2, i32] })],
    DATE: [6, Empty],
    TIME: [7, TimeType],
    TIMESTAMP: [8, TimeType],
    INTEGER: [10, struct('IntType', { bitWidth: [1, i8], isSigned: [2, bool] })],
    UNKNOWN: [11, Empty],
    JSON: [12, Empty],
    BSON: [13, Empty],
    UUID: [14, Empty],
    FLOAT16: [15, Empty],
    VARIANT: [16, struct('VariantType', {}, { version: [1, i8] })],
    FILE: [19, Empty],
    GEOMETRY: [17, struct('GeometryType', {}, { crs: [1, string] })],
    GEOGRAPHY: [18, struct('GeographyType', {}, { crs: [1, string], algorithm: [2, i32] })],
  },
)
export type LogicalType = Infer<typeof LogicalType>

export const SchemaElement = struct(
  'SchemaElement',
  { name: [4, string] },
  {
    type: [1, i32],
    typeLength: [2, i32],
    repetition: [3, i32],
    childCount: [5, i32],
    convertedType: [6, i32],
    scale: [7, i32],
    precision: [8, i32],
    fieldId: [9, i32],
    logicalType: [10, LogicalType],
  },
)
export type SchemaElement = Infer<typeof SchemaElement>

const Statistics = struct(
  'Statistics',
  {},
  {
    signedMax: [1, binary],
    signedMin: [2, binary],
    nullCount: [3, i64],
    distinctCount: [4, i64],
    max: [5, binary],
    min: [6, binary],
    isMaxExact: [7, bool],
    isMinExact: [8, bool],
    nanCount: [9, i64],
  },
)
export type Statistics = Infer<typeof Statistics>

const BoundingBox = struct(
  'BoundingBox',
  {},
  {
    xmin: [1, double],
    xmax: [2, double],
    ymin: [3, double],
    ymax: [4, double],
    zmin: [5, double],
    zmax: [6, double],
    mmin: [7, double],
    mmax: [8, double],
  },
)
const GeospatialStatistics = struct('GeospatialStatistics', {}, { box: [1, BoundingBox], types: [2, list(i32)] })
export type GeospatialStatistics = Infer<typeof GeospatialStatistics>

const KeyValue = struct('KeyValue', { key: [1, string] }, { value: [2, binary] })

export const ColumnMetaData = struct(
  'ColumnMetaData',
  {
    type: [1, i32],
    codec: [4, i32],
    levelCount: [5, i64],
    uncompressedSize: [6, i64],
    compressedSize: [7, i64],
    dataPageOffset: [9, i64],
  },
  {
    encodings: [2, list(i32)],
    dictionaryPageOffset: [11, i64],
    statistics: [12, Statistics],
    encodingStats: [13, list(struct('PageEncodingStats', { pageType: [1, i32], encoding: [2, i32], count: [3, i32] }))],
    bloomFilterOffset: [14, i64],
    bloomFilterLength: [15, i32],
    geospatial: [17, GeospatialStatistics],
  },
)
export type ColumnMetaData = Infer<typeof ColumnMetaData>

export const StoredChunk = struct(
  'ColumnChunk',
  {},
  {
    filePath: [1, string],
    meta: [3, ColumnMetaData],
    offsetIndexOffset: [4, i64],
    offsetIndexLength: [5, i32],
    columnIndexOffset: [6, i64],
    columnIndexLength: [7, i32],
    cryptoMetadata: [8, Empty],
  },
)
export type StoredChunk = Infer<typeof StoredChunk>

const SortingColumn = struct('SortingColumn', { leafIndex: [1, i32], descending: [2, bool], nullsFirst: [3, bool] })

export const RowGroup = struct(
  'RowGroup',
  { chunkPositions: [1, list(structPosition)], rowCount: [3, i64] },
  {
    sortingColumns: [4, list(SortingColumn)],
  },
)
export type RowGroup = Infer<typeof RowGroup>

export const ColumnOrder = struct(
  'ColumnOrder',
  {},
  { TYPE_ORDER: [1, Empty], IEEE_754_TOTAL_ORDER: [2, Empty], INT96_TIMESTAMP_ORDER: [3, Empty] },
)

export type ColumnOrder = Infer<typeof ColumnOrder>

export const FileMetaData = struct(
  'FileMetaData',
  { schema: [2, list(SchemaElement)], rowGroups: [4, list(RowGroup)] },
  {
    version: [1, i32],
    rowCount: [3, i64],
    keyValues: [5, list(KeyValue)],
    createdBy: [6, string],
    orderPositions: [7, list(structPosition)],
    algorithm: [8, Empty],
  },
)
export type FileMetaData = Infer<typeof FileMetaData>
