// Gzip and Brotli in inflate.wasm, on the calling thread, for platforms without node:zlib.
import { ParquetError } from '../../support/errors.js'
import type { Inflater } from '../contract.js'
import { type Exports, instanceOf, reserve } from './instance.js'

type Method = 'gzip' | 'brotli'

/** The request is the stream, then room for its content. Each returns 1 if it filled that exactly. */
type InflateExports = Exports & Record<Method, (storedSize: number) => number>

export function createInflaters(module: WebAssembly.Module): Record<Method, Inflater> {
  const withInstance = instanceOf<InflateExports>(module)
  const inflater =
    (method: Method): Inflater =>
    (input, byteLength) =>
      withInstance(exports => {
        const request = reserve(exports, input.length + byteLength)
        if (!request) throw new ParquetError('OUT_OF_MEMORY', `A page of ${byteLength} bytes does not fit in memory.`)
        request.set(input)
        const start = request.byteOffset + input.length
        if (!exports[method](input.length)) return null
        return new Uint8Array(exports.memory.buffer, start, byteLength).slice()
      }).catch(error => {
        if (error instanceof WebAssembly.RuntimeError) return null
        throw error
      })
  return { gzip: inflater('gzip'), brotli: inflater('brotli') }
}
