import { Codec } from '../../format/enums.js'
import { lazy } from '../../support/lazy.js'
import type { Deflater } from '../platform.js'

const load = lazy(() => import('./browser-codecs.js'))

export const deflaters = new Map<number, Deflater>([
  [Codec.GZIP, async (input, level) => (await load()).gzip(input, level)],
  [Codec.BROTLI, async (input, level) => (await load()).brotli(input, level)],
])
