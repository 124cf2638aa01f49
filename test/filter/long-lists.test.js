// Long `$in` and `$or`, which are hashed. Short ones go through the kernels, and are the judges.
import { describe, expect, test } from 'vitest'
import { Decimal, defineSchema, encodeParquet, openDataset, openParquet, Timestamp, t } from '../../ts/index.ts'
import { BACKENDS } from '../support/files.js'
import { times } from '../support/random.js'

const ROW_COUNT = 3000

/** For each column its type, and its value for a number. */
const COLUMNS = {
  int8: [t.int8(), n => (n % 256) - 128],
  int32: [t.int32(), n => (n - 1500) * 100_003],
  uint32: [t.uint32(), n => 2 ** 32 - 1 - n],
  int64: [t.int64(), n => BigInt(n - 1500) << 40n],
  uint64: [t.uint64(), n => 2n ** 64n - 1n - BigInt(n)],
  float: [t.float(), n => [Number.NaN, -0, 0, Number.POSITIVE_INFINITY][n % 500] ?? n / 4],
  double: [t.double(), n => (n % 499 ? n / 7 : Number.NaN)],
  price: [t.decimal(9, 2), n => new Decimal(BigInt(n - 9), 2)],
  wide: [t.decimal(30, 2), n => new Decimal(BigInt(n - 9) * 10n ** 20n, 2)],
  at: [t.timestamp('us'), n => new Timestamp(BigInt(n) * 1000n, 'us')],
  text: [t.string(), n => (n ? `user/${['é', '€', '😀', 'x'][n % 4]}${n}` : '')],
  few: [t.string(), n => `k${n % 700}`],
  bytes: [t.binary(), n => Uint8Array.of(255, n >> 8, n & 255)],
  flag: [t.boolean(), n => n % 3 === 0],
}
const names = Object.keys(COLUMNS)
const valueIn = (name, n) => (n % 17 === 5 ? null : COLUMNS[name][1](n))
const rows = times(ROW_COUNT, id => ({ id, ...Object.fromEntries(names.map(name => [name, valueIn(name, id)])) }))
const types = Object.fromEntries(names.map(name => [name, t.optional(COLUMNS[name][0])]))
const schema = defineSchema({ id: t.int32(), ...types })
const file = await openParquet(await encodeParquet(rows, { schema, rowGroupRows: 1300 }))

const idsOf = async (source, filter, backend) =>
  (await source.read({ filter, backend, columns: ['id'] })).column('id').toArray()
const inPieces = (items, size) => times(Math.ceil(items.length / size), at => items.slice(at * size, (at + 1) * size))

async function expectSameAsPieces(source, items, size, filterOf, backend) {
  const pieces = await Promise.all(inPieces(items, size).map(piece => idsOf(source, filterOf(piece), backend)))
  const [all, expected] = [await idsOf(source), new Set(pieces.flat())]
  expect(expected.size).toBeGreaterThan(0)
  expect(await idsOf(source, filterOf(items), backend)).toEqual(all.filter(id => expected.has(id)))
  expect(await idsOf(source, { $not: filterOf(items) }, backend)).toEqual(all.filter(id => !expected.has(id)))
}

describe.each(BACKENDS)('on %s', backend => {
  test.each(names)('a long $in of %s', async name => {
    const operands = times(1200, n => valueIn(name, 3 * n))
    if (/int/.test(name)) operands.push(2.5, 2n ** 64n, -(2n ** 63n) - 1n, Number.NaN, Number.NEGATIVE_INFINITY)
    await expectSameAsPieces(file, operands, 1000, $in => ({ [name]: { $in } }), backend)
  })

  test('a long $or of terms of several forms', async () => {
    const forms = [
      ({ few, flag }) => ({ few, flag }),
      ({ text, wide, float }) => ({ text, wide, float }),
      ({ few, id }) => ({ few, id: { $gte: id } }),
      ({ int8, double }) => ({ int8, double: { $ne: double } }),
      ({ id }) => ({ id: { $gt: id }, int32: { $lt: -140_000_000 } }),
    ]
    const terms = times(120, term => forms[term % forms.length](rows[(term * 41) % ROW_COUNT]))
    await expectSameAsPieces(file, terms, 15, $or => ({ $or }), backend)
  })
})

test.each(['int32', 'uint64', 'at', 'bytes', 'price'])(
  'a long $in of %s skips the row groups between its values',
  async name => {
    const sorted = await openParquet(await encodeParquet(rows, { schema, rowGroupRows: 300 }))
    const $in = times(2000, n => COLUMNS[name][1](n % 2 ? 10 : 2900))
    const { numRows, stats } = await sorted.read({ filter: { [name]: { $in } } })
    expect([numRows, stats.rowGroupsSkipped]).toEqual([2, 8])
  },
)

test('a long $in names an operand of the wrong kind', async () => {
  await expect(file.count({ filter: { int32: { $in: [...times(9000, Number), '7'] } } })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    column: 'int32',
  })
})

test.each([
  ['narrower integers', t.int16(), t.int64(), n => n - 50, n => BigInt(n - 50)],
  ['integers among doubles', t.int32(), t.double(), n => n, n => n / 2],
  [
    'a coarser unit',
    t.timestamp('ms'),
    t.timestamp('us'),
    n => new Date(n),
    n => new Timestamp(BigInt(n) * 500_000n, 'us'),
  ],
  ['numbers that are read as text', t.int32(), t.string(), n => n, String],
])('long lists apply to a dataset with %s', async (_, oldType, newType, oldValue, newValue) => {
  const write = (type, value, first) =>
    encodeParquet(
      times(200, n => ({ id: first + n, value: value(n) })),
      { schema: defineSchema({ id: t.int32(), value: type }) },
    )
  const files = [await write(oldType, oldValue, 0), await write(newType, newValue, 200)]
  const dataset = await openDataset(files, { schema: defineSchema({ value: newType }) })
  await expectSameAsPieces(
    dataset,
    times(1100, n => newValue(3 * n)),
    600,
    $in => ({ value: { $in } }),
  )
  await expectSameAsPieces(
    dataset,
    times(40, n => ({ id: n, value: newValue(n) })),
    10,
    $or => ({ $or }),
  )
})
