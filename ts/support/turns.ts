// Work on the caller's thread, shared with timers, input and abort signals.
//
// Callers share only plain data, and each is woken by a callback of its own. Cloudflare Workers cancels the callbacks of a
// request that has ended, so a caller that waited for another's would wait for ever.

const TURN_MILLISECONDS = 3
const MAX_CALLERS_AWAKE = 64
/** A generous guess of how fast the queue moves, so that a caller wakes before it is at the front. */
const CALLERS_PER_MILLISECOND = 8

let turnStart = 0
let turnCount = 0
let ticketCount = 0
/** The tickets of the callers, in ascending order. */
const waiting = new Set<number>()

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

export const isTurnOver = (): boolean => Math.abs(Date.now() - turnStart) >= TURN_MILLISECONDS

const firstWaiting = (): number => waiting.values().next().value ?? Number.POSITIVE_INFINITY

/** If thousands of callers all looked again in every round, that would take longer than their work. */
function pause(ticket: number): Promise<void> {
  const callersAhead = Math.min(ticket - firstWaiting(), waiting.size)
  if (callersAhead <= MAX_CALLERS_AWAKE) return nextRound()
  return new Promise(resolve => setTimeout(resolve, callersAhead / CALLERS_PER_MILLISECOND))
}

/** The caller that has waited longest begins each turn, and the others use what is left of it. */
async function awaitTurn(): Promise<void> {
  const ticket = ticketCount++
  waiting.add(ticket)
  for (let idlePauses = 0; isTurnOver(); ) {
    const turnBefore = turnCount
    await pause(ticket)
    idlePauses = turnCount === turnBefore ? idlePauses + 1 : 0
    // Two pauses without a turn mean that the callers ahead are asleep or have been cancelled.
    while (idlePauses > 1 && firstWaiting() < ticket) waiting.delete(firstWaiting())
    if (idlePauses > 0 && ticket <= firstWaiting()) {
      turnCount++
      turnStart = Date.now()
      break
    }
  }
  waiting.delete(ticket)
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
