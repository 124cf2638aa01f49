// The footer as users see it.
import { Codec, Encoding, isDictionaryEncoding, nameOf } from '../../format/enums.js'
import type { Schema } from '../../format/fields.js'
import { type Footer, firstPageOffset } from '../../format/footer.js'
import { type Leaf, leafName } from '../../format/schema.js'
import type { GeospatialStatistics, Statistics } from '../../format/structs.js'
import { storedValue, textOrBytes } from '../../table/stored-value.js'
import { correctionOf } from '../file/correction.js'

/** As the writer stated them. Bounds may be truncated, and from some writers wrong. */
export interface ColumnStatistics {
  min?: unknown
  max?: unknown
  nullCount?: number
  nanCount?: number
  distinctCount?: number
}

export interface ColumnChunkMetadata {
  /** As the `columns` option takes it. */
  path: string[]
  codec: string
  encodings: string[]
  /** Values and nulls. */
  valueCount: number
  byteOffset: number
  compressedBytes: number
  uncompressedBytes: number
  statistics?: ColumnStatistics
  /** The bounding box, and the WKB codes of the geometry types. */
  geospatial?: GeospatialStatistics
  hasDictionary: boolean
  hasBloomFilter: boolean
  hasPageIndex: boolean
}

export interface RowGroupMetadata {
  numRows: number
  sortedBy: { column: string; descending: boolean; nullsFirst: boolean }[]
  /** One for each leaf, but for any whose metadata is encrypted. Parsed on first use. */
  readonly columns: ColumnChunkMetadata[]
}

export interface FileMetadata {
  numRows: number
  schema: Schema
  byteLength: number
  footerBytes: number
  version?: number
  createdBy?: string
  /** A value that is not UTF-8 comes as bytes. */
  keyValue: Record<string, string | Uint8Array | null>
  rowGroups: RowGroupMetadata[]
}

function describeStatistics(footer: Footer, leaf: Leaf, stated: Statistics): ColumnStatistics {
  const { min = stated.signedMin, max = stated.signedMax, nullCount, nanCount, distinctCount } = stated
  const correction = correctionOf(footer, leaf)
  const boundOf = (stored: Uint8Array | undefined): unknown => {
    const bytes = stored && correction ? correction.bound(stored) : stored
    return bytes && storedValue(leaf.field, bytes)
  }
  const all = {
    min: boundOf(min),
    max: boundOf(max),
    nullCount,
    nanCount,
    distinctCount,
  }
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))
}

function describeChunk(footer: Footer, rowGroup: number, leaf: Leaf): ColumnChunkMetadata[] {
  const { meta, offsetIndexOffset, columnIndexOffset } = footer.rawChunk(rowGroup, leaf)
  if (!meta) return []
  const { encodings = [], statistics } = meta
  const chunk: ColumnChunkMetadata = {
    path: [...leaf.path],
    codec: nameOf(Codec, meta.codec),
    encodings: encodings.map(encoding => nameOf(Encoding, encoding)),
    valueCount: meta.levelCount,
    byteOffset: firstPageOffset(meta),
    compressedBytes: meta.compressedSize,
    uncompressedBytes: meta.uncompressedSize,
    hasDictionary: encodings.some(isDictionaryEncoding),
    hasBloomFilter: meta.bloomFilterOffset !== undefined,
    hasPageIndex: offsetIndexOffset !== undefined && columnIndexOffset !== undefined,
  }
  if (statistics) chunk.statistics = describeStatistics(footer, leaf, statistics)
  if (meta.geospatial) chunk.geospatial = meta.geospatial
  return [chunk]
}

function describeRowGroup(footer: Footer, rowGroup: number): RowGroupMetadata {
  const { rowCount, chunkPositions, sortingColumns = [] } = footer.rowGroups[rowGroup]
  let columns: ColumnChunkMetadata[] | undefined
  return {
    numRows: rowCount,
    sortedBy: sortingColumns.flatMap(({ leafIndex, descending, nullsFirst }) => {
      const leaf = footer.leaves[leafIndex]
      return leaf ? [{ column: leafName(leaf), descending, nullsFirst }] : []
    }),
    get columns() {
      columns ??= footer.leaves.slice(0, chunkPositions.length).flatMap(leaf => describeChunk(footer, rowGroup, leaf))
      return columns
    },
  }
}

export function describeFile(footer: Footer, byteLength: number): FileMetadata {
  const { version, createdBy, keyValues = [] } = footer.raw
  return {
    numRows: footer.rowCount,
    schema: { fields: [...footer.schema.fields] },
    byteLength,
    footerBytes: byteLength - footer.byteOffset,
    version,
    createdBy,
    keyValue: Object.fromEntries(keyValues.map(({ key, value }) => [key, value ? textOrBytes(value) : null])),
    rowGroups: footer.rowGroups.map((_, rowGroup) => describeRowGroup(footer, rowGroup)),
  }
}
