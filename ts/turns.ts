// Work on the caller's thread, shared with timers, input and abort signals.
import { limitConcurrency } from './promises.js'

const TURN_MILLISECONDS = 8

const oneAtATime = limitConcurrency(1)
let turnEnd = 0

/** A message, because browsers slow timers down when they are nested or in a hidden tab. */
function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel()
  return new Promise(resolve => {
    port1.onmessage = () => {
      port1.close()
      resolve()
    }
    port2.postMessage(null)
  })
}

/** Runs `work` after the work queued before it, and lets the event loop go round every few milliseconds. */
export function inTurn<T>(work: () => T): Promise<T> {
  return oneAtATime(async () => {
    if (performance.now() > turnEnd) {
      await nextTurn()
      turnEnd = performance.now() + TURN_MILLISECONDS
    }
    return work()
  })
}
