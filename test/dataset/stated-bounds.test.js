import { expect, test } from 'vitest'
import { t } from '../../ts/index.ts'
import { folderMaker } from './folders.js'
import { read, readSplits, statedDataset } from './stated-list.js'

const folderWith = folderMaker()
const schema = { x: t.int32(), at: t.struct({ city: t.string() }) }
const fields = [
  { name: 'x', type: 'int64', nullable: true },
  { name: 'at', type: 'struct', fields: [{ name: 'city', type: 'string' }] },
]
const bytes = text => new TextEncoder().encode(text)
const between = (min, max, mayHaveNulls = false) => ({
  bounds: { min, max },
  mayHaveValues: true,
  mayHaveNulls,
  mayHaveNaN: false,
})
const bounded = summaries => ({ boundsOf: leaf => summaries[leaf.path.join('.')] })

/** The file `absent` does not exist, so a read that opens it fails. */
async function open(absent) {
  const root = await folderWith({ a: { schema, rows: [{ x: 1, at: { city: 'Bern' } }] } })
  return statedDataset(root, { a: bounded({ x: between(1n, 1n) }), absent: bounded(absent) }, fields)
}

const ABSENT = { x: between(10n, 20n), 'at.city': between(bytes('Oslo'), bytes('Rome')) }

test.each([
  { x: 1 },
  { x: { $lt: 10 } },
  { 'at.city': 'Bern' },
  { $or: [{ x: { $gt: 20 } }, { x: null }, { 'at.city': { $lt: 'C' } }] },
  { $not: { x: { $gte: 10 } }, 'at.city': { $lt: 'Z' } },
])('bounds rule a file out unopened: %j', async filter => {
  const dataset = await open(ABSENT)
  const expected = [{ x: 1n, at: { city: 'Bern' } }]
  expect(await read(dataset, { filter })).toEqual(expected)
  expect(await readSplits(await dataset.splits({ filter }))).toEqual(expected)
  const plan = await dataset.explain({ filter })
  expect(plan).toMatchObject({ filesToRead: 1, filesSkipped: 1 })
  expect(plan.files[1]).toEqual({ path: 'absent', skippedBy: 'statistics' })
})

test.each([
  [undefined, ABSENT],
  [{ x: 10 }, ABSENT],
  [{ x: { $gte: 20 } }, ABSENT],
  [{ $or: [{ x: 1 }, { 'at.city': 'Paris' }] }, ABSENT],
  [{ x: null }, { x: between(10n, 20n, true) }],
  [{ x: 99 }, { x: between(10n, undefined) }],
  [{ 'at.city': 'Bern' }, { x: ABSENT.x }],
])('a file that may pass is opened: %j', async (filter, bounds) => {
  await expect(read(await open(bounds), { filter })).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a stated file of no bytes is damage, and is not passed over', async () => {
  const dataset = statedDataset(await folderWith({ a: '' }), { a: {} }, fields)
  await expect(read(dataset)).rejects.toMatchObject({ code: 'NOT_PARQUET' })
})

test('columns that are not stated are passed over', async () => {
  const root = await folderWith({ a: [{ other: 'o', x: 1 }] })
  expect(await read(statedDataset(root, { a: {} }, fields.slice(0, 1)))).toEqual([{ x: 1n }])
})
