// A column chunk written without waiting.
import type { EncodedChunk } from '../../backend/encode-contract.js'
import { Codec } from '../../format/enums.js'
import { encodeSync } from '../../platform/sync-encoder.js'
import { crc32 } from '../../support/crc32.js'
import { type Choosing, type Chosen, encodeBest } from './choose.js'
import {
  type ColumnPlan,
  chunkFailure,
  draftChunk,
  finishChunk,
  splitPages,
  type WrittenChunk,
} from './chunk-writer.js'
import { joinPieces } from './leaf-data.js'
import type { Shredded } from './shred.js'

export interface SyncEngine {
  codec: number
  pageBytes: number
  /** For a codec that the kernels lack. */
  compress?: (page: Uint8Array) => Uint8Array
}

function choose(choosing: Choosing): Chosen {
  let step = choosing.next()
  while (!step.done) {
    let results: EncodedChunk[]
    try {
      results = step.value.map(encodeSync)
    } catch (error) {
      step = choosing.throw(error)
      continue
    }
    step = choosing.next(results)
  }
  return step.value
}

export function writeChunkSync(engine: SyncEngine, plan: ColumnPlan, pieces: Shredded[]): WrittenChunk {
  const { codec, compress } = engine
  try {
    const data = joinPieces(plan.leaf, pieces, byteLength => new Uint8Array(byteLength))
    const draft = draftChunk(engine, !compress, plan, data)
    const chosen = choose(encodeBest(draft.job, plan.encodings, compress ? Codec.SNAPPY : codec))
    const pages = chosen[1].flatMap(splitPages).map(page => {
      const body = compress?.(page.body)
      return body ? { ...page, body, crc: crc32(body) } : page
    })
    return finishChunk(draft, data, chosen, pages)
  } catch (error) {
    throw chunkFailure(error, plan)
  }
}
