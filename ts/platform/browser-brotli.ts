// Brotli where WebAssembly cannot run.
import { BrotliDecompress } from 'brotli-decoder'
import { BrotliInput, BrotliOutput } from 'brotli-streams'
import type { Inflater } from '../backend/contract.js'
import { inTurn } from '../support/turns.js'

export const inflate: Inflater = (input, byteLength) =>
  inTurn(() => {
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
