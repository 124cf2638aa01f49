import type { BackendName } from '../../backend/contract.js'
import { callNativeQuery } from '../../backend/native.js'
import type { QueryKernels } from '../../backend/query-contract.js'
import { kernelsBehind } from '../../backend/query-messages.js'
import { wasmQueries } from '../../backend/wasm/queries.js'
import { createCall } from '../../backend/wasm/request.js'
import { lazy } from '../../support/lazy.js'
import { inTurn } from '../../support/turns.js'
import { compileQueries } from '../node.js'

const loadReference = lazy(async () => (await import('../../reference/query/kernels.js')).referenceQueries)

export const queryLoaders: Partial<Record<BackendName, () => Promise<QueryKernels>>> = {
  native: async () => kernelsBehind(callNativeQuery),
  wasm: lazy(async () => {
    const call = createCall(await compileQueries(), 'query')
    return wasmQueries(parts => inTurn(() => call(parts)), loadReference)
  }),
  ts: loadReference,
}
