// Hosts that ration redirects as Hugging Face does, and hosts that cut ranges short.
import { expect, onTestFinished, test, vi } from 'vitest'
import { encodeParquet, openParquet } from '../../ts/index.ts'
import { serveFile } from '../support/http-server.js'

const id = Float64Array.from({ length: 50_000 }, (_, index) => index)
const bytes = await encodeParquet({ id }, { codec: 'none', encodings: ['plain'] })

async function serve(quirks) {
  const server = await serveFile(bytes, quirks)
  onTestFinished(server.close)
  return server
}

async function expectRead(file) {
  const read = (await file.read()).column('id').toTypedArray()
  expect(read.length === id.length && read.every((value, index) => value === index)).toBe(true)
}

async function serveHub() {
  const signature = { valid: 1 }
  const store = await serve({
    etag: '"1"',
    maxRange: 50_000,
    intercept: (request, response) => !request.url.endsWith(`=${signature.valid}`) && response.writeHead(403).end(),
  })
  const hub = await serve({
    intercept: (_, response) => response.writeHead(302, { location: `${store.url}?sign=${signature.valid}` }).end(),
  })
  return { hub, store, signature }
}

test.each(['authorization', 'x-api-key'])('a target is kept until it expires, and never sees %s', async name => {
  const { hub, store, signature } = await serveHub()
  const file = await openParquet(hub.url, { headers: { [name]: 'SECRET' } })
  expect([hub.requests.length, store.requests.length]).toEqual([1, 2])
  signature.valid++
  await expectRead(file)
  expect(hub.requests.map(({ headers }) => headers[name])).toEqual(['SECRET', 'SECRET'])
  expect(JSON.stringify(store.requests)).not.toContain('SECRET')
})

test("the caller's fetch, which may add credentials, is not given the target", async () => {
  const { hub } = await serveHub()
  const own = vi.fn(fetch)
  await expectRead(await openParquet(hub.url, { fetch: own }))
  expect(new Set(own.mock.calls.map(([url]) => url))).toEqual(new Set([hub.url]))
})

test.each([
  ['"resolvers";r=0;t=287', 287_000],
  ['"day";r=50;t=500, "minute";t=41;r=0', 41_000],
  ['"resolvers";r=0;t=99999999999', 600_000],
])('RateLimit: %s is waited for', async (ratelimit, milliseconds) => {
  const { url } = await serve({
    intercept: (_, response, index) => index === 0 && response.writeHead(429, { ratelimit }).end(),
  })
  const schedule = setTimeout
  const timers = vi
    .spyOn(globalThis, 'setTimeout')
    .mockImplementation((work, delay, ...rest) => schedule(work, delay === milliseconds ? 0 : delay, ...rest))
  onTestFinished(() => timers.mockRestore())
  await expectRead(await openParquet(url))
  expect(timers.mock.calls.map(([, delay]) => delay)).toContain(milliseconds)
})

test.each([false, true])('the end of a file is compared in pieces (Content-Range hidden: %s)', async isHidden => {
  const server = await serve({ hideContentRange: isHidden })
  const [file, other] = [await openParquet(server.url), await openParquet(server.url)]
  server.quirks.maxRange = 3000
  await expectRead(file)
  server.bytes = bytes.with(bytes.length - 20, bytes.at(-20) ^ 1)
  await expect(other.read()).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
})
