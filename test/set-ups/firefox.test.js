// More than the recipes do: files large enough for the workers, in each codec and from each kind of source.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { copyTo, query } from '../support/duckdb.js'
import { outputOf, serveFolder } from './browsers.js'
import { Project } from './project.js'

const CODECS = ['snappy', 'zstd', 'gzip', 'brotli', 'lz4']
const SELECT = `SELECT (hash(i) % 1000000)::INTEGER AS n, 'text ' || i AS text FROM range(200000) t(i)`

const PAGE = `<!doctype html><output></output><script type="module">
import { encodeParquet, openParquet } from '/node_modules/marquetry/dist/browser/index.js'
async function summary(source) {
  const file = await openParquet(source)
  const table = await file.read()
  const [{ total }] = (await file.aggregate({ values: { total: { $sum: 'n' } } })).toRows()
  return { table, text: [file.backend, total, table.column('text').get(table.numRows - 1)].join() }
}
const { table, text } = await summary('/data.parquet')
const texts = [text]
for (const codec of ${JSON.stringify(CODECS)})
  texts.push((await summary(new File([await encodeParquet(table, { codec })], 'copy.parquet'))).text)
document.querySelector('output').textContent = JSON.stringify(texts)
</script>`

test('Firefox reads a URL, writes it in every codec, and reads that as a File', async () => {
  const project = new Project({ 'index.html': PAGE })
  const site = await serveFolder(project.folder)
  site.bytes = readFileSync(await copyTo(project.path('data'), SELECT, 'COMPRESSION zstd, ROW_GROUP_SIZE 50000'))
  const [{ total }] = await query(`SELECT sum(n)::VARCHAR AS total FROM (${SELECT})`)
  expect(JSON.parse(await outputOf(site.page, 'Firefox'))).toEqual(Array(6).fill(`wasm,${total},text 199999`))
})
