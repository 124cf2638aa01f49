import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import { ignore } from '../../support/promises.js'
import { inTurn, isTurnOver } from '../../support/turns.js'

export interface Task<T> {
  /** What it holds from its start until its result is taken. */
  bytes: number
  start(): Promise<T>
}

export interface Pace {
  budgetBytes: number
  mostTasks: number
  /** Whether to begin with one task at a time, and double that with each result. */
  startsSlowly: boolean
  /** Whether a burst may pause for the event loop. Tasks on either side of a pause share no request. */
  splitsBursts: boolean
  signal: AbortSignal
}

/**
 * Runs tasks ahead of their consumer within `budgetBytes`, and yields their results in order. Tasks start in bursts, so
 * that small neighbours can share requests and calls to the back end. One always runs ahead, whatever its size.
 */
export async function* runAhead<T>(
  tasks: Iterator<Task<T>>,
  { budgetBytes, mostTasks, startsSlowly, splitsBursts, signal }: Pace,
): AsyncGenerator<T> {
  const running: { bytes: number; result: Promise<T>; isDone: boolean }[] = []
  let heldBytes = 0
  let next: Task<T> | undefined
  for (let mostRunning = startsSlowly ? 1 : mostTasks; ; mostRunning = Math.min(2 * mostRunning, mostTasks)) {
    // Planning a burst is work too, and what came before it may have used up the turn.
    if (isTurnOver()) await inTurn(ignore)
    throwIfAborted(signal)
    const room = heldBytes <= 0.75 * budgetBytes && running.length <= mostTasks / 2 ? budgetBytes : 0
    while (running.length < mostRunning && !signal.aborted) {
      next ??= tasks.next().value
      if (!next || (running.length >= 2 && heldBytes + next.bytes > room)) break
      const task = { bytes: next.bytes, result: next.start(), isDone: false }
      // Its failure is reported when its turn comes, or never if the consumer has left.
      task.result.then(() => (task.isDone = true), ignore)
      running.push(task)
      heldBytes += next.bytes
      next = undefined
      if (splitsBursts && isTurnOver()) await inTurn(ignore)
    }
    throwIfAborted(signal)
    const oldest = running.shift()
    if (!oldest) return
    heldBytes -= oldest.bytes
    yield oldest.isDone ? oldest.result : unlessAborted(oldest.result, signal)
  }
}
