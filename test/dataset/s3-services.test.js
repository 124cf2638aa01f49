// What Amazon S3 and Cloudflare R2 document of themselves.
import { setTimeout as sleep } from 'node:timers/promises'
import { inspect } from 'node:util'
import { describe, expect, onTestFinished, test } from 'vitest'
import { encodeParquet, openDataset, openParquet, readRows, writeParquet } from '../../ts/index.ts'
import { Bucket } from '../../ts/io/s3/bucket.ts'
import { bucketSink } from '../../ts/io/s3/sink.ts'
import { failureOf } from '../support/files.js'
import { s3Error, serveBucket } from '../support/s3-mock.js'

const ROWS = [{ id: 1 }]
const PLAIN = { codec: 'none', encodings: ['plain'] }
const OBJECT = 's3://bucket/a'
const bytes = await encodeParquet(ROWS)
const numbers = count => ({ id: Float64Array.from({ length: count }, (_, index) => index) })

describe('an upload', () => {
  test.each([
    [undefined, [2 ** 23, 2 ** 23]],
    [5 * 2 ** 20, [5 * 2 ** 20, 5 * 2 ** 20, 5 * 2 ** 20]],
  ])('with partBytes %s has equal parts with checksums, and no Cache-Control', async (partBytes, sizes) => {
    const { server, parts, s3 } = await serveBucket(bytes)
    const [data, options] = [numbers(2_400_000), { ...PLAIN, rowGroupRows: 370_001 }]
    await writeParquet(OBJECT, data, { ...options, s3: { ...s3, partBytes } })
    expect(parts.slice(0, -1).map(part => part.length)).toEqual(sizes)
    expect(server.stored.equals(await encodeParquet(data, options))).toBe(true)
    expect(server.requests.filter(({ headers }) => headers['cache-control'])).toEqual([])
  })

  test('that is damaged on its way is sent again', async () => {
    let count = 0
    const { server, s3 } = await serveBucket(bytes, ({ body }) => void (count++ === 0 && body.fill(0, 9, 20)))
    await writeParquet(OBJECT, ROWS, { s3 })
    expect([count, await readRows(server.stored)]).toEqual([2, ROWS])
    expect(server.requests[1].headers['cache-control']).toBeUndefined()
  })

  test('takes 10,000 parts, and not a byte more', async () => {
    let lastPart
    const fetch = async url => {
      lastPart = new URL(url).searchParams.get('partNumber') ?? lastPart
      const text = '<CompleteMultipartUploadResult><UploadId>1</UploadId></CompleteMultipartUploadResult>'
      return new Response(text, { headers: { etag: '"1"' } })
    }
    // Parts this small are refused by the public options.
    const s3 = { endpoint: 'http://127.0.0.1', credentials: false, partBytes: 2 }
    const sink = bucketSink(new Bucket('bucket', { s3, fetch }), 'a')
    await sink.write(new Uint8Array(20_000))
    const error = await failureOf(() => sink.write(new Uint8Array(1)))
    expect(error).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('s3.partBytes') })
    await sink.close()
    expect(lastPart).toBe('10000')
  })

  test('refuses parts that S3 would', async () => {
    const { s3 } = await serveBucket(bytes)
    await expect(writeParquet(OBJECT, ROWS, { s3: { ...s3, partBytes: 2 ** 20 } })).rejects.toThrow(/5 MiB/)
  })

  test("outlasts the time limit of Node's fetch", async () => {
    const { server, s3 } = await serveBucket(bytes, () => sleep(2000))
    await fetch('data:,')
    const key = Symbol.for('undici.globalDispatcher.1')
    const usual = globalThis[key]
    globalThis[key] = new usual.constructor({ headersTimeout: 1 })
    onTestFinished(() => void Reflect.set(globalThis, key, usual))
    await expect(fetch(server.url)).rejects.toMatchObject({ cause: { code: 'UND_ERR_HEADERS_TIMEOUT' } })
    await writeParquet(OBJECT, ROWS, { s3 })
    expect(server.requests.map(({ method }) => method)).toEqual(['GET', 'PUT'])
  })
})

describe('a read', () => {
  test.each([
    [400, 'ExpiredToken', 'HTTP'],
    [400, 'InvalidArgument', 'HTTP'],
    [403, 'InvalidObjectState', 'HTTP'],
    [403, 'RequestTimeTooSkewed', 'HTTP'],
    [404, 'NoSuchBucket', 'NOT_FOUND'],
    [503, 'SlowDown', 'HTTP'],
  ])('reports %i %s', async (status, s3Code, code) => {
    const { s3 } = await serveBucket(bytes, () => s3Error(status, s3Code))
    const error = await failureOf(() => readRows(OBJECT, { s3 }))
    expect(error).toMatchObject({ code, source: OBJECT, message: expect.stringContaining(s3Code) })
    expect(inspect(error)).not.toContain('PRIVATE')
  })

  test.each([
    [400, 'ExpiredToken', /ExpiredToken/],
    [404, 'NoSuchKey', /was replaced/],
  ])('reports %i %s midway', async (status, code, message) => {
    let failure
    const { s3 } = await serveBucket(await encodeParquet(numbers(50_000), PLAIN), () => failure)
    const file = await openParquet(OBJECT, { s3 })
    failure = s3Error(status, code)
    await expect(file.read()).rejects.toThrow(message)
  })

  test('takes ranges of an object that is marked aws-chunked', async () => {
    const large = await encodeParquet(numbers(50_000), PLAIN)
    const mark = ({ response }) => void response.setHeader('content-encoding', 'aws-chunked')
    const { server, s3 } = await serveBucket(large, mark)
    expect((await openParquet(OBJECT, { s3 })).metadata.numRows).toBe(50_000)
    expect(server.requests.map(({ headers }) => headers.range)).toEqual(['bytes=-65536'])
  })
})

describe('a dataset', () => {
  const denyingJson =
    (keys, code) =>
    ({ path, query }) => {
      if (path.endsWith('.json')) return s3Error(403, code)
      if (!query.has('list-type')) return undefined
      const listed = keys.filter(key => key.startsWith(query.get('prefix'))).map(key => `<Key>${key}</Key>`)
      return [200, `<ListBucketResult><IsTruncated>false</IsTruncated>${listed.join('')}</ListBucketResult>`]
    }

  test('opens though its absent files are answered with 403, and signs the headers of each request', async () => {
    const { server, s3 } = await serveBucket(bytes, denyingJson(['p/a'], 'AccessDenied'))
    const headers = { 'x-amz-request-payer': 'requester' }
    expect((await (await openDataset('s3://bucket/p', { s3, headers })).read()).toRows()).toEqual(ROWS)
    for (const request of server.requests)
      expect(request.headers).toMatchObject({ ...headers, authorization: expect.stringContaining('request-payer') })
  })

  test('does not open without partition types that exist and are forbidden', async () => {
    const { s3 } = await serveBucket(bytes, denyingJson(['p/_partitioning.json', 'p/a'], 'AccessDenied'))
    await expect(openDataset('s3://bucket/p', { s3 })).rejects.toThrow(/AccessDenied.*_partitioning/)
  })
})
