import { afterEach, expect, test, vi } from 'vitest'
import { encodeParquet, readMetadata } from '../../ts/index.ts'
import { inTurn, sharedTurns } from '../../ts/support/turns.ts'
import { times } from '../support/random.js'

let now = 0

afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllGlobals()
})

/** Gives a function that takes longer than a turn, on a clock that nothing else moves. */
function slowWork(log) {
  // Ends the turn that an earlier test began.
  now += 1000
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

test('a long queue is served in full, also behind many callers that were cancelled', async () => {
  const log = []
  const work = slowWork(log)
  vi.stubGlobal('setImmediate', () => {})
  vi.stubGlobal('setTimeout', () => {})
  times(100, () => void inTurn(() => work('cancelled')))
  vi.unstubAllGlobals()
  await Promise.all(times(200, index => inTurn(() => work(index))))
  expect(log.toSorted((a, b) => a - b)).toEqual(times(200, Number))
})

test('the event loop goes round while many files in memory are opened', async () => {
  const bytes = await encodeParquet({ id: [1, 2, 3] })
  await readMetadata(bytes)
  const log = []
  const work = slowWork(log)
  const opening = Promise.all(times(20, () => readMetadata(bytes).then(() => work('opened'))))
  setImmediate(() => log.push('round'))
  await opening
  expect(log.slice(0, 2)).toContain('round')
})
