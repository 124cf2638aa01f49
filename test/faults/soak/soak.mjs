// 10,000 mixed reads, 200 at a time, must leave memory, descriptors and threads as they were after warming up.
// This process makes and serves the files, so that the one that is measured only reads.
import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { on } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeParquet } from '../../../dist/node/index.js'
import { serveFile } from '../../support/http-server.js'
import { columnsOf } from '../support.js'

/** The jobs of a large file go to the addon's threads, and their results are memory that it lends. */
const [SMALL, LARGE] = [2000, 24_000]
const [ROUNDS, READS_PER_ROUND, CONCURRENCY] = [10, 1000, 200]
/** Allocators keep more or less from round to round. JavaScript's own count is exact. */
const ALLOWED_GROWTH_MB = { resident: 32, live: 3 }

async function makeFile(folder, codec, rowCount, isDamaged = false) {
  const path = join(folder, `${codec}-${rowCount}-${isDamaged}.parquet`)
  await writeParquet(path, columnsOf(rowCount), { codec, rowGroupRows: rowCount / 2, pageBytes: 2 ** 14 })
  const bytes = readFileSync(path)
  // Within the body of the first page.
  if (isDamaged) writeFileSync(path, bytes.fill(bytes[40] ^ 1, 40, 41))
  return { path, rowCount, isDamaged, server: await serveFile(bytes, { etag: '"1"' }) }
}

async function soak(files) {
  const reader = fork(new URL('soak-reader.mjs', import.meta.url), { execArgv: ['--expose-gc'] })
  const onExit = (code, signal) => reader.emit('error', new Error(`The reader ended with ${signal ?? code}`))
  reader.on('exit', onExit)
  const messages = on(reader, 'message')
  const ask = async message => {
    reader.send(message)
    return (await messages.next()).value[0]
  }
  const sources = files.map(({ server, ...file }) => ({ ...file, url: server.url }))
  const start = await ask({ command: 'start', sources })
  const rounds = []
  for (let seed = 0; seed < ROUNDS; seed++) {
    rounds.push(await ask({ command: 'read', seed, count: READS_PER_ROUND, concurrency: CONCURRENCY }))
    console.log(JSON.stringify(rounds[seed]))
  }
  await Promise.all(files.map(file => file.server.close()))
  const end = await ask({ command: 'end' })
  reader.off('exit', onExit).disconnect()
  return { start, rounds, end }
}

const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

function judge({ start, rounds, end }) {
  console.log(end.outcomes, `Descriptors: ${start.descriptors} at the start, ${end.descriptors} at the end`)
  console.log(`Threads: ${start.threads} at the start, ${end.threads} at the end. CPU: ${end.cpuSeconds} s`)
  const leaks = []
  const [early, late] = [rounds.slice(2, 5), rounds.slice(-3)]
  for (const [kind, allowed] of Object.entries(ALLOWED_GROWTH_MB)) {
    const [before, after] = [early, late].map(some => median(some.map(round => round[kind])))
    console.log(`${kind}: ${before} MB early, ${after} MB late`)
    if (after - before > allowed) leaks.push(`${kind} memory`)
  }
  if (end.descriptors > start.descriptors) leaks.push('descriptors')
  if (end.threads > end.mostThreads) leaks.push('threads')
  assert.deepEqual(leaks, [])
}

const folder = mkdtempSync(join(tmpdir(), 'marquetry-soak-'))
try {
  const whole = ['none', 'snappy', 'zstd', 'gzip', 'lz4'].map(codec => makeFile(folder, codec, SMALL))
  const others = [makeFile(folder, 'zstd', LARGE), makeFile(folder, 'snappy', SMALL, true)]
  judge(await soak(await Promise.all([...whole, ...others])))
} finally {
  rmSync(folder, { recursive: true })
}
