// The encoder for callers that cannot wait. Only the ts back end needs no loading.
export { CODECS as SYNC_CODECS } from '../codecs/compress.js'
export { encodeChunk as encodeSync } from '../reference/encode/chunk.js'
