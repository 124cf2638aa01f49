import { execFile } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { encodeParquet, readRows, writeParquet } from '../../ts/index.ts'
import { NO_AWS_IDENTITY } from '../support/aws.js'
import { scratchFolder } from '../support/files.js'
import { s3Error, serveBucket } from '../support/s3-mock.js'

const ROWS = [{ id: 1 }]
const OBJECT = 's3://bucket/a'
const bytes = await encodeParquet(ROWS)
const inScratch = scratchFolder()
const inRepository = path => fileURLToPath(new URL(`../../${path}`, import.meta.url))

const profile = (name, id, more = '') => `[${name}]\naws_access_key_id=${id}\naws_secret_access_key=secret\n${more}\n`
const TOKEN = 'aws_session_token=token'

let fileCount = 0
function useProfiles(text) {
  // The SDK reads a path only once.
  const path = inScratch(`credentials-${fileCount++}`)
  writeFileSync(path, text)
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', path)
}

function servePrivate(refusal = s3Error(403, 'AccessDenied')) {
  return serveBucket(bytes, ({ headers, query }) => {
    if (!headers.authorization) return refusal
    if (query.has('list-type')) return [200, '<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>']
  })
}
const signers = ({ requests }) => requests.map(({ headers }) => /Credential=(\w+)/.exec(headers.authorization)?.[1])

beforeEach(() => {
  for (const [name, value] of Object.entries(NO_AWS_IDENTITY)) vi.stubEnv(name, value)
  useProfiles(profile('default', 'USUAL') + profile('work', 'WORK', TOKEN))
})
afterEach(() => void vi.unstubAllEnvs())

test('a public bucket is read without credentials', async () => {
  const { server, endpoint } = await serveBucket(bytes)
  expect(await readRows(OBJECT, { s3: { endpoint } })).toEqual(ROWS)
  expect(signers(server)).toEqual([undefined])
})

test.each([
  [403, 'AccessDenied'],
  [400, 'InvalidArgument'],
])('the default profile signs a read after %i %s, and a write at once', async (status, code) => {
  const { server, endpoint } = await servePrivate(s3Error(status, code))
  expect(await readRows(OBJECT, { s3: { endpoint } })).toEqual(ROWS)
  await writeParquet(OBJECT, ROWS, { s3: { endpoint } })
  expect(signers(server)).toEqual([undefined, 'USUAL', 'USUAL'])
})

test('a named profile signs at once, unless there are keys or credentials is false', async () => {
  const { server, endpoint, s3 } = await serveBucket(bytes)
  vi.stubEnv('AWS_PROFILE', 'work')
  for (const given of [{ endpoint }, s3, { endpoint, credentials: false }]) await readRows(OBJECT, { s3: given })
  expect(signers(server)).toEqual(['WORK', 'id', undefined])
})

test("a session's token goes to the environment's endpoint, but not unasked to the option's", async () => {
  useProfiles(profile('default', 'ROLE', TOKEN))
  const { server, endpoint } = await servePrivate()
  await expect(readRows(OBJECT, { s3: { endpoint } })).rejects.toThrow(/AccessDenied.*set AWS_PROFILE/)
  vi.stubEnv('AWS_ENDPOINT_URL_S3', endpoint)
  expect(await readRows(OBJECT)).toEqual(ROWS)
  expect(server.requests.map(({ headers }) => headers['x-amz-security-token'])).toEqual([undefined, undefined, 'token'])
})

test('an error tells why the SDK found nothing', async () => {
  useProfiles('')
  const { endpoint } = await servePrivate()
  await expect(readRows(OBJECT, { s3: { endpoint } })).rejects.toThrow(/not signed.*Could not load credentials/)
})

test('the command uses a profile, and names the package if that is absent', async () => {
  const { endpoint } = await servePrivate()
  const env = { ...process.env, AWS_ENDPOINT_URL_S3: endpoint, AWS_PROFILE: 'work', NODE_PATH: '' }
  const convert = cli => promisify(execFile)(process.execPath, [cli, 'convert', OBJECT, inScratch('a.csv')], { env })
  for (const path of ['dist', 'package.json']) cpSync(inRepository(path), inScratch(path), { recursive: true })
  await expect(convert(inScratch('dist/node/cli.js'))).rejects.toThrow(/need the package @aws-sdk\/credential-provider/)
  await convert(inRepository('dist/node/cli.js'))
  expect(readFileSync(inScratch('a.csv'), 'utf8')).toMatch(/^id\r?\n1/)
})
