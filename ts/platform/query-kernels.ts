// The query kernels of a back end, which load on first use, with their faults put into words.
import { queryLoaders } from '#queries'
import { type BackendName, Fault, KernelFault } from '../backend/contract.js'
import type { QueryKernels } from '../backend/query-contract.js'
import type { Limiter } from '../support/concurrency.js'
import { bufferGone, ParquetError } from '../support/errors.js'

const TOO_LARGE = 'These rows pass 2 GiB in one column, or a sum passes 96 digits. Take fewer rows at a time.'

function inWords(error: unknown): never {
  if (!(error instanceof KernelFault)) throw error
  if (error.fault === Fault.TOO_LARGE) throw new ParquetError('LIMIT_EXCEEDED', TOO_LARGE)
  if (error.fault === Fault.OUT_OF_MEMORY)
    throw new ParquetError('OUT_OF_MEMORY', 'There is not enough memory to group or sort these rows.')
  // A column that we made is whole, so this one is a caller's, and has changed.
  throw bufferGone()
}

const load = (backend: BackendName): Promise<QueryKernels> => (queryLoaders[backend] as () => Promise<QueryKernels>)()

/** So that a module that is missing is not asked for again by every batch. */
const failed = new Set<BackendName>()

/** A back end that reads and writes may still lack query.wasm. The TypeScript kernels give the same results. */
async function loadOrFallBack(backend: BackendName): Promise<QueryKernels> {
  if (backend !== 'ts' && !failed.has(backend)) {
    try {
      return await load(backend)
    } catch {
      failed.add(backend)
    }
  }
  return load('ts')
}

export async function loadQueryKernels(backend: BackendName, onThread: Limiter): Promise<QueryKernels> {
  const kernels = await loadOrFallBack(backend)
  return {
    gather: job => onThread(() => kernels.gather(job)).catch(inWords),
    group: job => onThread(() => kernels.group(job)).catch(inWords),
    sort: job => onThread(() => kernels.sort(job)).catch(inWords),
    search: job => onThread(() => kernels.search(job)).catch(inWords),
  }
}
