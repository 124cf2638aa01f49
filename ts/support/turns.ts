// Work on the caller's thread, shared with timers, input and abort signals.
import { limitConcurrency } from './concurrency.js'
import type { Soon } from './promises.js'

const TURN_MILLISECONDS = 4

const oneAtATime = limitConcurrency(1)
let turnStart = 0

/** Outside Node a message, because browsers slow timers down when they are nested or in a hidden tab. */
function nextTurn(): Promise<void> {
  // The first immediate may run in this very turn, before any timer.
  if (typeof setImmediate === 'function') return new Promise(resolve => setImmediate(() => setImmediate(resolve)))
  const { port1, port2 } = new MessageChannel()
  return new Promise(resolve => {
    port1.onmessage = () => {
      port1.close()
      resolve()
    }
    port2.postMessage(null)
  })
}

export const isTurnOver = (): boolean => Math.abs(Date.now() - turnStart) > TURN_MILLISECONDS

/** Runs `work` after the work queued before it, and lets the event loop go round every few milliseconds. */
export function inTurn<T>(work: () => T): Promise<T> {
  return oneAtATime(async () => {
    if (isTurnOver()) {
      await nextTurn()
      turnStart = Date.now()
    }
    return work()
  })
}

/** Starts `work` at once unless the turn is over. Later work does not wait for a promise that it returns. */
export const startInTurn = <T>(work: () => Soon<T>): Soon<T> =>
  isTurnOver() ? inTurn(() => [work()]).then(([started]) => started) : work()
