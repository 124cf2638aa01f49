import { ParquetError } from './errors.js'

function abortError(signal: AbortSignal): ParquetError {
  if (signal.reason instanceof ParquetError) return signal.reason
  const reason = signal.reason?.name === 'TimeoutError' ? 'The signal timed out.' : 'The signal was aborted.'
  return new ParquetError('ABORTED', reason, { cause: signal.reason })
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal)
}

/** Calls `listener` on abort, at once if that is past. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: (error: ParquetError) => void): () => void {
  if (!signal) return () => {}
  const notify = (): void => listener(abortError(signal))
  if (signal.aborted) notify()
  else signal.addEventListener('abort', notify, { once: true })
  return () => signal.removeEventListener('abort', notify)
}

/** Stops waiting on abort, even if `work` cannot be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, reject)
    work.then(resolve, reject).finally(stopListening)
  })
}
