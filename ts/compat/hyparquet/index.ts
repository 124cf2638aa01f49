export {
  asyncBufferFromBlob,
  asyncBufferFromFile,
  asyncBufferFromUrl,
  byteLengthFromUrl,
  cachedAsyncBuffer,
} from './buffers.js'
export { parquetMetadata, parquetMetadataAsync, parquetSchema, readColumnIndex, readOffsetIndex } from './metadata.js'
export type * from './metadata-types.js'
export { parquetQuery, parquetRead, parquetReadObjects, parquetScan } from './read.js'
export * from './types.js'
export { flatten, snappyUncompress, toJson } from './utilities.js'
export { parquetWriteBuffer, parquetWriteFile } from './write.js'
