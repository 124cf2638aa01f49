// @ts-check
// One conversion of `bench:convert`. The whole process is timed, so this is plain JavaScript and loads one library.
import { peakResidentMB } from './memory.mjs'

const { tool, from, to } = JSON.parse(process.argv[2])
if (tool === 'marquetry') {
  const { convert } = await import(new URL('../dist/node/convert.js', import.meta.url).href)
  await convert(from, to)
} else {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const connection = await (await DuckDBInstance.create()).connect()
  const [source, target] = [from, to].map(path => `'${path.replaceAll("'", "''")}'`)
  await connection.run(`COPY (FROM ${source}) TO ${target}`)
}
console.log(JSON.stringify({ peakMB: peakResidentMB() }))
