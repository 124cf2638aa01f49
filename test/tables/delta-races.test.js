// Commits that meet other commits, and servers that fail. A stand-in for S3 can hold a commit back while another lands.
import { readdirSync, rmSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { compact, deleteRows, vacuum, writeDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { serveFolderAsBucket } from '../support/s3-folder.js'
import { s3Error } from '../support/s3-mock.js'
import { column, define, filesIn, idsIn, rowsIn, versionCount, withIds } from './delta-writing.js'

const scratch = scratchFolder()
let count = 0
const TABLE = 's3://bucket/table'
const isCommit = ({ method, key }) => method === 'PUT' && key.endsWith('.json')

/** The ids 1 and 2 are in one file of partition a, 3 in another, and 4 in partition b. */
async function setUp(options) {
  const root = scratch(`bucket-${count++}`)
  const bucket = await serveFolderAsBucket(root, options)
  onTestFinished(bucket.close)
  const { s3 } = bucket
  await writeDataset(TABLE, withIds([1, 2], { K: 'a' }), { format: 'delta', partitionBy: ['K'], s3 })
  await writeDataset(
    TABLE,
    [
      { id: 3, K: 'a' },
      { id: 4, K: 'b' },
    ],
    { s3 },
  )
  const onNextCommit = answer => {
    bucket.intercept = (call, serve) => {
      if (!isCommit(call)) return serve(call)
      bucket.intercept = next => serve(next)
      return answer(call, serve)
    }
  }
  return { bucket, s3, onNextCommit, folder: `${root}/table` }
}

const writing = (id, K, options, rest) => (table, s3) => writeDataset(table, [{ id, K, ...rest }], { ...options, s3 })
const CHANGES = {
  'append a': writing(5, 'a'),
  'append b': writing(6, 'b'),
  'append 1 again': writing(1, 'b'),
  'add a number': writing(7, 'a', {}, { more: 1 }),
  'add a text': writing(8, 'a', {}, { more: 'x' }),
  'add another column': writing(9, 'a', {}, { other: 'x' }),
  'overwrite a': writing(10, 'a', { overwrite: 'partitions' }),
  overwrite: writing(11, 'a', { overwrite: true }),
  repartition: writing(12, 'a', { overwrite: true, partitionBy: [] }),
  'delete 1': (table, s3) => deleteRows(table, { id: 1 }, { s3 }),
  'delete 2': (table, s3) => deleteRows(table, { id: 2 }, { s3 }),
  'delete 4': (table, s3) => deleteRows(table, { id: 4 }, { s3 }),
  compact: (table, s3) => compact(table, { s3 }),
}

test.each([
  ['append a', 'append b', [1, 2, 3, 4, 5, 6]],
  ['append a', 'overwrite', [5, 11]],
  ['append a', 'add a number', [1, 2, 3, 4, 5, 7]],
  ['add a number', 'add a number', [1, 2, 3, 4, 7, 7]],
  ['add a number', 'add another column', [1, 2, 3, 4, 7, 9]],
  ['add a number', 'add a text', 'metadata'],
  ['append a', 'repartition', 'metadata'],
  ['delete 1', 'append a', [2, 3, 4, 5]],
  ['delete 1', 'delete 4', [2, 3]],
  ['delete 4', 'compact', [1, 2, 3]],
  ['delete 1', 'append 1 again', 'added rows'],
  ['delete 1', 'delete 2', 'removed a file'],
  ['delete 1', 'add a number', 'metadata'],
  ['compact', 'append a', [1, 2, 3, 4, 5]],
  ['compact', 'delete 1', 'removed a file'],
  ['overwrite a', 'append b', [4, 6, 10]],
  ['overwrite a', 'append a', 'added rows'],
  ['overwrite', 'append b', 'added rows'],
])('%s, beaten by %s', async (loser, winner, outcome) => {
  const { s3, folder, onNextCommit } = await setUp()
  onNextCommit((call, serve) => CHANGES[winner](folder).then(() => serve(call)))
  const change = CHANGES[loser](TABLE, s3)
  if (Array.isArray(outcome)) {
    expect((await change).version).toBe(3n)
    expect(await idsIn(TABLE, { s3 })).toEqual(outcome)
  } else {
    await expect(change).rejects.toMatchObject({ code: 'CONFLICT', message: expect.stringContaining(outcome) })
    expect(versionCount(folder)).toBe(3)
  }
})

test('writers that start one table at once all succeed', async () => {
  const folder = scratch('started-at-once')
  await Promise.all(
    [1, 2, 3, 4].map(id => writeDataset(folder, [{ id, k: 'a' }], { format: 'delta', partitionBy: ['k'] })),
  )
  expect(await rowsIn(folder)).toEqual(withIds([1, 2, 3, 4], { k: 'a' }))
  expect(readdirSync(`${folder}/_delta_log`)).toHaveLength(4)
})

test.each([
  [
    'gains a constraint',
    'UNSUPPORTED',
    folder => define(folder, { configuration: { 'delta.constraints.c': 'id < 0' } }),
  ],
  [
    'gains a required column',
    'CONFLICT',
    folder => define(folder, { fields: [column('id', 'double'), column('n', 'long', {}, false)] }),
  ],
  ['is dropped', 'CONFLICT', folder => rmSync(folder, { recursive: true })],
])('an append fails if the table %s meanwhile', async (name, code, change) => {
  const folder = define(scratch(name), {})
  async function* rows() {
    change(folder)
    yield { id: 1 }
  }
  await expect(writeDataset(folder, rows())).rejects.toMatchObject({ code })
  expect(filesIn(folder)).toEqual([])
})

test.each([
  ['its answer is lost', (call, serve) => void serve(call)],
  ['it is lost', () => undefined],
  ['it is contested', () => s3Error(409, 'ConditionalRequestConflict')],
  ['it lands, and is refused', (call, serve) => serve(call) && s3Error(403, 'ExpiredToken')],
])('a commit counts once if %s', async (_, answer) => {
  const { s3, onNextCommit } = await setUp()
  onNextCommit(answer)
  expect((await CHANGES['append a'](TABLE, s3)).version).toBe(2n)
  expect(await idsIn(TABLE, { s3 })).toEqual([1, 2, 3, 4, 5])
})

test('a commit whose fate is unknown keeps its files, and says so', async () => {
  const { bucket, s3, folder, onNextCommit } = await setUp()
  onNextCommit((call, serve) => {
    serve(call)
    bucket.intercept = next => (next.method === 'DELETE' ? serve(next) : s3Error(403, 'ExpiredToken'))
  })
  await expect(CHANGES['append a'](TABLE, s3)).rejects.toThrow('not known whether version 2')
  expect(await idsIn(folder)).toEqual([1, 2, 3, 4, 5])
})

test.each([
  ['ignores', (call, serve) => serve({ ...call, headers: { range: call.headers.range } })],
  ['refuses', (call, serve) => (call.headers['if-none-match'] ? s3Error(501, 'NotImplemented') : serve(call))],
])('a server that %s the condition is refused', async (_, intercept) => {
  const { bucket, s3, folder } = await setUp()
  bucket.intercept = intercept
  await expect(CHANGES['append a'](TABLE, s3)).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringContaining('If-None-Match'),
  })
  expect([versionCount(folder), filesIn(folder).length]).toEqual([2, 3])
})

test('a table is known on S3 where its log comes after the first page, and can be vacuumed', async () => {
  const { s3, folder } = await setUp({ pageKeys: 1 })
  await CHANGES.compact(TABLE, s3)
  expect((await vacuum(TABLE, { s3, retentionHours: 0, force: true })).files).toHaveLength(2)
  expect([await idsIn(TABLE, { s3 }), filesIn(folder).length]).toEqual([[1, 2, 3, 4], 2])
})

test('no folder inside a table is written, and a random prefix of its files is not read', async () => {
  const root = scratch('inside')
  const { s3, close } = await serveFolderAsBucket(root)
  onTestFinished(close)
  await writeDataset(`${TABLE}/x7`, withIds([1]), { s3 })
  define(`${root}/table`, {})
  await expect(writeDataset(`${TABLE}/exports/june`, withIds([1]), { s3 })).rejects.toThrow('Delta Lake')
  for (const table of [TABLE, `${root}/table`]) await expect(idsIn(`${table}/x7`, { s3 })).rejects.toThrow('Delta Lake')
})
