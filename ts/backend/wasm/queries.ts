// Runs jobs in query.wasm. wasm/src/kernels/query/message.rs describes a request.
import { Fault, KernelFault } from '../contract.js'
import type { QueryKernels } from '../query-contract.js'
import { kernelsBehind } from '../query-messages.js'
import { type Call, requestParts } from './request.js'

/** For the module's hash tables, so that no file can be made whose keys all collide. No result depends on it. */
const SEED = Math.floor(Math.random() * 2 ** 32)

export const requestOf = (buffers: Uint8Array[], seed = SEED): Uint8Array[] =>
  requestParts([seed, buffers.length], buffers)

/** A job that does not fit into a module's 4 GiB goes to the fallback. */
export function wasmQueries(call: Call, loadFallback: () => Promise<QueryKernels>): QueryKernels {
  const kernels = kernelsBehind(buffers => call(requestOf(buffers)))
  const withFallback = <T>(run: (kernels: QueryKernels) => Promise<T>): Promise<T> =>
    run(kernels).catch(async error => {
      if (error instanceof KernelFault && error.fault === Fault.TOO_LARGE) return run(await loadFallback())
      throw error
    })
  return {
    gather: job => withFallback(each => each.gather(job)),
    group: job => withFallback(each => each.group(job)),
    sort: job => withFallback(each => each.sort(job)),
    search: job => withFallback(each => each.search(job)),
  }
}
