import type { Backend } from '../backend/backend.js'
import { lazy } from '../support/lazy.js'
import { inTurn } from '../support/turns.js'
import { decodeRun } from './chunk.js'
import { CODECS } from './codec.js'

export const referenceBackend: Backend = {
  name: 'ts',
  codecs: CODECS,
  threads: 1,
  decode: job => inTurn(() => decodeRun(job)),
  encoder: lazy(async () => (await import('./encode/encoder.js')).referenceEncoder),
  allocate: byteLength => new Uint8Array(byteLength),
  release() {},
}
