// What statistics rule out for filters that reach into Variants, lists and maps.
import { expect, test } from 'vitest'
import { Decimal, defineSchema, encodeParquet, openDataset, readTable, Timestamp, t } from '../../ts/index.ts'
import { times } from '../support/random.js'

const typed = type => t.struct({ value: t.optional(t.binary()), typed_value: t.optional(type) })
const MEMBERS = t.struct({
  n: typed(t.int64()),
  name: typed(t.string()),
  rate: typed(t.double()),
  price: typed(t.decimal(9, 2)),
  at: typed(t.timestamp('us')),
  rare: typed(t.boolean()),
  user: typed(t.struct({ id: typed(t.int64()) })),
  tags: typed(t.list(typed(t.string()))),
})
const stored = t.struct({ metadata: t.binary(), value: t.optional(t.binary()), typed_value: t.optional(MEMBERS) })

/** Of ten row groups, the first has a NaN, the fourth an `n` that is not shredded, and the sixth a name with a dot. */
const ROWS = times(100, id => ({
  id,
  event:
    id % 10 === 9
      ? null
      : {
          n: id === 33 ? 71.5 : BigInt(id),
          name: `n${100 + id}`,
          rate: id === 1 ? Number.NaN : id + 0.5,
          price: new Decimal(BigInt(id), 2),
          at: new Timestamp(BigInt(id) * 10n ** 9n, 'us'),
          user: { id: BigInt(id) },
          tags: [`t${100 + id}`],
          ...(id === 4 && { rare: true }),
          ...(id === 55 && { 'user.id': 12n }),
        },
}))
const write = event =>
  encodeParquet(ROWS, {
    rowGroupRows: 10,
    schema: {
      fields: [
        { ...t.int32(), name: 'id' },
        { ...event, name: 'event', nullable: true },
      ],
    },
  })
const [shredded, plain] = [await write({ ...stored, annotation: 'variant' }), await write(t.variant())]

test.each([
  [{ 'event.n': 12 }, 8],
  [{ 'event.n': { $gt: 71, $lt: 72 } }, 8],
  [{ 'event.n': { $in: [5, 95n, '50'] } }, 7],
  [{ 'event.n': { $in: [5, null] } }, 0],
  [{ 'event.n': { $ne: 12 } }, 0],
  [{ $not: { 'event.n': { $ne: 12 } } }, 8],
  [{ 'event.n': { $or: [{ $lt: 3 }, { $not: { $nin: [91] } }] } }, 7],
  [{ 'event.name': { $startsWith: 'n12' } }, 9],
  [{ 'event.name': { $gte: 'n185' } }, 8],
  [{ 'event.name': { $regex: /5$/, $options: 'i' } }, 0],
  [{ 'event.rate': Number.NaN }, 0],
  [{ 'event.rate': { $gte: 90 } }, 8],
  [{ 'event.price': 0.42 }, 9],
  [{ 'event.at': { $lt: '1970-01-01T00:00:15Z' } }, 8],
  [{ 'event.rare': true }, 9],
  [{ 'event.user.id': 12 }, 8],
  [{ event: { user: { id: 12 } } }, 9],
  [{ event: { $hasKey: 'rare' } }, 9],
  [{ 'event.user': { $hasKey: 'id' } }, 0],
  [{ 'event.tags': { $some: 't142' } }, 9],
])('%o skips %i row groups of a shredded Variant, and loses no row', async (filter, skipped) => {
  const read = (bytes, asked) => readTable(bytes, { filter: asked, columns: ['id'] })
  for (const asked of [filter, { $not: filter }])
    expect((await read(shredded, asked)).toRows()).toEqual((await read(plain, asked)).toRows())
  const { numRows, stats } = await read(shredded, filter)
  expect([numRows > 0, stats.rowGroupsSkipped]).toEqual([true, skipped])
})

test('a schema fits a Variant however it is shredded', async () => {
  const options = { filter: { 'event.n': 12 }, columns: ['id'] }
  const dataset = await openDataset([shredded], { schema: defineSchema({ event: t.optional(t.variant()) }) })
  expect((await dataset.read(options)).toRows()).toEqual([{ id: 12 }])
  expect((await readTable(plain, { ...options, schema: dataset.schema })).toRows()).toEqual([{ id: 12 }])
})

test.each([
  [{ attrs: { $hasKey: 'k155' } }, 5],
  [{ 'attrs.k155': { $gt: 0 } }, 5],
  [{ 'attrs.k': 55 }, 9],
  [{ lines: { $some: { qty: 55, sku: { $contains: 's' } } } }, 9],
  [{ lines: { $some: { qty: { $in: times(2000, n => 55 + 100 * n) } } } }, 9],
])('case %# skips by the statistics of keys, values and elements', async (filter, skipped) => {
  const rows = times(100, id => ({
    id,
    attrs: new Map([
      ['k', id],
      [`k${100 + id}`, id],
    ]),
    lines: [{ qty: id, sku: 's' }],
  }))
  const table = await readTable(await encodeParquet(rows, { rowGroupRows: 10 }), { filter })
  expect(table.column('id').toArray()).toEqual([55])
  expect(table.stats.rowGroupsSkipped).toBe(skipped)
})

test.each([
  [{ zips: { $some: '10' } }, [0, 3]],
  [{ zips: { $some: { $gt: '5' } } }, [1]],
  [{ 'box.lines': { $some: { zip: { $endsWith: '9' } } } }, [1]],
  [{ byZip: { $hasKey: '9' } }, [1]],
  [{ 'byZip.10': '20' }, [0, 3]],
])('%j reaches elements that a dataset converts', async (filter, ids) => {
  const shapeOf = zip => ({
    id: t.int32(),
    zips: t.list(t.optional(zip)),
    box: t.struct({ lines: t.list(t.struct({ zip })) }),
    byZip: t.map(zip, zip),
  })
  const rowOf = (id, zips, spell) => ({
    id,
    zips: [null, ...zips.map(spell)],
    box: { lines: zips.map(zip => ({ zip: spell(zip) })) },
    byZip: new Map(zips.map(zip => [spell(zip), spell(2 * zip)])),
  })
  const schema = defineSchema(shapeOf(t.string()))
  const old = [[10, 11], [9], []].map((zips, id) => rowOf(id, zips, Number))
  const files = [
    await encodeParquet(old, { schema: defineSchema(shapeOf(t.int32())) }),
    await encodeParquet([rowOf(3, [10], String)], { schema }),
  ]
  const dataset = await openDataset(files, { schema })
  const idsOf = async asked => (await dataset.read({ filter: asked })).column('id').toArray()
  expect(await idsOf(filter)).toEqual(ids)
  expect(await idsOf({ $not: filter })).toEqual([0, 1, 2, 3].filter(id => !ids.includes(id)))
})
