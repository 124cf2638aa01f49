// @ts-check
// Measures what a read or a write does to its process. Plain JavaScript, since tsx's own thread and memory would count too.
import { setTimeout as sleep } from 'node:timers/promises'
import { peakResidentMB } from './memory.mjs'

/** @type {typeof import('../ts/index.js')} */
const { createWriter, openParquet, readMetadata, readTable } = await import(
  new URL('../dist/node/index.js', import.meta.url).href
)
const { probe, backend, path, job, rowCount: streamedRows } = JSON.parse(process.argv[2])

const READS = 10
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

/** @type {Record<string, () => Promise<unknown>>} */
const probes = {
  async batches() {
    const file = await openParquet(path, { backend })
    let rowCount = 0
    for await (const batch of file.batches()) rowCount += batch.numRows
    if (rowCount !== file.numRows) throw new Error(`batches() gave ${rowCount} of ${file.numRows} rows.`)
    await file.close()
    return { peakMB: peakResidentMB() }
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
