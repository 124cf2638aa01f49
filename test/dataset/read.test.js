import { rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Decimal, defineSchema, encodeParquet, openDataset, openSplit, readRows, Timestamp, t } from '../../ts/index.ts'
import { openFileCount } from '../faults/support.js'
import { buildFile, failureOf, int32, primitive, requiredPage } from '../support/files.js'
import { folderMaker, rowsOf } from './folders.js'

const folderWith = folderMaker()
const xs = async (input, options) => (await rowsOf(input, options)).map(row => row.x)

test('files come in natural order, without markers and hidden files', async () => {
  const noise = { _SUCCESS: '', '.part-1.crc': 'x', '_temporary/0/part': 'x', sub_$folder$: '' }
  const root = await folderWith({
    'part-10.parquet': [{ x: 10 }],
    'part-2.parquet': [{ x: 2 }],
    'sub/000000_0': [{ x: 0 }],
    ...noise,
  })
  symlinkSync(root, `${root}/sub/loop`)
  expect(await xs(root)).toEqual([2, 10, 0])
  expect(await xs(`${root}/part-*.parquet`)).toEqual([2, 10])
  expect(await xs(`${root}/s?b`)).toEqual([0])
  expect(await xs(`${root}/part-2.parquet`)).toEqual([2])
  expect(await xs([`${root}/part-10.parquet`, await encodeParquet([{ x: 7 }])])).toEqual([10, 7])
  await expect(openDataset(`${root}/*.csv`)).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(openDataset(`${root}/absent`)).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a link that leads nowhere is named', async () => {
  const root = await folderWith({ 'a.parquet': [{ x: 1 }] })
  symlinkSync(`${root}/gone`, `${root}/b.parquet`)
  await expect(openDataset(root)).rejects.toMatchObject({
    code: 'NOT_FOUND',
    source: expect.stringMatching(/b\.parquet$/),
  })
})

test('a file that is not Parquet is named', async () => {
  const root = await folderWith({ 'a.parquet': [{ x: 1 }], 'notes.txt': 'hello, world' })
  await expect(openDataset(root)).rejects.toMatchObject({ code: 'NOT_PARQUET', source: join(root, 'notes.txt') })
})

test('partitions become typed columns', async () => {
  const root = await folderWith({
    'n=1/id=007/day=2024-02-29/big=1/ok=true/text=a%2Fb%20%C3%A9 100%/f': [{ x: 1 }],
    'n=-2/id=8/day=__HIVE_DEFAULT_PARTITION__/big=9007199254740993/ok=false/text=/f': [{ x: 2 }],
  })
  expect(await rowsOf(root)).toEqual([
    { x: 2, n: -2, id: '8', day: null, big: 9007199254740993n, ok: false, text: '' },
    { x: 1, n: 1, id: '007', day: new Date('2024-02-29'), big: 1n, ok: true, text: 'a/b é 100%' },
  ])
  expect((await openDataset(root)).files[1]).toMatchObject({ partition: { n: 1, id: '007' }, numRows: 1 })
  expect((await rowsOf(`${root}/n=1/**`))[0].n).toBe(1)
  expect((await rowsOf(root, { partitioning: defineSchema({ n: t.string() }) }))[0].n).toBe('-2')
  expect(await rowsOf(root, { partitioning: false })).toEqual([{ x: 2 }, { x: 1 }])
  await expect(openDataset(root, { partitioning: defineSchema({ text: t.int32() }) })).rejects.toMatchObject({
    code: 'INVALID_VALUE',
  })
})

test('a filter rules partitions out before their files are opened', async () => {
  const root = await folderWith({ 'k=1/f': [{ x: 1 }, { x: 2 }], 'k=2/f': 'not Parquet', 'k=3/f': [{ x: 3 }] })
  const narrowed = await openDataset(root, { filter: { $not: { $or: [{ k: 2 }, { x: 2 }] } } })
  expect(narrowed.files.map(file => file.partition.k)).toEqual([1, 3])
  expect((await narrowed.read({ filter: { k: { $lt: 3 } } })).toRows()).toEqual([{ x: 1, k: 1 }])
  expect((await (await openDataset(root, { filter: { k: 9 } })).read()).columnNames).toEqual(['x', 'k'])

  const whole = await openDataset(root)
  expect((await whole.read({ filter: { k: 3 }, columns: ['k'] })).toRows()).toEqual([{ k: 3 }])
  expect(await whole.explain({ filter: { k: 3 } })).toMatchObject({
    filesToRead: 1,
    files: [{ skippedBy: 'partition' }, { skippedBy: 'partition' }, { plan: { rowGroupsToRead: 1 } }],
  })
  await expect(whole.read()).rejects.toMatchObject({ code: 'NOT_PARQUET', source: join(root, 'k=2/f') })
})

test.each([
  ['Delta Lake', '_delta_log/0.json'],
  ['Hudi', '.hoodie/hoodie.properties'],
  ['Iceberg', 'metadata/v1.metadata.json'],
])('a %s table is refused by name from within', async (name, marker) => {
  const root = await folderWith({ 'data/k=1/f.parquet': [{ x: 1 }], [marker]: '{}' })
  for (const input of [`${root}/data/k=1`, `${root}/**/*.parquet`])
    await expect(openDataset(input)).rejects.toThrow(name)
})

describe('schema evolution', () => {
  const merged = async (a, x, b, y) =>
    xs(await folderWith({ a: { rows: [{ x }], schema: { x: a } }, b: { rows: [{ x: y }], schema: { x: b } } }))

  test.each([
    [t.int8(), -1, t.uint16(), 65_535, [-1, 65_535]],
    [t.int32(), -1, t.int64(), 2n ** 60n, [-1n, 2n ** 60n]],
    [t.int64(), -1n, t.uint64(), 2n ** 63n, [new Decimal(-1n, 0), new Decimal(2n ** 63n, 0)]],
    [t.int32(), 7, t.float(), 0.1, [7, Math.fround(0.1)]],
    [t.decimal(4, 1), 999.9, t.decimal(20, 3), 1, [new Decimal(999_900n, 3), new Decimal(1000n, 3)]],
    [
      t.timestamp('ms'),
      new Date(1),
      t.timestamp('ns'),
      new Timestamp(1n),
      [new Timestamp(1_000_000n), new Timestamp(1n)],
    ],
    [t.enum(), 'a', t.string(), 'b', ['a', 'b']],
    [t.binary(1), Uint8Array.of(1), t.binary(), Uint8Array.of(), [Uint8Array.of(1), Uint8Array.of()]],
    [
      t.list(t.struct({ a: t.int8() })),
      [{ a: 1 }],
      t.list(t.struct({ b: t.string(), a: t.int64() })),
      [{ a: 2, b: 'b' }],
      [[{ a: 1n, b: null }], [{ a: 2n, b: 'b' }]],
    ],
    [
      t.map(t.int8(), t.float()),
      new Map([[1, 1]]),
      t.map(t.int64(), t.double()),
      new Map(),
      [new Map([[1n, 1]]), new Map()],
    ],
  ])('types widen, case %#', async (a, x, b, y, expected) => expect(await merged(a, x, b, y)).toEqual(expected))

  test.each([
    [t.decimal(9, 2), 1, t.double(), 1],
    [t.string(), '1', t.int32(), 1],
    [t.timestamp(), '2024-01-01', t.timestamp('us', { utc: false }), '2024-01-01'],
    [t.struct({ a: t.date() }), { a: '2024-01-01' }, t.struct({ a: t.list(t.date()) }), { a: [] }],
  ])('a conflict names both files, case %#', async (...sides) => {
    expect(await failureOf(() => merged(...sides))).toMatchObject({
      code: 'SCHEMA_MISMATCH',
      message: expect.stringMatching(/[\\/]a, and .*[\\/]b\. /),
    })
  })

  test('a field that a file lacks is null there, while its group keeps its own nulls', async () => {
    const root = await folderWith({
      a: [{ g: { old: 1 }, never: null }, { g: null }],
      b: [{ g: { late: 'x' }, never: true, extra: [1] }],
    })
    expect(await rowsOf(root, { columns: ['g.late', 'never', 'extra'] })).toEqual([
      { g: { late: null }, never: null, extra: null },
      { g: null, never: null, extra: null },
      { g: { late: 'x' }, never: true, extra: [1] },
    ])
  })

  test('filters, offsets and limits mean the same as on one file with all the rows', async () => {
    const rows = step =>
      [0, 1, 2, 3, 4].map(i => ({ n: i, f: i * step, d: i * step, at: new Date(i), g: i % 2 ? { late: i } : null }))
    const wide = {
      n: t.int64(),
      f: t.double(),
      d: t.decimal(9, 2),
      at: t.timestamp('us'),
      g: t.optional(t.struct({ late: t.int32() })),
    }
    const root = await folderWith({
      'k=1/f': {
        rows: rows(1).map(({ g, ...row }) => row),
        schema: { n: t.int8(), f: t.int32(), d: t.int16(), at: t.timestamp('ms') },
      },
      'k=2/f': { rows: rows(0.25), schema: wide },
      'k=__HIVE_DEFAULT_PARTITION__/f': {
        rows: rows(0.5).map(row => ({ ...row, f: row.f / 5 })),
        schema: { ...wide, f: t.float(), d: t.decimal(3, 1) },
      },
    })
    const dataset = await openDataset(root)
    const single = await encodeParquet(await dataset.read())
    const number = fc.constantFrom(
      null,
      -1,
      0,
      0.1,
      0.25,
      0.5,
      1,
      1.5,
      2,
      4,
      Number.POSITIVE_INFINITY,
      Number.NEGATIVE_INFINITY,
    )
    const moment = fc.constantFrom(null, new Date(1), new Timestamp(1_500_000n))
    const comparison = (name, operand) =>
      fc
        .tuple(fc.constantFrom('$eq', '$ne', '$lt', '$gte', '$gt'), operand)
        .map(([operator, value]) => ({ [name]: { [operator]: value } }))
    const one = fc.oneof(
      ...['n', 'f', 'd', 'k', 'g.late'].map(name => comparison(name, number)),
      comparison('at', moment),
      fc.constant({ g: null }),
    )
    const filters = fc.oneof(
      fc.constant(undefined),
      one,
      fc.record({ $or: fc.tuple(one, one) }),
      fc.record({ $not: fc.record({ $and: fc.tuple(one, one) }) }),
    )
    const check = async (filter, offset, limit) => {
      const expected = await readRows(single, { filter, offset, limit })
      expect((await dataset.read({ filter, offset, limit })).toRows()).toEqual(expected)
      expect(await rowsOf(root, { filter, offset, limit, columns: ['k'] })).toEqual(expected.map(({ k }) => ({ k })))
    }
    await fc.assert(fc.asyncProperty(filters, fc.constantFrom(0, 0, 3, 6), fc.constantFrom(4, 99, 99), check), {
      seed: 1,
      numRuns: 200,
    })
  })
})

describe('a summary file', () => {
  const summaryOf = (...paths) => {
    const chunk = (path, x) => ({
      pages: [requiredPage([x])],
      chunk: { 1: path },
      meta: { 9: 10n ** 9n, 12: { 1: int32(x), 2: int32(x) } },
    })
    return buildFile(
      [primitive('REQUIRED', 'INT32', 'x')],
      paths.map((path, x) => ({ rowCount: 1, chunks: [chunk(path, x)] })),
    )
  }
  const file = x => ({ rows: [{ x }], schema: { x: t.int32() } })

  test('says which files there are, and which need not be opened', async () => {
    const root = await folderWith({
      _metadata: summaryOf('k=a/gone', 'k=b/f'),
      'k=b/f': file(1),
      'k=c/unlisted': file(1),
    })
    expect(await rowsOf(`${root}/_metadata`, { filter: { x: 1 } })).toEqual([{ x: 1, k: 'b' }])
    await expect(rowsOf(`${root}/_metadata`)).rejects.toMatchObject({ code: 'NOT_FOUND' })
  })

  test.each(['../f', '/f', 'a/../../f', 'file:///f', '..\\f', 'link'])('cannot lead outside by %s', async path => {
    const root = await folderWith({ 'inner/_metadata': summaryOf(path), f: file(0) })
    symlinkSync(`${root}/f`, `${root}/inner/link`)
    await expect(rowsOf(`${root}/inner/_metadata`)).rejects.toThrow(/outside the dataset/)
  })
})

test('splits survive JSON, and together give the rows of the read', async () => {
  const rows = start => [0, 1, 2, 3, 4].map(i => ({ x: BigInt(start + i), at: new Date(i) }))
  const root = await folderWith({
    'k=1/f': rows(0),
    'k=2/f': rows(10).map(row => ({ ...row, late: 'x' })),
    'k=3/f': rows(20),
  })
  const dataset = await openDataset(root)
  const options = {
    columns: ['k', 'late', 'x'],
    filter: { k: { $lt: 3 }, x: { $gt: 1n, $ne: new Decimal(110n, 1) }, at: { $ne: new Date(3) } },
  }
  const splits = JSON.parse(JSON.stringify(await dataset.splits({ ...options, splitBytes: 500 })))
  const parts = await Promise.all(splits.map(async split => (await (await openSplit(split)).read()).toRows()))
  expect(splits.length).toBeGreaterThan(2)
  expect(parts.flat()).toEqual((await dataset.read(options)).toRows())
  expect(await dataset.splits()).toMatchObject([{ numRows: 15 }])
})

test('no descriptor is held, and a file that goes or changes is an error', async () => {
  const root = await folderWith({ a: [{ x: 1 }], b: [{ x: 2 }] })
  const descriptors = openFileCount()
  const dataset = await openDataset(root, { limits: { cacheBytes: 0 } })
  const keeping = await openDataset(root)
  const seen = []
  for await (const { x } of dataset.rows()) seen.push(x)
  expect([seen, openFileCount()]).toEqual([[1, 2], descriptors])
  writeFileSync(`${root}/b`, await encodeParquet([{ x: 3 }, { x: 4 }]))
  await expect(dataset.read()).rejects.toMatchObject({ code: 'SOURCE_CHANGED', source: join(root, 'b') })
  rmSync(`${root}/a`)
  await expect(dataset.read()).rejects.toThrow(/has gone/)
  const kept = await keeping.read().then(
    table => table.toRows(),
    error => error.code,
  )
  expect([[{ x: 1 }, { x: 2 }], 'SOURCE_CHANGED']).toContainEqual(kept)
})
