import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
// In Deno, the global one gives a number, which cannot be unreferenced.
import { clearTimeout, setTimeout } from 'node:timers'
import { fileURLToPath } from 'node:url'
import { MAX_WORKERS, type Starter, type Workers } from './workers.js'

const start: Starter = (onMessage, onFailure) => {
  // Not imported, as most programs start no worker and would wait for the module in vain.
  const threads: typeof import('node:worker_threads') = createRequire(import.meta.url)('node:worker_threads')
  // This file and its bundle are both two folders below the root.
  const script = fileURLToPath(new URL('../../dist/node/worker.cjs', import.meta.url))
  // The program's flags and NODE_OPTIONS would load its hooks once more in each worker.
  const worker = new threads.Worker(script, { execArgv: [], env: {} })
  worker.on('message', onMessage).on('messageerror', onFailure).on('error', onFailure).on('exit', onFailure)
  return {
    send: (message, transfer) => worker.postMessage(message, transfer),
    setAwaited: isAwaited => (isAwaited ? worker.ref() : worker.unref()),
    end: () => void worker.terminate(),
  }
}

const count = Math.min(availableParallelism(), MAX_WORKERS)

export const workers: Workers = {
  count,
  starters: count > 1 ? [start] : [],
  // The Blob of a file is bound to the thread that opened it.
  readsBlobs: false,
  later(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds).unref()
    return () => clearTimeout(timer)
  },
}
