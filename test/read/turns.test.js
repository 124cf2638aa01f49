import { afterEach, expect, test, vi } from 'vitest'
import { inTurn, sharedTurns } from '../../ts/support/turns.ts'
import { times } from '../support/random.js'

afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllGlobals()
})

/** Gives a function that takes longer than a turn, on a clock that nothing else moves. */
function slowWork(log) {
  let now = Date.now() + 1000
  vi.spyOn(Date, 'now').mockImplementation(() => now)
  return name => {
    now += 10
    log.push(name)
  }
}

test.each([
  ['inTurn', () => inTurn],
  ['sharedTurns', sharedTurns],
])('with %s, the event loop goes round between long pieces of work', async (_, make) => {
  const log = []
  const work = slowWork(log)
  let isWorking = true
  const goRound = () => {
    if (log.at(-1) !== 'round') log.push('round')
    if (isWorking) setImmediate(goRound)
  }
  goRound()
  const take = make()
  await Promise.all(times(20, () => take(() => work('work'))))
  isWorking = false
  expect(log.filter(entry => entry === 'work')).toHaveLength(20)
  expect(log.join()).not.toContain('work,work')
})

test('long jobs share the thread evenly', async () => {
  const log = []
  const work = slowWork(log)
  await Promise.all(
    ['a', 'b', 'c', 'd'].map(async name => {
      for (let step = 0; step < 5; step++) await inTurn(() => work(name))
    }),
  )
  expect(log.join('')).toBe('abcd'.repeat(5))
})

test('work goes on although the callbacks of earlier callers were cancelled', async () => {
  const log = []
  const work = slowWork(log)
  vi.stubGlobal('setImmediate', () => {})
  for (const take of [inTurn, inTurn, sharedTurns()]) void take(() => work('cancelled'))
  vi.unstubAllGlobals()
  await Promise.all(['a', 'b'].map(name => inTurn(() => work(name))))
  expect(log).toEqual(['a', 'b'])
})
