import { once } from 'node:events'
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { writeParquet } from '../ts/index.ts'
import { readFrames } from '../ts/viewer/engine/frames.ts'
import { copyTo } from './support/duckdb.js'
import { fixture, scratchFolder } from './support/files.js'
import { serveFile } from './support/http-server.js'
import { startViewer } from './support/viewer.js'

const SAMPLE = fileURLToPath(new URL('../samples/orders.parquet', import.meta.url))
const BYTES = readFileSync(SAMPLE)
const scratch = scratchFolder()

/** Unlike `fetch`, sends the path and the Host as they are. `path` follows the secret part, unless it starts with /. */
async function ask({ port, pathname }, path, options = {}) {
  const full = path.startsWith('/') ? path : pathname.replace('viewer/', '') + path
  const [response] = await once(request({ host: '127.0.0.1', port, path: full, ...options }).end(), 'response')
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) }
}

/** The last message of the answer to a question of the page. */
async function call(address, question) {
  const response = await fetch(new URL('../ask', address), { method: 'POST', body: JSON.stringify(question) })
  let last
  for await (const frame of readFrames(response.body)) last = frame
  return last
}

/** A viewer whose page has loaded. */
async function startOpened(...args) {
  const viewer = await startViewer(...args)
  const { session, overview } = (await call(viewer.address, { name: 'open' })).result
  return Object.assign(viewer, {
    overview,
    call: (name, question) => call(viewer.address, { session, name, question }),
  })
}

test('serves the page and the library under a strict policy, at a new path each time', async () => {
  const { address } = await startViewer()
  expect(address.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{22}\/viewer\/$/)
  expect((await startViewer()).address.pathname).not.toBe(address.pathname)
  const { status, headers } = await ask(address, 'viewer/')
  expect(status).toBe(200)
  expect(headers['content-security-policy']).toContain("default-src 'none'")
  expect(headers['content-security-policy']).not.toMatch(/'unsafe-/)
  expect(headers['referrer-policy']).toBe('no-referrer')
  expect((await ask(address, 'browser/index.js')).headers['content-type']).toContain('javascript')
  expect(String((await ask(address, 'viewer/main.js')).body)).toMatch(/from ?"\.\.\/browser\/index\.js"/)
  expect((await ask(address, 'file')).status).toBe(404)
})

test('serves the file by ranges', async () => {
  const { address } = await startOpened(SAMPLE)
  const size = BYTES.length
  const { etag, ...headers } = (await ask(address, 'file', { method: 'HEAD' })).headers
  expect(etag).toMatch(/^".+"$/)
  expect(headers['content-length']).toBe(String(size))
  for (const [range, start, end] of [
    ['4-99', 4, 100],
    ['-8', size - 8, size],
    [`-${size + 1}`, 0, size],
    [`${size - 3}-`, size - 3, size],
    [`10-${size + 10}`, 10, size],
  ]) {
    const answer = await ask(address, 'file', { headers: { range: `bytes=${range}` } })
    const expected = { etag, 'content-range': `bytes ${start}-${end - 1}/${size}` }
    expect(answer).toMatchObject({ status: 206, headers: expected })
    expect(answer.body.equals(BYTES.subarray(start, end))).toBe(true)
  }
  for (const range of [`bytes=${size}-`, 'bytes=-0', 'bytes=9-4']) {
    expect((await ask(address, 'file', { headers: { range } })).status).toBe(416)
  }
  expect((await ask(address, 'file', { headers: { range: 'bytes=0-3', 'if-range': '"old"' } })).status).toBe(200)
})

test('streams a file that is larger than one read', async () => {
  const path = await copyTo(scratch('large.parquet'), 'SELECT hash(range) FROM range(1200000)')
  const { address } = await startOpened(path)
  expect((await ask(address, 'file')).body.equals(readFileSync(path))).toBe(true)
})

test('refuses other paths, hosts, methods and origins', async () => {
  const { address } = await startOpened(fixture('stats-negative-decimals.parquet'))
  for (const path of [
    '/',
    '/file',
    '/viewer/',
    `/${'A'.repeat(22)}/file`,
    'node/cli.js',
    'viewer/../node/cli.js',
    'viewer/%2e%2e/%2e%2e/package.json',
    'browser/..%5c..%5cpackage.json',
    'file/../stats-nulls-and-missing-null-count.parquet',
    'viewer/%',
  ]) {
    expect((await ask(address, path)).status, path).toBe(404)
  }
  for (const host of ['other.test', `127.0.0.1.other.test:${address.port}`, 'other-localhost']) {
    expect((await ask(address, 'file', { headers: { host } })).status, host).toBe(403)
  }
  for (const method of ['POST', 'PUT', 'OPTIONS']) expect((await ask(address, 'file', { method })).status).toBe(405)
  const { headers } = await ask(address, 'file', { headers: { origin: 'http://other.test' } })
  expect(Object.keys(headers).filter(name => name.startsWith('access-control'))).toEqual([])
  expect(headers['cross-origin-resource-policy']).toBe('same-origin')
})

test('answers only the questions of its own page, and serves no file of a folder', async () => {
  const folder = scratch('folder')
  mkdirSync(folder)
  copyFileSync(SAMPLE, join(folder, 'a.parquet'))
  const viewer = await startOpened(folder)
  const { address } = viewer
  expect(viewer.overview).toMatchObject({ name: 'folder', rowCount: 5000, fileCount: 1 })
  for (const path of ['file', 'a.parquet', 'file/a.parquet']) expect((await ask(address, path)).status).toBe(404)
  expect((await ask(address, 'ask')).status).toBe(405)
  const post = async headers => (await ask(address, 'ask', { method: 'POST', headers })).status
  expect(await post({ 'sec-fetch-site': 'cross-site' })).toBe(403)
  expect(await post({ host: 'other.test' })).toBe(403)
  expect(await post({ 'content-length': 2 ** 23 })).toBe(413)
  expect((await viewer.call('constructor', {})).failure.message).toContain('no such question')
  expect((await viewer.call('search', { where: "country = 'DE' and total > 200" })).result.count).toBe(103)
})

test('reads an encrypted file with its keys, and gives the page none of its bytes', async () => {
  const [path, keys, key] = [scratch('secret.parquet'), scratch('keys.json'), Buffer.alloc(16, 7)]
  await writeParquet(path, [{ word: 'plain' }], { encryption: { footerKey: { key, keyMetadata: 'k' } } })
  writeFileSync(keys, JSON.stringify({ keys: { k: key.toString('hex') } }))
  const viewer = await startOpened(path, '--keys', keys)
  const { result } = await viewer.call('block', { query: { where: '' }, start: 0, count: 1, columns: [0] })
  expect(result.columns).toEqual([[{ text: 'plain' }]])
  expect((await ask(viewer.address, 'file')).status).toBe(404)
  for (const format of ['csv', 'parquet']) {
    const question = { query: { where: '' }, columns: [0], format }
    expect((await viewer.call('save', question)).failure.code).toBe('ENCRYPTED')
    expect(await viewer.call('save', { ...question, dropEncryption: true })).toEqual({ result: [] })
  }
})

test('profiles the column that is meant where names repeat, and offers no filter by such a name', async () => {
  const path = scratch('repeated.parquet')
  const select = 'SELECT 1 AS same1, 2 AS same2, {b: 3} AS a, 4 AS "a.b"'
  const bytes = readFileSync(await copyTo(path, select), 'latin1')
  writeFileSync(path, bytes.replaceAll('same2', 'same1'), 'latin1')
  const viewer = await startOpened(path)
  const commonest = async (column, part) => (await viewer.call('profile', { where: '', column, part })).result.commonest
  expect(await commonest(1, 0)).toEqual([{ label: '2', count: 1 }])
  expect(await commonest(2, 1)).toMatchObject([{ label: '3' }])
  expect(await commonest(3, 0)).toMatchObject([{ label: '4' }])
  expect((await viewer.call('value', { query: { where: '' }, row: 0, column: 1 })).result).toEqual({ text: '2' })
  const sorted = await viewer.call('search', { where: '', sort: { column: 1, descending: false } })
  expect(sorted.failure?.code).toBe('AMBIGUOUS_COLUMN')
})

test('offers filters that find their rows, for NaN and for a null Variant', async () => {
  const select = "SELECT x::DOUBLE AS x, NULL::VARIANT AS v FROM (VALUES ('nan'), ('1'), (NULL)) t(x)"
  const viewer = await startOpened(await copyTo(scratch('nan.parquet'), select))
  const valueIn = async (query, row, column) => (await viewer.call('value', { query, row, column })).result
  const ofNull = await valueIn({ where: '' }, 0, 1)
  expect(ofNull).toEqual({ text: 'null', kind: 'null', condition: 'v is null' })
  expect((await viewer.call('search', { where: ofNull.condition })).result.count).toBe(3)
  const { condition } = await valueIn({ where: '' }, 0, 0)
  for (const where of [condition, 'x > 0']) expect((await viewer.call('search', { where })).result.count).toBe(1)
  const sorted = { where: '', sort: { column: 0, descending: false } }
  await viewer.call('search', sorted)
  expect((await valueIn(sorted, 1, 0)).text).toBe('NaN')
})

test('names the files of a clash without the folders above them', async () => {
  const folder = scratch('clash')
  mkdirSync(folder)
  await copyTo(join(folder, 'a.parquet'), 'SELECT 1 AS x')
  await copyTo(join(folder, 'b.parquet'), "SELECT 'one' AS x")
  const { failure } = await (await startOpened(folder)).call('search', { where: 'x is null' })
  expect(failure.message).toContain('b.parquet')
  expect(failure.message).not.toContain(folder)
})

test('closes the sessions that were used longest ago', async () => {
  const viewer = await startOpened(SAMPLE)
  for (let count = 0; count < 8; count++) await call(viewer.address, { name: 'open' })
  expect((await viewer.call('search', { where: '' })).failure.message).toContain('Open the data again')
})

test('stops serving a file that was rewritten', async () => {
  const path = scratch('changing.parquet')
  copyFileSync(SAMPLE, path)
  const { address } = await startOpened(path)
  expect((await ask(address, 'file')).status).toBe(200)
  appendFileSync(path, 'more')
  const { status, body } = await ask(address, 'file')
  expect({ status, body: String(body) }).toEqual({ status: 404, body: expect.stringContaining('changed') })
})

test('relays the ranges of a URL and keeps its credentials to itself', async () => {
  const bytes = readFileSync(await copyTo(scratch('remote.parquet'), 'SELECT hash(range) FROM range(20000)'))
  const remote = await serveFile(bytes)
  onTestFinished(remote.close)
  const url = `${remote.url.replace('//', '//user:hidden-word@')}?signature=hidden-key`
  const viewer = await startOpened(url)
  expect(viewer.address.search).toBe('?file=data.parquet')
  const askForStart = () => ask(viewer.address, 'file', { headers: { range: 'bytes=0-99' } })
  const served = await askForStart()
  expect(served.body).toEqual(bytes.subarray(0, 100))
  expect(remote.requests.find(request => request.headers.range === 'bytes=0-99')).toMatchObject({
    url: '/data.parquet?signature=hidden-key',
    headers: { range: 'bytes=0-99', authorization: `Basic ${btoa('user:hidden-word')}` },
  })

  remote.quirks.intercept = (request, response) => response.writeHead(403).end(request.url)
  const refused = await askForStart()
  expect(refused.status).toBe(502)
  await expect.poll(() => viewer.stderr).toContain('HTTP 403')
  const answer = await viewer.call('block', { query: { where: '' }, start: 0, count: 1, columns: [0] })
  expect(answer.failure.message).toContain('HTTP 403')
  const failed = await startViewer(url)
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringContaining('HTTP 403') })
  expect(JSON.stringify([viewer, answer, failed, served.headers, refused.headers, `${refused.body}`])).not.toContain(
    'hidden-',
  )
})

test.each([
  [['missing.parquet'], 1, /no such file.*missing\.parquet/],
  [[fixture('README.md')], 1, /not a Parquet file.*README\.md/i],
  [['-'], 2, /standard input/],
  [[SAMPLE, '--version', '1'], 1, /has versions/],
  [['--port', '70000'], 2, /--port/],
])('view %j fails in one line', async (args, status, message) => {
  const run = await startViewer(...args)
  expect(run).toEqual({ status, stdout: '', stderr: expect.stringMatching(/^marquetry: .*\n$/) })
  expect(run.stderr).toMatch(message)
})

test('says when the port is taken', async () => {
  const { port } = (await startViewer()).address
  expect(await startViewer('--port', port)).toMatchObject({ status: 1, stderr: expect.stringContaining('is in use') })
})
