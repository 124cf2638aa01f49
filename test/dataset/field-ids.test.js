import { expect, test } from 'vitest'
import { encodeParquet } from '../../ts/index.ts'
import { buildFile, primitive, requiredPage } from '../support/files.js'
import { folderMaker } from './folders.js'
import { read, readSplits, statedDataset } from './stated-list.js'

const folderWith = folderMaker()
const field = (fieldId, name, type = 'int32', more = {}) => ({ fieldId, name, type, nullable: true, ...more })
const struct = (fieldId, name, ...fields) => field(fieldId, name, 'struct', { fields })

/** Each file is its fields, then its rows. */
async function byId(fields, ...files) {
  const encoded = await Promise.all(files.map(([fields, ...rows]) => encodeParquet(rows, { schema: { fields } })))
  const root = await folderWith({ ...encoded })
  return statedDataset(root, { ...files.map(() => ({})) }, fields, 'fieldId')
}

test('columns that swap names keep their values, in filters and splits too', async () => {
  const fields = [field(1, 'b', 'int64'), field(2, 'a')]
  const old = [[field(1, 'a'), field(2, 'b')], { a: 1, b: 2 }]
  const dataset = await byId(fields, old, [fields, { b: 2n, a: 1 }])
  const rows = [
    { b: 1n, a: 2 },
    { b: 2n, a: 1 },
  ]
  expect(await read(dataset)).toEqual(rows)
  expect(await read(dataset, { filter: { b: 1 }, columns: ['a'] })).toEqual([{ a: 2 }])
  expect(await readSplits(await dataset.splits({ splitBytes: 1 }))).toEqual(rows)
  expect(await readSplits(await dataset.splits({ filter: { a: 2 } }))).toEqual([rows[0]])
})

test.each(['x', 'X'])('a dropped column %s is not taken for the x that was added later', async name => {
  const fields = [field(2, 'x'), field(3, 'x (dropped)')]
  const dataset = await byId(fields, [[field(1, name, 'string')], { [name]: 'old' }], [fields, { x: 5 }])
  const rows = [null, 5].map(x => ({ x, 'x (dropped)': null }))
  expect(await read(dataset)).toEqual(rows)
  expect(await read(dataset, { filter: { x: null } })).toEqual([rows[0]])
  expect(await read(dataset, { filter: { x: { $gt: 0 } } })).toEqual([rows[1]])
})

test('names that differ only in case stay apart', async () => {
  const dataset = await byId([field(1, 'a'), field(2, 'A')], [[field(2, 'a')], { a: 7 }])
  expect(await read(dataset)).toEqual([{ a: null, A: 7 }])
  expect(await read(dataset, { columns: ['a'] })).toEqual([{ a: null }])
})

test('fields within structs, lists and maps are matched too', async () => {
  const nested = (names, [p, q, r]) => [
    struct(1, names[0], p, struct(4, 'inner', q)),
    field(2, names[1], 'list', { element: struct(undefined, 'element', r) }),
    field(3, names[2], 'map', { key: { type: 'string' }, value: struct(undefined, 'value', field(13, names[3])) }),
  ]
  const before = nested(['s', 'l', 'm', 'v'], [field(10, 'p'), field(11, 'q'), field(12, 'r')])
  const after = nested(['l', 'm', 's', 'w'], [field(10, 'q'), field(20, 'q'), field(12, 'p')])
  const row = p => ({ s: { p, inner: { q: 2 } }, l: [{ r: 3 }, null], m: new Map([['k', { v: 4 }]]) })
  const dataset = await byId(after, [before, row(1), row(9)])
  const expected = q => ({ l: { q, inner: { q: null } }, m: [{ p: 3 }, null], s: new Map([['k', { w: 4 }]]) })
  expect(await read(dataset)).toEqual([expected(1), expected(9)])
  expect(await read(dataset, { filter: { 'l.q': 9 } })).toEqual([expected(9)])
  expect(await read(dataset, { filter: { 'l.inner.q': 2 } })).toEqual([])
})

test('a variant keeps its parts', async () => {
  const dataset = await byId([field(1, 'new', 'variant')], [[field(1, 'old', 'variant')], { old: { a: 'b' } }])
  expect(await read(dataset)).toEqual([{ new: { a: 'b' } }])
})

test('a renamed date in the old calendar of Spark is still corrected', async () => {
  const date = primitive('REQUIRED', 'INT32', 'old', { 6: 6, 9: 1 })
  const chunks = [{ pages: [requiredPage([Date.parse('1000-01-06') / 86_400_000])] }]
  const marks = { 5: [{ 1: 'org.apache.spark.version', 2: '2.4.8' }] }
  const root = await folderWith({ a: buildFile([date], [{ rowCount: 1, chunks }], marks) })
  const dataset = statedDataset(root, { a: {} }, [field(1, 'new', 'date')], 'fieldId')
  const meant = new Date('1000-01-01')
  expect(await read(dataset, { filter: { new: meant } })).toEqual([{ new: meant }])
})

test.each([
  ['gives none', [field(undefined, 'a')]],
  ['gives the id 1 twice', [field(1, 'a'), field(1, 'b')]],
])('a file that %s is refused', async (reason, stored) => {
  const dataset = await byId([field(1, 'a')], [stored, { a: 1 }])
  const message = expect.stringContaining(reason)
  await expect(read(dataset)).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH', source: '0', message })
})
