import type { Encoder } from '../../backend/encode-contract.js'
import { CODECS } from '../../codecs/compress.js'
import { inTurn } from '../../support/turns.js'
import { encodeChunk } from './chunk.js'

export const referenceEncoder: Encoder = { codecs: CODECS, encode: job => inTurn(() => encodeChunk(job)) }
