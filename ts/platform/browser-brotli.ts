// Brotli where WebAssembly cannot run.
import { BrotliDecompress } from 'brotli-decoder'
import { initData } from 'brotli-dictionary'
import { BrotliInput, BrotliOutput } from 'brotli-streams'
import { gunzipSync } from 'fflate'
import type { Inflater } from '../backend/contract.js'
import { lazy } from '../support/lazy.js'
import { inTurn } from '../support/turns.js'
import { gzipOf, loadDictionary } from './browser-packed.js'

// Not by a stream, which in Cloudflare Workers would end with the request that began it, while others wait for it.
const fillDictionary = lazy(async () => initData().set(gunzipSync(gzipOf(await loadDictionary()))))

export const inflate: Inflater = async (input, byteLength) => {
  await fillDictionary()
  return inTurn(() => {
    const bytes = new Uint8Array(byteLength)
    // The decoder would swap in larger buffers without end. With this one fixed, it throws instead.
    const output = Object.defineProperty(new BrotliOutput(bytes), 'buffer', { writable: false })
    try {
      BrotliDecompress(new BrotliInput(input), output)
      return bytes.subarray(0, output.pos)
    } catch {
      return null
    }
  })
}
