// Work on the caller's thread, shared with timers, input and abort signals.
//
// Callers share only plain data, and each is woken by a callback of its own. Cloudflare Workers cancels the callbacks of a
// request that has ended, so a caller that waited for another's would wait for ever.

const TURN_MILLISECONDS = 4

let turnStart = 0
let turnCount = 0
/** In the order of their arrival. */
const waiting = new Set<symbol>()

/** Outside Node a message, because browsers slow timers down when they are nested or in a hidden tab. */
function nextRound(): Promise<void> {
  // The first immediate may run in this very turn, before any timer.
  if (typeof setImmediate === 'function') return new Promise(resolve => setImmediate(() => setImmediate(resolve)))
  // A Cloudflare Worker with an older compatibility date has only timers.
  if (typeof MessageChannel !== 'function') return new Promise(resolve => setTimeout(resolve))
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

/** The caller that has waited longest begins each turn, and the others use what is left of it. */
async function awaitTurn(): Promise<void> {
  const caller = Symbol()
  waiting.add(caller)
  for (let idleRounds = 0; isTurnOver(); ) {
    const turnBefore = turnCount
    await nextRound()
    idleRounds = turnCount === turnBefore ? idleRounds + 1 : 0
    // Two rounds without a turn mean that the callers ahead have been cancelled.
    if (idleRounds > 1) waiting.clear()
    if (idleRounds > 0 && (!waiting.has(caller) || waiting.values().next().value === caller)) {
      turnCount++
      turnStart = Date.now()
      break
    }
  }
  waiting.delete(caller)
}

/** Runs `work` at once, unless the event loop has been held for a few milliseconds and has to go round first. */
export async function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
  if (isTurnOver()) await awaitTurn()
  return work()
}

export type InTurn = typeof inTurn

/** An `inTurn` for the many jobs of one read or write, which wait for a turn together. */
export function sharedTurns(): InTurn {
  let pending: Promise<void> | undefined
  return async work => {
    while (isTurnOver()) {
      pending ??= awaitTurn().then(() => {
        pending = undefined
      })
      await pending
    }
    return work()
  }
}
