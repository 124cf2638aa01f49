import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import { ignore, type Soon } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { inTurn, isTurnOver } from '../../support/turns.js'

export interface Tasks<T> {
  /** What the next task holds from its start until its result is taken. Undefined once there is none. */
  nextBytes(): number | undefined
  /** Fails only by a rejection. */
  startNext(): Soon<T>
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
  readonly #tasks: Tasks<T>
  readonly #pace: Pace
  /** The results of the tasks that are running, and what each holds. */
  readonly #results: Soon<T>[] = []
  readonly #sizes: number[] = []
  #heldBytes = 0
  #mostRunning: number

  constructor(tasks: Tasks<T>, pace: Pace) {
    this.#tasks = tasks
    this.#pace = pace
    this.#mostRunning = pace.startsSlowly ? 1 : Number.POSITIVE_INFINITY
  }

  /** The next result and those after it that needed no waiting; none at the end. */
  async take(): Promise<T[]> {
    // Planning a burst is work too, and what came before it may have used up the turn.
    if (isTurnOver()) await inTurn(ignore)
    throwIfAborted(this.#pace.signal)
    this.#startBurst()
    this.#mostRunning *= 2
    let count = 1
    while (count < this.#results.length && !(this.#results[count] instanceof Promise)) count++
    this.#heldBytes -= sum(this.#sizes.splice(0, count))
    const results = this.#results.splice(0, count)
    if (results[0] instanceof Promise) results[0] = await unlessAborted(results[0], this.#pace.signal)
    return results as T[]
  }

  #startBurst(): void {
    const { budgetBytes } = this.#pace
    const results = this.#results
    const isBurst = this.#heldBytes <= 0.75 * budgetBytes
    while (results.length < this.#mostRunning) {
      const bytes = this.#tasks.nextBytes()
      if (bytes === undefined || (results.length >= 2 && !(isBurst && this.#heldBytes + bytes <= budgetBytes))) return
      const result = this.#tasks.startNext()
      results.push(result)
      this.#sizes.push(bytes)
      this.#heldBytes += bytes
      // Its failure is reported when its turn comes, or never if the consumer has left.
      if (result instanceof Promise) result.catch(ignore)
      else if (isTurnOver()) return
    }
  }
}
