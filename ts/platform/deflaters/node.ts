import { promisify } from 'node:util'
import { Codec } from '../../format/enums.js'
import { loadZlib } from '../node.js'
import type { Deflater } from '../platform.js'

/** zlib's default for Brotli, 11, is a hundred times slower. */
const BROTLI_LEVEL = 5

const gzip: Deflater = async (input, level) => promisify((await loadZlib()).gzip)(input, { level })

const brotli: Deflater = async (input, level = BROTLI_LEVEL) => {
  const { brotliCompress, constants } = await loadZlib()
  const params = { [constants.BROTLI_PARAM_QUALITY]: level, [constants.BROTLI_PARAM_SIZE_HINT]: input.length }
  return promisify(brotliCompress)(input, { params })
}

export const deflaters = new Map<number, Deflater>([
  [Codec.GZIP, gzip],
  [Codec.BROTLI, brotli],
])
