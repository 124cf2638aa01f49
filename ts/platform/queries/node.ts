import type { BackendName } from '../../backend/contract.js'
import { callNativeQuery } from '../../backend/native.js'
import type { QueryKernels } from '../../backend/query-contract.js'
import { kernelsBehind } from '../../backend/query-messages.js'
import { pooledCall } from '../../backend/wasm/pooled.js'
import { wasmQueries } from '../../backend/wasm/queries.js'
import { lazy } from '../../support/lazy.js'
import { compileQueries } from '../node.js'

const loadReference = lazy(async () => (await import('../../reference/query/kernels.js')).referenceQueries)

export const queryLoaders: Partial<Record<BackendName, () => Promise<QueryKernels>>> = {
  native: async () => kernelsBehind(callNativeQuery),
  wasm: lazy(async () => wasmQueries(pooledCall(await compileQueries(), 'query'), loadReference)),
  ts: loadReference,
}
