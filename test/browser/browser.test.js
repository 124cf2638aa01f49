import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { copyTo, query } from '../support/duckdb.js'
import { fixture, scratchFolder } from '../support/files.js'
import { serveFile } from '../support/http-server.js'
import { inRepository, serveSite } from './site.js'

const BACKENDS = ['wasm', 'ts']
const CODECS = ['uncompressed', 'snappy', 'zstd', 'lz4_raw', 'gzip', 'brotli']
const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex')
const TABLE = `SELECT i::INTEGER AS id, CASE WHEN i % 9 > 0 THEN 'é' || i * 31 END AS word,
  [(i % 5)::INTEGER, 7] AS list FROM range(60000) t(i)`

const inScratch = scratchFolder()
const large = {}
let browser, site, sums

beforeAll(async () => {
  const notation = readFileSync(inRepository('test/support/notation.js'), 'utf8')
    .replace('../../ts/index.ts', '/dist/index.js')
    .replace("Buffer.from(value).toString('hex')", 'value.toHex()')
  site = await serveSite({
    '/app/index.html': '<!doctype html><script type="module" src="/page.js"></script>',
    '/page.js': readFileSync(inRepository('test/browser/page.js')),
    '/notation.js': notation,
    '/dist/': inRepository('dist/browser'),
    '/elsewhere/': inRepository('dist/browser'),
  })
  browser = await launchChromium()
  for (const codec of CODECS) large[codec] = readFileSync(await copyTo(inScratch(codec), TABLE, `COMPRESSION ${codec}`))
  ;[sums] = await query(`SELECT count(*)::DOUBLE AS rows, sum(id * ((id + 1) % 7))::DOUBLE AS id,
    sum(word[2:]::INTEGER)::DOUBLE AS word, sum(list_sum(list))::DOUBLE AS list FROM (${TABLE})`)
})
afterAll(() => Promise.all([browser?.close(), site?.close()]))
beforeEach(() => {
  Object.assign(site, { bytes: large.snappy, headers: {}, missing: undefined, served: [] })
})

/** A new page, as a function that calls the actions of page.js. */
async function visit() {
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  await page.goto(`${site.origin}/app/index.html`)
  return async (...call) => {
    const { value, error } = await page.evaluate(call => globalThis.act(...call), call)
    if (error) throw Object.assign(new Error(error.message), error)
    return value
  }
}

async function expectReads(act, codecs, options, via) {
  for (const codec of codecs) {
    site.bytes = large[codec]
    await act('open', `${codec}.parquet`, options, via)
    expect(await act('sums'), codec).toEqual(sums)
  }
}

async function otherOrigin(bytes) {
  const server = await serveFile(bytes, { cors: true, etag: '"hidden from the page"' })
  onTestFinished(server.close)
  return server
}

const servedWasm = () => site.served.map(({ path }) => path).filter(path => path.endsWith('.wasm'))

describe.each(BACKENDS)('on %s', backend => {
  test.each(['blob', 'blobUrl', 'url', 'another origin'])('fixtures are read as pyarrow reads them: %s', async via => {
    const act = await visit()
    const server = via === 'another origin' ? await otherOrigin() : site
    const names = readdirSync(fixture('.')).flatMap(name => (name.endsWith('.json.gz') ? [name.slice(0, -8)] : []))
    expect(names.length).toBeGreaterThan(10)
    for (const name of names) {
      server.bytes = readFileSync(fixture(name))
      const source = server === site ? [name, { backend }, via] : [new URL(name, server.url).href, { backend }]
      expect(await act('open', ...source)).toMatchObject({ backend })
      const expected = JSON.parse(gunzipSync(readFileSync(fixture(`${name}.json.gz`))))
      expect(JSON.parse(await act('columns')), name).toEqual(expected)
    }
    // No preflight. The server refuses HEAD, which only another origin is sent.
    const methods = server === site ? ['GET'] : ['GET', 'HEAD']
    expect(new Set(server.requests.map(request => request.method))).toEqual(new Set(methods))
  })

  test('every codec is read', async () => expectReads(await visit(), CODECS, { backend }))

  test('a file replaced on another origin is an error, even at the same size', async () => {
    const [act, server] = [await visit(), await otherOrigin(large.uncompressed)]
    await act('open', server.url, { backend })
    expect(await act('sums')).toEqual(sums)
    const other = await copyTo(inScratch('other'), TABLE.replace("'é'", "'è'"), 'COMPRESSION uncompressed')
    server.bytes = readFileSync(other)
    expect(server.bytes.length).toBe(large.uncompressed.length)
    await expect(act('sums')).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
  })
})

describe('loading', () => {
  test('the addon is absent, with the reason', async () => {
    expect(await (await visit())('backends')).toEqual([
      { name: 'native', loaded: false, reason: 'the addon runs only in Node' },
      { name: 'wasm', loaded: true },
      { name: 'ts', loaded: true },
    ])
  })

  test('a relative URL is resolved against the page, and each module waits for its first use', async () => {
    const act = await visit()
    expect(await act('open', 'here.parquet')).toEqual({ backend: 'wasm', numRows: sums.rows })
    expect(site.requests.map(({ url }) => url)).toContain('/app/here.parquet')
    expect(servedWasm()).toEqual([])
    await expectReads(act, ['zstd'])
    expect(servedWasm()).toEqual(['/dist/marquetry.wasm'])
    const before = site.requests.length
    await expectReads(act, ['gzip', 'brotli'])
    const later = site.requests.slice(before).map(({ url }) => url)
    expect(later.filter(url => url.includes('/inflate-'))).not.toEqual([])
  })

  test('wasmUrl moves the module', async () => {
    const act = await visit()
    await expect(act('configure', { wasmUrl: 1 })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    await act('configure', { wasmUrl: '../elsewhere/marquetry.wasm' })
    await expectReads(act, ['gzip'], { backend: 'wasm' })
    expect(servedWasm()).toEqual(['/elsewhere/marquetry.wasm'])
  })

  test('without the .wasm files, scripts supply the modules', async () => {
    site.missing = /\.wasm$/
    const act = await visit()
    await expectReads(act, ['gzip'], { backend: 'wasm' })
    expect((await act('workers')).done).toContain('gzip')
  })

  test("without any copy of the module, 'auto' falls back and 'wasm' rejects", async () => {
    site.missing = /\/(marquetry|inflate)[.-]/
    const act = await visit()
    await expectReads(act, ['gzip'])
    expect(await act('backend')).toBe('ts')
    await expect(expectReads(act, ['snappy'], { backend: 'wasm' })).rejects.toMatchObject({
      code: 'BACKEND_UNAVAILABLE',
      message: expect.stringMatching(/marquetry\.wasm did not load from .*: status 404/),
    })
  })
})

describe('workers', () => {
  test('a small read starts none', async () => {
    const act = await visit()
    site.bytes = readFileSync(fixture('maps-with-non-string-keys.parquet'))
    await act('open', 'small.parquet', { backend: 'wasm' })
    await act('columns')
    expect((await act('workers')).started).toBe(0)
  })

  test('they decode a large read from its own pages alone, then end, and start again', async () => {
    const act = await visit()
    await expectReads(act, ['uncompressed'])
    const { started, done, sentBytes } = await act('workers')
    expect(done.length).toBeGreaterThanOrEqual(2)
    expect(sentBytes).toBeLessThan(large.uncompressed.length * 2)
    await expect.poll(async () => (await act('workers')).ended, { timeout: 30_000 }).toBe(started)
    await expectReads(act, ['gzip', 'brotli'])
    expect(new Set((await act('workers')).done)).toEqual(new Set(['chunks', 'decode', 'gzip', 'brotli']))
  })

  test('they read a Blob themselves, also where the columns lie apart', async () => {
    const act = await visit()
    await expectReads(act, ['snappy', 'zstd'], { backend: 'wasm' }, 'blob')
    const withGaps = `SELECT id, md5(word) AS unread, word, md5(word || id) AS other, list FROM (${TABLE})`
    site.bytes = readFileSync(await copyTo(inScratch('gaps'), withGaps, 'ROW_GROUP_SIZE 8192'))
    await act('open', 'gaps.parquet', { backend: 'wasm', columns: ['list', 'id', 'word'] }, 'blob')
    expect(await act('sums')).toEqual(sums)
    const { done, sentBytes } = await act('workers')
    expect({ kinds: new Set(done), sentBytes }).toEqual({ kinds: new Set(['chunks']), sentBytes: 0 })
  })

  test.each(['throws', 'crashes', 'dies'])('the page takes over from a worker that %s', async how => {
    const act = await visit()
    await act('sabotage', how)
    await expectReads(act, ['snappy'], { backend: 'wasm' }, 'blob')
    await expectReads(act, ['snappy', 'gzip'], { backend: 'wasm' })
    const { started, ended, done } = await act('workers')
    expect({ done, ended, didStart: started > 0 }).toEqual({ done: [], ended: started, didStart: how !== 'throws' })
  })

  test.each(['url', 'blob'])('a fault in a worker is an error that names its place, from a %s', async via => {
    const act = await visit()
    site.bytes = Buffer.from(large.zstd)
    site.bytes[site.bytes.indexOf(ZSTD_MAGIC)] = 0
    await act('open', 'damaged.parquet', { backend: 'wasm' }, via)
    await expect(act('sums')).rejects.toMatchObject({ code: 'CORRUPT_PAGE', message: expect.stringContaining('"id"') })
    expect((await act('workers')).faults).toBeGreaterThan(0)
    await expectReads(act, ['snappy'])
  })

  test("the library runs in a user's own worker", async () => {
    const act = await visit()
    const [opened, read, workers] = await act(
      'inWorker',
      ['open', 'a.parquet', { backend: 'wasm' }],
      ['sums'],
      ['workers'],
    )
    expect([opened.value.backend, read.value]).toEqual(['wasm', sums])
    expect(workers.value.done).toContain('chunks')
  })
})

describe('under a Content Security Policy', () => {
  test.each([
    ["default-src 'self'", 'ts', false, 'wasm-eval'],
    ["script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'", 'wasm', false, 'blob'],
    ["script-src 'self' 'wasm-unsafe-eval'", 'wasm', true, 'blob'],
    ["script-src 'self' 'wasm-unsafe-eval'; worker-src blob:", 'wasm', true, 'eval'],
    ["require-trusted-types-for 'script'", 'wasm', false, 'trusted-types-sink'],
  ])('%s reads every codec on %s', async (policy, backend, usesWorkers, blocked) => {
    site.headers = { 'content-security-policy': policy }
    const act = await visit()
    await expectReads(act, CODECS)
    expect(await act('backend')).toBe(backend)
    expect((await act('workers')).done.length > 0).toBe(usesWorkers)
    expect(await act('violations')).toContain(blocked)
  })

  test("one that forbids WebAssembly makes 'wasm' reject, and damaged pages are still errors", async () => {
    site.headers = { 'content-security-policy': "default-src 'self'" }
    const act = await visit()
    await expect(act('open', 'a.parquet', { backend: 'wasm' })).rejects.toMatchObject({ code: 'BACKEND_UNAVAILABLE' })
    for (const codec of ['gzip', 'brotli']) {
      site.bytes = Buffer.from(large[codec]).fill(255, 30, 2000)
      await act('open', `damaged-${codec}.parquet`)
      await expect(act('sums')).rejects.toMatchObject({ code: 'CORRUPT_PAGE' })
    }
    expect(servedWasm()).toEqual([])
  })
})
