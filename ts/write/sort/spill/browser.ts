// What `#spill` provides in browsers. A sort there stays in memory, so a read with `orderBy` needs none of the writer.
import { selectBackend } from '../../../platform/select-backend.js'
import { threadLimiter } from '../../../support/concurrency.js'
import type { Engine } from '../../file/engine.js'
import type { WriteOptions } from '../../options.js'

export async function startSortEngine(
  options: WriteOptions,
  signal: AbortSignal,
): Promise<Pick<Engine, 'backend' | 'onThread'>> {
  const backend = await selectBackend(options.backend)
  return { backend, onThread: threadLimiter(options.threads, backend.threads, signal) }
}

export const writeRun = undefined
