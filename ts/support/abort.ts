import { ParquetError } from './errors.js'

function abortError(signal: AbortSignal): ParquetError {
  if (signal.reason instanceof ParquetError) return signal.reason
  const reason = signal.reason?.name === 'TimeoutError' ? 'The signal timed out.' : 'The signal was aborted.'
  return new ParquetError('ABORTED', reason, { cause: signal.reason })
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal)
}

/** Node warns of a leak past ten listeners on a signal, and many reads may share one. */
const listenersOf = new WeakMap<AbortSignal, Set<() => void>>()

function watch(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>()
  listenersOf.set(signal, listeners)
  signal.addEventListener('abort', () => {
    for (const listener of listeners) listener()
  })
  return listeners
}

/** Calls `listener` on abort, at once if that is past. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: (error: ParquetError) => void): () => void {
  if (!signal) return () => {}
  const notify = (): void => listener(abortError(signal))
  const listeners = listenersOf.get(signal) ?? watch(signal)
  if (signal.aborted) notify()
  else listeners.add(notify)
  return () => listeners.delete(notify)
}

/** Stops waiting on abort, even if `work` cannot be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, reject)
    work.then(resolve, reject).finally(stopListening)
  })
}
