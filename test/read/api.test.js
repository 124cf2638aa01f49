import { readFileSync, writeFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { backends, Decimal, openParquet, readMetadata, readRows, readTable, Timestamp } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, failureOf, scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const ROWS = 20_480
const path = await copyTo(
  inScratch('orders.parquet'),
  `SELECT i::INTEGER AS id, CASE WHEN i % 2 = 1 THEN i::DOUBLE END AS price, 'c' || i % 3 AS country,
     [{'sku': 's' || i, 'qty': 2}] AS orders, 7 AS "orders.qty", MAP {'k': {'x': 1, 'y': 2}} AS tags, md5(i::VARCHAR) AS hash
   FROM range(${ROWS}) t(i)`,
  `ROW_GROUP_SIZE 2048, KV_METADATA {origin: 'test'}`,
)
const bytes = readFileSync(path)
const firstRow = async columns => (await readRows(path, { columns, limit: 1 }))[0]

/** Remembers what was asked of it. */
function spySource() {
  const ranges = []
  const slice = async (start, end) => {
    ranges.push([start, end])
    return bytes.subarray(start, end)
  }
  return { byteLength: bytes.length, slice, ranges }
}

test('every back end loads, and one asked for by name is the one used', async () => {
  expect((await backends()).filter(status => status.loaded).map(status => status.name)).toEqual(BACKENDS)
  for (const backend of [...BACKENDS, 'auto']) {
    expect((await openParquet(bytes, { backend })).backend).toBe(backend === 'auto' ? 'native' : backend)
  }
})

test.each([
  ['a file URL', () => pathToFileURL(path)],
  ['a file URL as text', () => pathToFileURL(path).href],
  ['a view into a larger buffer', () => Buffer.concat([Buffer.from('x'), bytes]).subarray(1)],
  ['an ArrayBuffer', () => new Uint8Array(bytes).buffer],
  ['a Blob', () => new Blob([bytes])],
  ['a custom source', spySource],
  [
    'a custom source of ArrayBuffers',
    () => ({ byteLength: bytes.length, slice: (a, b) => new Uint8Array(bytes.subarray(a, b)).buffer }),
  ],
])('reads %s', async (_, source) => {
  expect(await readRows(source(), { offset: 2047, limit: 2 })).toEqual(await readRows(path, { offset: 2047, limit: 2 }))
})

describe('columns', () => {
  test('come in the order asked for, once each', async () => {
    expect((await readTable(path, { columns: ['price', 'id', 'price', 2] })).columnNames).toEqual([
      'price',
      'id',
      'country',
    ])
    expect(await readRows(path, { columns: [], limit: 2 })).toEqual([{}, {}])
  })

  test('reach into lists, groups and maps, by our paths or the stored ones', async () => {
    expect(await firstRow(['orders.sku'])).toEqual({ orders: [{ sku: 's0' }] })
    expect(await firstRow(['orders.list.element.sku', ['orders', 'qty']])).toEqual({ orders: [{ sku: 's0', qty: 2 }] })
    expect(await firstRow(['tags.value.y'])).toEqual({ tags: new Map([['k', { y: 2 }]]) })
    expect(await firstRow(['tags.key'])).toEqual({ tags: ['k'] })
  })

  test('prefer a top-level name with a dot to a path', async () => {
    expect(await firstRow(['orders.qty'])).toEqual({ 'orders.qty': 7 })
  })

  test('are all that is fetched', async () => {
    const file = await openParquet(bytes)
    const { stats } = await file.read({ columns: [['orders', 'sku']] })
    const wanted = file.metadata.rowGroups.reduce((sum, { columns }) => sum + columns[3].compressedBytes, 0)
    expect(stats).toEqual({
      bytesRead: wanted,
      requests: 10,
      rowGroupsRead: 10,
      rowGroupsSkipped: 0,
      pagesRead: 10,
      pagesSkipped: 0,
    })
  })
})

test('offset and limit leave other row groups alone', async () => {
  const table = await readTable(path, { columns: ['id'], offset: 4095, limit: 2 })
  expect([...table.column('id')]).toEqual([4095, 4096])
  expect(table.stats).toMatchObject({ rowGroupsRead: 2, rowGroupsSkipped: 8 })
  expect((await readTable(path, { offset: ROWS })).column('id').toTypedArray()).toEqual(new Int32Array(0))
  expect(await readRows(path, { limit: 0 })).toEqual([])
})

test('toTypedArray copies, and needs a fill value that fits where there are nulls', async () => {
  const table = await readTable(path, { limit: 4 })
  table.column('id').toTypedArray().fill(9)
  expect(table.column('id').toTypedArray()).toEqual(Int32Array.of(0, 1, 2, 3))
  expect(table.column('price').toTypedArray(Number.NaN)).toEqual(Float64Array.of(Number.NaN, 1, Number.NaN, 3))
  expect(() => table.column('price').toTypedArray()).toThrow(/has nulls/)
  expect(() => table.column('id').toTypedArray(2 ** 31)).toThrow(/fits Int32Array/)
  expect(() => table.column('country').toTypedArray()).toThrow(/no typed array/)
  expect(() => table.column('id').get(4)).toThrow(/below 4/)
})

test("chunks are in Arrow's layout", async () => {
  const table = await readTable(path, { limit: 4 })
  expect(table.column('price').chunks).toEqual([
    {
      layout: 'fixed',
      length: 4,
      nullCount: 2,
      validity: Uint8Array.of(0b1010),
      values: Float64Array.of(0, 1, 0, 3),
      stride: 1,
    },
  ])
  expect(table.column('country').chunks).toMatchObject([
    { layout: 'dictionary', dictionary: { offsets: Int32Array.of(0, 2, 4, 6) } },
  ])
  expect(table.column('orders').chunks).toMatchObject([
    { layout: 'list', offsets: Int32Array.of(0, 1, 2, 3, 4), child: { layout: 'struct' } },
  ])
})

test('metadata describes the file', async () => {
  const metadata = await readMetadata(path)
  expect(metadata).toMatchObject({ numRows: ROWS, byteLength: bytes.length, keyValue: { origin: 'test' } })
  expect(metadata.schema.fields[0]).toEqual({ name: 'id', nullable: true, type: 'int32', physicalType: 'INT32' })
  expect(metadata.rowGroups[1].columns[1]).toMatchObject({
    path: ['price'],
    codec: 'SNAPPY',
    statistics: { min: 2049, max: 4095, nullCount: 1024 },
  })
})

describe.each(BACKENDS)('streams on %s', backend => {
  test('give every row in order, with progress, on any number of threads', async () => {
    const seen = []
    const file = await openParquet(bytes, { backend, columns: ['id'], threads: 1 })
    let next = 0
    for await (const { id } of file.rows({ onProgress: progress => seen.push(progress) })) if (id === next) next++
    expect(next).toBe(ROWS)
    expect(seen.map(progress => progress.rowsRead)).toEqual(Array.from({ length: 10 }, (_, k) => 2048 * (k + 1)))
    expect(seen[0].totalRows).toBe(ROWS)
  })

  test('work on into the next read after the loop is left', async () => {
    const file = await openParquet(path, { backend })
    for await (const batch of file.batches({ batchRows: 5 })) if (batch.numRows === 5) break
    expect((await file.read()).numRows).toBe(ROWS)
    await file.close()
    await expect(file.read()).rejects.toMatchObject({ code: 'CLOSED' })
  })

  test('stop on abort', async () => {
    const controller = new AbortController()
    const options = { backend, signal: controller.signal, onProgress: () => controller.abort('why') }
    expect(await failureOf(() => readTable(path, options))).toMatchObject({
      name: 'ParquetError',
      code: 'ABORTED',
      cause: 'why',
    })
    const source = spySource()
    await expect(readTable(source, options)).rejects.toMatchObject({ code: 'ABORTED' })
    expect(source.ranges).toEqual([])
  })
})

test('abort does not wait for a source that hangs', async () => {
  const source = {
    byteLength: bytes.length,
    slice: (start, end) => (end === bytes.length ? bytes.subarray(start) : new Promise(() => {})),
  }
  await expect(readTable(source, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ code: 'ABORTED' })
})

test('a file that is rewritten while open is refused', async () => {
  const copy = inScratch('copy.parquet')
  writeFileSync(copy, bytes)
  const file = await openParquet(copy)
  writeFileSync(copy, Buffer.concat([bytes, bytes]))
  await expect(file.read()).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
  await file.close()
})

test('Decimal is exact, and rounds once as a number', () => {
  expect(
    [
      [-1230n, 2],
      [5n, 3],
      [0n, 0],
    ].map(parts => JSON.stringify(new Decimal(...parts))),
  ).toEqual(['"-12.30"', '"0.005"', '"0"'])
  expect(+new Decimal(1999n, 2)).toBe(19.99)
  expect(+new Decimal(9007199254740993123n, 30)).toBe(Number('9007199254740993123e-30'))
})

test('Timestamp prints every digit, and cannot be changed', () => {
  const timestamp = new Timestamp(-1n)
  expect([timestamp.toJSON(), +timestamp, timestamp.toDate()]).toEqual([
    '1969-12-31T23:59:59.999999999Z',
    -1,
    new Date(-1),
  ])
  expect(String(new Timestamp(-62198755200000000000n, 'ms', false))).toBe('-000001-01-01T00:00:00.000')
  expect(() => Object.assign(timestamp, { epochNanoseconds: 0n })).toThrow(TypeError)
})

test('sorting the names or the schema of a table does not mix its columns up', async () => {
  const table = await readTable(path, { columns: ['price', 'id'], offset: 2, limit: 1 })
  table.columnNames.reverse()
  table.schema.fields.reverse()
  expect([table.column('id').get(0), table.toRows()]).toEqual([2, [{ price: null, id: 2 }]])
})

test('many reads share a file and a signal without a warning', async () => {
  const warnings = []
  process.on('warning', warning => warnings.push(warning))
  const file = await openParquet(bytes, { signal: new AbortController().signal })
  await Promise.all(Array.from({ length: 30 }, () => file.read({ limit: 1 })))
  expect(warnings).toEqual([])
})

test('close ends a running stream', async () => {
  const file = await openParquet(path)
  const batches = file.batches({ batchRows: 1 })
  await batches.next()
  await file.close()
  await expect(batches.next()).rejects.toMatchObject({ code: 'CLOSED' })
})
