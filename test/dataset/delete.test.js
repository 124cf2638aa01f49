import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openStore } from '../../ts/dataset/list/discover.ts'
import { deleteRows, openDataset, readMetadata, writeDataset, writeParquet } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { serveFolderAsBucket } from '../support/s3-folder.js'

const CLI = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url))
const inScratch = scratchFolder()
const ROWS = [
  { x: 1, user: 'alice', k: 'mixed' },
  { x: 2, user: 'bob', k: 'mixed' },
  { x: 3, user: null, k: 'mixed' },
  { x: 4, user: 'alice', k: 'only-alice' },
  { x: 5, user: 'bob', k: 'others' },
]
const partitionBy = ['k']

let folderCount = 0
async function newDataset(options) {
  const root = inScratch(String(folderCount++))
  await writeDataset(root, ROWS, { partitionBy, ...options })
  return root
}
const pathsOf = async root => (await openDataset(root)).files.map(file => file.path)
const xsOf = async (root, options) => (await (await openDataset(root, options)).read()).column('x').toArray()

describe('deleteRows', () => {
  test('leaves no trace of the rows, and touches no other file', async () => {
    const root = await newDataset({
      codec: 'none',
      bloomFilters: ['user'],
      sortBy: [{ column: 'x', descending: true }],
    })
    const before = await pathsOf(root)
    writeFileSync(
      before[1].replace(/[^\\/]*$/, name => `.${name}.crc`),
      '',
    )
    expect(await deleteRows(root, { user: 'alice' }, { dryRun: true })).toEqual({ rows: 2, files: 2, dryRun: true })
    expect(await deleteRows(root, { user: 'alice' })).toEqual({ rows: 2, files: 2, dryRun: false })

    const [rewritten, untouched] = await pathsOf(root)
    expect([await xsOf(root), untouched]).toEqual([[3, 2, 5], before[2]])
    expect((await readMetadata(rewritten)).rowGroups).toMatchObject([
      { sortedBy: [{ column: 'x', descending: true }], columns: [{ codec: 'UNCOMPRESSED' }, { hasBloomFilter: true }] },
    ])
    const all = readdirSync(root, { recursive: true }).map(path => `${root}/${path}`)
    expect(all.filter(path => (path + (statSync(path).isFile() ? readFileSync(path) : '')).includes('alice'))).toEqual(
      [],
    )
    expect(await deleteRows(root, { user: 'alice' })).toMatchObject({ rows: 0, files: 0 })
  })

  test("filters by the dataset's columns, while each file keeps its own and its place", async () => {
    const root = inScratch('drift')
    await writeDataset(root, { x: Int32Array.of(1, 2) })
    await writeParquet(`${root}/z.parquet`, [
      { X: 2.5, late: true },
      { X: 2, late: null },
    ])
    await deleteRows(root, { x: 2, late: null })
    expect(await xsOf(root)).toEqual([1, 2.5])
    const schemas = await Promise.all((await pathsOf(root)).map(async path => (await readMetadata(path)).schema.fields))
    expect(schemas).toMatchObject([[{ type: 'int32' }], [{ name: 'X' }, { name: 'late' }]])
  })

  test('of every row leaves a dataset that opens, for DuckDB too, and takes new ones', async () => {
    const root = await newDataset()
    await deleteRows(root, { x: { $gt: 0 } })
    const table = await (await openDataset(root)).read()
    expect([table.numRows, table.columnNames]).toEqual([0, ['x', 'user', 'k']])
    expect(await query(`SELECT count(x)::INT AS n FROM '${root}/*/*.parquet'`)).toEqual([{ n: 0 }])
    await writeDataset(root, [ROWS[0]], { partitionBy })
    expect([await xsOf(root), readdirSync(root).filter(name => name.startsWith('k='))]).toEqual([[1], ['k=mixed']])
  })

  test('changes nothing if a file that may hold such rows is damaged, or the filter is wrong', async () => {
    const root = await newDataset()
    writeFileSync(`${root}/notes.txt`, 'not data')
    writeFileSync(`${root}/k=others/cut.parquet`, 'PAR1 and no more')
    await expect(deleteRows(root, { user: 'alice' })).rejects.toMatchObject({ code: 'TRUNCATED' })
    await expect(deleteRows(root, { usr: 'alice' })).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
    for (const filter of [undefined, { user: undefined }])
      await expect(deleteRows(root, filter)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    expect(await deleteRows(root, { user: 'alice', k: 'mixed' })).toMatchObject({ rows: 1 })
  })

  test('keeps what is encrypted so', async () => {
    const key = new Uint8Array(16)
    const [encryption, decryption] = [{ footerKey: { key }, columns: { user: 'footer' } }, { keys: () => key }]
    const root = await newDataset({ encryption })
    await expect(deleteRows(root, { user: 'alice' }, { decryption })).rejects.toMatchObject({ code: 'ENCRYPTED' })
    await deleteRows(root, { user: 'alice' }, { decryption, encryption })
    expect(await xsOf(root, { decryption })).toEqual([2, 3, 5])
  })

  test('is refused in a plain prefix on S3', async () => {
    const { s3, close } = await serveFolderAsBucket(inScratch('bucket'))
    onTestFinished(close)
    await writeDataset('s3://bucket/x', [{ x: 1 }], { s3 })
    await expect(deleteRows('s3://bucket/x', { x: 1 }, { s3 })).rejects.toMatchObject({ code: 'UNSUPPORTED' })
  })
})

describe('replaceWhere', () => {
  const replace = (root, rows, replaceWhere) => writeDataset(root, rows, { partitionBy, replaceWhere })

  test('gives the same dataset however often it runs, from the first time on', async () => {
    for (const [root, expected] of [
      [await newDataset(), [2, 3, 5, 9]],
      [inScratch('new'), [9]],
    ]) {
      await replace(root, [{ x: 8, user: 'alice', k: 'new' }], { user: 'alice' })
      expect(await replace(root, [{ x: 9, user: 'alice', k: 'z' }], { user: 'alice' })).toMatchObject({
        rows: 1,
        rowsDeleted: 1,
      })
      expect(await xsOf(root)).toEqual(expected)
    }
  })

  test('with no rows is a deletion', async () => {
    const root = await newDataset()
    await replace(root, [], { k: 'mixed' })
    expect(await xsOf(root)).toEqual([4, 5])
  })

  test.each([{ user: 'alice' }, { k: 'others' }])('refuses a new row that fails %j', async filter => {
    const root = await newDataset()
    await expect(replace(root, [ROWS[1]], filter)).rejects.toMatchObject({ code: 'INVALID_VALUE' })
    expect(await xsOf(root)).toEqual([1, 2, 3, 4, 5])
  })

  test('leaves what is appended meanwhile', async () => {
    const root = await newDataset()
    async function* rows() {
      await writeDataset(root, [{ x: 6, user: 'alice', k: 'y' }], { partitionBy })
      yield { x: 7, user: 'alice', k: 'z' }
    }
    await replace(root, rows(), { user: 'alice' })
    expect(await xsOf(root)).toEqual([2, 3, 5, 6, 7])
  })

  test('commits nothing if another program rewrites one of its files meanwhile', async () => {
    const root = await newDataset()
    const [mixed, , others] = await pathsOf(root)
    const transaction = await (await openStore(root, {})).begin(true)
    const version = `${statSync(mixed).size} ${statSync(mixed).mtimeMs}`
    cpSync(others, mixed)
    await expect(
      transaction.commit(async () => [{ path: mixed.slice(root.length + 1), version }]),
    ).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
    await transaction.end()
  })
})

test('the commands overwrite partitions, replace and delete', async () => {
  const [root, csv] = [inScratch('cli'), inScratch('hour.csv')]
  const run = (...args) => execFileSync(process.execPath, [CLI, ...args], { encoding: 'utf8' })
  const load = (x, day, ...flags) => {
    writeFileSync(csv, `ts,x\n2024-03-0${day}T10:00:00Z,${x}\n`)
    run('convert', csv, root, '--partition-by', 'ts:day', ...flags)
  }
  load(1, 1)
  load(2, 2)
  load(3, 2, '--overwrite', 'partitions')
  expect(await xsOf(root)).toEqual([1n, 3n])
  load(4, 1, '--replace-where', '{"day":"2024-03-01"}')
  expect(run('delete', root, '--filter', '{"x":3}')).toBe('Deleted 1 row from 1 file.\n')
  expect(await xsOf(root)).toEqual([4n])
  expect(spawnSync(process.execPath, [CLI, 'delete', root]).status).toBe(2)
})
