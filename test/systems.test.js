// What differs between Linux, musl, macOS and Windows. Every test here holds on all of them.
import { closeSync, mkdirSync, openSync, readdirSync, writeFileSync } from 'node:fs'
import { join, parse, sep } from 'node:path'
import { expect, test } from 'vitest'
import { convert } from '../ts/convert/index.ts'
import { scanLocalPattern } from '../ts/dataset/list/discover.ts'
import { below, canonical } from '../ts/dataset/tables/storage/paths.ts'
import { compact, encodeParquet, openDataset, openParquet, readRows, writeDataset, writeParquet } from '../ts/index.ts'
import { fileError } from '../ts/io/file.ts'
import { folderMaker, rowsOf } from './dataset/folders.js'
import { failureOf, isWindows, scratchFolder } from './support/files.js'

const inScratch = scratchFolder()
const folderWith = folderMaker()

test('a file that is open is replaced, and its reader keeps the old rows', async () => {
  const root = await folderWith({ 'a.parquet': [{ x: 1 }] })
  const path = join(root, 'a.parquet')
  const held = openSync(path)
  const old = await openParquet(path)
  await writeParquet(path, [{ x: 2 }])
  expect([(await old.read()).toRows(), await readRows(path)]).toEqual([[{ x: 1 }], [{ x: 2 }]])
  await old.close()
  closeSync(held)
  expect(readdirSync(root)).toEqual(['a.parquet'])
})

test('a file is converted in place', async () => {
  const path = join(await folderWith({ 'a.parquet': [{ x: 1, y: 2 }] }), 'a.parquet')
  await convert(path, path, { columns: ['y'] })
  expect(await readRows(path)).toEqual([{ y: 2 }])
})

test('a commit outlasts a reader that has its log and its types open', async () => {
  const root = inScratch('read-meanwhile')
  const append = x => writeDataset(root, [{ x, k: 'a' }], { partitionBy: ['k'] })
  await append(1)
  const held = ['_commits.json', '_partitioning.json'].map(name => openSync(join(root, name)))
  setTimeout(() => held.map(descriptor => closeSync(descriptor)), 1000)
  await append(2)
  await compact(root)
  expect((await rowsOf(root)).map(row => row.x)).toEqual([1, 2])
})

test('a folder in a list has the keys in its own path', async () => {
  const root = await folderWith({ 'k=a/j=b/0.parquet': [{ x: 1 }] })
  expect(await rowsOf([join(root, 'k=a', 'j=b')])).toEqual([{ x: 1, k: 'a', j: 'b' }])
})

test("the paths of a dataset's files have the system's separator", async () => {
  const root = await folderWith({ 'k=a/0.parquet': [{ x: 1 }] })
  expect((await openDataset(root)).files.map(file => file.path)).toEqual([join(root, 'k=a', '0.parquet')])
})

test.each(['Program Files (x86)', 'data [old]', '{1,2}', '!new'])('a glob can start in the folder %s', async name => {
  const root = await folderWith({ [`${name}/a.parquet`]: [{ x: 1 }], [`${name}/a.csv`]: 'x\nb\n' })
  expect(await rowsOf(join(root, name, '*.parquet'))).toEqual([{ x: 1 }])
  await convert(join(root, name, '*.csv'), join(root, 'out.parquet'))
  expect(await readRows(join(root, 'out.parquet'))).toEqual([{ x: 'b' }])
})

test('a glob can start at the root of a drive', async () => {
  const { root } = parse(inScratch('.'))
  expect(await scanLocalPattern(`${root}!*.parquet`)).toEqual({
    base: root.replaceAll(sep, '/'),
    glob: '!*.parquet',
    isGlob: true,
  })
})

test('what Explorer and Finder leave in a folder is passed over', async () => {
  const left = { 'desktop.ini': '[x]', 'Thumbs.db': 'x', '.DS_Store': 'x', '._a.parquet': 'x' }
  expect(await rowsOf(await folderWith({ 'a.parquet': [{ x: 1 }], ...left }))).toEqual([{ x: 1 }])
})

test('keys that Windows refuses as names come back as they were', async () => {
  const rows = ['a:b', 'a\\b', '<>"|?*', 'dot.', 'space ', 'NUL', 'con.txt', 'é'].map((k, x) => ({
    x,
    k,
  }))
  await writeDataset(inScratch('names'), rows, { partitionBy: ['k'] })
  expect((await rowsOf(inScratch('names'))).sort((a, b) => a.x - b.x)).toEqual(rows)
})

test('a path may have more than 260 characters', async () => {
  const rows = [{ x: 1, k: 'x'.repeat(250) }]
  await writeDataset(inScratch('long'), rows, { partitionBy: ['k'] })
  expect(await rowsOf(inScratch('long'))).toEqual(rows)
})

test('keys that differ only in case are kept apart, or refused where the disk cannot', async () => {
  const root = inScratch('case')
  mkdirSync(root)
  writeFileSync(join(root, '.a'), '')
  writeFileSync(join(root, '.A'), '')
  const isCaseKept = readdirSync(root).length === 2
  const [first, second] = [
    { x: 1, k: 'a' },
    { x: 2, k: 'A' },
  ]
  await writeDataset(root, [first], { partitionBy: ['k'] })
  const writing = writeDataset(root, [second], { partitionBy: ['k'] })
  await (isCaseKept ? writing : expect(writing).rejects.toThrow(/is another name for/))
  expect(await rowsOf(root)).toEqual(isCaseKept ? [second, first] : [first])
})

test('a name with a colon is written, or on Windows refused with nothing left', async () => {
  const root = await folderWith({ 'a.parquet': [{ x: 1 }] })
  const write = () => writeParquet(join(root, '12:00.parquet'), [{ x: 2 }])
  if (isWindows) expect((await failureOf(write)).message).toMatch(/cannot have any of/)
  else await write()
  expect(readdirSync(root).sort()).toEqual(isWindows ? ['a.parquet'] : ['12:00.parquet', 'a.parquet'])
})

test.each(['C:\\Users\\me@corp\\a.parquet', '\\\\?\\C:\\k=a\\a.parquet'])('%s is not taken for a URL', path => {
  expect(fileError(Object.assign(new Error('denied'), { code: 'EPERM' }), path)).toMatchObject({
    code: 'IO',
    source: path,
  })
})

test("a drive's letter in a table's log may have either case", () => {
  expect(below(canonical('C:/table'), canonical('file:///c:/table/a.parquet'))).toBe('a.parquet')
})

// musl gives a thread 128 KiB of stack unless it asks for more. These inputs are large enough for the addon's threads.
test('JSON of the greatest depth is parsed on a thread of the addon', async () => {
  const deep = `${'{"a":'.repeat(990)}1${'}'.repeat(990)}`
  writeFileSync(inScratch('deep.jsonl'), `{"x":${deep}}\n`.repeat(100))
  await convert(inScratch('deep.jsonl'), inScratch('deep.parquet'), {
    backend: 'native',
    schema: { fields: [{ name: 'x', type: 'json' }] },
  })
  expect((await readRows(inScratch('deep.parquet'))).length).toBe(100)
})

test('rows are grouped by several keys on a thread of the addon', async () => {
  const id = Int32Array.from({ length: 100_000 }, (_, row) => row)
  const columns = {
    id,
    wide: Float64Array.from(id, row => 1e30 / (row % 100)),
    text: Array.from(id, row => `key ${row % 50}`),
  }
  const file = await openParquet(await encodeParquet(columns), { backend: 'native' })
  const values = { n: { $countDistinct: 'id' }, last: { $max: 'text' } }
  const groups = await file.aggregate({ groupBy: ['wide', 'text'], values })
  expect(groups.column('n').toArray().map(Number)).toEqual(Array(100).fill(1000))
})
