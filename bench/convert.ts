// CSV to Parquet beside DuckDB: npm run bench:convert [-- --rows N]

import { rmSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet'
import { benchTable, cachedInput, inCache, measure, printTable, rowCountOf } from './conversions.js'
import { median } from './median.mjs'

const ORDERS = 1_000_000
const RUNS = 3

const { values } = parseArgs({ options: { rows: { type: 'string', multiple: true } } })
const lines: string[][] = []
for (const rowCount of values.rows?.map(rowCountOf) ?? [ORDERS, 10 * ORDERS]) {
  const copies = Array.from(
    { length: Math.ceil(rowCount / ORDERS) },
    (_, copy) => `SELECT * REPLACE (order_id + ${copy * ORDERS} AS order_id) FROM read_parquet($source)`,
  )
  const from = await cachedInput(
    `orders-${rowCount}.csv`,
    `${copies.join(' UNION ALL ')} LIMIT ${rowCount}`,
    benchTable('orders'),
  )
  const timed = async (step: 'convert' | 'duckdbCopy') => {
    const to = inCache('orders.parquet')
    const measured = measure(step, { from, to })
    const written = Number((await parquetMetadataAsync(await asyncBufferFromFile(to))).num_rows)
    rmSync(to)
    if (written !== rowCount) throw new Error(`${step} wrote ${written} rows of ${rowCount}.`)
    return measured
  }
  const runs = []
  while (runs.length < RUNS) runs.push([await timed('convert'), await timed('duckdbCopy')])
  const [ours, theirs] = [runs.map(run => run[0]), runs.map(run => run[1])].map(own => ({
    seconds: median(own.map(({ seconds }) => seconds)),
    peakMB: Math.max(...own.map(({ peakMB }) => peakMB)),
  }))
  const cells = [ours, theirs].flatMap(({ seconds, peakMB }) => [seconds.toFixed(2), peakMB.toFixed(0)])
  lines.push([rowCount.toLocaleString('en'), ...cells, `${(ours.seconds / theirs.seconds).toFixed(2)}×`])
}
printTable(['Orders', 'marquetry, s', 'Peak MB', 'DuckDB, s', 'Peak MB', "Time over DuckDB's"], lines)
