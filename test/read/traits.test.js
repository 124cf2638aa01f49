import { mkdirSync } from 'node:fs'
import * as arrow from '@uwdata/flechette'
import { describe, expect, test } from 'vitest'
import {
  defineSchema,
  encodeParquet,
  openDataset,
  readMetadata,
  readRows,
  readTable,
  t,
  writeParquet,
} from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const rows = [{ at: new Date(0), took: 5n, size: 'a', laps: [1n] }]
const schema = defineSchema({ at: t.timestamp('ms'), took: t.int64(), size: t.string(), laps: t.list(t.int64()) })
const TYPES = {
  at: arrow.timestamp(arrow.TimeUnit.MILLISECOND, 'Asia/Kolkata'),
  took: arrow.duration(arrow.TimeUnit.MILLISECOND),
  size: arrow.dictionary(arrow.utf8(), arrow.int8(), true, 0),
  laps: arrow.list(arrow.duration(arrow.TimeUnit.SECOND)),
}

function base64Of(types) {
  const fields = Object.entries(types).map(([name, type]) => arrow.field(name, type))
  return Buffer.from(arrow.tableToIPC(new arrow.Table({ fields }, []), { format: 'stream' })).toString('base64')
}

const fileWith = value => encodeParquet(rows, { schema, metadata: { 'ARROW:schema': value } })
const fieldsWith = async value => (await readMetadata(await fileWith(value))).schema.fields

test('zones, durations and categories are on the fields, and values stay as they are', async () => {
  expect(await fieldsWith(base64Of(TYPES))).toMatchObject([
    { type: 'timestamp', timeZone: 'Asia/Kolkata' },
    { type: 'int64', duration: 'ms' },
    { type: 'string', categorical: 'ordered' },
    { element: { duration: 's' } },
  ])
  expect(await readRows(await fileWith(base64Of(TYPES)))).toEqual(await readRows(await encodeParquet(rows, { schema })))
})

const { at, took, size, laps } = TYPES
test.each([
  ['is empty', ''],
  ['is no Base64', '%%%% not this'],
  ['is cut short', base64Of(TYPES).slice(0, 200)],
  ['has fewer columns', base64Of({ at, took, size })],
  ['names another column', base64Of({ at, other: took, size, laps })],
  ['has another order', base64Of({ took, at, size, laps })],
  ['gives a column another type', base64Of({ at, took: arrow.utf8(), size, laps })],
  ['nests in another way', base64Of({ at, took, size, laps: took })],
])('a schema that %s is ignored, and a rewrite drops it', async (_, value) => {
  const plain = await readMetadata(await encodeParquet(rows, { schema }))
  expect(await fieldsWith(value)).toEqual(plain.schema.fields)
  expect((await readMetadata(await encodeParquet(await readTable(await fileWith(value))))).keyValue).toEqual({})
})

test('no changed character of the schema fails a read or a rewrite', async () => {
  const good = base64Of(TYPES)
  const expected = await readRows(await fileWith(good))
  for (let at = 0; at < good.length; at += 3) {
    const file = await fileWith(good.slice(0, at) + '/Ag'[(at % 9) / 3] + good.slice(at + 1))
    expect(await readRows(await encodeParquet(await readTable(file)))).toEqual(expected)
  }
})

test('t names a duration and a zone, and only they add an Arrow schema', async () => {
  const named = defineSchema({ at: t.timestamp('us', { timeZone: 'Europe/Oslo' }), took: t.duration('s') })
  const file = await encodeParquet([{ at: new Date(0), took: 3 }], { schema: named })
  expect((await readMetadata(file)).schema.fields).toMatchObject([{ timeZone: 'Europe/Oslo' }, { duration: 's' }])
  expect((await readMetadata(await encodeParquet(rows, { schema }))).keyValue).toEqual({})
})

test.each([
  [t.timestamp('ms', { timeZone: 'Europe/Olso' }), 'no time zone'],
  [t.timestamp('ms', { timeZone: 'UTC', utc: false }), 'utc cannot be false'],
  [t.duration('days'), 'unit of a duration'],
])('%j is refused', async (x, reason) => {
  await expect(encodeParquet([], { schema: defineSchema({ x }) })).rejects.toThrow(reason)
})

describe('in a dataset', () => {
  async function datasetOf(name, ...files) {
    const root = inScratch(name)
    mkdirSync(root)
    for (const [index, [type, value]] of files.entries()) {
      const schema = defineSchema({ x: type, inner: t.list(type) })
      await writeParquet(`${root}/${index}.parquet`, [{ x: value, inner: [value] }], { schema })
    }
    return openDataset(root)
  }

  test('durations come in the finest unit, to filters too', async () => {
    const dataset = await datasetOf('units', [t.duration('s'), 1], [t.duration('ns'), 10 ** 9], [t.duration('us'), 7])
    expect(dataset.schema.fields[0].duration).toBe('ns')
    expect((await dataset.read()).toRows()).toEqual([10n ** 9n, 10n ** 9n, 7000n].map(x => ({ x, inner: [x] })))
    const counts = [{ $eq: 10 ** 9 }, { $gt: 7000 }, { $lt: 10 ** 9 }, { $eq: 1 }].map(x =>
      dataset.read({ filter: { x } }),
    )
    expect((await Promise.all(counts)).map(table => table.numRows)).toEqual([2, 2, 1, 0])
  })

  test('a duration that overflows the finer unit is an error', async () => {
    const dataset = await datasetOf('overflow', [t.duration('s'), 2n ** 40n], [t.duration('ns'), 1])
    await expect(dataset.read()).rejects.toMatchObject({ code: 'INVALID_VALUE', column: 'x' })
  })

  test('a bare integer counts the one unit of the others, and is refused beside several', async () => {
    const dataset = await datasetOf('bare', [t.int64(), 4], [t.duration('ms'), 4])
    expect((await dataset.read({ filter: { x: 4 } })).numRows).toBe(2)
    const several = datasetOf('several', [t.int64(), 4], [t.duration('ms'), 4], [t.duration('s'), 4])
    await expect((await several).read()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH', column: 'x' })
  })

  test('a zone stays unless files name different ones', async () => {
    const zoneOf = async (...zones) => {
      const files = zones.map(timeZone => [t.timestamp('ms', { timeZone }), new Date(0)])
      return (await datasetOf(zones.join().replaceAll('/', ''), ...files)).schema.fields[0].timeZone
    }
    expect(await zoneOf(undefined, 'Asia/Tokyo')).toBe('Asia/Tokyo')
    expect(await zoneOf('Europe/Oslo', 'Asia/Tokyo')).toBeUndefined()
  })
})
