import type { QueryKernels } from '../backend/query-contract.js'
import { loadQueryKernels } from '../platform/query-kernels.js'
import { selectBackend } from '../platform/select-backend.js'
import { beginRead } from '../read/file/context.js'
import type { Scannable, ScanRequest } from '../read/scan/parts.js'
import { threadLimiter } from '../support/concurrency.js'

/** Runs `work` with kernels that keep to the read's threads, and that stop once it is aborted or its source is closed. */
export async function withKernels<T>(
  { closed }: Scannable,
  { options, stats }: Pick<ScanRequest, 'options' | 'stats'>,
  work: (kernels: QueryKernels, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { signal, end } = beginRead(closed, options, stats)
  try {
    const { name, threads } = await selectBackend(options.backend)
    return await work(await loadQueryKernels(name, threadLimiter(options.threads, threads, signal)), signal)
  } finally {
    end()
  }
}
