import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { inspect } from 'node:util'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import {
  compact,
  createWriter,
  encodeParquet,
  openDataset,
  openParquet,
  openSplit,
  readRows,
  readTable,
  writeDataset,
  writeParquet,
} from '../../ts/index.ts'
import { NO_AWS_IDENTITY } from '../support/aws.js'
import { failureOf, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'
import { startS3Server } from './s3-server.js'

const CREDENTIALS = { accessKeyId: 'tester', secretAccessKey: 'the/right+secret' }
const WRONG = { accessKeyId: 'tester', secretAccessKey: 'a-wrong-secret', sessionToken: 'a-private-token' }
const ROWS = [{ id: 1 }, { id: 2 }]
const AS_IS = { codec: 'none', encodings: ['plain'], rowGroupRows: 2 ** 18 }

const scratch = scratchFolder()
const onDisk = key => scratch(`server/bucket/${key}`)
const realFetch = fetch
let server
let s3
let requests
/** Gives an answer in place of the server's, or undefined. */
let interfere

beforeAll(async () => {
  await place('ranges/large.parquet', { id: counting(2 ** 21) }, AS_IS)
  for (let id = 0; id < 1100; id++) await place(`paged/tens=${Math.floor(id / 10)}/${id}.parquet`, [{ id }])
  await place('paged-sibling/0.parquet', ROWS)
  await place('delta/day=1/0.parquet', ROWS)
  await place('delta/_delta_log/0.checkpoint.parquet', ROWS)
  await place('small.parquet', ROWS)
  server = await startS3Server(scratch('server'), 'bucket', CREDENTIALS)
  s3 = { endpoint: server.endpoint, credentials: CREDENTIALS }
})
afterAll(() => server?.stop())

beforeEach(() => {
  requests = []
  interfere = () => undefined
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined)
  for (const [name, value] of Object.entries(NO_AWS_IDENTITY)) vi.stubEnv(name, value)
  vi.stubGlobal('fetch', async (address, init) => {
    const { origin, searchParams } = new URL(address)
    expect(origin).toBe(server.endpoint)
    const request = { address, method: init.method ?? 'GET', query: searchParams, headers: new Headers(init.headers) }
    requests.push(request)
    const response = interfere(request) ?? (await realFetch(address, init))
    request.status = response.status
    return response
  })
})
afterEach(() => {
  vi.unstubAllEnvs()
  vi.unstubAllGlobals()
})

/** Behind the server's back, so that a fault of our uploads cannot cancel one of our reads. */
async function place(key, data, options) {
  mkdirSync(dirname(onDisk(key)), { recursive: true })
  writeFileSync(onDisk(key), await encodeParquet(data, options))
}

const counting = length => Float64Array.from({ length }, (_, index) => index)
const digest = values => createHash('sha256').update(values).digest('hex')
const requestsWith = parameter => requests.filter(({ query }) => query.has(parameter))
const s3Error = (status, code) => new Response(`<Error><Code>${code}</Code></Error>`, { status })
const readSorted = async (location, options) =>
  (await (await openDataset(location, { s3 })).read(options)).toRows().sort((a, b) => a.id - b.id)

describe('reading', () => {
  test('fetches only the ranges that a filter needs', async () => {
    const table = await readTable('s3://bucket/ranges/large.parquet', { s3, filter: { id: 1_000_000 } })
    expect(table.toRows()).toEqual([{ id: 1_000_000 }])
    expect(requests.filter(({ headers }) => !headers.has('range'))).toEqual([])
    expect(table.stats.bytesRead).toBeLessThan(2 ** 21)
  })

  test('notices an object that is replaced while it is open', async () => {
    const location = 's3://bucket/replaced.parquet'
    await writeParquet(location, { id: counting(2 ** 19) }, { ...AS_IS, s3 })
    const file = await openParquet(location, { s3 })
    await writeParquet(location, { id: counting(2 ** 19).reverse() }, { ...AS_IS, s3 })
    await expect(file.read()).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
  })

  test.each(['s3://bucket/absent.parquet', 's3://no-bucket/small.parquet'])('names the missing %s', async source => {
    await expect(readRows(source, { s3 })).rejects.toMatchObject({ code: 'NOT_FOUND', source })
    await expect(openDataset(source, { s3 })).rejects.toMatchObject({ code: 'NOT_FOUND' })
  })
})

describe('keys', () => {
  const names = [
    'a b',
    'a+b',
    'a%2Fb',
    '100%',
    'a&b=c',
    'a?b#c',
    "it's (1)!",
    'a*[b]',
    '<"a">',
    'žluť 日本 🙂',
    '~$@,;:',
  ]

  test.each([...names.entries()])('%i: %s', async (index, name) => {
    const key = `odd${index}/${name}/${name}.parquet`
    await writeParquet(`s3://bucket/${key}`, ROWS, { s3 })
    expect(await readRows(onDisk(key))).toEqual(ROWS)
    expect(await readRows(`s3://bucket/${key}`, { s3 })).toEqual(ROWS)
    expect(await readSorted(`s3://bucket/odd${index}`, { columns: ['id'] })).toEqual(ROWS)
  })

  test('a prefix is escaped in the query of a listing', async () => {
    const location = "s3://bucket/it's ž+a&b#c 5%"
    await writeDataset(location, ROWS, { s3 })
    expect(await readSorted(location)).toEqual(ROWS)
  })

  test('a space at the end is part of the key', async () => {
    await writeParquet('s3://bucket/space/a ', ROWS, { s3 })
    expect(readdirSync(onDisk('space'))).toEqual(['a '])
  })

  test('a URL object is unescaped, and a stray % in it stands for itself', async () => {
    await writeParquet(new URL('s3://bucket/url/ž 100%.parquet'), ROWS, { s3 })
    expect(readdirSync(onDisk('url'))).toEqual(['ž 100%.parquet'])
  })

  test('a step of .. is refused before any request', async () => {
    await expect(writeParquet('s3://bucket/../other/a', ROWS, { s3 })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
    })
    expect(requests).toEqual([])
  })
})

describe('multipart uploads', () => {
  const id = counting(2 ** 22)

  async function expectAborted(key) {
    const { address, method, status, headers } = requests.at(-1)
    expect([method, status]).toEqual(['DELETE', 204])
    expect(address).toContain('uploadId=')
    expect((await realFetch(address, { method, headers })).status, 'the server has forgotten the upload').toBe(404)
    expect(await readRows(`s3://bucket/${key}`, { s3 }), 'the old object stays').toEqual(ROWS)
  }

  test('arrive whole, though a part has to be sent again', async () => {
    interfere = ({ query }) =>
      query.has('partNumber') && requestsWith('partNumber').length === 2 ? s3Error(503, 'SlowDown') : undefined
    await writeParquet('s3://bucket/parts.parquet', { id }, { ...AS_IS, s3 })
    expect(requestsWith('partNumber').filter(({ status }) => status === 200).length).toBeGreaterThan(2)
    expect(digest((await readTable(onDisk('parts.parquet'))).column('id').toTypedArray())).toBe(digest(id))
  })

  test('are dropped by abort()', async () => {
    await writeParquet('s3://bucket/aborted.parquet', ROWS, { s3 })
    const writer = createWriter('s3://bucket/aborted.parquet', { ...AS_IS, s3 })
    while (!requests.some(({ query, status }) => query.has('partNumber') && status === 200)) await writer.write({ id })
    await writer.abort()
    await expectAborted('aborted.parquet')
  })

  test.each([
    ['AccessDenied', 403, ({ query }) => query.get('partNumber') === '2'],
    ['InvalidPart', 200, ({ method, query }) => method === 'POST' && query.has('uploadId')],
  ])('are dropped after %s with HTTP %i', async (code, status, isRefused) => {
    const location = `s3://bucket/${code}.parquet`
    await writeParquet(location, ROWS, { s3 })
    interfere = request => (isRefused(request) ? s3Error(status, code) : undefined)
    await expect(writeParquet(location, { id }, { ...AS_IS, s3 })).rejects.toThrow(code)
    await expectAborted(`${code}.parquet`)
  })
})

describe('credentials', () => {
  const read = credentials => readRows('s3://bucket/small.parquet', { s3: { ...s3, credentials } })
  const setEnvironment = ({ accessKeyId, secretAccessKey }) => {
    vi.stubEnv('AWS_ACCESS_KEY_ID', accessKeyId)
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', secretAccessKey)
  }

  test.each([
    ['readRows', options => readRows('s3://bucket/small.parquet', options)],
    ['writeParquet', options => writeParquet('s3://bucket/refused/a.parquet', ROWS, options)],
    ['openDataset', options => openDataset('s3://bucket/', options)],
    ['writeDataset', options => writeDataset('s3://bucket/refused', ROWS, options)],
  ])('%s with a wrong secret is refused, and does not show it', async (_, call) => {
    const error = await failureOf(() => call({ s3: { ...s3, credentials: WRONG } }))
    expect(error).toMatchObject({ code: 'HTTP', message: expect.stringContaining('403') })
    expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/wrong-secret|private-token|Signature=/)
    expect(existsSync(onDisk('refused'))).toBe(false)
  })

  test('a token that no header can hold is refused, and not shown', async () => {
    const error = await failureOf(() => read({ ...CREDENTIALS, sessionToken: 'a-private\ntoken' }))
    expect(error.code).toBe('INVALID_ARGUMENT')
    expect(inspect(error, { depth: null })).not.toContain('a-private')
  })

  test('come from the environment, as do the endpoint and the region', async () => {
    setEnvironment(CREDENTIALS)
    vi.stubEnv('AWS_SESSION_TOKEN', 'token')
    vi.stubEnv('AWS_ENDPOINT_URL', server.endpoint)
    vi.stubEnv('AWS_REGION', 'eu-west-1')
    expect(await readRows('s3://bucket/small.parquet')).toEqual(ROWS)
    expect(requests[0].headers.get('authorization')).toContain('/eu-west-1/s3/')
    expect(requests[0].headers.get('x-amz-security-token')).toBe('token')
  })

  test('of the options win over the environment', async () => {
    setEnvironment(WRONG)
    expect(await read(CREDENTIALS)).toEqual(ROWS)
  })

  test('are not sent with false', async () => {
    setEnvironment(CREDENTIALS)
    await expect(read(false)).rejects.toMatchObject({ code: 'HTTP' })
    expect(new Set(requests.map(({ headers }) => headers.get('authorization')))).toEqual(new Set([null]))
  })

  test('of a provider are kept until they near their end', async () => {
    const provider = vi
      .fn(async () => ({ ...CREDENTIALS, expiration: new Date(Date.now() + 3_600_000) }))
      .mockResolvedValueOnce({ ...CREDENTIALS, expiration: new Date(Date.now() + 1000) })
    await writeDataset('s3://bucket/provided', [{ id: 1, key: 'a' }], {
      partitionBy: ['key'],
      s3: { ...s3, credentials: provider },
    })
    expect(await read(provider)).toEqual(ROWS)
    expect(provider).toHaveBeenCalledTimes(2)
  })

  test('a provider that fails, or gives nothing, is named', async () => {
    await expect(read(() => Promise.reject(new Error('no role')))).rejects.toThrow(/provider.*no role/)
    await expect(read(() => ({}))).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    expect(requests).toEqual([])
  })
})

describe('datasets', () => {
  const cities = ['Oslo', 'a/b', 'São Paulo', '50% + 1', null]
  const rows = times(50, id => ({ id, city: cities[id % cities.length] }))
  const write = (location, data, options) => writeDataset(location, data, { partitionBy: ['city'], s3, ...options })

  test('a listing goes on past 1,000 keys, and partitions are pruned', async () => {
    const pruned = await openDataset('s3://bucket/paged', { s3, filter: { tens: 99 } })
    expect(pruned.files).toHaveLength(10)
    expect(requestsWith('continuation-token')).toHaveLength(1)
    expect(new Set(requests.map(({ address }) => address).filter(address => address.endsWith('.parquet'))).size).toBe(
      10,
    )
    expect((await readSorted('s3://bucket/paged')).map(({ id }) => id)).toEqual(times(1100, id => id))
  })

  test('are appended to and overwritten', async () => {
    const location = 's3://bucket/sales'
    await write(location, rows.slice(0, 25))
    await write(location, rows.slice(25))
    expect(await readSorted(location)).toEqual(rows)
    expect(await readSorted(onDisk('sales'))).toEqual(rows)
    expect(await readSorted(`${location}/city=O*/*.parquet`)).toEqual(rows.filter(({ city }) => city === 'Oslo'))
    await write(location, [rows[0]], { overwrite: 'partitions' })
    expect(await readSorted(location)).toEqual(rows.filter(({ id, city }) => id === 0 || city !== 'Oslo'))
    await write(location, [rows[1]], { overwrite: true })
    expect(await readSorted(location)).toEqual([rows[1]])
  })

  test('a prefix that looks like a pattern is taken as it is', async () => {
    await write('s3://bucket/export (1)/', rows)
    expect(await readSorted('s3://bucket/export (1)/')).toEqual(rows)
  })

  test('a write that fails removes its files and keeps the old ones', async () => {
    await write('s3://bucket/failed', rows)
    interfere = ({ method, address }) =>
      method === 'PUT' && address.endsWith('.json') ? s3Error(403, 'AccessDenied') : undefined
    await expect(write('s3://bucket/failed', rows.slice(0, 5), { overwrite: true })).rejects.toThrow('AccessDenied')
    expect(await readSorted('s3://bucket/failed')).toEqual(rows)
  })

  test('splits hold no credentials, and cover every row', async () => {
    await write('s3://bucket/split', rows)
    const json = JSON.stringify(await (await openDataset('s3://bucket/split', { s3 })).splits({ splitBytes: 1 }))
    expect(json).not.toContain(CREDENTIALS.secretAccessKey)
    const tables = await Promise.all(JSON.parse(json).map(async split => (await openSplit(split, { s3 })).read()))
    expect(tables.flatMap(table => table.toRows()).sort((a, b) => a.id - b.id)).toEqual(rows)
  })

  test('no Delta table is started on rclone, which takes no notice of If-None-Match', async () => {
    await expect(writeDataset('s3://bucket/new-delta', ROWS, { format: 'delta', s3 })).rejects.toThrow('If-None-Match')
  })

  test('a Delta table and compaction are refused', async () => {
    await expect(openDataset('s3://bucket/delta', { s3 })).rejects.toThrow('no commits')
    await expect(openDataset('s3://bucket/delta/day=1', { s3 })).rejects.toThrow('Delta Lake')
    await expect(compact('s3://bucket/paged-sibling', { s3 })).rejects.toMatchObject({ code: 'UNSUPPORTED' })
  })
})
