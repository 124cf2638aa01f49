import { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { commitsSince, logCommit, readLog } from '../../ts/dataset/journal/commit-log.ts'
import {
  compact,
  Decimal,
  defineSchema,
  deleteRows,
  encodeParquet,
  openDataset,
  readMetadata,
  readTable,
  t,
  writeDataset,
  writeParquet,
} from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const inScratch = scratchFolder()
let folderCount = 0
const newRoot = () => inScratch(String(folderCount++))
const rowsOf = async (root, options) => (await (await openDataset(root)).read(options)).toRows()
const xsOf = async root => (await rowsOf(root)).map(row => row.x)
const foldersOf = root =>
  readdirSync(root)
    .filter(name => name.includes('='))
    .sort()
const fieldsOf = async (root, { files }) => (await readMetadata(`${root}/${files[0]}`)).schema.fields

describe('new rows take the types of the dataset', () => {
  test.each([
    ['a whole number', t.int32(), 1, 11, 11],
    ['a bigint', t.double(), 0.5, 11n, 11],
    ['a number', t.decimal(9, 2), 1, 2.5, new Decimal(250n, 2)],
    ['a Date', t.date(), '2024-01-01', new Date(0), new Date(0)],
    ['null', t.int64(), 1n, null, null],
    ['an empty object', t.struct({ a: t.optional(t.int8()) }), { a: 1 }, {}, { a: null }],
    ['an empty list', t.list(t.string()), ['a'], [], []],
    ['an object', t.map(t.string(), t.int16()), new Map(), { a: 1 }, new Map([['a', 1]])],
    ['anything', t.variant(), 1, { a: ['b'] }, { a: ['b'] }],
  ])('%s in a column of %j', async (_, type, first, value, expected) => {
    const root = newRoot()
    await writeDataset(root, [{ x: first, n: 1 }], { schema: defineSchema({ x: type, n: t.int32() }) })
    const [field] = await fieldsOf(root, await writeDataset(root, [{ x: value, n: 2 }]))
    expect(field.type).toBe(type.type === 'variant' ? 'struct' : type.type)
    expect((await xsOf(root))[1]).toEqual(expected)
  })

  test('with its spelling of names and all its columns, so that DuckDB reads the folder as it is', async () => {
    const root = newRoot()
    await writeDataset(root, [{ userId: 'a', n: 1n, inner: { A: 1, b: true } }])
    await writeDataset(root, [{ inner: { b: false, a: 2 }, userid: 'b' }])
    await writeDataset(root, await readTable(await encodeParquet([{ n: null, USERID: 'c' }])))
    expect(await query(`SELECT userId, n, "inner".A AS a FROM '${root}/*.parquet' ORDER BY 1`)).toEqual([
      { userId: 'a', n: 1n, a: 1 },
      { userId: 'b', n: null, a: 2 },
      { userId: 'c', n: null, a: null },
    ])
  })

  test('while the options name columns as the rows do', async () => {
    const root = newRoot()
    await writeDataset(root, [{ userId: 9, inner: { A: 1 } }])
    const rows = [3, 2].map(userid => ({ userid, inner: { a: userid } }))
    const options = { sortBy: ['userid'], bloomFilters: ['inner.a'], encodings: { userid: ['plain'] } }
    await writeDataset(root, rows, options)
    expect((await rowsOf(root)).map(row => row.userId)).toEqual([9, 2, 3])
  })

  test('also for columns that a long stream brings late', async () => {
    const root = newRoot()
    await writeDataset(root, [{ n: 0, x: 'old', inner: { a: 1, b: 1n } }])
    const late = { n: 1, x: 'late', inner: { a: 1, b: 2n } }
    await writeDataset(root, [...times(70_000, () => ({ n: 0, inner: { a: 1 } })), late].values())
    expect(await rowsOf(root, { filter: { n: 1 } })).toEqual([late])
  })

  test('as does an empty column of a CSV file', async () => {
    const root = newRoot()
    for (const text of ['k,x,y\na,1,1\n', 'k,x,y\na,,2\n'])
      await convert(Buffer.from(text), root, { partitionBy: ['k'], from: 'csv' })
    expect(await xsOf(root)).toEqual([1n, null])
  })

  test('or widen them where they do not fit', async () => {
    const root = newRoot()
    for (const x of [null, 10n, 10.5, 11]) await writeDataset(root, [{ x, n: 0 }])
    expect(await xsOf(root)).toEqual([null, 10, 10.5, 11])
    const floats = newRoot()
    await writeDataset(floats, { x: Float32Array.of(0.5) })
    await writeDataset(floats, [{ x: 0.1 }])
    expect(await xsOf(floats)).toEqual([0.5, 0.1])
  })
})

describe('an append is refused', () => {
  test.each([
    ['whose type clashes with that of a later file', [null, 10n], 'text'],
    ['whose fraction would round an old integer', [2n ** 53n + 1n], 0.5],
    ['whose integer would round', [0.5], 2n ** 53n + 1n],
  ])('%s', async (_, olds, x) => {
    const root = newRoot()
    for (const old of olds) await writeDataset(root, [{ x: old, n: 0 }])
    await expect(writeDataset(root, [{ x, n: 0 }])).rejects.toMatchObject({ name: 'ParquetError', column: 'x' })
    expect(await xsOf(root)).toEqual(olds)
  })

  test('for what another program put there since, even under an old name', async () => {
    const root = newRoot()
    await writeDataset(root, [{ x: 1 }])
    await writeParquet(`${root}/data_0.parquet`, [{ x: 2 }])
    await writeDataset(root, [{ x: 3 }])
    await writeParquet(`${root}/data_0.parquet`, [{ x: 2, y: 'text' }])
    await expect(writeDataset(root, [{ y: true }])).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH', column: 'y' })
  })

  test.each([
    ['type', { x: 'text', k: 'a' }, ['k']],
    ['partitions', { x: 2, k: 'a', other: 0 }, ['other']],
  ])('if it loses a race with one of another %s', async (_, row, partitionBy) => {
    const root = newRoot()
    const results = await Promise.allSettled([
      writeDataset(root, [{ x: 1, k: 'a' }], { partitionBy: ['k'] }),
      writeDataset(root, [row], { partitionBy }),
    ])
    expect(results.map(result => result.reason?.code ?? 'done').sort()).toEqual(['SCHEMA_MISMATCH', 'done'])
    expect(await rowsOf(root)).toHaveLength(1)
  })
})

test('an append reads one footer for each schema', async () => {
  const root = newRoot()
  const { files } = await writeDataset(
    root,
    times(20, k => ({ k, x: 1n })),
    { partitionBy: ['k'] },
  )
  // Any write that opened one of these would fail, as it has no key.
  const sealed = await encodeParquet([{ x: 1n }], { encryption: { footerKey: { key: new Uint8Array(16) } } })
  for (const file of files.slice(1)) writeFileSync(`${root}/${file}`, sealed)
  for (const k of [3, 30])
    expect(await fieldsOf(root, await writeDataset(root, [{ k, x: 2 }], { partitionBy: ['k'] }))).toMatchObject([
      { type: 'int64' },
    ])
  writeFileSync(`${root}/_schemas.json`, 'damaged')
  await expect(writeDataset(root, [{ k: 1, x: 2 }], { partitionBy: ['k'] })).rejects.toMatchObject({
    code: 'ENCRYPTED',
  })
})

test('without partitions too, and then all files but the data are empty', async () => {
  const root = newRoot()
  const files = []
  for (let time = 0; time < 3; time++) files.push(...(await writeDataset(root, [{ x: 1n }])).files)
  const sealed = await encodeParquet([{ x: 1n }], { encryption: { footerKey: { key: new Uint8Array(16) } } })
  for (const file of files.sort().slice(1)) writeFileSync(`${root}/${file}`, sealed)
  await writeDataset(root, [{ x: 2 }])
  const others = readdirSync(root, { recursive: true }).filter(path => !path.endsWith('.parquet'))
  const sizes = others.map(path => statSync(`${root}/${path}`)).flatMap(stats => (stats.isFile() ? stats.size : []))
  expect(sizes).toEqual([0, 0, 0])
})

test('a reader learns of each commit that leaves the log empty, even within one millisecond', async () => {
  const root = newRoot()
  await writeDataset(root, [{ x: 1 }])
  mkdirSync(`${root}/_change`)
  for (const adds of [['a'], ['b'], ['k=1/c'], ['d'], ['e']]) {
    const before = await readLog(root)
    expect(commitsSince(before, await readLog(root))).toEqual([])
    await logCommit(root, `${root}/_change`, adds, [])
    expect(commitsSince(before, await readLog(root))?.[0].adds).toEqual(adds[0].includes('/') ? adds : undefined)
  }
})

describe('a partition is its values', () => {
  async function spelt(first, second, folder) {
    const root = newRoot()
    await writeDataset(root, [{ x: 1, k: first }], { partitionBy: ['k'] })
    if (folder) renameSync(`${root}/${foldersOf(root)[0]}`, `${root}/${folder}`)
    return [root, options => writeDataset(root, [{ x: 2, k: second }], { partitionBy: ['k'], ...options })]
  }
  const SPELLINGS = [
    ['New York', 'New York', 'k=New%20York'],
    [new Decimal(15n, 1), new Decimal(1500n, 3), 'k=1.50'],
    [new Date(3_600_000), new Date(3_600_000), 'k=1970-01-01T01%3A00%3A00.000Z'],
  ]

  test.each(SPELLINGS)('%s is overwritten under any spelling', async (...spelling) => {
    const [root, write] = await spelt(...spelling)
    await write({ overwrite: 'partitions' })
    expect([await xsOf(root), foldersOf(root).length]).toEqual([[2], 1])
  })

  test.each(SPELLINGS)('%s is compacted as one', async (...spelling) => {
    const [root, write] = await spelt(...spelling)
    await write()
    expect((await compact(root)).after).toMatchObject({ files: 1, rows: 2 })
  })

  test.each([
    ['03', 3, [2]],
    ['1.50', 1.5, [2]],
    ['03', '3', [1, 2]],
  ])("another program's k=%s, overwritten with %j, leaves %j", async (text, k, xs) => {
    const root = newRoot()
    mkdirSync(`${root}/k=${text}`, { recursive: true })
    await writeParquet(`${root}/k=${text}/old.parquet`, [{ x: 1 }])
    await writeDataset(root, [{ x: 2, k }], { partitionBy: ['k'], overwrite: 'partitions' })
    expect((await xsOf(root)).sort()).toEqual(xs)
  })

  test('the empty string is not null', async () => {
    const [root, write] = await spelt('', '')
    await writeDataset(root, [{ x: 0, k: null }], { partitionBy: ['k'] })
    await write({ overwrite: 'partitions' })
    await write()
    await compact(root)
    expect((await rowsOf(root)).map(({ k }) => k).sort()).toEqual(['', '', null])
  })
})

describe('a pandas range goes into the index column of the dataset', () => {
  const describing = index => ({ metadata: { pandas: JSON.stringify({ index_columns: [index], columns: [] }) } })
  const range = (name, start, step) => describing({ kind: 'range', name, start, stop: start + 2 * step, step })

  test('from the metadata option, with each label beside its row', async () => {
    const root = newRoot()
    await writeDataset(root, [{ x: 0, year: 1n }], describing('year'))
    const { files } = await writeDataset(root, { x: [2, 1] }, { ...range('year', 2000, 10), sortBy: ['x'] })
    expect((await rowsOf(root)).map(row => row.year)).toEqual([1n, 2010n, 2000n])
    expect(JSON.parse((await readMetadata(`${root}/${files[0]}`)).keyValue.pandas).index_columns).toEqual(['year'])
  })

  test.each([
    ['year', 2000, 'year'],
    [null, 0, '__index_level_0__'],
  ])('from a file whose range is named %s', async (name, start, column) => {
    const root = newRoot()
    await writeDataset(root, [{ x: 0, [column]: 7n }], describing(column))
    await writeDataset(root, await readTable(await encodeParquet({ x: [1, 2] }, range(name, start, 1))))
    expect((await rowsOf(root)).map(row => Number(row[column]))).toEqual([7, start, start + 1])
  })
})

describe('keys', () => {
  test('take the spelling of the dataset', async () => {
    const root = newRoot()
    await writeDataset(root, [{ x: 1, day: 'a' }], { partitionBy: ['day'] })
    await writeDataset(root, [{ x: 2, Day: 'b' }], { partitionBy: ['Day'], sortBy: ['Day'] })
    expect(foldersOf(root)).toEqual(['day=a', 'day=b'])
  })

  test('that the old files hold stay in new ones, and so keep their type when those are ruled out or gone', async () => {
    const root = newRoot()
    mkdirSync(`${root}/n=1/zip=10115`, { recursive: true })
    await writeParquet(`${root}/n=1/zip=10115/old.parquet`, [{ x: 1, zip: '10115' }])
    const rows = [{ x: 2, n: 2, zip: '20095' }]
    await writeDataset(root, rows, { partitionBy: ['n', 'zip'] })
    expect((await (await openDataset(root, { filter: { n: 2 } })).read()).toRows()).toEqual(rows)
    await deleteRows(root, { n: 1 })
    await writeDataset(root, [{ x: 3, n: 3, zip: 80331 }], { partitionBy: ['n', 'zip'] })
    expect(await rowsOf(root)).toEqual([...rows, { x: 3, n: 3, zip: '80331' }])
  })

  test('may be new, if every old row is replaced', async () => {
    const root = newRoot()
    const rows = [{ x: 1, k: 'a' }]
    await writeDataset(root, rows)
    await writeDataset(root, rows, { partitionBy: ['k'], replaceWhere: { x: 1 } })
    expect([await rowsOf(root), foldersOf(root)]).toEqual([rows, ['k=a']])
  })

  test('of Dates are days until one has a time', async () => {
    const root = newRoot()
    await writeDataset(root, [{ x: 1, at: new Date('2024-03-01') }], { partitionBy: ['at'] })
    expect([foldersOf(root), await rowsOf(root)]).toEqual([['at=2024-03-01'], [{ x: 1, at: new Date('2024-03-01') }]])
    await writeDataset(root, [{ x: 2, at: new Date('2024-03-01T01:00Z') }], { partitionBy: ['at'] })
    expect((await rowsOf(root, { timestamp: 'date' })).map(row => row.at.getUTCHours()).sort()).toEqual([0, 1])
  })

  test.each([
    [{ by: 'year' }, 'year=2024-01-01'],
    [{ by: 'month', as: 'm' }, 'm=2024-03-01'],
    [{ by: 'day' }, 'day=2024-03-31'],
    [{ by: 'day', timeZone: 'Europe/Berlin' }, 'day=2024-04-01'],
    [{ by: 'hour' }, 'hour=2024-03-31 22%3A00%3A00'],
    [{ by: 'hour', timeZone: 'Asia/Kolkata' }, 'hour=2024-03-31 21%3A30%3A00'],
    [{ by: 'minute' }, 'minute=2024-03-31 22%3A15%3A00'],
  ])('are derived by %j', async (key, folder) => {
    const [root, ts] = [newRoot(), new Date('2024-03-31T22:15:30.5Z')]
    for (const rows of [[{ ts }, { ts: null }], [{ ts }]])
      await writeDataset(root, rows, { partitionBy: [{ column: 'ts', ...key }] })
    expect(foldersOf(root)).toEqual([folder, `${folder.split('=')[0]}=__HIVE_DEFAULT_PARTITION__`])
    expect((await rowsOf(root, { timestamp: 'date' })).map(row => row.ts)).toEqual([ts, ts, null])
  })

  test.each([
    [{ column: 'x', by: 'day' }, /has no day/],
    [{ column: 'ts', by: 'week' }, /one of 'year'/],
    [{ column: 'ts', by: 'day', as: 'x' }, /a column "x" already/],
    [{ column: 'ts', by: 'day', timeZone: 'Nowhere' }, /no time zone/],
  ])('%j is refused', async (key, reason) => {
    await expect(writeDataset(newRoot(), [{ x: 1, ts: new Date(0) }], { partitionBy: [key] })).rejects.toThrow(reason)
  })
})

test('a read through a summary that an append has outdated has every row', async () => {
  const root = newRoot()
  await writeDataset(root, [{ x: 1 }])
  writeFileSync(`${root}/_metadata`, 'a summary')
  await writeDataset(root, [{ x: 2 }])
  expect(await xsOf(`${root}/_metadata`)).toEqual([1, 2])
})

test('a reader sees all of an append to many partitions, or none', async () => {
  const root = newRoot()
  await writeDataset(
    root,
    times(300, k => ({ k, x: 0 })),
    { partitionBy: ['k'] },
  )
  let isWriting = true
  const writing = (async () => {
    for (let x = 1; x <= 25; x++)
      await writeDataset(
        root,
        [0, 299].map(k => ({ k, x })),
        { partitionBy: ['k'] },
      )
  })().finally(() => (isWriting = false))
  const counts = []
  while (isWriting) counts.push((await openDataset(root, { filter: { k: { $in: [0, 299] } } })).files.length)
  await writing
  expect(new Set(counts).size).toBeGreaterThan(2)
  expect(counts.filter(count => count % 2 === 1)).toEqual([])
})

test('the lock of a worker that was terminated is free at once', async () => {
  const root = newRoot()
  mkdirSync(root)
  const code = `import(${JSON.stringify(new URL('../../dist/node/index.js', import.meta.url))}).then(({ writeDataset }) => {
    setInterval(() => {}, 1000)
    const rows = (async function* () { require('node:worker_threads').parentPort.postMessage(0); await new Promise(() => {}) })()
    writeDataset(${JSON.stringify(root)}, rows, { overwrite: true })
  })`
  const worker = new Worker(code, { eval: true })
  await new Promise(resolve => worker.once('message', resolve))
  await expect(writeDataset(root, [{ x: 1 }], { overwrite: true })).rejects.toMatchObject({ code: 'LOCKED' })
  await worker.terminate()
  await writeDataset(root, [{ x: 1 }], { overwrite: true })
  expect(readdirSync(root)).not.toContain('_marquetry')
})
