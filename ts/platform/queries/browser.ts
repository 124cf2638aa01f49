import type { BackendName } from '../../backend/contract.js'
import type { QueryKernels } from '../../backend/query-contract.js'
import { lazy } from '../../support/lazy.js'
import { compileFromScript } from '../browser-modules.js'

const loadReference = lazy(async () => (await import('../../reference/query/kernels.js')).referenceQueries)

export const queryLoaders: Partial<Record<BackendName, () => Promise<QueryKernels>>> = {
  wasm: lazy(async () => {
    const [{ pooledCall }, { wasmQueries }, module] = await Promise.all([
      import('../../backend/wasm/pooled.js'),
      import('../../backend/wasm/queries.js'),
      compileFromScript('query'),
    ])
    return wasmQueries(pooledCall(module, 'query'), loadReference)
  }),
  ts: loadReference,
}
