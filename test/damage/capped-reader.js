// Runs the cases in the JSON file that it is given, and prints what came of each. The test caps its memory.
import { readFileSync } from 'node:fs'
import { openParquet, ParquetError, readRows, readTable } from '../../dist/node/index.js'

const streamed = iterate => async (path, options) => {
  let rowCount = 0
  const file = await openParquet(path, options)
  try {
    for await (const item of iterate(file)) rowCount += item.numRows ?? 1
  } finally {
    await file.close()
  }
  return rowCount
}

const WAYS = {
  table: async (path, options) => (await readTable(path, options)).numRows,
  readRows: async (path, options) => (await readRows(path, options)).length,
  toRows: async (path, options) => (await readTable(path, options)).toRows().length,
  toArray: async (path, options) => (await readTable(path, options)).column(0).toArray().length,
  toArrowIPC: async (path, options) => (await (await readTable(path, options)).toArrowIPC()).length,
  batches: streamed(file => file.batches()),
  rows: streamed(file => file.rows()),
}

function isCapped() {
  try {
    return Buffer.allocUnsafeSlow(2 ** 29).length === 0
  } catch {
    return true
  }
}

const [casesPath, backend] = process.argv.slice(2)
const outcomes = {}
for (const { name, path, way, options } of JSON.parse(readFileSync(casesPath, 'utf8'))) {
  outcomes[name] = await WAYS[way](path, { ...options, backend }).catch(error => {
    if (!(error instanceof ParquetError)) throw error
    return [error.code, ...(error.reason.match(/(?<=limits\.)\w+/) ?? [])].join(' ')
  })
  globalThis.gc()
}
const peakBytes = process.resourceUsage().maxRSS * 1024
console.log(JSON.stringify({ outcomes, peakBytes, isCapped: isCapped() }))
