// Several processes change one dataset and are killed at random, while others read it. Each read must be a state that
// whole commits can have made, in an order that the times of the calls allow.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { openDataset, writeDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'

const inScratch = scratchFolder()
const [PARTITIONS, USERS] = [8, 3]
const OPERATIONS = Number(process.env.MARQUETRY_MODEL_OPERATIONS ?? 25)
const KINDS = [
  'append',
  'append',
  'append',
  'append',
  'overwrite',
  'overwritePartitions',
  'replace',
  'delete',
  'compact',
]

const below = (random, count) => random.between(0, count - 1)

const removes = ({ kind, rows, user }, row) =>
  kind === 'overwrite' ||
  (kind === 'overwritePartitions' && rows.some(({ k }) => k === row.k)) ||
  (['replace', 'delete'].includes(kind) && row.user === user)

/**
 * Whether some order of the changes explains every read. A change that removes rows lists the files at one moment and
 * commits at a later one, and spares what is appended in between. One that was killed may have committed or not.
 */
function isExplained(history) {
  const failed = new Set()
  const keyOf = rows =>
    rows
      .map(row => row.id)
      .sort()
      .join()
  const search = (pending, rows, listing) => {
    const required = pending.filter(call => !call.isKilled)
    if (required.length === 0) return true
    const key = `${pending.map(call => call.start)} ${keyOf(rows)} ${listing && `${listing.call.start} ${keyOf(listing.doomed)}`}`
    if (failed.has(key)) return false
    failed.add(key)
    const firstEnd = Math.min(...pending.map(call => call.end))
    return pending.some(call => {
      if (call.start > firstEnd) return false
      const others = pending.filter(other => other !== call)
      const isListing = listing?.call === call
      if (call.isKilled && search(others, rows, isListing ? undefined : listing)) return true
      if (call.kind === 'read') return call.result.toSorted().join() === keyOf(rows) && search(others, rows, listing)
      if (call.kind === 'append') return search(others, [...rows, ...call.rows], listing)
      if (isListing)
        return search(others, [...rows.filter(row => !listing.doomed.includes(row)), ...call.rows], undefined)
      return !listing && search(pending, rows, { call, doomed: rows.filter(row => removes(call, row)) })
    })
  }
  return search(history, [], undefined)
}

async function runModel(seed) {
  const root = inScratch(String(seed))
  const history = []
  let [clock, nextId, isOver] = [0, 0, false]
  const start = async () => {
    const child = fork(new URL('model-worker.mjs', import.meta.url), [root])
    await once(child, 'message')
    return child
  }
  const call = async (child, operation) => {
    const began = clock++
    child.send(operation)
    const listening = new AbortController()
    const [answer] = await Promise.race([
      once(child, 'message', listening),
      once(child, 'exit', listening).then(() => [{ isKilled: true }]),
    ]).finally(() => listening.abort())
    // A change that is turned away, and a read whose files a commit removed, say so and have no effect.
    if (answer.error) expect(answer.error, answer.message).toBe(operation.kind === 'read' ? 'SOURCE_CHANGED' : 'LOCKED')
    else if (operation.kind !== 'compact') history.push({ ...operation, ...answer, start: began, end: clock++ })
    return answer
  }
  const change = async random => {
    let child = await start()
    for (let step = 0; step < OPERATIONS; step++) {
      const [kind, user] = [KINDS[below(random, KINDS.length)], below(random, USERS)]
      const rowCount = kind === 'delete' ? 0 : 2 + below(random, 4)
      const rows = times(rowCount, () => ({
        id: nextId++,
        k: below(random, PARTITIONS),
        user: kind === 'replace' ? user : below(random, USERS),
      }))
      const calling = call(child, { kind, user, rows })
      if (below(random, 5) === 0) {
        await sleep(below(random, 80))
        await Promise.all([once(child, 'exit'), child.kill('SIGKILL')])
        child = await start()
      }
      await calling
    }
    child.kill()
  }
  const read = async () => {
    const child = await start()
    while (!isOver) {
      await call(child, { kind: 'read' })
      await sleep(10)
    }
    await call(child, { kind: 'read' })
    child.kill()
  }

  const first = [{ id: nextId++, k: 0, user: 0 }]
  await writeDataset(root, first, { partitionBy: ['k'] })
  history.push({ kind: 'append', rows: first, start: clock++, end: clock++ })
  const reading = read()
  await Promise.all(times(3, writer => change(new Random(10 * seed + writer)))).finally(() => (isOver = true))
  await reading
  return { root, history }
}

test.each([1, 2])(
  'with seed %i, every read is a committed state',
  async seed => {
    const { root, history } = await runModel(seed)
    expect(history.filter(call => call.kind === 'read').length).toBeGreaterThan(10)
    expect(isExplained(history), JSON.stringify(history)).toBe(true)

    const lastRead = history.findLast(call => call.kind === 'read' && call.result.length > 1)
    const torn = history.map(call => (call === lastRead ? { ...call, result: [...call.result, call.result[0]] } : call))
    expect(isExplained(torn)).toBe(false)

    await writeDataset(root, [], { partitionBy: ['k'] })
    expect(readdirSync(root)).not.toContain('_marquetry')
    expect((await (await openDataset(root)).read()).column('id').toArray()).toEqual(history.at(-1).result)
  },
  300_000,
)
