// The process that soak.mjs measures. It needs Linux, for /proc.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { setTimeout } from 'node:timers/promises'
import { backends, openParquet, readTable } from '../../../dist/node/index.js'
import { Random, range, times } from '../../support/random.js'
import { assertRows, collect, outcomeOf, using } from '../support.js'

/** WebAssembly's workers end after three idle seconds, and their descriptors are closed with them. */
const UNTIL_WORKERS_END_MS = 5000

const outcomes = {}
let files
let mostThreads

const SOURCES = [
  file => file.path,
  file => file.bytes,
  file => new Blob([file.bytes]),
  file => file.url,
  ({ bytes }) => ({ byteLength: bytes.length, slice: async (start, end) => bytes.subarray(start, end) }),
]

/** Each gives the work, and the rows that it must find. */
const READS = {
  whole: (source, options, allIds) => [readTable(source, options), allIds],
  filter(source, options, allIds, random) {
    const low = random.between(0, allIds.length - 500)
    return [readTable(source, { ...options, filter: { id: { $gte: low, $lt: low + 500 } } }), range(low, low + 499)]
  },
  take(source, options, allIds, random) {
    const ids = times(5, () => random.pick(allIds))
    return [using(openParquet(source, options), file => file.take(ids)), ids]
  },
  batches: (source, options, allIds) => [using(openParquet(source, options), file => collect(file.batches())), allIds],
  'left early'(source, options) {
    const first = async file => {
      for await (const table of file.batches({ batchRows: 100 })) return table
    }
    return [using(openParquet(source, options), first), range(0, 99)]
  },
  aborted(source, options, allIds, random) {
    const controller = new AbortController()
    const abort = () => controller.abort()
    const moment = random.chance(0.5) ? { onProgress: abort } : void setTimeout(random.skewed(0, 500)).then(abort)
    return [readTable(source, { ...options, ...moment, signal: controller.signal }), allIds]
  },
}

async function readOnce(random) {
  const [file, kind] = [random.pick(files), random.pick(Object.keys(READS))]
  const options = { backend: random.pick(['native', 'native', 'wasm', 'ts']) }
  const [work, ids] = READS[kind](random.pick(SOURCES)(file), options, file.ids, random)
  const outcome = await outcomeOf(work, tables => assertRows(tables, ids))
  const maySkipDamage = kind === 'filter' || kind === 'take'
  const allowed = [file.isDamaged ? 'CRC_MISMATCH' : 'right', maySkipDamage && 'right', kind === 'aborted' && 'ABORTED']
  assert.ok(allowed.includes(outcome), `${kind} of ${file.path} on ${options.backend} gave ${outcome}`)
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1
}

async function measure() {
  // Finalizers run a turn after the collection that finds them.
  for (let i = 0; i < 3; i++) {
    globalThis.gc()
    await setTimeout(50)
  }
  const { rss, heapUsed, external } = process.memoryUsage()
  const [descriptors, threads] = ['fd', 'task'].map(name => readdirSync(`/proc/self/${name}`).length)
  return { resident: Math.round(rss / 1e6), live: Math.round((heapUsed + external) / 1e5) / 10, descriptors, threads }
}

const COMMANDS = {
  async start({ sources }) {
    files = sources.map(source => ({ ...source, bytes: readFileSync(source.path), ids: range(0, source.rowCount - 1) }))
    await backends()
    // With its first socket, libuv opens a descriptor that it keeps.
    await (await fetch(files[0].url, { method: 'HEAD' })).arrayBuffer()
    const state = await measure()
    // The addon starts four threads at once, and the rest as they are needed.
    mostThreads = state.threads + Math.max(availableParallelism() - 4, 0)
    return state
  },
  async read({ seed, count, concurrency }) {
    let started = 0
    const work = async () => {
      while (started < count) await readOnce(new Random(seed * count + started++))
    }
    await Promise.all(times(concurrency, work))
    return measure()
  },
  async end() {
    await setTimeout(UNTIL_WORKERS_END_MS)
    const { user, system } = process.cpuUsage()
    return { ...(await measure()), outcomes, mostThreads, cpuSeconds: Math.round((user + system) / 1e6) }
  },
}

process.on('message', async message => process.send(await COMMANDS[message.command](message)))
