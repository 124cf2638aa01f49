// Runs jobs in query.wasm. A request is the number of buffers, the length of each, and the buffers.
import { Fault, KernelFault } from '../contract.js'
import type { QueryKernels } from '../query-contract.js'
import { kernelsBehind } from '../query-messages.js'
import { type Call, requestParts } from './request.js'

export const requestOf = (buffers: Uint8Array[]): Uint8Array[] => requestParts([buffers.length], buffers)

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
