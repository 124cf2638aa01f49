// @ts-check
// Measures what a read or a write does to its process. Plain JavaScript, since tsx's own thread and memory would count too.

import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { LARGE_FILES } from '../test/support/large-files.js'
import { median } from './median.mjs'
import { peakResidentMB } from './memory.mjs'

/** @type {typeof import('../ts/index.js')} */
const { createWriter, encodeParquet, openDataset, openParquet, readMetadata, readTable } = await import(
  new URL('../dist/node/index.js', import.meta.url).href
)
const { probe, backend, path, job, rowCount: streamedRows, fileCount, kind, size } = JSON.parse(process.argv[2])

const READS = 10
const FILES_PER_FOLDER = 100
const ROWS_PER_FILE = 100
const BATCH_ROWS = 10_000
const COUNTRIES = ['US', 'IN', 'DE', 'BR', 'JP', 'GB', 'FR', 'CA']
const CATEGORIES = Array.from({ length: 20 }, (_, index) => `category-${index}`)
const NOTES = ['gift wrap', 'leave at door', 'call first', 'fragile', 'none']

/** @param {number} limit */
const below = limit => Math.floor(Math.random() * limit)

/**
 * A row like those of make.py's orders.
 * @param {number} id
 */
const order = id => ({
  order_id: BigInt(id),
  country: COUNTRIES[below(COUNTRIES.length)],
  category: CATEGORIES[below(CATEGORIES.length)],
  qty: BigInt(1 + below(9)),
  price: (100 + below(49_900)) / 100,
  user_id: BigInt(below(100_000)),
  note: NOTES[below(NOTES.length)],
})

/** The longest gap between the ticks of a 1 ms timer during one read. */
async function longestStall() {
  let longest = 0
  let last = performance.now()
  const tick = () => {
    const now = performance.now()
    longest = Math.max(longest, now - last)
    last = now
  }
  const timer = setInterval(tick, 1)
  await readTable(path, { columns: job.columns, backend })
  tick()
  clearInterval(timer)
  return longest
}

/**
 * Ways to add up the prices of a file. The bare iterator reads nothing, and so shows what `for await` itself costs.
 * @type {Record<string, (file: import('../ts/index.js').ParquetFile) => Promise<number>>}
 */
const LOOPS = {
  async 'A bare async iterator'({ numRows }) {
    let [left, sum] = [numRows, 0]
    const next = async () =>
      left-- > 0 ? { done: false, value: { price: left } } : { done: true, value: { price: 0 } }
    for await (const row of { [Symbol.asyncIterator]: () => ({ next }) }) sum += row.price
    return sum
  },
  async '`for await` over `rows()`'(file) {
    let sum = 0
    for await (const row of file.rows({ columns: ['price'] })) sum += Number(row.price)
    return sum
  },
  async 'The rows of each of `batches()`'(file) {
    let sum = 0
    for await (const batch of file.batches({ columns: ['price'] })) for (const row of batch) sum += Number(row.price)
    return sum
  },
}

/** @type {Record<string, () => Promise<unknown>>} */
const probes = {
  async batches() {
    const start = performance.now()
    const file = await openParquet(path, { backend })
    let rowCount = 0
    for await (const batch of file.batches()) rowCount += batch.numRows
    if (rowCount !== file.numRows) throw new Error(`batches() gave ${rowCount} of ${file.numRows} rows.`)
    await file.close()
    return { ms: performance.now() - start, peakMB: peakResidentMB() }
  },
  async loops() {
    const file = await openParquet(path, { backend })
    const nanoseconds = new Map()
    for (const [name, loop] of Object.entries(LOOPS)) {
      const times = []
      while (times.length < READS) {
        const start = performance.now()
        if (!((await loop(file)) > 0)) throw new Error(`${name} added up to nothing.`)
        times.push(performance.now() - start)
      }
      nanoseconds.set(name, (1e6 * median(times)) / file.numRows)
    }
    await file.close()
    return Object.fromEntries(nanoseconds)
  },
  async writeLarge() {
    const start = performance.now()
    await LARGE_FILES[/** @type {keyof typeof LARGE_FILES} */ (kind)].write({ createWriter }, path, size)
    return { ms: performance.now() - start, peakMB: peakResidentMB() }
  },
  async stream() {
    const start = performance.now()
    const writer = await createWriter(path, { backend })
    for (let first = 0; first < streamedRows; first += BATCH_ROWS) {
      await writer.write(Array.from({ length: Math.min(BATCH_ROWS, streamedRows - first) }, (_, i) => order(first + i)))
    }
    await writer.close()
    const measured = { seconds: (performance.now() - start) / 1000, peakMB: peakResidentMB() }
    const { numRows, byteLength } = await readMetadata(path)
    if (numRows !== streamedRows) throw new Error(`The file has ${numRows} of ${streamedRows} rows.`)
    return { ...measured, rowCount: numRows, fileBytes: byteLength }
  },
  async manyFiles() {
    rmSync(path, { recursive: true, force: true })
    const rowsOf = (/** @type {number} */ file) =>
      Array.from({ length: ROWS_PER_FILE }, (_, i) => order(file * ROWS_PER_FILE + i))
    const files = await Promise.all(Array.from({ length: FILES_PER_FOLDER }, (_, file) => encodeParquet(rowsOf(file))))
    const folderCount = fileCount / FILES_PER_FOLDER
    for (let day = 0; day < folderCount; day++) {
      mkdirSync(`${path}/day=${day}`, { recursive: true })
      for (const [file, bytes] of files.entries()) writeFileSync(`${path}/day=${day}/${file}.parquet`, bytes)
    }
    const times = []
    while (times.length < 3) {
      const start = performance.now()
      // Statistics rule out half of each folder's files, and no folder.
      const filter = { order_id: { $lt: (FILES_PER_FOLDER * ROWS_PER_FILE) / 2 }, qty: { $gte: 1 } }
      const { numRows } = await (await openDataset(path, { backend })).read({ filter, columns: ['price'] })
      times.push(performance.now() - start)
      if (numRows !== (fileCount * ROWS_PER_FILE) / 2) throw new Error(`The filter kept ${numRows} rows.`)
    }
    rmSync(path, { recursive: true })
    return { medianMs: median(times), peakMB: peakResidentMB() }
  },
  async stall() {
    const stalls = []
    while (stalls.length < READS) {
      stalls.push(await longestStall())
      await sleep(5)
    }
    return { firstReadMs: stalls[0], laterReadsMs: Math.max(...stalls.slice(1)) }
  },
}

console.log(JSON.stringify(await probes[probe]()))
