// Answers that the S3 API allows, and that a well-behaved server on loopback never gives.
import { inspect } from 'node:util'
import { expect, onTestFinished, test, vi } from 'vitest'
import { encodeParquet, openDataset, readRows, writeDataset, writeParquet } from '../../ts/index.ts'
import { failureOf } from '../support/files.js'
import { serveFile } from '../support/http-server.js'

const ROWS = [{ id: 1 }]
const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
const COMPLETED = `${DECLARATION}<CompleteMultipartUploadResult><ETag>"x"</ETag></CompleteMultipartUploadResult>\n`
const credentials = { accessKeyId: 'id', secretAccessKey: 'secret' }
const bytes = await encodeParquet(ROWS)

const errorOf = code => `${DECLARATION}<Error><Code>${code}</Code></Error>`
const pageOf = (keys, next) =>
  `<ListBucketResult><IsTruncated>${!!next}</IsTruncated><NextContinuationToken>${next ?? ''}</NextContinuationToken>${keys.map(key => `<Contents><Key>${key}</Key></Contents>`).join('')}</ListBucketResult>`

/** `answer` gives a text, or a status with a text and headers. Without one, the request is for an object. */
async function serve(answer) {
  const intercept = async (request, response) => {
    await request.toArray()
    const { pathname, searchParams: query } = new URL(request.url, 'http://bucket')
    const given = pathname.endsWith('.json') ? [404] : answer({ method: request.method, query, request, response })
    if (given === undefined || given === true) return given
    const [status, text, headers] = Array.isArray(given) ? given : [200, given]
    return response.writeHead(status, { etag: '"1"', ...headers }).end(text)
  }
  const server = await serveFile(bytes, { intercept, etag: '"1"' })
  onTestFinished(server.close)
  return { server, s3: { endpoint: new URL(server.url).origin, region: 'us-east-1', credentials } }
}

async function uploadEndingWith(...answers) {
  const { server, s3 } = await serve(({ method, query }) => {
    if (query.has('uploads')) return '<Result><UploadId>1</UploadId></Result>'
    return method === 'POST' ? answers.shift() : ''
  })
  const options = { s3, codec: 'none', encodings: ['plain'] }
  const error = await writeParquet('s3://bucket/a', { id: new Float64Array(2 ** 20) }, options).then(
    () => undefined,
    failure => failure,
  )
  return { message: error?.message, last: server.requests.at(-1).method, unused: answers.length }
}

test.each([
  ['an error after the spaces that keep it open', `  \n ${errorOf('InvalidPart')}`, /InvalidPart/],
  ['the page of a proxy', '<html>Sign in</html>', /did not confirm/],
])('an upload that is answered with 200 and %s fails, and is dropped', async (_, answer, message) => {
  expect(await uploadEndingWith(answer)).toMatchObject({ message: expect.stringMatching(message), last: 'DELETE' })
})

test.each([
  ['InternalError inside a 200', errorOf('InternalError')],
  ['RequestTimeout', [400, errorOf('RequestTimeout')]],
  ['nothing but spaces', `${DECLARATION}   `],
])('an upload is completed again after %s', async (_, answer) => {
  expect(await uploadEndingWith(answer, ` ${COMPLETED}`)).toEqual({ last: 'POST', unused: 0 })
})

test('a listing that is cut short is asked for again', async () => {
  const whole = pageOf(['p/a', 'p/b&amp;c'])
  const pages = [whole.slice(0, whole.lastIndexOf('<Contents>')), whole]
  const { s3 } = await serve(({ query }) => (query.has('list-type') ? pages.shift() : undefined))
  const { files } = await openDataset('s3://bucket/p', { s3 })
  expect(files.map(file => file.path)).toEqual(['s3://bucket/p/a', 's3://bucket/p/b&c'])
})

test('a listing whose pages go round in a circle is an error', async () => {
  const { s3 } = await serve(({ query }) => pageOf([], query.get('continuation-token') === 'a' ? 'b' : 'a'))
  await expect(openDataset('s3://bucket/p', { s3 })).rejects.toThrow(/ListObjectsV2/)
})

test('an answer of any length is not held', async () => {
  const { s3 } = await serve(() => ' '.repeat(2 ** 24 + 1))
  await expect(openDataset('s3://bucket/p', { s3 })).rejects.toThrow(/is over \d+ bytes/)
})

test('a listing that stalls is asked for again', async () => {
  const pages = [true, pageOf(['p/a'])]
  const { s3 } = await serve(({ query }) => (query.has('list-type') ? (pages.shift() ?? pageOf(['p/a'])) : undefined))
  expect((await openDataset('s3://bucket/p', { s3, limits: { stallMilliseconds: 500 } })).files).toHaveLength(1)
})

test('a request is signed again for the region that the bucket names, and goes nowhere else', async () => {
  const moved = [301, '', { 'x-amz-bucket-region': 'eu-west-1', location: '/elsewhere' }]
  const { server, s3 } = await serve(({ request }) =>
    /eu-west-1/.test(request.headers.authorization) ? undefined : moved,
  )
  expect(await readRows('s3://bucket/a', { s3 })).toEqual(ROWS)
  expect(server.requests.map(({ url }) => url)).toEqual(['/bucket/a', '/bucket/a'])
})

test('an overwrite removes the summary of the old files first', async () => {
  const { server, s3 } = await serve(({ method, query }) => {
    if (query.has('list-type')) return pageOf(['p/_metadata', 'p/old'])
    return method === 'GET' ? undefined : ''
  })
  await writeDataset('s3://bucket/p', ROWS, { s3, overwrite: true })
  const removed = server.requests.filter(({ method }) => method === 'DELETE').map(({ url }) => url)
  expect(removed).toEqual(['/bucket/p/_metadata', '/bucket/p/old'])
})

test.each(['s3://../other/a', 's3://bucket/\ud800', 's3://id:SEC/RET@bucket/a'])('%j is refused', async location => {
  const { server, s3 } = await serve(() => undefined)
  const error = await failureOf(() => openDataset([location], { s3 }))
  expect([error.code, server.requests.length]).toEqual(['INVALID_ARGUMENT', 0])
  expect(inspect(error)).not.toContain('SEC/RET')
})

test.each([
  ['plain', 'eu-west-1', 'https://plain.s3.eu-west-1.amazonaws.com/a%20%2B'],
  ['a.dot', 'eu-west-1', 'https://s3.eu-west-1.amazonaws.com/a.dot/a%20%2B'],
  ['plain', 'cn-north-1', 'https://plain.s3.cn-north-1.amazonaws.com.cn/a%20%2B'],
])('the bucket %s in %s has its address, which nothing is sent to', async (bucket, region, address) => {
  for (const name of ['AWS_ENDPOINT_URL', 'AWS_ENDPOINT_URL_S3']) vi.stubEnv(name, undefined)
  onTestFinished(() => void vi.unstubAllEnvs())
  const fetch = vi.fn(async () => new Response(null, { status: 404 }))
  await failureOf(() => readRows(`s3://${bucket}/a +`, { s3: { region, credentials }, fetch }))
  expect(fetch.mock.calls.map(([url]) => url)).toEqual([address])
})
