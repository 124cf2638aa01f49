import { loaders } from '../../ts/platform/node.ts'
import { referenceBackend } from '../../ts/reference/backend.ts'

const loadNative = async () => (await import('../../ts/backend/native.ts')).loadNative()

/**
 * Every set of kernels, by name. The addon picks its instruction set once for a process, so each of these has a test
 * file of its own in test/kernels. One that cannot load fails that file.
 */
export const loadKernels = {
  ts: async () => referenceBackend,
  wasm: loaders.wasm,
  native: loadNative,
  'native-portable': () => {
    process.env.MARQUETRY_SIMD = 'portable'
    return loadNative()
  },
}
