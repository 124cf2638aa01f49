import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { openDataset, readMetadata, readRows, readTable, writeDataset, writeParquet } from '../../ts/index.ts'
import { failureOf, scratchFolder } from '../support/files.js'
import { serveFolderAsBucket } from '../support/s3-folder.js'

const scratch = scratchFolder()
let count = 0

function folderOf(files) {
  const folder = scratch(`in-${count++}`)
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true })
    writeFileSync(`${folder}/${name}`, content)
  }
  return folder
}

async function converted(input, options) {
  const path = scratch(`out-${count++}.parquet`)
  return { ...(await convert(input, path, options)), path, values: await readRows(path) }
}

const ROWS = [3n, 1n, 4n, 2n].map(id => ({ id, tag: `t${id}`, rank: -id }))
const SUBSET = { columns: ['tag'], filter: { id: { $gt: 1 } }, orderBy: ['rank'] }
const FORMATS = ['parquet', 'csv', 'tsv', 'jsonl', 'json', 'avro', 'arrow']

test.each(FORMATS)('a subset of many %s files, in any format', async format => {
  const folder = folderOf({ 'README.md': 'Orders', [`empty.${format}`]: '' })
  for (const [name, rows] of [
    ['part-10', ROWS.slice(2)],
    ['part-9', ROWS.slice(0, 2)],
  ]) {
    await writeParquet(scratch('part.parquet'), rows)
    await convert(scratch('part.parquet'), `${folder}/${name}.${format}`)
  }
  const whole = await converted(folder)
  expect(whole.values).toEqual(ROWS)
  expect(whole.notes.join()).toMatch(/Passed over.*README\.md/)
  for (const to of ['parquet', 'csv', 'avro', 'arrow']) {
    const { rows } = await convert(`${folder}/part-*`, scratch(`subset.${to}`), SUBSET)
    expect([rows, (await converted(scratch(`subset.${to}`))).values]).toEqual([
      3,
      [{ tag: 't4' }, { tag: 't3' }, { tag: 't2' }],
    ])
  }
  const none = await converted(`${folder}/part-9.${format}`, { filter: { id: 99 } })
  expect([none.values, none.schema.fields.length]).toEqual([[], 3])
})

test.each([
  ['1', '2.5'],
  ['', '2'],
  ['NA', '2'],
  ['NA', 'x'],
  ['1.234.567,5', '2'].map(cell => `"${cell}"`),
  ['1.50', 'x'],
  ['TRUE', '7'],
  ['9007199254740993', '0.25'],
  ['0.1234567890123456789', '2.5', '3'],
  ['2024-01-01T00:00:00.123456789Z', '2024-01-01T00:00:00Z'],
  ['2024-01-01T00:00:00', '2024-01-01T00:00:00Z'],
  ['2024-01-01T10:00:00', '2024-01-01'],
])('CSV files with %j and %j give what one file gives', async (...cells) => {
  const lines = cells.map(cell => `1,${cell}\n`)
  const many = await converted(lines.map(line => Buffer.from(`id,a\n${line}`)))
  const one = await converted(Buffer.from(`id,a\n${lines.join('')}`))
  expect([many.schema, many.values]).toEqual([one.schema, one.values])
})

test.each([
  ['1', '2.5'],
  ['null', '[1]', '[]', '[2.5]'],
  ['1', '"x"'],
  ['{"x":1}', '{"y":"z"}', '{"x":"1"}'],
  ['{"x":1}', '{"X":2}'],
  ['[1]', '{"x":1}'],
])('JSON files with %s and %s give what one file gives', async (...values) => {
  const lines = values.map(value => `{"a":${value}}\n`)
  const [many, one] = [
    await converted(lines.map(line => Readable.from([line]))),
    await converted(Buffer.from(lines.join(''))),
  ]
  expect([many.schema, many.values]).toEqual([one.schema, one.values])
})

test('a late row of a late file has a say', async () => {
  const long = `id,tag\n${`1,${'x'.repeat(100)}\n`.repeat(20_000)}0.5,y\n`
  const { values } = await converted(folderOf({ 'a.csv': 'id,tag\n7,z\n', 'b.csv': long }))
  expect([values.length, values[0].id, values.at(-1).id]).toEqual([20_002, 7, 0.5])
})

test('columns match by name, folders give keys, and notes and errors name the file', async () => {
  const folder = folderOf({ 'n=1/a.csv': 'id,tag\n1,a\n', 'n=2/b.csv.gz': gzipSync('Tag;ID;more\nb;2;x\n') })
  const { values, notes } = await converted(folder)
  expect(values).toMatchObject([
    { id: 1n, tag: 'a', more: null },
    { id: 2n, tag: 'b', more: 'x' },
  ])
  expect(values.map(({ n }) => Number(n))).toEqual([1, 2])
  expect(notes.join()).toMatch(/a\.csv: Missing columns are null: "more"/)
  writeFileSync(`${folder}/n=2/c.csv`, 'id,tag\n1,a\n2\n3,c\n')
  expect((await failureOf(() => converted(folder))).message).toMatch(/line 3.*c\.csv/)
})

test('several formats are refused until one is chosen', async () => {
  const folder = folderOf({ 'a.csv': 'id\n1\n', 'b.jsonl': '{"id":2}' })
  expect((await failureOf(() => converted(folder))).message).toMatch(/a\.csv is csv, and .*b\.jsonl is jsonl/)
  expect((await converted(folder, { from: 'jsonl' })).values).toEqual([{ id: 2n }])
  expect((await failureOf(() => converted(`${folder}/*.avro`))).code).toBe('NOT_FOUND')
})

test('an output among the inputs is read only if it is named', async () => {
  const folder = folderOf({ 'all.csv': 'id\n1\n', 'new.csv': 'id\n2\n' })
  for (const input of [folder, `${folder}/*.csv`, [`${folder}/*.csv`]])
    await expect(convert(input, `${folder}/all.csv`)).rejects.toThrow(/each run would repeat rows/)
  await convert([`${folder}/all.csv`, `${folder}/new.csv`], `${folder}/all.csv`)
  expect(readFileSync(`${folder}/all.csv`, 'utf8')).toBe('id\n1\n2\n')
  await writeDataset(scratch('set'), ROWS)
  await convert(scratch('set'), scratch('set'), { partitionBy: ['tag'], overwrite: true })
  expect((await converted(scratch('set'), { orderBy: ['id'] })).values.map(({ id }) => id)).toEqual([1n, 2n, 3n, 4n])
})

test('a glob passes a table by, which may be the output', async () => {
  const folder = folderOf({ 'a.csv': 'id\n1\n', 'n=5/b.csv': 'id\n2\n' })
  for (const _ of [1, 2]) await convert(`${folder}/*.csv`, `${folder}/lake`, { format: 'delta' })
  expect((await converted(`${folder}/lake`)).values).toEqual([{ id: 1n }, { id: 1n }])
  expect((await converted(`${folder}/**/*.csv`)).values.map(({ id, n }) => `${id} ${n}`)).toEqual(['1 null', '2 5'])
})

test('a Delta table, at any version, and objects', async () => {
  const table = scratch('delta')
  await convert(folderOf({ 'a.jsonl': '{"id":9,"tag":"old","rank":0}' }), table, { format: 'delta' })
  await writeDataset(table, ROWS, { overwrite: true })
  expect((await converted(table)).values).toEqual(ROWS)
  expect((await converted(table, { version: 0, columns: ['tag'] })).values).toEqual([{ tag: 'old' }])
  expect((await converted(table, { filter: { id: 99 } })).values).toEqual([])
  const dataset = await openDataset(table, { int64: 'number' })
  for (const input of [dataset, await dataset.read(), await dataset.read({ orderBy: ['id'] })]) {
    await convert(input, scratch('object.csv'), SUBSET)
    expect(readFileSync(scratch('object.csv'), 'utf8')).toBe('tag\nt4\nt3\nt2\n')
    expect((await converted(input)).rows).toBe(4)
  }
  expect(await dataset.count()).toBe(4)
})

test('S3 objects, prefixes and globs, and a table on S3 or behind a URL', async () => {
  const root = folderOf({ 'logs/a.csv': 'id\n1\n', 'logs/b.csv': 'id\n2\n' })
  await writeDataset(`${root}/lake`, ROWS, { format: 'delta' })
  const { s3, close } = await serveFolderAsBucket(root)
  onTestFinished(close)
  const counts = { 'logs/a.csv': 1, logs: 2, 'logs/': 2, 'logs/*.csv': 2, lake: 4 }
  for (const [key, rows] of Object.entries(counts))
    expect((await converted(`s3://bucket/${key}`, { s3 })).rows, key).toBe(rows)
  expect((await failureOf(() => converted('s3://bucket/absent.csv', { s3 }))).code).toBe('NOT_FOUND')
  expect((await converted(`${s3.endpoint}/bucket/lake`)).values).toEqual(ROWS)
})

test('metadata stays true of a subset', async () => {
  const index = { kind: 'range', name: 'year', start: 2019, stop: 2023, step: 1 }
  const geo = { primary_column: 'shape', columns: { shape: { encoding: 'WKB', bbox: [0, 0, 9, 9] } } }
  const metadata = {
    pandas: JSON.stringify({ index_columns: [index], columns: [] }),
    geo: JSON.stringify(geo),
    total: '4',
  }
  const path = scratch('frame.parquet')
  await writeParquet(
    path,
    ROWS.map(row => ({ ...row, shape: Uint8Array.of(1) })),
    { metadata, bloomFilters: ['id'] },
  )
  for (const input of [path, [path], await readTable(path)]) {
    const subset = await converted(input, { ...SUBSET, columns: ['tag', 'shape'] })
    expect(subset.values.map(({ tag, year }) => `${tag} ${year}`)).toEqual(['t4 2021', 't3 2019', 't2 2022'])
    const { keyValue } = await readMetadata(subset.path)
    expect(JSON.parse(keyValue.pandas).index_columns).toEqual(['year'])
    expect(JSON.parse(keyValue.geo).columns.shape).toEqual({ encoding: 'WKB', geometry_types: [] })
    expect(keyValue.total).toBeUndefined()
  }
})

test.each([
  ['1.234,5', '1.234'],
  ['1.234', '1.234,5'],
])('a decimal comma in one file puts points in doubt in another: %s, %s', async (first, second) => {
  const folder = folderOf({ 'a.tsv': `n\tm\n${first}\t1`, 'b.tsv': `n\tm\n${second}\t2` })
  const { values, notes } = await converted(folder)
  expect(values.map(row => row.n)).toEqual([first, second])
  expect(notes.join()).toContain('decimalMark')
})

test('the range index of each Feather file becomes a column', async () => {
  const folder = folderOf({ 'README.md': 'Frames' })
  for (const [start, stop] of [
    [10, 14],
    [20, 24],
    [30, 99],
  ]) {
    const pandas = JSON.stringify({ index_columns: [{ kind: 'range', name: 'id', start, stop, step: 2 }], columns: [] })
    await convert(Buffer.from('a\n1\n2'), `${folder}/${start}.feather`, { metadata: { pandas } })
  }
  const { values, notes } = await converted(folder)
  expect(values.map(row => row.id)).toEqual([10n, 12n, 20n, 22n, null, null])
  expect(notes.join()).toContain('The pandas index is now the column "id".')
})

test('a dataset is not added to itself', async () => {
  const [folder, options] = [scratch('itself'), { partitionBy: ['tag'] }]
  await writeDataset(folder, ROWS, options)
  await expect(convert(folder, folder, options)).rejects.toThrow(/those rows twice/)
  expect((await convert(folder, folder, { ...options, overwrite: true })).notes).toEqual([])
})

test('a dataset starts a new file before a footer outgrows a default read', async () => {
  const lines = Buffer.from(`{"${'k'.repeat(9e5)}":1}${'\n{}'.repeat(200)}`)
  const { files } = await convert(lines, scratch('footers'), { rowGroupRows: 1, targetFileBytes: 2 ** 30 })
  expect(files.length).toBeGreaterThan(1)
  const dataset = await openDataset(scratch('footers'))
  onTestFinished(() => dataset.close())
  expect(await dataset.count()).toBe(201)
})

test.each([
  ['csv', 'Node'],
  ['json', 'web'],
  ['parquet', 'Node'],
])('an abort ends a conversion to %s whose %s stream takes no more', async (to, kind) => {
  const stop = new AbortController()
  const write = () => new Promise(() => setTimeout(() => stop.abort()))
  const stream = kind === 'web' ? new WritableStream({ write }) : new Writable({ write, highWaterMark: 1 })
  expect((await failureOf(() => convert(Buffer.from('a\n1'), stream, { to, signal: stop.signal }))).code).toBe(
    'ABORTED',
  )
})

test.each([
  ['csv', 'zip\n1\n', 'zap\n2\n'],
  ['jsonl', '{"zip":1}', '{"zap":2}'],
])('a misspelt name in the schema of %s is refused, unless some file has it', async (extension, zip, zap) => {
  const folder = folderOf({ [`a.${extension}`]: zip, [`b.${extension}`]: zap })
  const named = name => ({ schema: { fields: [{ name, type: 'int32', nullable: true }] } })
  for (const input of [folder, `${folder}/a.${extension}`])
    await expect(converted(input, named('zpi'))).rejects.toThrow(/lacks. Did you mean "zip"/)
  expect((await converted(folder, named('zap'))).values.map(row => row.zap)).toEqual([null, 2])
})
