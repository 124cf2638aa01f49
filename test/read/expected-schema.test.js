import { expect, test } from 'vitest'
import { defineSchema, encodeParquet, openDataset, openParquet, readRows, t } from '../../ts/index.ts'

// Without a schema, every column is written as nullable.
const ROWS = [
  { id: 1n, note: 'a', place: { city: 'Bern' }, tags: ['x'], more: 1 },
  { id: 2n, note: null, place: null, tags: [], more: 2 },
]
const bytes = await encodeParquet(ROWS)
const FITTING = {
  id: t.int64(),
  note: t.optional(t.string()),
  place: t.optional(t.struct({ city: t.string() })),
  tags: t.list(t.string()),
}

test('a schema fits if its JavaScript types do, whatever the file says of nulls', async () => {
  expect(await readRows(bytes, { schema: defineSchema(FITTING) })).toEqual(ROWS)
})

test.each([
  [{ id: t.int32() }, 'id', /says int32, and the file has int64/],
  [{ nope: t.string() }, 'nope', /the file lacks/],
  [{ note: t.string() }, 'note', /t\.optional/],
  [{ place: t.struct({ city: t.string() }) }, 'place', /t\.optional/],
  [{ place: t.optional(t.struct({ town: t.string() })) }, 'place.town', /the file lacks/],
  [{ tags: t.list(t.double()) }, 'tags', /says double, and the file has string/],
])('%j does not fit', async (change, column, message) => {
  const schema = defineSchema({ ...FITTING, ...change })
  const refusal = { code: 'SCHEMA_MISMATCH', column, message: expect.stringMatching(message) }
  await expect(readRows(bytes, { schema })).rejects.toMatchObject(refusal)
  await expect((await openParquet(bytes, { schema })).take([1])).rejects.toMatchObject(refusal)
})

test('a dataset is held to the schema once its files are merged and converted', async () => {
  const files = [await encodeParquet([{ id: 0, place: { city: 'Oslo', zip: 1 }, tags: ['y'] }]), bytes]
  const open = change => openDataset(files, { schema: defineSchema({ ...FITTING, ...change }) })
  const dataset = await open({ later: t.optional(t.int32()) })
  expect((await dataset.read({ orderBy: ['id'], limit: 2 })).toRows()).toMatchObject([
    { id: 0n, note: null, place: { city: 'Oslo' }, later: null },
    ROWS[0],
  ])
  await expect((await open({ tags: t.string() })).read()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
})

test('a first-N read with a schema passes over row groups', async () => {
  const sorted = await encodeParquet({ id: Int32Array.from({ length: 1000 }, (_, id) => id) }, { rowGroupRows: 10 })
  const file = await openParquet(sorted, { schema: defineSchema({ id: t.int32() }) })
  const { stats } = await file.read({ orderBy: [{ column: 'id', descending: true }], limit: 3 })
  expect(stats.rowGroupsSkipped).toBeGreaterThan(90)
})
