// Files written in Chromium, and judged by DuckDB.
import { writeFileSync } from 'node:fs'
import { tableFromArrays, tableToIPC } from 'apache-arrow'
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { inRepository, serveSite } from './site.js'

const ROWS = 30_000
/** With the names that DuckDB gives them. */
const CODECS = { none: 'UNCOMPRESSED', snappy: 'SNAPPY', zstd: 'ZSTD', lz4: 'LZ4_RAW', gzip: 'GZIP', brotli: 'BROTLI' }
const WITHOUT_WASM = ['none', 'snappy', 'lz4', 'gzip']
const EXPECTED = `SELECT i::DOUBLE AS id, CASE WHEN i % 9 > 0 THEN 'é' || i * 31 END AS word,
  [(i % 5)::DOUBLE, 7] AS list FROM range(${ROWS}) t(i)`

const PAGE = `import { encodeParquet, writeParquet } from '/dist/index.js'

const rows = Array.from({ length: ${ROWS} }, (_, id) => ({ id, word: id % 9 ? 'é' + id * 31 : null, list: [id % 5, 7] }))
const destinations = {
  bytes: options => encodeParquet(rows, options),
  async stream(options) {
    const parts = []
    await writeParquet(new WritableStream({ write: part => void parts.push(part) }), rows, options)
    return new Blob(parts).bytes()
  },
}
globalThis.write = (to, options) =>
  destinations[to](options).then(bytes => ({ base64: bytes.toBase64() }), ({ code, message }) => ({ code, message }))

globalThis.workerReplies = 0
globalThis.Worker = class extends Worker {
  constructor(...args) {
    super(...args)
    this.addEventListener('message', ({ data }) => (workerReplies += data.kind === 'done'))
  }
}`

const inScratch = scratchFolder()
let browser, site
let fileCount = 0

beforeAll(async () => {
  site = await serveSite({
    '/index.html': '<!doctype html><script type="module" src="/page.js"></script>',
    '/page.js': PAGE,
    '/dist/': inRepository('dist/browser'),
  })
  browser = await launchChromium()
})
afterAll(() => Promise.all([browser?.close(), site?.close()]))
beforeEach(() => {
  Object.assign(site, { headers: {}, missing: undefined, served: [] })
})

async function visit() {
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  await page.goto(`${site.origin}/index.html`)
  return page
}

async function write(page, options, to = 'bytes') {
  const { base64, code, message } = await page.evaluate(call => globalThis.write(...call), [to, options])
  if (base64 === undefined) throw Object.assign(new Error(message), { code })
  return Buffer.from(base64, 'base64')
}

async function expectWrites(page, options, to) {
  const path = inScratch(`${fileCount++}.parquet`)
  writeFileSync(path, await write(page, options, to))
  const [found] = await query(`SELECT
    (SELECT count(*)::INTEGER FROM '${path}') AS rows,
    (SELECT count(*)::INTEGER FROM (${EXPECTED} EXCEPT FROM '${path}')) AS missing,
    (SELECT string_agg(DISTINCT compression) FROM parquet_metadata('${path}')) AS codec`)
  expect(found).toEqual({ rows: ROWS, missing: 0, codec: CODECS[options.codec] })
}

const refusal = (code, pattern) => ({ code, message: expect.stringMatching(pattern) })
const servedWasm = () => site.served.map(({ path }) => path).filter(path => path.endsWith('.wasm'))

test.each(Object.keys(CODECS))('wasm writes %s in workers, to bytes and to a stream', async codec => {
  const page = await visit()
  for (const to of ['bytes', 'stream']) await expectWrites(page, { backend: 'wasm', codec }, to)
  expect(servedWasm()).toContain('/dist/encode.wasm')
  expect(await page.evaluate('workerReplies')).toBeGreaterThan(0)
})

test.each([
  ['gzip', 0, 6],
  ['brotli', 0, 6],
  ['zstd', -5, 3],
])('%s is smaller at a higher level', async (codec, low, high) => {
  const page = await visit()
  const sizeAt = async level => (await write(page, { codec, level })).length
  expect(await sizeAt(high)).toBeLessThan(await sizeAt(low))
})

test('ts refuses ZSTD by name', async () => {
  const writing = write(await visit(), { backend: 'ts', codec: 'zstd' })
  await expect(writing).rejects.toMatchObject(refusal('UNSUPPORTED', /zstd/i))
})

test('a policy that forbids WebAssembly leaves four codecs, and the others are refused by name', async () => {
  site.headers = { 'content-security-policy': "default-src 'self'" }
  const page = await visit()
  for (const codec of WITHOUT_WASM) await expectWrites(page, { codec })
  await expect(write(page, { codec: 'zstd' })).rejects.toMatchObject(refusal('UNSUPPORTED', /zstd/i))
  await expect(write(page, { codec: 'brotli' })).rejects.toMatchObject(refusal('UNSUPPORTED', /Brotli.*WebAssembly/))
  expect(servedWasm()).toEqual([])
})

test('without encode.wasm, its embedded copy writes', async () => {
  site.missing = /encode\.wasm$/
  await expectWrites(await visit(), { backend: 'wasm', codec: 'zstd' })
})

test('without either copy, wasm is unavailable and auto writes all the same', async () => {
  site.missing = /encode(\.wasm|-\w+\.js)$/
  const page = await visit()
  await expect(write(page, { backend: 'wasm' })).rejects.toMatchObject(refusal('BACKEND_UNAVAILABLE', /encode\.wasm/))
  await expectWrites(page, { codec: 'snappy' })
})

test.each(['stream', 'file'])('the bytes of an Arrow %s are data', async kind => {
  const ipc = [...tableToIPC(tableFromArrays({ word: ['b', 'a', 'b'] }), kind)]
  const page = await visit()
  const base64 = await page.evaluate(
    `import('/dist/index.js').then(async ({ encodeParquet }) => (await encodeParquet(Uint8Array.of(${ipc}))).toBase64())`,
  )
  const path = inScratch(`${kind}.parquet`)
  writeFileSync(path, Buffer.from(base64, 'base64'))
  expect(await query(`FROM '${path}'`)).toEqual([{ word: 'b' }, { word: 'a' }, { word: 'b' }])
})
