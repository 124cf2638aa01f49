import workerSource from 'embedded:worker.js'
import { MAX_WORKERS, type Starter, type Workers } from './workers.js'

let blobUrl: string | undefined

/** Works from any origin and under any bundler. */
function fromBlob(): Worker {
  blobUrl ??= URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }))
  return new Worker(blobUrl, { name: 'marquetry' })
}

/** For a Content Security Policy that allows only the page's own files. */
function fromFile(): Worker {
  return new Worker(new URL('./worker.js', import.meta.url), { type: 'module', name: 'marquetry' })
}

const starterOf =
  (create: () => Worker): Starter =>
  (onMessage, onFailure) => {
    const worker = create()
    const fail = (event: Event): void => {
      event.preventDefault()
      onFailure()
    }
    worker.onmessage = ({ data }) => onMessage(data)
    worker.onmessageerror = fail
    worker.onerror = fail
    return { send: (message, transfer) => worker.postMessage(message, transfer), end: () => worker.terminate() }
  }

export const workers: Workers = {
  // Even on one core, a worker keeps the page responsive.
  count: Math.min(globalThis.navigator?.hardwareConcurrency || 1, MAX_WORKERS),
  starters: [fromBlob, fromFile].map(starterOf),
  readsBlobs: true,
  later(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds)
    return () => clearTimeout(timer)
  },
}
