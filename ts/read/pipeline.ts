import { unlessAborted } from '../abort.js'
import { ignore } from '../promises.js'
import { inTurn, isTurnOver } from '../turns.js'

export interface Task<T> {
  /** What it holds from its start until its result is taken. */
  bytes: number
  start(): Promise<T>
}

export interface Pace {
  budgetBytes: number
  /** Whether to begin with one task at a time, and double that with each result. */
  startsSlowly: boolean
  signal: AbortSignal
}

/**
 * Runs tasks ahead of their consumer within `budgetBytes`, and yields their results in order. Tasks start in bursts,
 * so that the requests of small neighbours can be merged; one always runs ahead, whatever its size.
 */
export async function* runAhead<T>(
  tasks: Iterator<Task<T>>,
  { budgetBytes, startsSlowly, signal }: Pace,
): AsyncGenerator<T> {
  const running: { bytes: number; result: Promise<T> }[] = []
  let heldBytes = 0
  let next = tasks.next()
  for (let most = startsSlowly ? 1 : Number.POSITIVE_INFINITY; !next.done || running.length > 0; most *= 2) {
    // Planning a burst is work too, and what came before it may have used up the turn.
    if (isTurnOver()) await inTurn(ignore)
    const isBurst = heldBytes <= 0.75 * budgetBytes
    while (
      !next.done &&
      running.length < most &&
      (running.length < 2 || (isBurst && heldBytes + next.value.bytes <= budgetBytes))
    ) {
      const { bytes } = next.value
      const result = next.value.start()
      // Its failure is reported when its turn comes, or never if the consumer has left.
      result.catch(ignore)
      running.push({ bytes, result })
      heldBytes += bytes
      next = tasks.next()
    }
    heldBytes -= running[0].bytes
    yield await unlessAborted((running.shift() as (typeof running)[number]).result, signal)
  }
}
