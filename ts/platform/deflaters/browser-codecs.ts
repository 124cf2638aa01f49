// The compressors that stay outside the kernels.
import brotliModule from 'packed:brotli'
import { type GzipOptions, gzipSync } from 'fflate'
import type { Call } from '../../backend/wasm/request.js'
import { messageOf, ParquetError } from '../../support/errors.js'
import { inTurn } from '../../support/turns.js'
import { probeWasm } from '../browser-modules.js'
import { compilePacked } from '../browser-packed.js'
import type { Deflater } from '../platform.js'

/** As in Node. */
const BROTLI_LEVEL = 5

/** Without a time in the header, the same rows give the same file. */
export const gzip: Deflater = (input, level) =>
  inTurn(() => gzipSync(input, { level: level as GzipOptions['level'], mtime: 0 }))

/** The module is shipped only inside a script, where it takes a third of the room of a .wasm file. */
async function loadBrotli(): Promise<Call> {
  try {
    probeWasm()
  } catch (cause) {
    const message = "Writing Brotli needs WebAssembly, which cannot be compiled here. Choose 'snappy', 'lz4' or 'gzip'."
    throw new ParquetError('UNSUPPORTED', message, { cause })
  }
  try {
    const [{ pooledCall }, module] = await Promise.all([
      import('../../backend/wasm/pooled.js'),
      compilePacked(brotliModule),
    ])
    return pooledCall(module, 'compressBrotli')
  } catch (cause) {
    throw new ParquetError('IO', `The Brotli compressor could not be loaded: ${messageOf(cause)}`, { cause })
  }
}

let loading: Promise<Call> | undefined

export const brotli: Deflater = async (input, level = BROTLI_LEVEL) => {
  loading ??= loadBrotli()
  const [stream] = await (await loading)([Uint8Array.of(level), input])
  return stream
}
