// The structs of the footer with the fields that a writer owes to other readers, and that ours passes over.
import * as Read from './structs.js'
import { extend, type Infer, i32, i64, list, type Shape, string, Wire } from './thrift/shape.js'

/** A struct that has been written already; as bytes, the metadata of many row groups takes little memory. */
const written: Shape<Uint8Array> = { kind: 'position', wire: Wire.STRUCT }

export const ColumnMetaData = extend(Read.ColumnMetaData, { path: [3, list(string)] })

export const StoredChunk = extend(Read.StoredChunk, { fileOffset: [2, i64], meta: [3, ColumnMetaData] })
export type StoredChunk = Infer<typeof StoredChunk>

export const RowGroup = extend(Read.RowGroup, {
  chunkPositions: [1, list(written)],
  uncompressedSize: [2, i64],
  byteOffset: [5, i64],
  compressedSize: [6, i64],
})
export type RowGroup = Infer<typeof RowGroup>

export const FileMetaData = extend(Read.FileMetaData, {
  columnOrders: [7, list(Read.ColumnOrder)],
  version: [1, i32],
  rowCount: [3, i64],
  rowGroups: [4, list(written)],
})
export type FileMetaData = Infer<typeof FileMetaData>
