import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { writeDataset } from '../../../ts/index.ts'
import { copyTo, query } from '../../support/duckdb.js'
import { scratchFolder } from '../../support/files.js'
import { serveFolderAsBucket } from '../../support/s3-folder.js'
import { BOTH, eventually, SAMPLE, serve, visitor } from './page.js'

const visit = visitor({ ignoreHTTPSErrors: true })
const scratch = scratchFolder()
const LARGE = scratch('large.parquet')
const URL_BOX = 'URL of a Parquet file'

beforeAll(() =>
  copyTo(LARGE, 'SELECT range::INT AS id, hash(range) AS hash FROM range(3000000)', 'ROW_GROUP_SIZE 51200'),
)
afterEach(() => vi.unstubAllEnvs())

/** The same server behind TLS, with a certificate of its own. */
async function overHttps(server) {
  const [key, certificate] = [scratch('key.pem'), scratch('certificate.pem')]
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1'
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'pipe' })
  const tls = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, socket =>
    pipeline(socket, connect(new URL(server.url).port, '127.0.0.1'), socket, () => {}),
  )
  await once(tls.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void tls.close())
  return { url: `https://127.0.0.1:${tls.address().port}/orders.parquet`, certificate }
}

test('opens a URL over HTTPS, on the command line and pasted', async () => {
  const { url, certificate } = await overHttps(await serve(SAMPLE))
  vi.stubEnv('NODE_EXTRA_CA_CERTS', certificate)
  const served = await visit([url])
  await served.row(1).toContain('84.18')
  const pasted = await visit()
  await pasted.enter(URL_BOX, url)
  await pasted.row(1).toContain('84.18')
})

test('opens a table and a file on S3, and no credentials reach the page', async () => {
  const root = scratch('bucket')
  await writeDataset(
    `${root}/table`,
    [
      { id: 1, day: 'a' },
      { id: 2, day: 'b' },
    ],
    { format: 'delta', partitionBy: ['day'] },
  )
  await copyTo(`${root}/one.parquet`, 'SELECT 7 AS id')
  const bucket = await serveFolderAsBucket(root)
  onTestFinished(bucket.close)
  const signatures = []
  bucket.intercept = (call, answer) => signatures.push(call.headers.authorization) && answer(call)
  vi.stubEnv('AWS_ENDPOINT_URL_S3', bucket.s3.endpoint)
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'hidden-id')
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'hidden-key')
  const viewer = await visit(['s3://bucket/table'])
  const received = []
  await viewer.page.route('**/ask', async route => {
    const response = await route.fetch()
    received.push(await response.text())
    await route.fulfill({ response })
  })
  await viewer.page.reload()
  await viewer.filter("day = 'b'")
  await viewer.row(0).toEqual(['2', 'b'])
  expect(signatures[0]).toContain('hidden-id')
  expect(received.join()).toContain('day=b')
  expect(received.join() + viewer.page.url()).not.toContain('hidden-')
  await viewer.page.unrouteAll({ behavior: 'wait' })
  await (await visit(['s3://bucket/one.parquet'])).row(0).toEqual(['7'])
})

test.each(['parquet', 'delta'])('asks before it reads the footers of many remote files, as %s', async format => {
  const root = scratch(`many-${format}`)
  const rows = Array.from({ length: 101 }, (_, id) => ({ id, part: `p${id}` }))
  await writeDataset(`${root}/data`, rows, { ...(format === 'delta' && { format }), partitionBy: ['part'] })
  const bucket = await serveFolderAsBucket(root)
  onTestFinished(bucket.close)
  const calls = []
  bucket.intercept = (call, answer) => calls.push(JSON.stringify(call)) && answer(call)
  const footerCount = () => calls.filter(call => /p\d+\/[^"]*\.parquet/.test(call)).length
  vi.stubEnv('AWS_ENDPOINT_URL_S3', bucket.s3.endpoint)
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'id')
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'key')
  const viewer = await visit(['s3://bucket/data'])
  await viewer.text('.asking span').toBe('Opening downloads the footers of 101 files.')
  expect(footerCount()).toBeLessThan(2)
  await viewer.click('Download')
  await viewer.text('.tally').toBe('101 rows')
  expect(footerCount()).toBeGreaterThan(100)
})

test('asks before a far jump in a sorted remote file', async () => {
  const server = await serve(LARGE)
  const viewer = await visit([server.url])
  await viewer.page.getByLabel('Sort by hash').click()
  await viewer.click('Download')
  await viewer.text('.tally').toContain('by hash')
  await viewer.text('#cell-0-1').toMatch(/^\d+$/)
  const sent = server.bytesSent
  await viewer.enter('Go to position', '2000000')
  await viewer.text('.asking span').toMatch(/^Finding these sorted rows may download up to 4\d\.\d MB/)
  await viewer.click('Cancel')
  await viewer.text('[role=alert]').toContain('was cancelled')
  expect(server.bytesSent - sent).toBeLessThan(100_000)
  await viewer.enter('Go to position', '40000')
  await viewer.click('Download')
  const [{ id }] = await query(`SELECT id FROM '${LARGE}' ORDER BY hash LIMIT 1 OFFSET 40000`)
  await viewer.text('output').toBe(String(id))
})

test('scrolls to the end of a pasted URL, fetches only a part, and abandons rows that have left the view', async () => {
  const server = await serve(LARGE)
  const viewer = await visit()
  await viewer.enter(URL_BOX, server.url)
  await viewer.rowNumbers(1).toEqual(['0'])
  await viewer.grid.evaluate(grid => grid.scrollTo(0, grid.scrollHeight))
  await viewer.row(2_999_999).toContain('2999999')
  expect(server.requests.every(({ headers }) => !headers.referer)).toBe(true)
  expect(server.bytesSent).toBeLessThan(server.bytes.length / 10)

  await viewer.enter('Go to row', '654321')
  await viewer.text('output').toBe('654321')
  await viewer.grid.hover()
  await viewer.page.mouse.wheel(0, 280)
  await viewer.rowNumbers(1).toEqual(['654,331'])

  const held = []
  server.quirks.intercept = (_, response) => held.push(response)
  await viewer.enter('Go to row', '2000000')
  await eventually(() => held.length).toBeGreaterThan(0)
  await viewer.enter('Go to row', '0')
  await eventually(() => held.every(response => response.closed)).toBe(true)
  await viewer.text('#banner').toBe('')
})

test.each(BOTH)('on $name, large downloads are asked for first, and can be cancelled', async screen => {
  const server = await serve(LARGE)
  const viewer = await visit([server.url], screen)
  await viewer.goToColumn('hash')
  await viewer.text('output').toMatch(/^\d+$/)
  const jobs = {
    Sorting: () => viewer.keys('s'),
    Profiling: () => viewer.keys('p'),
    Filtering: () => viewer.filter('hash > 9000000000000000000'),
    Saving: () => viewer.click('Save').then(() => viewer.click('As Parquet')),
  }
  for (const [label, start] of Object.entries(jobs)) {
    const sent = server.bytesSent
    await start()
    await viewer.text('.asking span').toMatch(new RegExp(`^${label} may download up to \\d\\d\\.\\d MB`))
    expect(await viewer.isInWindow('.asking')).toBe(true)
    expect(server.bytesSent - sent).toBeLessThan(100_000)

    const held = []
    server.quirks.intercept = (_, response) => held.push(response)
    await viewer.page.keyboard.press('Enter')
    await eventually(() => held.length).toBeGreaterThan(0)
    await viewer.page.getByRole('progressbar', { name: label }).waitFor()
    await viewer.click('Cancel')
    await eventually(() => held.every(response => response.closed)).toBe(true)
    server.quirks.intercept = undefined
  }
  await viewer.text('.tally').toBe('3,000,000 rows')
  await viewer.keys('p')
  await viewer.click('Download')
  await viewer.text('.profile dl').toMatch(/Rows\s+3,000,000/)
})
