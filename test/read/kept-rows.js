// Run with --expose-gc. Keeps a few values of each column, and prints how many bytes stay alive for each of them.
import { readFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'

const [entry, path, backend, stride] = process.argv.slice(2)
const { openParquet, readRows, readTable } = await import(entry)
const isKept = (_, row) => row % stride === 0

const WAYS = {
  async rows(columns) {
    const file = await openParquet(path, { backend })
    const kept = []
    let row = 0
    for await (const value of file.rows({ columns })) if (isKept(value, row++)) kept.push(value)
    await file.close()
    return kept
  },
  // From a Buffer, whose slice() is a view where that of a Uint8Array is a copy.
  readRows: async columns => (await readRows(readFileSync(path), { backend, columns })).filter(isKept),
  toArray: async columns => (await readTable(path, { backend, columns })).column(0).toArray().filter(isKept),
}

/** Does not wait, so that no timer frees anything between two calls. The second collection ends the first one's sweep. */
function liveBytes() {
  gc()
  gc()
  const { heapUsed, external } = process.memoryUsage()
  return heapUsed + external
}

async function keepEach(names, read) {
  const kept = new Map()
  for (const name of names) kept.set(name, await read([name]))
  return kept
}

const { columnNames } = await readTable(path, { backend, limit: 1 })
const bytesPerValue = {}
for (const [way, read] of Object.entries(WAYS)) {
  const kept = await keepEach(columnNames, read)
  // The promises of the last read hold its result until this turn ends.
  await setImmediate()
  // What goes when the values are dropped is what they held. Code and spare buffers stay on both sides.
  let before = liveBytes()
  for (const name of columnNames) {
    const count = kept.get(name).length
    kept.delete(name)
    const after = liveBytes()
    bytesPerValue[`${name} by ${way}`] = Math.round((before - after) / count)
    before = after
  }
}
console.log(JSON.stringify(bytesPerValue))
