// Each file states something false or easy to misread about a row that the filter must find.
import { expect, test } from 'vitest'
import { readTable } from '../../ts/index.ts'
import { parseNesting, utf8Bytes } from '../support/columns.js'
import { buildFile, group, int32, plainPage, primitive, UTF8 } from '../support/files.js'

const double = value => new Uint8Array(Float64Array.of(value).buffer)
const TYPE_ORDER = [{ 1: {} }]
const DECIMAL = { 6: 5, 7: 0, 8: 4 }

function fileWith({ type = 'INT32', extra, values, statistics, writer = 'sound version 1.0', orders = TYPE_ORDER }) {
  const page = plainPage(
    parseNesting('?'),
    values.map(value => (value === null ? [0, 0] : [0, 1, value])),
    type,
  )
  const chunks = [{ pages: [page], meta: { 12: statistics } }]
  return buildFile([primitive('OPTIONAL', type, 'x', extra)], [{ rowCount: values.length, chunks }], {
    6: writer,
    7: orders ?? undefined,
  })
}

const bounds = (min, max, more) => ({ 6: min, 5: max, ...more })
const oldBounds = (min, max) => ({ 2: min, 1: max })
const text = { type: 'BYTE_ARRAY', extra: UTF8 }
const wrongInts = { values: [9], statistics: bounds(int32(1), int32(2)) }
const wrongText = { ...text, values: ['z'], statistics: bounds('a', 'b') }
const bytesDecimal = {
  type: 'BYTE_ARRAY',
  extra: DECIMAL,
  values: [Uint8Array.of(9)],
  statistics: bounds(Uint8Array.of(1), Uint8Array.of(2)),
}

test.each([
  ['bounds without a declared order', { ...wrongText, orders: null }, 'z'],
  ['bounds in an unknown order', { ...wrongInts, orders: [{ 9: {} }] }, 9],
  ['bounds under an unknown annotation', { ...wrongInts, extra: { 10: { 99: {} } } }, 9],
  ['old bounds of text', { ...text, values: ['é', 'a'], statistics: oldBounds('a', 'b') }, 'é'],
  [
    'old bounds of unsigned integers',
    { extra: { 6: 13 }, values: [-1], statistics: oldBounds(int32(1), int32(2)) },
    2 ** 32 - 1,
  ],
  ['inverted bounds', { values: [5], statistics: bounds(int32(9), int32(1)) }, 5],
  ['bounds of the wrong length', { values: [9], statistics: bounds(Uint8Array.of(1), Uint8Array.of(2)) }, 9],
  [
    '8-bit bounds in signed order',
    { extra: { 6: 11 }, values: [-56, 250, 3], statistics: bounds(int32(-56), int32(250)) },
    3,
  ],
  ['a maximum cut short and not rounded up', { ...text, values: ['abcd'], statistics: bounds('ab', 'ab') }, 'abcd'],
  [
    'a bound that is NaN',
    { type: 'DOUBLE', values: [double(1)], statistics: bounds(double(5), double(Number.NaN)) },
    1,
  ],
  [
    'NaN outside the bounds',
    { type: 'DOUBLE', values: [double(1), double(Number.NaN)], statistics: bounds(double(1), double(1)) },
    { $ne: 1 },
  ],
  [
    '+0 as the minimum of -0',
    { type: 'DOUBLE', values: [double(-0)], statistics: bounds(double(0), double(0)) },
    { $lte: -0 },
  ],
  ['no null count', { values: [1, null], statistics: bounds(int32(1), int32(1)) }, null],
  ['a null count of all rows beside bounds', { values: [1], statistics: bounds(int32(1), int32(1), { 3: 1n }) }, 1],
  [
    'the null count of old parquet-cpp',
    { values: [null], statistics: { 3: 0n }, writer: 'parquet-cpp-arrow version 5.0.0' },
    null,
  ],
  ['text from old parquet-mr', { ...wrongText, writer: 'parquet-mr version 1.7.0' }, 'z'],
  ['text from parquetjs', { ...wrongText, writer: '@dsnp/parquetjs' }, 'z'],
  ['text from hyparquet', { ...wrongText, writer: 'hyparquet' }, 'z'],
  ['decimals of varying length', bytesDecimal, 9],
  [
    'INT96',
    {
      type: 'INT96',
      values: [Uint8Array.of(...new Uint8Array(8), ...int32(2440588))],
      statistics: bounds(new Uint8Array(12), new Uint8Array(12)),
    },
    '1970-01-01',
  ],
])('%s', async (_, file, operand) => {
  expect((await readTable(fileWith(file), { filter: { x: operand } })).numRows).toBe(1)
})

test.each([
  ['bounds', wrongInts, 9],
  ['bounds of text', wrongText, 'z'],
  ['an exact maximum', { ...text, values: ['abcd'], statistics: bounds('ab', utf8Bytes('ab'), { 7: true }) }, 'abcd'],
  ['old bounds of signed integers', { values: [9], statistics: oldBounds(int32(1), int32(2)), orders: null }, 9],
  ['decimals from parquet-mr', { ...bytesDecimal, writer: 'parquet-mr version 1.13.1' }, 9],
  ['a null count', { values: [null], statistics: { 3: 0n } }, null],
  ['a NaN count', { type: 'DOUBLE', values: [double(Number.NaN)], statistics: { 9: 0n } }, Number.NaN],
])('%s with nothing against them are acted on', async (_, file, operand) => {
  expect((await readTable(fileWith(file), { filter: { x: operand } })).stats).toMatchObject({
    rowGroupsRead: 0,
    rowGroupsSkipped: 1,
  })
})

test('a null count that leaves out the nulls of an outer group', async () => {
  const chunks = [{ pages: [plainPage(parseNesting('?'), [[0, 0]])], meta: { 12: { 3: 0n } } }]
  const bytes = buildFile([group('OPTIONAL', 'g', [primitive('REQUIRED', 'INT32', 'x')])], [{ rowCount: 1, chunks }])
  expect((await readTable(bytes, { filter: { 'g.x': null } })).numRows).toBe(1)
})

test('indexes and a Bloom filter that point at other bytes are passed over', async () => {
  const chunks = [{ pages: [plainPage([], [[0, 0, 7]])], meta: { 14: 5n }, chunk: { 4: 4n, 5: 20, 6: 9n, 7: 10 ** 9 } }]
  const bytes = buildFile([primitive('REQUIRED', 'INT32', 'x')], [{ rowCount: 1, chunks }], { 7: TYPE_ORDER })
  expect((await readTable(bytes, { filter: { x: 7 } })).numRows).toBe(1)
})
