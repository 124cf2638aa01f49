// Bounds on how much work runs at a time.
import { throwIfAborted } from './abort.js'
import { sharedTurns } from './turns.js'

export type Limiter = <T>(work: () => Promise<T>) => Promise<T>

/** Runs at most `limit` pieces of work at a time, in the order in which they come. */
export function limitConcurrency(limit: number): Limiter {
  const waiting = new Map<number, () => void>()
  let [arrived, finished] = [0, 0]
  return async work => {
    const ticket = arrived++
    if (ticket >= finished + limit) await new Promise<void>(resolve => waiting.set(ticket, resolve))
    try {
      return await work()
    } finally {
      const next = finished++ + limit
      waiting.get(next)?.()
      waiting.delete(next)
    }
  }
}

/** Holds a read or write to the threads that it asks for, starts its jobs in turns, and stops once `signal` is aborted. */
export function threadLimiter(asked: number | undefined, available: number, signal: AbortSignal): Limiter {
  // Unless fewer are asked for, jobs wait in the back end, where a thread finds the next one at once.
  const limit = limitConcurrency(asked !== undefined && asked < available ? asked : 64 * available)
  const inTurn = sharedTurns()
  return work =>
    limit(() =>
      inTurn(() => {
        throwIfAborted(signal)
        return work()
      }),
    )
}

/** Runs work in the order in which it comes, as much at a time as fits into `capacity` bytes. */
export class Workspace {
  readonly #capacity: number
  readonly #waiting = new Set<{ bytes: number; start(): void }>()
  #usedBytes = 0

  constructor(capacity: number) {
    this.#capacity = capacity
  }

  async run<T>(bytes: number, work: () => Promise<T>): Promise<T> {
    if (this.#waiting.size === 0 && this.#fits(bytes)) this.#usedBytes += bytes
    else await new Promise<void>(start => this.#waiting.add({ bytes, start }))
    try {
      return await work()
    } finally {
      this.#usedBytes -= bytes
      for (const next of this.#waiting) {
        if (!this.#fits(next.bytes)) break
        this.#waiting.delete(next)
        this.#usedBytes += next.bytes
        next.start()
      }
    }
  }

  #fits(bytes: number): boolean {
    return this.#usedBytes === 0 || this.#usedBytes + bytes <= this.#capacity
  }
}
