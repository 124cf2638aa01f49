import { cpSync, readdirSync, utimesSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { partitionField, partitionId, partitionsOf, placeOf, textOf } from '../../ts/dataset/list/partitions.ts'
import { Decimal, defineSchema, openDataset, openSplit, Timestamp, t, writeDataset } from '../../ts/index.ts'
import { folderMaker, rowsOf } from './folders.js'

const folderWith = folderMaker()
const keyOf = type => partitionField({ ...defineSchema({ k: type }).fields[0] })
const zoneless = text => new Timestamp(BigInt(Date.parse(`${text}Z`)) * 1_000_000n, 'us', false)

test.each([
  [
    ['1', 'NULL'],
    [1, null],
  ],
  [
    ['2024-03-01', 'NULL'],
    [new Date('2024-03-01'), null],
  ],
  [
    ['a', 'NULL'],
    ['a', 'NULL'],
  ],
  [
    ['NULL', 'nan'],
    ['NULL', 'nan'],
  ],
  [
    ['1.0', '1.0E21', '1e-07', 'nan', '-inf', '-0.0'],
    [1, 1e21, 1e-7, Number.NaN, -Infinity, -0],
  ],
  [
    ['1.0', '1.10'],
    ['1.0', '1.10'],
  ],
  [
    ['1e5', '2'],
    ['1e5', '2'],
  ],
  [
    ['2024-03-01', '2024-03-01 08%3A00%3A00.5'],
    [zoneless('2024-03-01T00:00'), zoneless('2024-03-01T08:00:00.5')],
  ],
  [['1970-01-01%2002%3A00%3A00.000000001%2B02'], [new Timestamp(1n)]],
  [['2024-02-30 08%3A00%3A00'], ['2024-02-30 08:00:00']],
])('the folders %j give their values', async (texts, values) => {
  const root = await folderWith(Object.fromEntries(texts.map((text, id) => [`k=${text}/f`, [{ id }]])))
  expect((await rowsOf(root)).toSorted((a, b) => a.id - b.id).map(row => row.k)).toEqual(values)
})

test.each([
  [t.string(), ['New%20York', 'New York'], ['NULL', '', '__HIVE_DEFAULT_PARTITION__']],
  [t.decimal(20, 2), ['1.5', '1.50'], ['15', 'x']],
  [t.double(), ['1e+21', '1.0E21'], ['NaN', 'NULL']],
  [t.float(), ['0.1', '0.10000000149011612'], ['0.2']],
  [t.int32(), ['NULL', '__HIVE_DEFAULT_PARTITION__'], ['0']],
  [t.timestamp(), ['2024-03-01', '2024-03-01T00%3A00%3A00.000Z', '2024-03-01 01%3A00%3A00+01'], ['2024-03-02']],
])('a partition is its values, case %#', (type, same, others) => {
  const ids = texts => new Set(texts.map(text => partitionId(partitionsOf(`k=${text}/f`), [keyOf(type)])))
  expect([ids(same).size, ids([...same, ...others]).size]).toEqual([1, 1 + others.length])
})

test.each([
  [t.double(), 2024, '2024'],
  [t.double(), 1e21, '1.0E21'],
  [t.double(), -0, '-0.0'],
  [t.float(), Math.fround(0.1), '0.1'],
  [t.timestamp(), new Timestamp(0n), '1970-01-01 00:00:00'],
  [t.timestamp(), new Timestamp(10_500_000_000n), '1970-01-01 00:00:10.5'],
])('a value is spelt for other programs, case %#', (type, value, text) => expect(textOf(keyOf(type), value)).toBe(text))

test('the empty string shares the folder of null, and comes back from wherever the dataset is opened', async () => {
  const { folder, mark } = placeOf(Object.entries({ a: '', b: null, c: '' }))
  expect(folder).toBe([...'abc'].map(key => `${key}=__HIVE_DEFAULT_PARTITION__/`).join(''))
  const root = await folderWith({ [`${folder}part${mark}.1.parquet`]: [{ x: 1 }] })
  expect(await rowsOf(root)).toEqual([{ x: 1, a: '', b: null, c: '' }])
  expect(await rowsOf(`${root}/${folder.split('/')[0]}`)).toEqual([{ x: 1, b: null, c: '' }])
})

describe('a key that files also hold', () => {
  const files = {
    'zip=10115/f': [{ x: 1, zip: '10115' }],
    'zip=1067/f': [{ x: 2, ZIP: '01067' }],
    'zip=80331/f': [{ x: 3 }],
    'zip=NULL/f': { rows: [{ x: 4, zip: null }], schema: { x: t.double(), zip: t.optional(t.string()) } },
    outside: [{ x: 5, zip: '99' }],
  }

  test.each([
    ['10115', 1],
    ['01067', 2],
    ['80331', 3],
    [null, 4],
    ['99', 5],
  ])('has the value %s of the file, or else of the folder', async (zip, x) => {
    const root = await folderWith(files)
    const dataset = await openDataset(root)
    const [split] = JSON.parse(JSON.stringify(await dataset.splits({ filter: { zip } })))
    expect((await dataset.read({ filter: { zip } })).toRows()).toEqual([{ x, zip }])
    expect(await rowsOf(root, { filter: { zip } })).toEqual([{ x, zip }])
    expect((await (await openSplit(split)).read()).toRows()).toEqual([{ x, zip }])
    expect(await rowsOf(root, { filter: { zip: '1067' } })).toEqual([])
  })

  test('is not ruled out by a folder that only sums it up', async () => {
    const root = await folderWith({ 'n=0/f': [{ n: 3 }, { n: 7 }], 'n=10/f': [{ n: 12 }] })
    expect(await rowsOf(root, { filter: { n: { $gt: 5 } } })).toEqual([{ n: 7 }, { n: 12 }])
  })

  test('clashes with a folder of another type above a file that lacks it', async () => {
    const root = await folderWith({ 'k=1/f': [{ x: 1, k: 1 }], 'k=a/f': [{ x: 2 }] })
    await expect(rowsOf(root)).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH', column: 'k' })
    expect((await openDataset(root)).files.map(file => file.partition.k)).toEqual([1, 'a'])
    const schema = defineSchema({ k: t.string() })
    expect(await rowsOf(root, { schema, filter: { k: '1' } })).toEqual([{ x: 1, k: '1' }])
  })
})

test('keys match whatever their letter case, but stay apart from a column that was written beside them', async () => {
  expect(await rowsOf(await folderWith({ 'K=1/f': [{ x: 1 }], 'k=2/f': [{ x: 2 }] }))).toEqual([
    { x: 1, K: 1 },
    { x: 2, K: 2 },
  ])
  const root = await folderWith({})
  await writeDataset(root, [{ id: 1, ID: 'a' }], { partitionBy: ['ID'] })
  expect(await rowsOf(root, { filter: { ID: 'a' } })).toEqual([{ id: 1, ID: 'a' }])
})

test('a folder of 0.1.0 with an unfinished overwrite has the same values, and takes appends', async () => {
  const root = await folderWith({})
  cpSync(new URL('../fixtures/released-dataset/events', import.meta.url), root, { recursive: true })
  // The journal knows the files that it removes by their time of change, which git does not keep.
  for (const path of readdirSync(root, { recursive: true })) utimesSync(`${root}/${path}`, 1e9, 1e9)
  const at = text => new Timestamp(BigInt(Date.parse(text)) * 1_000_000n, 'ms')
  const rows = [
    { id: 1, s: 'NULL', at: at('1969-12-31T23:59:59.5Z'), d: new Decimal(-5n, 2), f: Number.NaN },
    { id: 2, s: 'a/b: 5%.', at: at('2024-03-01T08:00Z'), d: new Decimal(10_000n, 2), f: 2 },
    { id: 3, s: null, at: null, d: null, f: null },
    { id: 4, s: '007', at: at('2024-03-01'), d: new Decimal(0n, 2), f: 1e-7 },
    { id: 5, s: '', at: at('2024-03-01'), d: new Decimal(150n, 2), f: 1e21 },
  ]
  const read = async () => (await rowsOf(root)).toSorted((a, b) => a.id - b.id)
  expect(await read()).toEqual(rows)
  const added = rows.map(row => ({ ...row, id: row.id + 10 }))
  await writeDataset(root, added, { schema: (await openDataset(root)).schema, partitionBy: ['s', 'at', 'd', 'f'] })
  expect(await read()).toEqual([...rows, ...added])
})
