// The WebAssembly back end in Node, on the caller's thread.
import { readFile } from 'node:fs/promises'
import { inTurn } from '../../turns.js'
import type { Backend } from '../contract.js'
import { CODECS, createKernels } from './kernels.js'

export async function loadWasm(location: URL): Promise<Backend> {
  const bytes = await readFile(location).catch(cause => {
    throw cause.code === 'ENOENT'
      ? new Error('marquetry.wasm is not built; `npm run build` makes it', { cause })
      : cause
  })
  const kernels = createKernels(await WebAssembly.compile(bytes))
  return {
    name: 'wasm',
    codecs: CODECS,
    threads: 1,
    decode: async job => inTurn(() => kernels.decode(job)),
    allocate: byteLength => new Uint8Array(byteLength),
    release() {},
  }
}
