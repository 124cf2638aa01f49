import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Decimal, defineSchema, openDataset, readMetadata, Timestamp, t, writeDataset } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'

const inScratch = scratchFolder()
const rowsOf = async root => (await (await openDataset(root)).read()).toRows().sort((a, b) => a.x - b.x)
const tree = root => readdirSync(root, { recursive: true }).sort()

test('any text is a partition that comes back the same and stays in its folder', async () => {
  const root = inScratch('text/inner')
  const keys = [
    '007',
    '1',
    '',
    null,
    '..',
    '../../up',
    '/abs',
    'a\\b',
    'a=b',
    '100%',
    '%41',
    'é🙂',
    'x.crc',
    'trailing. ',
    '\0\n',
    '__HIVE_DEFAULT_PARTITION__',
    '_$folder$',
  ]
  const rows = keys.map((key, x) => ({ x, '.key/': key }))
  expect(await writeDataset(root, rows, { partitionBy: ['.key/'] })).toMatchObject({
    rows: keys.length,
    files: { length: keys.length },
  })
  expect(await rowsOf(root)).toEqual(rows)
  expect([readdirSync(inScratch('text')), tree(root).filter(path => !path.startsWith('_')).length]).toEqual([
    ['inner'],
    2 * keys.length - 1,
  ])
  await expect(writeDataset(root, [{ x: 1, '.key/': 'x'.repeat(300) }], { partitionBy: ['.key/'] })).rejects.toThrow(
    /too long/,
  )
})

test('partition keys keep their types, and DuckDB reads them', async () => {
  const root = inScratch('typed')
  const rows = [
    {
      x: 1,
      text: '1',
      year: 2024,
      big: 1n,
      ok: false,
      cents: new Decimal(-150n, 2),
      at: new Timestamp(1_000_000n, 'ms'),
    },
  ]
  await writeDataset(root, rows, { partitionBy: Object.keys(rows[0]).slice(1) })
  expect(await rowsOf(root)).toEqual(rows)
  expect(await query(`SELECT x, year FROM read_parquet('${root}/**/*.parquet', hive_partitioning = true)`)).toEqual([
    { x: 1, year: 2024n },
  ])
})

test('a partition folder that is a link to elsewhere is not written through', async () => {
  for (const folder of ['linked', 'elsewhere']) mkdirSync(inScratch(folder))
  symlinkSync(inScratch('elsewhere'), inScratch('linked/k=a'))
  await expect(writeDataset(inScratch('linked'), [{ x: 1, k: 'a' }], { partitionBy: ['k'] })).rejects.toThrow(
    /leads outside/,
  )
  expect([tree(inScratch('elsewhere')), readdirSync(inScratch('linked')).includes('_marquetry')]).toEqual([[], false])
})

test('it appends unless told to overwrite, and overwrites only Parquet', async () => {
  const root = inScratch('modes')
  const write = (rows, overwrite) => writeDataset(root, rows, { partitionBy: ['k'], overwrite })
  const xs = async () => (await (await openDataset(`${root}/*/*.parquet`)).read()).column('x').toArray().sort()
  await write([
    { x: 1, k: 'a' },
    { x: 2, k: 'b' },
  ])
  await write([{ x: 3, k: 'a' }])
  expect(await xs()).toEqual([1, 2, 3])
  await write([{ x: 4, k: 'a' }], 'partitions')
  expect(await xs()).toEqual([2, 4])
  writeFileSync(`${root}/notes.txt`, 'mine')
  await write([{ x: 5, k: 'c' }], true)
  expect([await xs(), readdirSync(root).sort()]).toEqual([
    [5],
    ['_commits.json', '_partitioning.json', '_schemas.json', 'k=c', 'notes.txt'],
  ])
})

test('a write that fails, or would spoil the dataset, leaves it as it was', async () => {
  const root = inScratch('failing')
  const options = { partitionBy: ['k'], schema: defineSchema({ x: t.int32(), k: t.string() }) }
  await writeDataset(root, [{ x: 1, k: 'a' }], options)
  const before = tree(root)
  const late = [...times(70_000, x => ({ x, k: 'b' })), { x: 0.5, k: 'b' }]
  await expect(writeDataset(root, late, { ...options, overwrite: true })).rejects.toMatchObject({ row: 70_000 })
  await expect(writeDataset(root, [{ x: 'text', k: 'a' }], { partitionBy: ['k'] })).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
  })
  await expect(writeDataset(root, [{ x: 1, k: 'a' }])).rejects.toThrow(/partitioned by \[k]/)
  await expect(writeDataset(root, [{ x: 1 }], { partitionBy: ['K'] })).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
  const controller = new AbortController()
  const aborting = { ...options, signal: controller.signal, onProgress: () => controller.abort() }
  await expect(
    writeDataset(
      root,
      times(40, x => ({ x, k: `k${x}` })),
      aborting,
    ),
  ).rejects.toMatchObject({ code: 'ABORTED' })
  expect(tree(root)).toEqual(before)
})

test('files end near their target size', async () => {
  const random = new Random(1)
  const x = Float64Array.from({ length: 500_000 }, () => random.bits(32) / 7)
  const { files } = await writeDataset(inScratch('sized'), { x }, { targetFileBytes: 500_000 })
  const sizes = (await openDataset(inScratch('sized'))).files.map(file => file.byteLength)
  expect(sizes).toHaveLength(files.length)
  expect(sizes.slice(0, -1).filter(size => size < 400_000 || size > 800_000)).toEqual([])
  expect(files.length).toBeGreaterThan(4)
})

test('hundreds of interleaved partitions get one sorted file each, through a sort that spills', async () => {
  const data = {
    x: Int32Array.from({ length: 6000 }, (_, i) => -i),
    k: Int32Array.from({ length: 6000 }, (_, i) => i % 300),
  }
  const { files } = await writeDataset(inScratch('many'), data, {
    partitionBy: ['k'],
    sortBy: ['x'],
    sortBytes: 16_000,
  })
  expect(files).toHaveLength(300)
  const dataset = await openDataset(inScratch('many'), { filter: { k: 7 } })
  expect((await dataset.read()).column('x').toArray()).toEqual(times(20, i => -(7 + 300 * (19 - i))))
  expect((await readMetadata(dataset.files[0].path)).rowGroups[0].sortedBy).toMatchObject([{ column: 'x' }])
})

test('no rows still leave a schema', async () => {
  await writeDataset(inScratch('empty'), [], { schema: defineSchema({ x: t.int32() }) })
  expect((await (await openDataset(inScratch('empty'))).read()).columnNames).toEqual(['x'])
})
