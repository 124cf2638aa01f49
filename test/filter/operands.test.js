import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { Decimal, readRows, readTable, Timestamp } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, fixture, scratchFolder } from '../support/files.js'

const path = await copyTo(
  scratchFolder()('operands.parquet'),
  `SELECT i::INTEGER AS i, i + 9007199254740990 AS big, i::UTINYINT AS tiny, 19.98 + i::DECIMAL(2, 0) * 0.01 AS price,
     (i / 10)::FLOAT AS ratio, DATE '2024-02-28' + i::INTEGER AS day, TIMESTAMP '2024-01-01' + to_microseconds(i) AS moment,
     TIME '12:00' + to_seconds(i) AS time, to_days(i::INTEGER) AS span, 'w' || i AS word, encode('w' || i) AS blob,
     ('0000000' || i || '-0000-0000-0000-00000000000a')::UUID AS id, {'a': {'b': i}} AS nested, [i] AS list, i AS "$cost"
   FROM range(5) t(i)`,
)
const found = async (filter, options) =>
  (await readRows(path, { columns: ['i'], filter, ...options })).map(({ i }) => i).join('')

describe.each(BACKENDS)('on %s', backend => {
  test.each([
    [{}, '01234'],
    [{ $or: [] }, ''],
    [{ i: 2n, $cost: 2 }, '2'],
    [{ i: 2.5 }, ''],
    [{ i: { $gt: 2.5 } }, '34'],
    [{ i: { $lte: 2.5, $not: { $lt: 0.5 } } }, '12'],
    [{ i: { $gt: Number.NEGATIVE_INFINITY, $lt: 1e300 } }, '01234'],
    [{ i: { $in: [Number.NaN, null, 1, 2 ** 32 + 2] } }, '1'],
    [{ i: { $lt: Number.NaN } }, ''],
    [{ tiny: { $gt: -1, $ne: 256 } }, '01234'],
    [{ big: 9007199254740993n }, '3'],
    [{ big: 2 ** 53 }, '2'],
    [{ price: 19.99 }, '1'],
    [{ price: { $in: ['19.990', 20n, new Decimal(2001n, 2), '2.002e1'] } }, '1234'],
    [{ price: { $gte: 19.991, $lt: Number.POSITIVE_INFINITY } }, '234'],
    [{ ratio: 0.1 }, '1'],
    [{ ratio: { $gt: 0.1 } }, '234'],
    [{ ratio: -0 }, '0'],
    [{ day: '2024-02-29' }, '1'],
    [{ day: { $gt: new Date('2024-02-29T00:00:01Z') } }, '234'],
    [{ moment: '2024-01-01 01:00:00.000002+01:00' }, '2'],
    [{ moment: new Date('2024-01-01') }, '0'],
    [{ moment: { $lt: new Timestamp(1704067200000001001n) } }, '01'],
    [{ time: { $in: ['12:00', '12:00:02.000'] } }, '02'],
    [{ span: { months: 0, days: 3, milliseconds: 0 } }, '3'],
    [{ id: '00000004-0000-0000-0000-00000000000A' }, '4'],
    [{ blob: Buffer.from('w1') }, '1'],
    [{ 'nested.a.b': 3, list: { $ne: null } }, '3'],
  ])('%o', async (filter, rows) => expect(await found(filter, { backend })).toBe(rows))

  test('filters on statistics that mislead', async () => {
    const cases = JSON.parse(readFileSync(fixture('filters.json')))
    const counts = cases.map(async ({ file, column, op, value }) => {
      const filter = { [column]: { [`$${op}`]: value?.bigint ? BigInt(value.bigint) : value } }
      return (await readTable(fixture(file), { backend, filter })).numRows
    })
    expect(await Promise.all(counts)).toEqual(cases.map(({ rows }) => rows))
  })
})

test('operands follow the options that change how bytes are read', async () => {
  expect(await found({ blob: { $startsWith: 'w2' } }, { binary: 'string' })).toBe('2')
  expect(await found({ word: Buffer.from('w2') }, { string: 'bytes' })).toBe('2')
})

test('long lists of values and of filters', async () => {
  const many = Array.from({ length: 20_000 }, (_, k) => 3 * k)
  expect(await found({ i: { $in: many }, $or: many.map(i => ({ i })) })).toBe('03')
})

const deep = Array.from({ length: 200 }).reduce(inner => ({ $not: inner }), { i: 1 })

test.each([
  [{ Price: 1 }, /Did you mean "price"/],
  [{ i: { $gte_: 1 } }, /Did you mean "\$gte"/],
  [{ i: { gt: 1 } }, /Did you mean "\$gt"/],
  [{ $nor: [] }, /no operator "\$nor"/],
  [{ $and: {} }, /an array of filters/],
  [{ $or: [undefined] }, /received undefined/],
  [{ i: undefined }, /received undefined/],
  [{ i: { $in: [undefined] } }, /received undefined/],
  [{ i: {} }, /no operator/],
  [{ i: '1' }, /a number or a bigint/],
  [{ i: [1, 2] }, /Use \$in/],
  [{ i: { $in: 1 } }, /an array/],
  [{ i: { $startsWith: '1' } }, /needs text or bytes/],
  [{ word: 1 }, /a well-formed string/],
  [{ word: Number.NaN }, /a well-formed string/],
  [{ word: '\ud800' }, /a well-formed string/],
  [{ word: /w/ }, /RegExp/],
  [{ blob: 'w1' }, /binary: 'string'/],
  [{ price: 'cheap' }, /19\.99/],
  [{ day: '2024-02-30' }, /ISO text/],
  [{ day: '01/02/2024' }, /ISO text/],
  [{ day: new Date(Number.NaN) }, /ISO text/],
  [{ moment: 1704067200000 }, /ISO text/],
  [{ span: { $gt: { months: 0, days: 3, milliseconds: 0 } } }, /no order/],
  [{ nested: { a: 1 } }, /"nested\.a"/],
  [{ list: 1 }, /only be compared with null/],
  [{ 'list.list.element': 1 }, /not into lists/],
  ['i > 1', /an object/],
  [deep, /deeper than 100/],
])('a wrong filter, case %#, is an error', async (filter, message) => {
  await expect(found(filter)).rejects.toMatchObject({ name: 'ParquetError', message: expect.stringMatching(message) })
})
