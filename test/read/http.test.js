import { readFileSync } from 'node:fs'
import { inspect } from 'node:util'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openDataset, openParquet, readMetadata, readTable } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { failureOf, fixture, scratchFolder } from '../support/files.js'
import { serveFile } from '../support/http-server.js'

const inScratch = scratchFolder()
const select = salt =>
  `SELECT hash(i + ${salt}) AS a, hash(-i) AS b, hash(i * 3) AS c, hash(i * 5) AS d FROM range(20480) t(i)`
const write = async salt => readFileSync(await copyTo(inScratch('remote.parquet'), select(salt), 'ROW_GROUP_SIZE 4096'))
const bytes = await write(0)
const sameSize = await write(1)
const longer = Buffer.concat([sameSize.subarray(0, 4), Buffer.alloc(9), sameSize.subarray(4)])
const columnOf = async (source, options) =>
  (await readTable(source, { columns: ['a'], ...options })).column('a').toTypedArray()
const expected = Buffer.from((await columnOf(bytes)).buffer)

async function serve(quirks, content = bytes) {
  const server = await serveFile(content, quirks)
  onTestFinished(server.close)
  return server
}

async function expectRead(source, options) {
  expect(expected.equals(Buffer.from((await columnOf(source, options)).buffer))).toBe(true)
}

const status = (code, headers) => (_, response) => response.writeHead(code, headers).end()
const firstFew = (count, act) => (request, response, index) => index < count && act(request, response)

test('metadata takes one request, a column its own bytes, and neighbours are merged', async () => {
  const server = await serve({ etag: '"1"' })
  expect((await readMetadata(new URL(server.url))).numRows).toBe(20_480)
  expect(server.requests).toHaveLength(1)
  const { stats } = await readTable(server.url, { columns: ['a'] })
  expect(stats).toMatchObject({ requests: 6, bytesRead: server.bytesSent - 2 ** 16 })
  expect(stats.bytesRead).toBeLessThan(2 ** 16 + bytes.length / 4)
  expect((await readTable(server.url)).stats).toMatchObject({ requests: 2, bytesRead: bytes.length - 4 })
})

test('the ranges of a read are in flight together', async () => {
  const held = []
  const intercept = (_request, _response, index) =>
    index > 0 &&
    new Promise(resolve => {
      if (held.push(resolve) === 5) for (const release of held) release(false)
    })
  await expectRead((await serve({ intercept, etag: '"1"' })).url)
})

test.each([
  ['ignores Range', { ignoreRange: true }],
  ['ignores Range and states no length', { ignoreRange: true, chunked: true }],
  ['ignores a suffix range', { suffix: 'ignored' }],
  ['refuses a suffix range', { suffix: 'refused' }],
  ['answers with short ranges', { maxRange: 10_000 }],
  ['gzips the whole file', { gzip: true, ignoreRange: true }],
  ['takes ranges of a gzipped file', { gzip: true }],
  ['hides Content-Range', { hideContentRange: true }],
  ['hides Content-Range and answers with short ranges', { hideContentRange: true, maxRange: 10_000 }],
  ['drops connections in the body', { dropAfter: 20_000 }],
  ['drops connections before it answers', { intercept: firstFew(2, request => request.destroy()) }],
  ['answers 429', { intercept: firstFew(2, status(429, { 'retry-after': '0' })) }],
  ['answers 503', { intercept: firstFew(2, status(503)) }],
  [
    'redirects',
    {
      intercept: (request, response) =>
        request.url !== '/moved' && status(302, { location: '/moved' })(request, response),
    },
  ],
])('a server that %s', async (_, quirks) => {
  const server = await serve(quirks)
  await expectRead(server.url)
  const small = readFileSync(fixture('strings-with-bom-nul-astral.parquet'))
  server.bytes = small
  expect((await readTable(server.url)).toRows()).toEqual((await readTable(small)).toRows())
})

test.each([
  ['shows Content-Range', {}, ['GET', 'GET']],
  ['hides Content-Range', { hideContentRange: true, head: true }, ['GET', 'HEAD', 'GET']],
])('another origin that %s is never asked for the whole file', async (_, quirks, methods) => {
  vi.stubGlobal('origin', 'https://page.invalid')
  onTestFinished(vi.unstubAllGlobals)
  const server = await serve(quirks)
  expect((await readMetadata(server.url)).numRows).toBe(20_480)
  expect(server.requests.map(({ method }) => method)).toEqual(methods)
  expect(server.bytesSent).toBe(2 * 2 ** 16 + 1)
  await expectRead(server.url)
})

test.each([
  ['too small', 2 ** 16 + 1],
  ['too large', 2 ** 30],
])('a length from HEAD that is %s neither fails the open nor fetches the whole file', async (_, length) => {
  vi.stubGlobal('origin', 'https://page.invalid')
  onTestFinished(vi.unstubAllGlobals)
  const intercept = ({ method }, response) =>
    method === 'HEAD' && response.writeHead(200, { 'content-length': length }).end()
  const server = await serve({ hideContentRange: true, intercept })
  expect((await readMetadata(server.url)).numRows).toBe(20_480)
  expect(server.requests.filter(({ headers }) => !headers.range)).toEqual([])
  await expectRead(server.url)
})

test.each([
  ['refuses HEAD', {}],
  ['drops HEAD', { intercept: request => request.method === 'HEAD' && request.destroy() }],
  ['states no length for HEAD', { intercept: (request, response) => request.method === 'HEAD' && response.end() }],
  ['cuts ranges short', { head: true, maxRange: 100_000 }],
  ['cuts ranges to the length of the tail', { head: true, maxRange: 2 ** 16 }],
  ['cuts ranges to the length of the tail, with no HEAD', { maxRange: 2 ** 16 }],
  ['cuts ranges to the length of the first', { head: true, maxRange: 2 ** 16 + 1 }],
  ['ignores Range', { head: true, ignoreRange: true }],
])('another origin that hides Content-Range and %s', async (_, quirks) => {
  vi.stubGlobal('origin', 'https://page.invalid')
  onTestFinished(vi.unstubAllGlobals)
  await expectRead((await serve({ hideContentRange: true, ...quirks })).url)
})

test.each([
  [2 ** 16, 'with CORS', 0],
  [2 ** 16 + 1, 'with CORS', 1],
  [2 ** 19, 'with CORS', 2],
  [20e6, 'with CORS', 4],
  [20e6, 'without CORS', 4],
  [1e9, 'with CORS', 6],
  [3e12, 'with CORS', 11],
])('%d bytes behind a hidden Content-Range, no HEAD and refusals %s open cheaply', async (size, refusals, rounds) => {
  vi.stubGlobal('origin', 'https://page.invalid')
  onTestFinished(vi.unstubAllGlobals)
  const end = bytes.subarray(-(2 ** 16))
  const lengths = []
  // The file is zeros, and then the end of a real one.
  async function fetch(_, { method = 'GET', headers }) {
    if (method !== 'GET') return new Response(null, { status: 403 })
    const [, first, last] = /(\d+)-(\d*)/.exec(headers.get('range'))
    const length = Math.min(last ? Number(last) + 1 : size, size) - first
    lengths.push(Math.max(length, 0))
    if (length <= 0 && refusals === 'without CORS') throw new TypeError('Failed to fetch')
    if (length <= 0) return new Response(null, { status: 416 })
    const body = Uint8Array.from({ length: Math.min(length, 2 ** 20) }, (_, i) => end[+first + i - size + end.length])
    return new Response(body, { status: 206, headers: { 'content-length': length, etag: '"1"' } })
  }
  expect((await readMetadata('https://files.invalid/a.parquet', { fetch })).numRows).toBe(20_480)
  expect(lengths.reduce((sum, length) => sum + length)).toBeLessThan(2 ** 19 + 3 * 2 ** 16)
  expect(lengths.filter(length => length <= 1).length).toBeLessThanOrEqual(6 * rounds + 1)
})

test('a server that ignores Range sends the file once, also if it starts to midway', async () => {
  const server = await serve()
  const file = await openParquet(server.url)
  server.quirks.ignoreRange = true
  expect((await file.read({ columns: ['a'] })).stats.bytesRead).toBe(bytes.length)
  expect((await file.read()).stats.requests).toBe(0)
})

test.each([
  ['its ETag', { etag: '"1"' }, sameSize, { etag: '"2"' }],
  ['its date', { modified: 'Mon, 01 Jan 2024 00:00:00 GMT' }, sameSize, { modified: 'Tue, 02 Jan 2024 00:00:00 GMT' }],
  ['its end, where the ETag is weak', { etag: 'W/"1"' }, sameSize, { etag: 'W/"1"' }],
  ['its size', {}, longer, {}],
  ['its end, where only the size is known', {}, sameSize, {}],
  ['its end, once the ETag is gone', { etag: '"1"' }, sameSize, {}],
  ['its end, once Range is ignored', {}, sameSize, { ignoreRange: true }],
  ['a range past its end', {}, bytes.subarray(0, 9), {}],
  ['its size, once Range is ignored', {}, longer, { ignoreRange: true }],
  ['its end, where every header is hidden', { hideContentRange: true }, longer, { hideContentRange: true }],
])('a replaced file is noticed by %s', async (_, before, replacement, after) => {
  const server = await serve(before)
  const file = await openParquet(server.url)
  Object.assign(server, { bytes: replacement, quirks: after })
  await expect(file.read({ columns: ['a'] })).rejects.toMatchObject({ code: 'SOURCE_CHANGED', source: server.url })
})

test('headers, a fetch of our own and the credentials of a URL are used', async () => {
  const server = await serve()
  let calls = 0
  const counting = (url, init) => {
    calls++
    return fetch(url, init)
  }
  await expectRead(`${server.url.replace('//', '//me:p%40ss@')}?signature=1`, {
    headers: { 'x-key': 'k' },
    fetch: counting,
  })
  expect(server.requests).toHaveLength(calls)
  for (const request of server.requests) {
    expect(request).toMatchObject({
      url: '/data.parquet?signature=1',
      headers: { 'x-key': 'k', authorization: `Basic ${btoa('me:p@ss')}` },
    })
  }
})

const leakyFetch = (url, { headers }) => Promise.reject(new Error(`${url} ${[...headers]}`))

test.each([
  ['404', { intercept: status(404) }, {}, 'NOT_FOUND', 1],
  ['403', { intercept: status(403) }, {}, 'HTTP', 1],
  ['500 for ever', { intercept: status(500) }, {}, 'HTTP', 5],
  ['a page of HTML', { intercept: (_, response) => response.end('<html>Please sign in</html>') }, {}, 'NOT_PARQUET', 3],
  ['a fetch that throws', {}, { fetch: leakyFetch }, 'HTTP', 0],
  ['a header that is not allowed', {}, { headers: { token: 'SECRET\n1' } }, 'INVALID_ARGUMENT', 0],
  ['headers as text', {}, { headers: 'Bearer SECRET' }, 'INVALID_ARGUMENT', 0],
])('%s is an error without credentials', async (_, quirks, options, code, maxRequests) => {
  const server = await serve(quirks)
  const url = `${server.url.replace('//', '//me:SECRET1@')}?signature=SECRET2`
  const error = await failureOf(() => readTable(url, { headers: { authorization: 'Bearer SECRET3' }, ...options }))
  expect(error.code).toBe(code)
  expect(inspect(error, { depth: 9 })).not.toContain('SECRET')
  expect(server.requests.length).toBeLessThanOrEqual(maxRequests)
})

test('an empty file is not Parquet', async () => {
  await expect(readTable((await serve({}, Buffer.alloc(0))).url)).rejects.toThrow(/empty/)
})

test.each([0, 1])('abort ends request %i, which the server holds', async heldIndex => {
  const controller = new AbortController()
  let closed
  const intercept = (_, response, index) => {
    if (index < heldIndex) return false
    closed ??= new Promise(resolve => response.on('close', resolve))
    controller.abort()
    return true
  }
  await expect(readTable((await serve({ intercept })).url, { signal: controller.signal })).rejects.toMatchObject({
    code: 'ABORTED',
  })
  await closed
})

test('the ETag of an encoded download is no sign of a change', async () => {
  const server = await serve({ etag: '"a"' })
  const file = await openParquet(server.url)
  server.quirks = { etag: '"a-gzip"', gzip: true, ignoreRange: true }
  expect((await file.read()).numRows).toBe(20_480)
})

test('a URL with a space before it is read, and one without a scheme keeps its credentials', async () => {
  await expectRead(` ${(await serve()).url}`)
  const error = await failureOf(() => readTable('me:SECRET@localhost/data.parquet?signature=SECRET'))
  expect([error.source, inspect(error).includes('SECRET')]).toEqual(['localhost/data.parquet', false])
})

const stallInBody = (_, response) => response.writeHead(206, { 'content-length': 9 }).flushHeaders() ?? true

test.each([
  ['before it answers', { intercept: firstFew(1, () => true) }],
  ['in a range', { intercept: (request, response, index) => index === 1 && stallInBody(request, response) }],
  [
    'in a download',
    {
      ignoreRange: true,
      intercept: (request, response, index) => !request.headers.range && index < 3 && response.write('PAR1'),
    },
  ],
])('a server that stalls %s is asked again', async (_, quirks) => {
  await expectRead((await serve({ etag: '"1"', ...quirks })).url, { limits: { stallMilliseconds: 400 } })
})

test('a server that always stalls is an error, and its connections are closed', async () => {
  const closings = []
  const intercept = (_, response) => closings.push(new Promise(resolve => response.on('close', resolve)))
  const error = await failureOf(async () =>
    readTable((await serve({ intercept })).url, { limits: { stallMilliseconds: 50 } }),
  )
  expect(error).toMatchObject({ code: 'HTTP', message: expect.stringMatching(/5 times.*limits.stallMilliseconds/) })
  await Promise.all(closings)
})

test('the limit on stalls can be lifted', async () => {
  const intercept = () => new Promise(resolve => setTimeout(resolve, 20))
  await expectRead((await serve({ intercept })).url, { limits: { stallMilliseconds: Number.POSITIVE_INFINITY } })
})

function withoutEnd(_, response) {
  const more = () => response.write(Buffer.alloc(2 ** 16), error => error || setImmediate(more))
  return more() || true
}

test.each([
  ['states its length', { ignoreRange: true }, bytes],
  ['has no end', { intercept: withoutEnd }, bytes],
  ['is small until it is decoded', { gzip: true }, Buffer.alloc(2 ** 21)],
])('a download that %s stops at the limit', async (_, quirks, content) => {
  const reading = readTable((await serve(quirks, content)).url, { limits: { downloadBytes: bytes.length - 1 } })
  await expect(reading).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringContaining('downloadBytes'),
  })
})

test.each([
  ['ends before it starts', first => ({ 'content-range': `bytes ${first}-1/${bytes.length}` })],
  ['ends past the file', first => ({ 'content-range': `bytes ${first}-${bytes.length}/${bytes.length}` })],
  ['is in another unit', () => ({ 'content-range': 'items 0-9/10' })],
  ['has several parts', () => ({ 'content-type': 'multipart/byteranges; boundary=x' })],
])('a range that %s is not used', async (_, headersAt) => {
  const intercept = (request, response) => {
    const [, first] = /=(\d+)-/.exec(request.headers.range) ?? []
    return first && response.writeHead(206, { etag: '"1"', ...headersAt(first) }).end(Buffer.alloc(1000))
  }
  await expectRead((await serve({ intercept, etag: '"1"' })).url)
})

test('headers follow a redirect within the origin, and no further', async () => {
  const other = await serve()
  const intercept = (request, response) =>
    status(307, { location: request.url === '/near' ? other.url : '/near' })(request, response)
  const server = await serve({ intercept })
  await expectRead(server.url.replace('//', '//me:pass@'), { headers: { 'x-api-key': 'SECRET', accept: 'a/b' } })
  for (const { headers } of server.requests) expect(headers['x-api-key']).toBe('SECRET')
  for (const { headers } of other.requests) {
    expect([headers['x-api-key'], headers.authorization, headers.accept]).toEqual([undefined, undefined, 'a/b'])
    expect(headers.range).toMatch(/^bytes=/)
  }
})

test.each([
  ['in a circle', '/again', /more than 20/],
  ['to another scheme', 'data:,SECRET', /no HTTP URL/],
])('a redirect %s is an error', async (_, location, message) => {
  const { url } = await serve({ intercept: status(302, { location }) })
  await expect(readTable(url, { headers: { 'x-api-key': 'key' } })).rejects.toThrow(message)
})

test.each([
  ['an @ in its query', url => `${url.replace('/data.parquet', '')}?to=me@SECRET`],
  ['a password that makes it invalid', url => url.replace('//', '//me:SECRET/1@')],
])('a URL in a list is named without secrets, though it has %s', async (_, change) => {
  const { url } = await serve({ intercept: status(404) })
  const error = await failureOf(() => openDataset([change(url)]))
  expect(inspect(error)).not.toContain('SECRET')
})
