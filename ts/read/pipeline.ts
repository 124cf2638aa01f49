import { throwIfAborted, unlessAborted } from '../abort.js'
import { ignore, type Soon } from '../promises.js'
import { inTurn, isTurnOver } from '../turns.js'

export interface Task<T> {
  /** What it holds from its start until its result is taken. */
  bytes: number
  /** Fails only by a rejection. */
  start(): Soon<T>
}

export interface Pace {
  budgetBytes: number
  /** Whether to begin with one task at a time, and double that with each result. */
  startsSlowly: boolean
  signal: AbortSignal
}

/**
 * Runs tasks ahead of their consumer within `budgetBytes`, and hands out their results in order. Tasks start in bursts,
 * so that the requests of small neighbours can be merged; one always runs ahead, whatever its size.
 */
export class Pipeline<T> {
  readonly #nextTask: () => Task<T> | undefined
  readonly #pace: Pace
  readonly #running: { bytes: number; result: Soon<T> }[] = []
  #next: Task<T> | undefined
  #heldBytes = 0
  #mostRunning: number

  constructor(nextTask: () => Task<T> | undefined, pace: Pace) {
    this.#nextTask = nextTask
    this.#pace = pace
    this.#next = nextTask()
    this.#mostRunning = pace.startsSlowly ? 1 : Number.POSITIVE_INFINITY
  }

  /** The next result and those after it that needed no waiting; none at the end. */
  async take(): Promise<T[]> {
    // Planning a burst is work too, and what came before it may have used up the turn.
    if (isTurnOver()) await inTurn(ignore)
    throwIfAborted(this.#pace.signal)
    this.#startBurst()
    this.#mostRunning *= 2
    const pending = this.#running.findIndex(({ result }, index) => index > 0 && result instanceof Promise)
    const taken = this.#running.splice(0, pending < 0 ? this.#running.length : pending)
    for (const { bytes } of taken) this.#heldBytes -= bytes
    const results = taken.map(({ result }) => result)
    if (results[0] instanceof Promise) results[0] = await unlessAborted(results[0], this.#pace.signal)
    return results as T[]
  }

  #startBurst(): void {
    const { budgetBytes } = this.#pace
    const running = this.#running
    const isBurst = this.#heldBytes <= 0.75 * budgetBytes
    while (this.#next && running.length < this.#mostRunning) {
      const { bytes, start } = this.#next
      if (running.length >= 2 && !(isBurst && this.#heldBytes + bytes <= budgetBytes)) return
      const result = start()
      // Its failure is reported when its turn comes, or never if the consumer has left.
      if (result instanceof Promise) result.catch(ignore)
      running.push({ bytes, result })
      this.#heldBytes += bytes
      this.#next = this.#nextTask()
      if (!(result instanceof Promise) && isTurnOver()) return
    }
  }
}
