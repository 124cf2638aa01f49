import { dictionary, int8, tableFromArrays, utf8 } from '@uwdata/flechette'
import { describe, expect, test } from 'vitest'
import {
  defineSchema,
  encodeParquet,
  openDataset,
  openParquet,
  readRows,
  readTable,
  t,
  writeDataset,
} from '../../ts/index.ts'
import { openFileCount } from '../faults/support.js'
import { buildFile, primitive, requiredPage, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const inScratch = scratchFolder()
const open = async (data, options) => openParquet(await encodeParquet(data, options))
const rowsOf = async (file, options) => (await file.aggregate(options)).toRows()

const ROWS = times(10_000, id => ({
  id,
  kind: `k${id % 3}`,
  place: id % 5 ? { city: `c${id % 4}`, zip: id % 7 } : null,
  tags: id % 2 ? times(id % 3, String) : null,
}))
const file = await open(ROWS, { rowGroupRows: 1000 })

describe('count', () => {
  test.each([{ columns: ['knd'] }, { orderBy: [{ column: 'knd' }] }])(
    'refuses the misspelt name in %j',
    async options => {
      await expect(file.count(options)).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN', column: 'knd' })
    },
  )

  test('reads nothing but the footer without a filter', async () => {
    const bytes = await encodeParquet(ROWS, { rowGroupRows: 1000 })
    const opened = await openParquet(bytes)
    bytes.fill(0)
    expect([await opened.count(), await opened.count({ offset: 9990, limit: 50 })]).toEqual([10_000, 10])
    expect(await opened.count({ filter: { id: { $gte: 2000, $lt: 5000 } } })).toBe(3000)
  })

  test('of a dataset follows its partitions', async () => {
    await writeDataset(inScratch('kinds'), ROWS, { partitionBy: ['kind'] })
    const dataset = await openDataset(inScratch('kinds'))
    expect(await dataset.count({ filter: { kind: 'k0' } })).toBe(3334)
    const options = {
      groupBy: ['kind'],
      values: { n: { $count: '*' } },
      orderBy: [{ column: 'kind', descending: true }],
      limit: 2,
    }
    const table = await dataset.aggregate(options)
    expect([table.toRows(), table.stats.pagesRead]).toEqual([['k2', 'k1'].map(kind => ({ kind, n: 3333n })), 0])
  })
})

describe('aggregate', () => {
  test('reaches into structs, where a null struct has null members, and counts lists', async () => {
    const rows = await rowsOf(file, {
      groupBy: ['place.city'],
      values: { n: { $count: '*' }, zips: { $count: 'place.zip' }, lists: { $count: 'tags' } },
    })
    expect(rows[0]).toEqual({ 'place.city': null, n: 2000n, zips: 0n, lists: 1000n })
    expect(rows.map(row => row['place.city'])).toEqual([null, 'c1', 'c2', 'c3', 'c0'])
  })

  test('sums integers exactly, and refuses only a total that does not fit', async () => {
    const most = 2n ** 63n - 1n
    const sumOf = async values =>
      (await rowsOf(await open({ v: BigInt64Array.from(values) }), { values: { s: { $sum: 'v' } } }))[0].s
    expect(await sumOf([most, most, -most, -1n])).toBe(most - 1n)
    await expect(sumOf([most, 1n])).rejects.toMatchObject({ code: 'OUT_OF_RANGE', column: 'v' })
    const many = await open({ a: new Uint32Array(3e6).fill(2 ** 32 - 1), b: new BigInt64Array(3e6).fill(-1n) })
    expect(await rowsOf(many, { values: { a: { $sum: 'a' }, b: { $sum: 'b' } } })).toEqual([
      { a: 3_000_000n * (2n ** 32n - 1n), b: -3_000_000n },
    ])
  })

  test('takes days in a time zone', async () => {
    const times = await open({ ts: ['2024-03-09T23:00:00Z', '2024-03-10T05:00:00Z'].map(text => new Date(text)) })
    const daysIn = async timeZone =>
      (await rowsOf(times, { groupBy: [{ column: 'ts', by: 'day', timeZone }] })).map(row =>
        row.ts.toISOString().slice(0, 10),
      )
    expect([await daysIn(undefined), await daysIn('America/Los_Angeles')]).toEqual([
      ['2024-03-09', '2024-03-10'],
      ['2024-03-09'],
    ])
  })

  test('takes half floats', async () => {
    const halves = await open([{ v: 1.5 }, { v: -2 }, { v: null }], {
      schema: defineSchema({ v: t.optional(t.float16()) }),
    })
    const values = { low: { $min: 'v' }, sum: { $sum: 'v' }, n: { $countDistinct: 'v' } }
    expect(await rowsOf(halves, { values })).toEqual([{ low: -2, sum: -0.5, n: 2n }])
  })

  test('refuses more groups than the limit has room for', async () => {
    const many = await open({ id: Int32Array.from(times(200_000, Number)) }, { rowGroupRows: 10_000 })
    const asking = many.aggregate({ groupBy: ['id'], limits: { decodedBytes: 2 ** 21 } })
    await expect(asking).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringContaining('The groups'),
    })
  })

  test.each([
    [{}, /needs groupBy, values or both/],
    [{ groupBy: ['knd'] }, /no such column.*"kind"/],
    [{ groupBy: ['tags'] }, /of type list/],
    [{ groupBy: [{ column: 'id', by: 'day' }] }, /has no day/],
    [{ values: { s: { $sum: 'kind' } } }, /\$sum needs numbers/],
    [{ values: { s: { $total: 'id' } } }, /no option.*\$total/],
    [{ values: { s: { $sum: 'id', $avg: 'id' } } }, /one operator/],
    [{ groupBy: ['kind'], values: { kind: { $count: '*' } } }, /would be named "kind"/],
    [{ groupBy: ['kind'], orderBy: ['id'] }, /no such column/],
  ])('names what is wrong with %j', async (options, message) => {
    await expect(file.aggregate(options)).rejects.toThrow(message)
  })
})

describe('orderBy', () => {
  const orderBy = [{ column: 'place.zip', descending: true }, 'kind']
  const rank = ({ place, kind }) => `${place ? 6 - place.zip : 9}${kind}`
  const expected = ROWS.toSorted((a, b) => rank(a).localeCompare(rank(b)))

  test.each([undefined, 2 ** 15])('gives whole rows in every shape, with sortBytes %s', async sortBytes => {
    const streamed = []
    for await (const row of file.rows({ orderBy, sortBytes })) streamed.push(row)
    expect(streamed).toEqual(expected)
    expect(await readRows(await encodeParquet(ROWS), { orderBy, sortBytes, offset: 5, limit: 20 })).toEqual(
      expected.slice(5, 25),
    )
  })

  test('does not return a member that only the order names', async () => {
    const rows = (await file.read({ orderBy, columns: ['place.city'], limit: 2 })).toRows()
    expect(rows).toEqual(expected.slice(0, 2).map(({ place }) => ({ place: { city: place.city } })))
  })

  test('with a limit passes over the row groups that cannot matter', async () => {
    const rising = await open({ id: Int32Array.from(times(10_000, Number)) }, { rowGroupRows: 1000 })
    const table = await rising.read({ orderBy: [{ column: 'id', descending: true }], offset: 999, limit: 2 })
    expect(table.column('id').toArray()).toEqual([9000, 8999])
    expect(table.stats).toMatchObject({ rowGroupsRead: 2, rowGroupsSkipped: 8 })
  })

  // A temporary file has no name once it is open, so only its descriptor shows it.
  test.each([
    ['the loop is left', ({ batches }) => batches.return(), undefined],
    ['the file is closed', ({ opened }) => opened.close(), 'CLOSED'],
    ['the signal aborts', ({ stop }) => stop.abort(), 'ABORTED'],
  ])('lets go of its temporary files when %s', async (_, end, code) => {
    const [opened, stop] = [await open(ROWS), new AbortController()]
    await opened.read({ orderBy })
    const before = openFileCount()
    const batches = opened.batches({ orderBy, sortBytes: 2 ** 16, signal: stop.signal })
    expect((await batches.next()).value.toRows()[0]).toEqual(expected[0])
    expect(openFileCount()).toBeGreaterThan(before)
    await end({ batches, opened, stop })
    await expect.poll(openFileCount, { timeout: 20_000 }).toBeLessThanOrEqual(before)
    expect((await batches.next().catch(error => error)).code).toBe(code)
  })

  test('takes a list beyond the default limit through temporary files', async () => {
    const length = 2 ** 24 + 1
    const schema = defineSchema({ id: t.int32(), bytes: t.list(t.int8()) })
    const long = await open({ id: [2, 1], bytes: [new Int8Array(length), new Int8Array(1)] }, { schema })
    const table = await long.read({ orderBy: ['id'], sortBytes: 2 ** 20, limits: { listLength: length } })
    expect(table.column('id').toArray()).toEqual([1, 2])
    expect(table.column('bytes').chunks.at(-1).child.length).toBeGreaterThanOrEqual(length)
  })

  test('keeps the order of categories', async () => {
    const data = tableFromArrays(
      { size: ['s', 'm', 'l'], rank: [3, 2, 1] },
      { types: { size: dictionary(utf8(), int8(), true) } },
    )
    const column = (await readTable(await encodeParquet(data), { orderBy: ['rank'] })).column('size')
    expect([column.toArray(), Buffer.from(column.chunks[0].dictionary.values).toString()]).toEqual([
      ['l', 'm', 's'],
      'sml',
    ])
  })

  test('orders INT96 by time, also through temporary files', async () => {
    const days = times(3000, row => 2_440_000 + ((row * 7919) % 1500))
    const int96 = (day, row) => new Uint8Array(Uint32Array.of(3000 - row, 0, day).buffer)
    const bytes = buildFile(
      [primitive('REQUIRED', 'INT96', 'ts')],
      [{ rowCount: 3000, chunks: [{ pages: [requiredPage(days.map(int96), 'INT96')] }] }],
    )
    const ticksOf = rows => rows.map(({ ts }) => ts.epochNanoseconds)
    const sorted = ticksOf(await readRows(bytes)).sort((a, b) => (a < b ? -1 : 1))
    expect(new Set(sorted).size).toBe(3000)
    for (const options of [{ sortBytes: 2 ** 14 }, { limit: 5 }])
      expect(ticksOf(await readRows(bytes, { orderBy: ['ts'], ...options }))).toEqual(sorted.slice(0, options.limit))
  })

  test('sorts an encrypted file through temporary files', async () => {
    const key = new Uint8Array(16).fill(7)
    const bytes = await encodeParquet(ROWS, { encryption: { footerKey: { key } } })
    expect(await readRows(bytes, { orderBy, sortBytes: 2 ** 16, decryption: { keys: () => key } })).toEqual(expected)
  })

  test.each([
    [['knd'], /no such column.*"kind"/],
    [['tags'], /of type list/],
    [[{ column: 'id', desc: true }], /no option.*desc/],
  ])('names what is wrong with %j', async (orderBy, message) => {
    await expect(file.read({ orderBy })).rejects.toThrow(message)
  })
})
