// What the drop-in asks of `slice` and `fetch`, and what becomes of their errors.
import * as theirs from 'hyparquet'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { expect, test } from 'vitest'
import * as ours from '../../ts/compat/hyparquet/index.ts'
import { times } from '../support/random.js'

const ROWS = 60_000
const bytes = parquetWriteBuffer({
  columnData: [
    { name: 'id', data: times(ROWS, row => row) },
    { name: 'root', data: times(ROWS, row => Math.sqrt(row + 0.5)) },
    { name: 'kind', data: times(ROWS, row => `kind ${(row * 7) % 1000}`) },
  ],
  rowGroupSize: 3000,
})

function counted() {
  const file = {
    byteLength: bytes.byteLength,
    fetched: 0,
    async slice(start, end) {
      const part = bytes.slice(start, end)
      file.fetched += part.byteLength
      return part
    },
  }
  return file
}

test.each([
  ['parquetQuery', { filter: { id: { $gte: 0 } }, rowEnd: 10 }],
  ['parquetQuery', { filter: { id: { $ne: 3 } }, rowEnd: 10 }],
  ['parquetQuery', { filter: { id: { $gt: 40_000 } }, rowStart: 5, rowEnd: 10 }],
  ['parquetQuery', { filter: { kind: { $eq: 'kind 7' } }, rowEnd: 28 }],
  ['parquetQuery', { filter: { kind: { $eq: 'kind 7' } }, rowEnd: 2, includeRowIndex: true }],
  ['parquetQuery', { filter: { kind: { $eq: 'kind 7' } }, rowEnd: 1000 }],
  ['parquetQuery', { orderBy: 'root', rowEnd: 10 }],
  ['parquetReadObjects', { rowStart: 10_000, rowEnd: 10_010 }],
  ['parquetReadObjects', { filter: { kind: { $eq: 'kind 7' } }, rowStart: 4002, rowEnd: 8001 }],
  ['parquetReadObjects', { filter: { id: { $gte: 0 } }, rowStart: 2990, rowEnd: 3010 }],
  ['parquetReadObjects', { filter: { kind: { $eq: 'kind 7' } }, rowEnd: 2000, includeRowIndex: true }],
])('%s with %j fetches little more than hyparquet', async (call, options) => {
  const [actual, expected] = await Promise.all(
    [ours, theirs].map(async library => {
      const file = counted()
      const rows = await library[call]({ file, metadata: library.parquetMetadata(bytes), ...options })
      return { rows: rows.map(row => [row.id, row.kind, row[library.rowIndex]]), fetched: file.fetched }
    }),
  )
  expect(actual.rows).toEqual(expected.rows)
  expect(actual.fetched).toBeLessThan(expected.fetched * 1.3)
})

test('copies of metadata cost one footer between them', async () => {
  const metadata = ours.parquetMetadata(bytes)
  const [original, copied] = [counted(), counted()]
  const read = (file, metadata) => ours.parquetReadObjects({ file, metadata, rowEnd: 2 })
  const expected = await Promise.all(times(5, () => read(original, metadata)))
  expect(await Promise.all(times(5, () => read(copied, structuredClone(metadata))))).toEqual(expected)
  expect(copied.fetched - original.fetched).toBe(metadata.metadata_length + 8)
})

test('a buffer that is filled anew is read by its new metadata', async () => {
  const holding = n => parquetWriteBuffer({ columnData: [{ name: 'n', data: [n] }] })
  const file = holding(0)
  for (const n of [1, 2]) {
    new Uint8Array(file).set(new Uint8Array(holding(n)))
    const metadata = theirs.parquetMetadata(file)
    expect(await ours.parquetReadObjects({ file, metadata, filter: { n: { $eq: n } } })).toEqual([{ n }])
  }
})

test.each([new DOMException('Stopped', 'AbortError'), new RangeError('Mine')])('%s stays as thrown', async error => {
  const file = { byteLength: bytes.byteLength, slice: () => Promise.reject(error) }
  const filter = { kind: { $eq: 'kind 7' } }
  const own = ours.parquetMetadata(bytes)
  for (const metadata of [undefined, own, structuredClone(own)]) {
    for (const more of [{}, { filter, rowEnd: 1 }, { filter, includeRowIndex: true }, { orderBy: 'id' }])
      await expect(ours.parquetQuery({ file, metadata, ...more })).rejects.toBe(error)
  }
})

test('the length of a file is taken from the headers where HEAD is refused and ranges are ignored', async () => {
  let pulls = 0
  const pull = stream => (++pulls < 100 ? stream.enqueue(new Uint8Array(10)) : stream.close())
  const fetch = async (_, { method }) =>
    method === 'HEAD'
      ? new Response(null, { status: 403 })
      : new Response(new ReadableStream({ pull }), { headers: { 'Content-Length': 990 } })
  expect(await ours.byteLengthFromUrl('mock', undefined, fetch)).toBe(990)
  expect(pulls).toBeLessThan(3)
})
