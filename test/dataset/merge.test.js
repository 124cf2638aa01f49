import { rmSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { loadMembers, shareAmongFiles } from '../../ts/dataset/list/member.ts'
import { openCollection } from '../../ts/dataset/open.ts'
import { Collection } from '../../ts/dataset/scan/collection.ts'
import { Decimal, defineSchema, encodeParquet, openDataset, openSplit, readRows, Timestamp, t } from '../../ts/index.ts'
import { emptyStats } from '../../ts/read/file/stats.ts'
import { DEFAULT_LIMITS } from '../../ts/support/limits.ts'
import { folderMaker, rowsOf } from './folders.js'

const folderWith = folderMaker()
const column = (type, ...values) => ({
  rows: values.map((x, id) => ({ id, x })),
  schema: { id: t.int32(), x: t.optional(type) },
})
const xs = async (root, options) => (await rowsOf(root, options)).map(row => row.x)

describe('names that differ in letter case', () => {
  test('are one column at any depth', async () => {
    const root = await folderWith({
      a: [{ userId: 1, g: { aB: 1 }, l: [{ cD: 1 }] }],
      b: [{ userid: 2, G: { ab: 2 }, L: [{ CD: 2 }] }],
    })
    expect(await rowsOf(root, { filter: { userId: 2, 'g.aB': 2 } })).toEqual([
      { userId: 2, g: { aB: 2 }, l: [{ cD: 2 }] },
    ])
  })

  test('stay apart if a file has both, also when only one is read', async () => {
    const root = await folderWith({ a: [{ x: 1, X: 2, g: { y: 1, Y: 2 } }], b: [{ X: 3, g: { Y: 3 } }] })
    expect(await rowsOf(root, { columns: ['x', 'g.y'] })).toEqual([
      { x: 1, g: { y: 1 } },
      { x: null, g: { y: null } },
    ])
    expect(await rowsOf(root, { filter: { x: 3 } })).toEqual([])
  })
})

test('64-bit integers with floats are doubles, and only a value that would round is an error', async () => {
  const files = {
    a: column(t.int64(), -1n, null, 2n ** 60n),
    b: column(t.uint64(), 2n ** 63n),
    c: column(t.float(), 0.5),
  }
  const root = await folderWith(files)
  expect(await xs(root)).toEqual([-1, null, 2 ** 60, 2 ** 63, 0.5])
  expect(await xs(root, { filter: { x: { $gt: -0.5, $lte: 2n ** 60n } } })).toEqual([2 ** 60, 0.5])

  const rounding = await folderWith({ a: column(t.int64(), 1n, 2n ** 53n + 1n), b: column(t.double(), 0.5) })
  const failure = { code: 'INVALID_VALUE', column: 'x', source: join(rounding, 'a') }
  await expect(xs(rounding)).rejects.toMatchObject(failure)
  await expect(rowsOf(rounding, { filter: { x: 2 ** 53 }, columns: ['id'] })).rejects.toMatchObject(failure)
  expect(await xs(rounding, { filter: { x: { $lt: 2 } } })).toEqual([1, 0.5])
})

test('a clash fails only what touches its column', async () => {
  const dataset = await openDataset(await folderWith({ a: column(t.int32(), 1), b: column(t.string(), 'b') }))
  const split = await openSplit(JSON.parse(JSON.stringify(await dataset.splits({ columns: ['id'] })))[0])
  for (const source of [dataset, split]) {
    expect((await source.read({ columns: ['id'] })).numRows).toBe(2)
    for (const options of [
      { columns: ['x'] },
      { columns: ['id'], filter: { x: 1 } },
      { columns: ['id'], filter: { x: 'b' } },
    ])
      await expect(source.read(options)).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
  }
})

describe('the schema option', () => {
  const as = type => ({ schema: defineSchema({ x: type }) })

  test.each([
    [t.float(), 0.1, t.string(), '0.1'],
    [t.int64(), 2n ** 60n, t.string(), '1152921504606846976'],
    [t.date(), '2024-03-01', t.string(), '2024-03-01'],
    [t.binary(), Uint8Array.of(97), t.string(), 'a'],
    [t.string(), '12', t.int32(), 12],
    [t.string(), '2024-03-01', t.date(), new Date('2024-03-01')],
    [t.double(), 2 ** 60, t.int64(), 2n ** 60n],
    [t.double(), 1.5, t.decimal(4, 2), new Decimal(150n, 2)],
    [t.decimal(4, 2), '10.10', t.double(), 10.1],
    [t.decimal(4, 2), '10.00', t.int8(), 10],
    [t.date(), '1970-01-01', t.timestamp('ns'), new Timestamp(0n)],
    [t.timestamp('ms', { utc: false }), '1970-01-01', t.timestamp('ns'), new Timestamp(0n)],
  ])('converts values and filters, case %#', async (stored, value, wanted, expected) => {
    const root = await folderWith({ a: column(stored, value, null) })
    expect(await xs(root, as(wanted))).toEqual([expected, null])
    expect(await xs(root, { ...as(wanted), filter: { x: expected } })).toEqual([expected])
    expect(await xs(root, { ...as(wanted), filter: { x: { $ne: expected } } })).toEqual([null])
  })

  test.each([
    [t.double(), 1.5, t.int32(), 'INVALID_VALUE'],
    [t.double(), 0.1, t.float(), 'INVALID_VALUE'],
    [t.int32(), 300, t.int8(), 'INVALID_VALUE'],
    [t.string(), 'a', t.double(), 'INVALID_VALUE'],
    [t.string(), '9007199254740993', t.double(), 'INVALID_VALUE'],
    [t.decimal(30, 20), '0.12345678901234567891', t.double(), 'INVALID_VALUE'],
    [t.timestamp(), '2024-03-01T08:00', t.date(), 'INVALID_VALUE'],
    [t.list(t.int32()), [1], t.string(), 'SCHEMA_MISMATCH'],
  ])('refuses what it would change, case %#', async (stored, value, wanted, code) => {
    const root = await folderWith({ a: column(stored, value) })
    await expect(xs(root, as(wanted))).rejects.toMatchObject({ code, column: 'x', source: join(root, 'a') })
  })

  test('reaches into groups and lists, and adds a column that no file has', async () => {
    const root = await folderWith({
      a: column(t.struct({ n: t.string(), l: t.list(t.int32()) }), { n: '1', l: [2] }, null),
    })
    const schema = defineSchema({ x: t.struct({ n: t.int32(), l: t.list(t.string()) }), later: t.optional(t.date()) })
    expect(await xs(root, { schema })).toEqual([{ n: 1, l: ['2'] }, null])
    expect(await rowsOf(root, { schema, filter: { 'x.n': 1 }, columns: ['later'] })).toEqual([{ later: null }])
  })

  test('filters numbers that became text as text', async () => {
    const root = await folderWith({
      a: column(t.int64(), 9, 10, null, -1, 100, 9),
      b: column(t.double(), 1.5, Number.NaN, 10, 0, -0),
      c: column(t.string(), '10', 'a', ''),
    })
    const dataset = await openDataset(root, as(t.string()))
    const single = await encodeParquet(await dataset.read())
    const operators = fc.constantFrom('$eq', '$ne', '$lt', '$gte', '$startsWith')
    const check = async (operator, text, offset) => {
      const options = { filter: { x: { [operator]: text } }, offset }
      expect((await dataset.read(options)).toRows()).toEqual(await readRows(single, options))
    }
    const texts = fc.constantFrom('', '0', '1', '10', '9', 'NaN', '-', '1.5')
    await fc.assert(fc.asyncProperty(operators, texts, fc.nat(1), check), { seed: 1, numRuns: 60 })
  })
})

test('files of no bytes are passed over and listed', async () => {
  const root = await folderWith({ 'k=0/f': '', 'k=1/f': [{ x: 1 }], 'k=x/f': '' })
  const dataset = await openDataset(root)
  expect(dataset.skippedFiles).toEqual([join(root, 'k=0/f'), join(root, 'k=x/f')])
  expect([dataset.files.length, (await dataset.explain()).files.length]).toEqual([1, 1])
  expect(await rowsOf(root)).toEqual([{ x: 1, k: 1 }])
  expect(await rowsOf(root, { filter: { k: 1 } })).toEqual([{ x: 1, k: 1 }])
  expect(await rowsOf(root, { filter: { k: 0 } })).toEqual([])
  await expect(openDataset(`${root}/k=0`)).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a summary that a change removed stands for its folder', async () => {
  expect(await xs(`${await folderWith({ a: [{ x: 1 }], '_commits.json': '{}' })}/_metadata`)).toEqual([1])
  await expect(xs(`${await folderWith({ a: [{ x: 1 }] })}/_metadata`)).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

describe('the files of a collection', () => {
  const [options, { signal }] = [{ limits: DEFAULT_LIMITS }, new AbortController()]
  const shared = () => shareAmongFiles(DEFAULT_LIMITS, signal)

  test('give their own columns under a filter of the merged ones', async () => {
    const root = await folderWith({ a: [{ x: 0.5, c: 'a' }], b: [{ X: 1n, c: [1] }] })
    const { members, described } = await openCollection(root, options, signal)
    const { fields } = members[1].file.footer.schema
    const one = new Collection(root, [members[1]], described, shared())
    const [part] = await one.plan({ fields, options: { ...options, filter: { x: { $gt: 0.5 } } }, stats: emptyStats() })
    expect(part).toMatchObject({ fields, adapt: undefined, plans: [{ rowGroup: 0 }] })
  })

  test('have changed if one that was listed is gone', async () => {
    const root = await folderWith({ a: [{ x: 1 }] })
    const [member] = (await openCollection(root, options, signal)).members
    rmSync(`${root}/a`)
    const failures = await loadMembers([{ ...member, file: undefined }], shared(), { traffic: emptyStats() })
    expect(failures).toMatchObject([{ code: 'SOURCE_CHANGED' }])
  })
})

describe('a name in the schema option that no file has', () => {
  const files = { 'k=1/f': [{ zip: 1, place: { city: 'Bonn' } }], 'k=2/f': [{ zip: 2, late: 'x' }] }
  const open = async (types, filter) => rowsOf(await folderWith(files), { schema: defineSchema(types), filter })

  test.each([
    ['zpi', { zpi: t.optional(t.string()) }, /Did you mean "zip"/],
    ['postcode', { postcode: t.string() }, /Choose from .*"zip"/],
    ['place.citty', { place: t.struct({ citty: t.optional(t.string()) }) }, /Did you mean "city"/],
  ])('is refused: %s', async (column, types, message) => {
    await expect(open(types)).rejects.toMatchObject({
      code: 'UNKNOWN_COLUMN',
      column,
      message: expect.stringMatching(message),
    })
  })

  test('is null if it is optional and like no other', async () => {
    expect((await open({ coupon: t.optional(t.string()) })).map(row => row.coupon)).toEqual([null, null])
  })

  test('is looked for in the partitions that a filter rules out', async () => {
    expect(await open({ late: t.string(), k: t.string() }, { k: '1' })).toMatchObject([{ late: null, k: '1' }])
  })
})
