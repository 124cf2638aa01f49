import type { Encoder } from '../../backend/encode-contract.js'
import { inTurn } from '../../support/turns.js'
import { encodeChunk } from './chunk.js'
import { CODECS } from './codec.js'

export const referenceEncoder: Encoder = { codecs: CODECS, encode: job => inTurn(() => encodeChunk(job)) }
