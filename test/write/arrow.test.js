import { readdirSync } from 'node:fs'
import * as fl from '@uwdata/flechette'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { Column, Decimal, encodeParquet, readRows, readTable, Timestamp } from '../../ts/index.ts'
import { fromArrow } from '../../ts/write/arrow/from-arrow.ts'
import { failureOf, fixture } from '../support/files.js'
import { notate } from '../support/notation.js'
import { times } from '../support/random.js'

const OPTIONS = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true }
const DAY = 86_400_000

const tableOf = (type, values, options) =>
  fl.tableFromArrays({ v: values }, { types: { v: type }, ...OPTIONS, ...options })
const inApache = table => arrow.tableFromIPC(fl.tableToIPC(table, { format: 'stream' }))

function valuesOf(table, index = 0) {
  const { fields, batches } = fromArrow(table)
  const chunks = batches.map(batch => batch.columns[index])
  return notate(new Column(fields[index], chunks, {}).toArray())
}

/** Buffers that no builder would make. `valid` is a bitmap of one byte. */
const batchOf = (type, length, buffers, valid) =>
  new fl.Batch({ type, length, nullCount: valid === undefined ? 0 : 1, validity: Uint8Array.of(valid), ...buffers })
const holding = (batch, nullable = true, metadata = null) =>
  new fl.Table({ fields: [fl.field('v', batch.type, nullable, metadata)] }, [new fl.Column([batch])])
const built = (type, values) => fl.columnFromArray(values, type, OPTIONS).data[0]
const raw = (type, values, length = values.length) => holding(batchOf(type, length, { values }))
const rawText = (offsets, bytes, valid) =>
  batchOf(fl.utf8(), offsets.length - 1, { offsets: Int32Array.from(offsets), values: Uint8Array.from(bytes) }, valid)

function dictionaryOf(entries, indices, valid) {
  const batch = batchOf(
    fl.dictionary(entries[0].type, fl.int8()),
    indices.length,
    { values: Int8Array.from(indices) },
    valid,
  )
  return holding(Object.assign(batch, { dictionary: new fl.Column(entries) }))
}

const TEXT = ['', 'é😀', 'more than twelve bytes']
const BYTES = [Uint8Array.of(255, 0), Uint8Array.of(1, 2)]
const LISTS = [[1, null], [], [3]]
const decimals = (precision, bitWidth) => {
  const values = [10n ** BigInt(precision) - 1n, 1n - 10n ** BigInt(precision), -1n]
  return [fl.decimal(precision, 2, bitWidth), values, values.map(value => new Decimal(value, 2))]
}

/** The type, what flechette builds from, and what we read if that differs. */
const TYPES = {
  null: [fl.nullType(), [null]],
  bool: [fl.bool(), [true, false, true, true]],
  int8: [fl.int8(), [-128, 127]],
  uint16: [fl.uint16(), [0, 65_535]],
  uint32: [fl.uint32(), [0, 2 ** 32 - 1]],
  int64: [fl.int64(), [-(2n ** 63n), 2n ** 63n - 1n]],
  uint64: [fl.uint64(), [0n, 2n ** 64n - 1n]],
  float32: [fl.float32(), [1.5, -0, Number.NaN]],
  float64: [fl.float64(), [0.1, -0, Number.NaN]],
  'decimal of 9 digits': decimals(9, 128),
  'decimal of 18 digits': decimals(18, 128),
  'decimal of 19 digits': decimals(19, 128),
  'decimal of 38 digits': decimals(38, 128),
  'decimal of 76 digits': decimals(76, 256),
  date32: [fl.dateDay(), [new Date(-DAY), new Date(DAY)]],
  date64: [fl.dateMillisecond(), [new Date(-DAY), new Date(DAY)]],
  'time in seconds': [fl.timeSecond(), [86_399], ['23:59:59.000']],
  'time in nanoseconds': [fl.timeNanosecond(), [1n], ['00:00:00.000000001']],
  'timestamp in seconds': [fl.timestamp(fl.TimeUnit.SECOND), [new Date(-1000)]],
  duration: [fl.duration(fl.TimeUnit.SECOND), [-5n]],
  utf8: [fl.utf8(), TEXT],
  largeUtf8: [fl.largeUtf8(), TEXT],
  binary: [fl.binary(), BYTES],
  largeBinary: [fl.largeBinary(), BYTES],
  fixedSizeBinary: [fl.fixedSizeBinary(2), BYTES],
  'dictionary of text': [fl.dictionary(fl.utf8(), fl.int8()), TEXT],
  'dictionary of numbers': [fl.dictionary(fl.float64()), [1.5, 2.5]],
  list: [fl.list(fl.int32()), LISTS],
  fixedSizeList: [
    fl.fixedSizeList(fl.int32(), 2),
    [
      [1, null],
      [3, 4],
    ],
  ],
  struct: [
    fl.struct({ a: fl.bool(), b: fl.list(fl.utf8()) }),
    [
      { a: true, b: ['x'] },
      { a: null, b: null },
    ],
  ],
  map: [
    fl.map(fl.utf8(), fl.int32()),
    [
      new Map([
        ['a', 1],
        ['b', null],
      ]),
      new Map(),
    ],
  ],
}

const FLECHETTE_TYPES = {
  decimal32: decimals(5, 32),
  decimal64: decimals(18, 64),
  largeList: [fl.largeList(fl.int32()), LISTS],
  runEndEncoded: [fl.runEndEncoded(fl.int32(), fl.utf8()), ['a', 'a', 'b']],
}

const repeated = values => times(29, row => (row % 5 === 3 ? null : values[row % values.length]))

describe('every type, with nulls, in several batches', () => {
  test.each(Object.entries({ ...TYPES, ...FLECHETTE_TYPES }))(
    '%s of flechette',
    async (_, [type, values, read = values]) => {
      const table = tableOf(type, repeated(values), { maxBatchRows: 16 })
      expect(valuesOf(table)).toEqual(notate(repeated(read)))
      const rows = await readRows(await encodeParquet(table))
      expect(rows.map(row => notate(row.v))).toEqual(notate(repeated(read)))
    },
  )

  test.each(Object.entries(TYPES))('%s of apache-arrow, whole and sliced', (_, [type, values, read = values]) => {
    const table = inApache(tableOf(type, repeated(values), { maxBatchRows: 16 }))
    const expected = notate(repeated(read))
    expect(valuesOf(table)).toEqual(expected)
    expect(valuesOf(table.slice(3, 27).slice(6))).toEqual(expected.slice(9, 27))
    expect(valuesOf(table.batches[0].slice(1, 10))).toEqual(expected.slice(1, 10))
    expect(valuesOf(table.slice(0, 0))).toEqual([])
  })
})

test.each(readdirSync(fixture('.')).filter(name => name.endsWith('.parquet')))('%s survives Arrow', async name => {
  const table = await readTable(fixture(name))
  const expected = table.columnNames.map(column => notate(table.column(column).toArray()))
  for (const library of [fl, arrow]) {
    const exported = library.tableFromIPC(await table.toArrowIPC())
    expect(expected.map((_, index) => valuesOf(exported, index))).toEqual(expected)
  }
})

test('views of text', () => {
  const table = new arrow.Table({ v: arrow.vectorFromArray(repeated(TEXT), new arrow.Utf8View()) })
  expect(valuesOf(table.slice(2))).toEqual(notate(repeated(TEXT).slice(2)))
  expect(valuesOf(fl.tableFromIPC(arrow.tableToIPC(table)))).toEqual(notate(repeated(TEXT)))
})

test('views of lists may overlap and go backwards', () => {
  const buffers = { offsets: Int32Array.of(1, 0), sizes: Int32Array.of(2, 2), children: [built(fl.int32(), [1, 2, 3])] }
  expect(valuesOf(holding(batchOf(fl.listView(fl.int32()), 2, buffers)))).toEqual([
    [2, 3],
    [1, 2],
  ])
})

test('values that JavaScript numbers would change keep their bits, and their memory', () => {
  const ticks = BigInt64Array.of(2n ** 63n - 1n)
  const table = raw(fl.timestamp(fl.TimeUnit.NANOSECOND, 'Asia/Tokyo'), ticks)
  const { fields, batches } = fromArrow(table)
  expect(fields).toEqual([
    {
      name: 'v',
      nullable: true,
      type: 'timestamp',
      unit: 'ns',
      utc: true,
      timeZone: 'Asia/Tokyo',
      physicalType: 'INT64',
    },
  ])
  expect(batches[0].columns[0].values.buffer).toBe(ticks.buffer)
  expect(valuesOf(table)).toEqual(notate([new Timestamp(ticks[0])]))
  expect(valuesOf(raw(fl.float16(), Uint16Array.of(0x3e00, 0x8000)))).toEqual(notate([1.5, -0]))
})

test('intervals of each unit', () => {
  const interval = (months, days, milliseconds) => notate([{ months, days, milliseconds }])
  expect(valuesOf(raw(fl.interval(fl.IntervalUnit.YEAR_MONTH), Int32Array.of(14)))).toEqual(interval(14, 0, 0))
  expect(valuesOf(raw(fl.interval(fl.IntervalUnit.DAY_TIME), Int32Array.of(2, 3), 1))).toEqual(interval(0, 2, 3))
  expect(valuesOf(raw(fl.interval(), Int32Array.of(1, 2, 3e6, 0), 1))).toEqual(interval(1, 2, 3))
})

test('extensions and field ids are kept', () => {
  const metadata = name =>
    new Map([
      ['ARROW:extension:name', name],
      ['PARQUET:field_id', '7'],
    ])
  const fieldOf = (batch, name) => fromArrow(holding(batch, true, metadata(name))).fields[0]
  expect(fieldOf(built(fl.utf8(), ['1']), 'arrow.json')).toMatchObject({ type: 'json', fieldId: 7 })
  expect(fieldOf(built(fl.fixedSizeBinary(16), [new Uint8Array(16)]), 'arrow.uuid')).toMatchObject({ type: 'uuid' })
})

test('dictionaries with null entries, several parts, no entries, and wild indices in null slots', () => {
  const [first, second] = [built(fl.utf8(), ['a', null]), built(fl.utf8(), ['c'])]
  expect(valuesOf(dictionaryOf([first, second], [2, 1, 0]))).toEqual(notate(['c', null, 'a']))
  expect(valuesOf(dictionaryOf([batchOf(fl.int32(), 0, {})], [5], 0))).toEqual([null])
  expect([...fromArrow(dictionaryOf([second], [0, -9], 0b01)).batches[0].columns[0].indices]).toEqual([0, 0])
})

test('what lies under a null is neither checked nor kept', () => {
  expect(valuesOf(holding(rawText([0, 1, 2], [255, 97], 0b10)))).toEqual(notate([null, 'a']))
  const buffers = { offsets: Int32Array.of(0, 1, 2), children: [rawText([0, 1, 2], [255, 97])] }
  const list = holding(batchOf(fl.list(fl.utf8()), 2, buffers, 0b10))
  expect(valuesOf(list)).toEqual(notate([null, ['a']]))
  expect([...fromArrow(list).batches[0].columns[0].offsets]).toEqual([0, 0, 1])
})

test('columns whose batches end in different places', () => {
  const numbers = times(40, row => row)
  const column = maxBatchRows => fl.columnFromArray(numbers, fl.int32(), { maxBatchRows })
  const table = fl.tableFromColumns({ a: column(16), b: column(24) })
  expect(fromArrow(table).batches.map(batch => batch.rowCount)).toEqual([16, 8, 8, 8])
  expect([valuesOf(table, 0), valuesOf(table, 1)]).toEqual([numbers, numbers])
})

test.each([
  ['INVALID_VALUE', /UTF-8/, holding(rawText([0, 1, 2], [0xc3, 0xa9]))],
  ['INVALID_VALUE', /digits/, tableOf(fl.decimal(3, 0), [1000n])],
  ['INVALID_VALUE', /whole day/, raw(fl.dateMillisecond(), BigInt64Array.of(1n))],
  ['INVALID_VALUE', /seconds/, raw(fl.timestamp(fl.TimeUnit.SECOND), BigInt64Array.of(2n ** 62n))],
  ['INVALID_VALUE', /interval/, raw(fl.interval(fl.IntervalUnit.YEAR_MONTH), Int32Array.of(-1))],
  ['INVALID_VALUE', /interval/, raw(fl.interval(), Int32Array.of(0, 0, 1, 0), 1)],
  ['INVALID_VALUE', /dictionary/, dictionaryOf([built(fl.utf8(), ['a'])], [1])],
  ['INVALID_VALUE', /not nullable/, holding(built(fl.int32(), [1, null]), false)],
  ['UNSUPPORTED', /scale -1/, raw(fl.decimal(3, -1), new BigUint64Array(2), 1)],
  ['UNSUPPORTED', /union/, holding(batchOf(fl.union(fl.UnionMode.Sparse, [fl.int32()]), 0, {}))],
])('%s for %s names the column', async (code, reason, table) => {
  const error = await failureOf(() => fromArrow(table))
  expect(error).toMatchObject({ name: 'ParquetError', code, column: 'v', message: expect.stringMatching(reason) })
})

describe('what only Arrow says of a column', () => {
  const entriesOf = (field, { dictionary }) => new Column(field, [dictionary], {}).toArray()

  test.each([
    [fl.timestamp(fl.TimeUnit.MICROSECOND, '+05:30'), { timeZone: '+05:30' }],
    [fl.timestamp(fl.TimeUnit.MICROSECOND, 'UTC'), {}],
    [fl.duration(fl.TimeUnit.SECOND), { duration: 's' }],
    [fl.duration(fl.TimeUnit.NANOSECOND), { duration: 'ns' }],
    [fl.dictionary(fl.utf8(), fl.int8(), true), { categorical: 'ordered' }],
    [fl.dictionary(fl.binary()), { categorical: 'unordered' }],
    [fl.dictionary(fl.int32()), {}],
  ])('is on the field: %#', (type, traits) => {
    const table = tableOf(fl.list(type), [[]])
    for (const source of [table, inApache(table)]) {
      const { timeZone, duration, categorical } = fromArrow(source).fields[0].element
      expect({ timeZone, duration, categorical }).toEqual(traits)
    }
  })

  test('categories keep their order across deltas, with unused ones and without null', () => {
    const table = dictionaryOf([built(fl.utf8(), ['z', null]), built(fl.utf8(), ['unused', 'a'])], [3, 1, 0])
    const { fields, batches } = fromArrow(table)
    expect(entriesOf(fields[0], batches[0].columns[0])).toEqual(['z', 'unused', 'a'])
    expect(valuesOf(table)).toEqual(notate(['a', null, 'z']))
  })

  test('categories survive in a list whose null has elements', () => {
    const [child] = dictionaryOf([built(fl.utf8(), ['z', 'unused', 'a'])], [0, 2]).children[0].data
    const table = holding(batchOf(fl.list(child.type), 2, { offsets: Int32Array.of(0, 1, 2), children: [child] }, 0b10))
    const { fields, batches } = fromArrow(table)
    expect(entriesOf(fields[0].element, batches[0].columns[0].child)).toEqual(['z', 'unused', 'a'])
    expect(valuesOf(table)).toEqual(notate([null, ['a']]))
  })
})
