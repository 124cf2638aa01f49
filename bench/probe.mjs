// @ts-check
// Measures what a read does to its process. Plain JavaScript, since tsx's own thread and memory would count too.
import { setTimeout as sleep } from 'node:timers/promises'
import { peakResidentMB } from './memory.mjs'

/** @type {typeof import('../ts/index.js')} */
const { openParquet, readTable } = await import(new URL('../dist/node/index.js', import.meta.url).href)
const { probe, backend, path, job } = JSON.parse(process.argv[2])

const READS = 10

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
