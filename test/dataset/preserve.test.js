import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dictionary, int8, Table, tableFromArrays, tableFromIPC, tableToIPC, timestamp, utf8 } from '@uwdata/flechette'
import { expect, test } from 'vitest'
import { openStore } from '../../ts/dataset/list/discover.ts'
import { compact, defineSchema, openDataset, readMetadata, t, writeDataset, writeParquet } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { buildFile, primitive, requiredPage, scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const rowsOf = async (input, options) => (await (await openDataset(input, options)).read()).toRows()
const footersOf = async root => Promise.all((await openDataset(root)).files.map(file => readMetadata(file.path)))

test('compaction keeps the schemas that other writers store, with the columns that they describe', async () => {
  const root = inScratch('avro')
  mkdirSync(root)
  const write = (name, row, metadata) => writeParquet(`${root}/${name}.parquet`, [row], { metadata })
  for (const x of [1, 2]) {
    await write(`narrow-${x}`, { x }, { 'parquet.avro.schema': 'narrow', owner: 'me', run: String(x) })
    await write(`wide-${x}`, { x, y: x }, { 'parquet.avro.schema': 'wide', owner: 'me' })
  }
  await compact(root, { metadata: { added: 'yes' } })
  const byWidth = (await footersOf(root)).map(({ schema, keyValue }) => [schema.fields.length, keyValue])
  expect(Object.fromEntries(byWidth)).toEqual({
    1: { 'parquet.avro.schema': 'narrow', owner: 'me', added: 'yes' },
    2: { 'parquet.avro.schema': 'wide', owner: 'me', added: 'yes' },
  })
})

test('GeoParquet stays GeoParquet, and coordinate systems stay apart', async () => {
  const root = inScratch('geo')
  for (const [x, crs] of ['a', 'a', 'b'].entries()) {
    const geo = JSON.stringify({ columns: { g: { crs, bbox: [x, x, x, x], geometry_types: ['Point'] } } })
    await writeDataset(root, [{ g: Uint8Array.of(x) }], { metadata: { geo } })
  }
  await compact(root)
  const byRows = (await footersOf(root)).map(({ numRows, keyValue }) => [numRows, JSON.parse(keyValue.geo).columns.g])
  expect(Object.fromEntries(byRows)).toEqual({
    1: { crs: 'b', bbox: [2, 2, 2, 2], geometry_types: ['Point'] },
    2: { crs: 'a', geometry_types: [] },
  })
})

test('sortBy may name a partition key or a column that came later, but no unknown one', async () => {
  const root = inScratch('sort')
  for (const row of [{ k: 'a' }, { k: 'a' }, { k: 'b', late: 2 }, { k: 'b', late: 1 }])
    await writeDataset(root, [{ x: 0, ...row }], { partitionBy: ['k'] })
  await expect(compact(root, { sortBy: ['lat'], dryRun: true })).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
  await compact(root, { sortBy: ['k', 'late'] })
  expect((await rowsOf(root)).map(row => row.late)).toEqual([null, null, 1, 2])
  expect((await compact(root, { sortBy: ['k', 'late'] })).partitions).toEqual([])
  expect((await compact(root, { sortBy: [{ column: 'late', nullsFirst: true }] })).partitions).toHaveLength(1)
})

test('a file that a summary lists and a compaction has removed is named in the error', async () => {
  const store = await openStore(inScratch('stale'), {})
  await expect(store.file('k=a/gone.parquet').open({})).rejects.toThrow('gone.parquet')
})

test('an empty path does not compact the working folder', async () => {
  await expect(compact('', { dryRun: true })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})

test('a stored column is never hidden by the partition key of other files', async () => {
  const root = inScratch('mixed')
  mkdirSync(`${root}/k=new`, { recursive: true })
  await writeParquet(`${root}/k=new/a.parquet`, [{ x: 1 }])
  await writeParquet(`${root}/old.parquet`, [{ x: 2, k: 'old' }])
  const rows = [
    { x: 1, k: 'new' },
    { x: 2, k: 'old' },
  ]
  expect(await rowsOf(root)).toEqual(rows)
  for (const row of rows) expect(await rowsOf(root, { filter: { k: row.k } })).toEqual([row])
})

test('timestamps keep their time of day as partition values, and a list may name folders', async () => {
  const root = inScratch('times')
  const rows = [1, 2].map(x => ({ x, at: new Date(Date.UTC(2024, 0, 1, x, 0, 0, 5)) }))
  await writeDataset(root, rows, { partitionBy: ['at'], schema: defineSchema({ x: t.int32(), at: t.timestamp('ms') }) })
  expect((await rowsOf(root, { filter: { at: rows[1].at } })).map(row => row.x)).toEqual([2])
  const folders = readdirSync(root).flatMap(name => (name.startsWith('at=') ? [`${root}/${name}/`] : []))
  expect((await rowsOf(folders)).map(({ x, at }) => ({ x, at: at.toDate() }))).toEqual(rows)
})

test('a column that only other partitions have is null, to the filter and in the rows', async () => {
  const root = inScratch('late')
  for (const row of [{ k: 'a' }, { k: 'b', late: 1 }])
    await writeDataset(root, [{ x: 0, ...row }], { partitionBy: ['k'] })
  expect(await rowsOf(root, { filter: { k: 'a', late: 1 } })).toEqual([])
  expect(await rowsOf(root, { filter: { k: 'a' }, columns: ['late'] })).toEqual([{ late: null }])
})

test("the folder of a Spark stream is not compacted behind its log's back", async () => {
  const root = inScratch('stream')
  mkdirSync(`${root}/_spark_metadata`, { recursive: true })
  await expect(compact(root)).rejects.toMatchObject({ code: 'UNSUPPORTED' })
})

test("Spark's INT96 becomes an instant in microseconds, which Spark reads as the same type", async () => {
  const root = inScratch('int96')
  const JULIAN_DAY_OF_1970 = 2_440_588
  const value = Buffer.alloc(12)
  value.writeBigInt64LE(5000n)
  value.writeInt32LE(JULIAN_DAY_OF_1970, 8)
  const file = buildFile(
    [primitive('REQUIRED', 'INT96', 'at')],
    [{ rowCount: 1, chunks: [{ pages: [requiredPage([value], 'INT96')] }] }],
    { 5: [{ 1: 'org.apache.spark.sql.parquet.row.metadata', 2: '{}' }] },
  )
  mkdirSync(root)
  for (const name of ['a', 'b']) writeFileSync(`${root}/${name}.parquet`, file)
  await compact(root)
  expect(await footersOf(root)).toMatchObject([{ schema: { fields: [{ type: 'timestamp', unit: 'us', utc: true }] } }])
  expect(await query(`SELECT epoch_us("at")::INT AS us FROM '${root}/*.parquet'`)).toEqual([{ us: 5 }, { us: 5 }])
})

test('compaction keeps time zones apart, but not files that differ in their number of rows', async () => {
  const root = inScratch('zones')
  for (const [stop, zone] of ['Asia/Tokyo', 'Asia/Tokyo', 'Europe/Oslo'].entries()) {
    const pandas = JSON.stringify({ index_columns: [{ kind: 'range', start: 0, stop, step: 1 }], columns: [] })
    const { schema, children } = tableFromArrays({ at: [new Date(0)] }, { types: { at: timestamp(1, zone) } })
    const described = new Table({ ...schema, metadata: new Map([['pandas', pandas]]) }, children)
    const arrow = Buffer.from(tableToIPC(described, { format: 'stream' })).toString('base64')
    await writeDataset(root, [{ at: new Date(0) }], { metadata: { 'ARROW:schema': arrow, pandas } })
  }
  await compact(root)
  const zoneOf = ({ keyValue }) => /Tokyo|Oslo/.exec(atob(keyValue['ARROW:schema']))[0]
  const rowsByZone = (await footersOf(root)).map(footer => [zoneOf(footer), footer.numRows])
  expect(rowsByZone.sort()).toEqual([
    ['Oslo', 1],
    ['Tokyo', 2],
  ])
})

test.each([
  [
    'pandas',
    ['UTC', 'CET'].map(timezone => JSON.stringify({ index_columns: [], columns: [{ metadata: { timezone } }] })),
  ],
  [
    'org.apache.spark.sql.parquet.row.metadata',
    ['char(1)', 'varchar(9)'].map(type => JSON.stringify({ fields: [{ type }] })),
  ],
])('files that disagree on %s are not merged', async (key, values) => {
  const root = inScratch(key.replace(':', ''))
  for (const value of values) await writeDataset(root, [{ x: 1 }], { metadata: { [key]: value } })
  expect((await compact(root)).after.files).toBe(2)
})

test.each([
  ['a compaction', root => compact(root), false],
  ['an overwrite', root => writeDataset(root, [{ x: 3 }], { overwrite: true }), false],
  ['a dry run', root => compact(root, { dryRun: true }), true],
  ['an append', root => writeDataset(root, [{ x: 3 }]), false],
])('after %s, a summary stays only if it lists every file', async (name, change, stays) => {
  const root = inScratch(name)
  for (const x of [1, 2]) await writeDataset(root, [{ x }])
  writeFileSync(`${root}/_metadata`, 'a summary')
  await change(root)
  expect(readdirSync(root).includes('_metadata')).toBe(stays)
})

test('a stored dictionary gets indices that count the categories of all files, and still merges with new ones', async () => {
  const root = inScratch('indices')
  const table = tableFromArrays({ c: ['a'] }, { types: { c: dictionary(utf8(), int8(), true) } })
  const metadata = { 'ARROW:schema': Buffer.from(tableToIPC(table, { format: 'stream' })).toString('base64') }
  for (const c of 'abc') {
    await writeDataset(root, { c: Array.from({ length: 60 }, (_, entry) => c + entry) }, { metadata })
    await compact(root)
  }
  const [{ keyValue, numRows }] = await footersOf(root)
  const [{ type }] = tableFromIPC(new Uint8Array(Buffer.from(keyValue['ARROW:schema'], 'base64'))).schema.fields
  expect([numRows, type.indices.bitWidth, type.ordered]).toEqual([180, 32, true])
})
