// Counts, aggregates, ordered reads and sorted writes in Chromium, judged by DuckDB.
import { readFileSync, writeFileSync } from 'node:fs'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { copyTo, query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { inRepository, serveSite } from './site.js'

const ROWS = 30_000
const TABLE = `SELECT i::INTEGER AS id, CASE WHEN i % 9 > 0 THEN 'é' || i * 31 % 50 END AS word,
  'note ' || i * 7919 % ${ROWS} AS note, (i * 37 % 1001)::DOUBLE AS price FROM range(${ROWS}) t(i)`

/** The script that holds query.wasm. */
const QUERY_MODULE = /\/query-packed\.js$/

const PAGE = `import { encodeParquet, openParquet, readTable } from '/dist/index.js'

const open = backend => openParquet('data.parquet', { backend })
globalThis.questions = {
  read: async backend => (await readTable('data.parquet', { backend })).numRows,
  write: async backend => (await encodeParquet([{ id: 1 }], { backend })).length,
  count: async backend => (await open(backend)).count({ filter: { price: { $gt: 500 } } }),
  contains: async backend => (await open(backend)).count({ filter: { note: { $contains: '99' } } }),
  aggregate: async backend => {
    const values = { total: { $sum: 'price' }, last: { $max: 'note' } }
    return (await (await open(backend)).aggregate({ groupBy: ['word'], values, orderBy: ['word'] })).toRows()
  },
  orderBy: async backend => {
    const orderBy = [{ column: 'price', descending: true }, 'note']
    return (await readTable('data.parquet', { backend, orderBy, limit: 40 })).toRows()
  },
  sortBy: async backend => {
    const table = await readTable('data.parquet', { backend })
    return (await encodeParquet(table, { backend, codec: 'snappy', sortBy: ['price', 'note'] })).toBase64()
  },
}

globalThis.workerQueries = 0
globalThis.Worker = class extends Worker {
  postMessage(task, transfer) {
    workerQueries += task.kind === 'query'
    super.postMessage(task, transfer)
  }
}`

const inScratch = scratchFolder()
let browser, site

beforeAll(async () => {
  site = await serveSite({
    '/index.html': '<!doctype html><script type="module" src="/page.js"></script>',
    '/page.js': PAGE,
    '/dist/': inRepository('dist/browser'),
  })
  site.bytes = readFileSync(await copyTo(inScratch('data.parquet'), TABLE, 'COMPRESSION snappy'))
  browser = await launchChromium()
})
afterAll(() => Promise.all([browser?.close(), site?.close()]))
beforeEach(() => {
  Object.assign(site, { missing: undefined, served: [] })
})

async function visit() {
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  await page.goto(`${site.origin}/index.html`)
  return page
}

const ask = (page, name, backend) => page.evaluate(`questions.${name}('${backend}')`)
const countWhere = async condition =>
  (await query(`SELECT count(*)::INTEGER AS n FROM (${TABLE}) WHERE ${condition}`))[0].n
const downloadsOfModule = () =>
  site.served.filter(({ path }) => QUERY_MODULE.test(path) || path.endsWith('/query.wasm')).length

/** Each asserts that the page's answer is DuckDB's. */
const JUDGES = {
  count: async answer => expect(answer).toBe(await countWhere('price > 500')),
  contains: async answer => expect(answer).toBe(await countWhere("contains(note, '99')")),
  aggregate: async answer =>
    expect(answer).toEqual(
      await query(`SELECT word, sum(price) AS total, max(note) AS last FROM (${TABLE}) GROUP BY word ORDER BY word`),
    ),
  orderBy: async answer => expect(answer).toEqual(await query(`${TABLE} ORDER BY price DESC, note LIMIT 40`)),
  async sortBy(base64) {
    const path = inScratch('sorted.parquet')
    writeFileSync(path, Buffer.from(base64, 'base64'))
    const ids = async from => (await query(`SELECT id FROM ${from}`)).map(({ id }) => id).join()
    expect(await ids(`'${path}'`)).toBe(await ids(`(${TABLE}) ORDER BY price, note`))
  },
}

describe('wasm', () => {
  test('reads, writes and counts without query.wasm', async () => {
    const page = await visit()
    expect(await ask(page, 'read', 'wasm')).toBe(ROWS)
    expect(await ask(page, 'write', 'wasm')).toBeGreaterThan(0)
    await JUDGES.count(await ask(page, 'count', 'wasm'))
    expect(downloadsOfModule()).toBe(0)
  })

  test.each(['contains', 'aggregate', 'orderBy', 'sortBy'])('%s loads it once, and runs in workers', async name => {
    const page = await visit()
    await JUDGES[name](await ask(page, name, 'wasm'))
    expect(downloadsOfModule()).toBe(1)
    expect(await page.evaluate('workerQueries')).toBeGreaterThan(0)
  })
})

test('ts answers without query.wasm', async () => {
  const page = await visit()
  for (const [name, judge] of Object.entries(JUDGES)) await judge(await ask(page, name, 'ts'))
  expect(downloadsOfModule()).toBe(0)
})

test.each(['auto', 'wasm'])('%s answers all the same where query.wasm does not load', async backend => {
  site.missing = QUERY_MODULE
  const page = await visit()
  for (const [name, judge] of Object.entries(JUDGES)) await judge(await ask(page, name, backend))
  expect(site.served.map(({ path }) => path)).toContain('/dist/marquetry.wasm')
  expect(await page.evaluate('workerQueries')).toBe(0)
})
