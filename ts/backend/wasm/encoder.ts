// Runs jobs in encode.wasm. wasm/src/encode_message.rs describes requests and replies.
import { Codec } from '../../format/enums.js'
import type { EncodeJob, Encoder } from '../encode-contract.js'
import { type Call, requestParts } from './request.js'

const CODECS = [Codec.UNCOMPRESSED, Codec.SNAPPY, Codec.ZSTD, Codec.LZ4_RAW]

export function requestOf(job: EncodeJob): Uint8Array[] {
  const { values, picks, repetition, definition, ordering } = job
  const words = [
    job.physicalType,
    job.typeLength,
    values.count,
    job.maxRepetition,
    job.maxDefinition,
    job.encoding,
    job.dictionaryBytes,
    job.codec,
    job.level,
    job.bloomBlocks,
    ordering?.order ?? 0,
    ordering?.bitWidth ?? 0,
    ...[ordering, picks, repetition, definition].map(field => (field ? 1 : 0)),
  ]
  return requestParts(words, [values.bytes, values.offsets, picks, repetition, definition, job.pageEnds])
}

export function createEncoder(call: Call): Encoder {
  return {
    codecs: CODECS,
    async encode(job) {
      const [bytes, table, count, bloom] = await call(requestOf(job))
      const [entryCount] = new Uint32Array(count.buffer)
      return { bytes, pages: new Uint32Array(table.buffer), entryCount, bloom: bloom.length > 0 ? bloom : null }
    },
  }
}
