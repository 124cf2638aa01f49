import { IntervalUnit, TimeUnit, Type, tableFromIPC } from '@uwdata/flechette'
import { describe, expect, test } from 'vitest'
import { Repetition } from '../ts/format/enums.ts'
import { Decimal, readTable, Timestamp } from '../ts/index.ts'
import { copyTo } from './support/duckdb.js'
import {
  fixture,
  group,
  MAP,
  plainPage,
  primitive,
  requiredPage,
  scratchFolder,
  smallFile,
  UTF8,
} from './support/files.js'

const { OPTIONAL, REPEATED } = Repetition
const scratch = scratchFolder()
const EXACT = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true, useDate: true, useMap: true }
const NANOSECONDS_PER = { ms: 1_000_000n, us: 1000n, ns: 1n }

const exported = async (source, options) => tableFromIPC(await (await readTable(source, options)).toArrowIPC(), EXACT)
const valuesOf = (table, index = 0) => [...table.getChildAt(index)]

/** Our value as flechette gives it. */
function asArrowValue(value) {
  if (value instanceof Decimal) return value.unscaled
  if (value instanceof Timestamp) return value.epochNanoseconds / NANOSECONDS_PER[value.unit]
  if (value instanceof Map) return new Map([...value].map(asArrowValue))
  if (Array.isArray(value)) return value.map(asArrowValue)
  if (value?.constructor !== Object) return value
  return Object.fromEntries(Object.entries(value).map(asArrowValue))
}

/** flechette gives some lists as typed arrays. */
function withPlainLists(value) {
  if (value instanceof Uint8Array) return value
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value, withPlainLists)
  if (value instanceof Map) return new Map([...value].map(withPlainLists))
  if (value?.constructor !== Object) return value
  return Object.fromEntries(Object.entries(value).map(withPlainLists))
}

async function expectSameValues(source, options) {
  const table = await readTable(source, options)
  const arrow = tableFromIPC(await table.toArrowIPC(), EXACT)
  expect(arrow.names).toEqual(table.columnNames)
  expect(arrow.numRows).toBe(table.numRows)
  for (const index of table.columnNames.keys()) {
    const column = table.column(index)
    // The INT96 values of these files are whole microseconds.
    const inMicroseconds = value => value && new Timestamp(value.epochNanoseconds, 'us')
    const values = column.field.type === 'int96' ? column.toArray().map(inMicroseconds) : column.toArray()
    expect(valuesOf(arrow, index).map(withPlainLists)).toEqual(values.map(asArrowValue))
  }
}

describe.each([
  'decimals-negative-up-to-76-digits',
  'dictionary-falls-back-midchunk',
  'dictionary-pages-with-no-index-bits',
  'int96-negative-nanos-of-day',
  'maps-with-non-string-keys',
  'polars-dictionary-page-offset-missing',
  'stats-hide-nan-and-bloom-hides-negative-zero',
  'timestamps-before-1970-and-year-9999',
  'v2-pages-nulls-at-every-nesting-level',
  'zero-rows-and-no-row-groups',
])('%s', name => {
  test.each([{}, { offset: 1, limit: 13 }, { string: 'bytes' }])('keeps its values with %j', options =>
    expectSameValues(fixture(`${name}.parquet`), options),
  )
})

test('row groups with their own dictionaries, cut in the middle, keep their values', async () => {
  const select = `SELECT i, i % 3 = 0 AS flag, CASE WHEN i >= 2048 THEN 'word ' || i // 500 END AS word,
    [{'text': i::VARCHAR, 'price': (-i / 4)::DECIMAL(18, 2)}, NULL] AS items FROM range(6000) AS t(i)`
  const path = await copyTo(scratch('groups.parquet'), select, 'ROW_GROUP_SIZE 2048')
  await expectSameValues(path, { offset: 1001, limit: 4001 })
})

test('logical types become their Arrow types', async () => {
  const select = `SELECT -1.5::DECIMAL(4, 1) AS d, TIME '00:00:01' AS t, TIMESTAMPTZ '2020-01-01 00:00:00+00' AS z,
    INTERVAL '14 months 3 days 250 ms' AS i, uuid() AS u, '[]'::JSON AS j, 200::UTINYINT AS b`
  const path = await copyTo(scratch('types.parquet'), select)
  const table = await exported(path)
  const { fields } = table.schema
  expect(fields.map(field => field.type)).toMatchObject([
    { typeId: Type.Decimal, precision: 4, scale: 1, bitWidth: 128 },
    { typeId: Type.Time, unit: TimeUnit.MICROSECOND },
    { typeId: Type.Timestamp, unit: TimeUnit.MICROSECOND, timezone: 'UTC' },
    { typeId: Type.Interval, unit: IntervalUnit.MONTH_DAY_NANO },
    { typeId: Type.FixedSizeBinary, stride: 16 },
    { typeId: Type.Utf8 },
    { typeId: Type.Int, bitWidth: 8, signed: false },
  ])
  expect([...table.getChild('i').at(0)]).toEqual([14, 3, 250_000_000])
  expect(fields.flatMap(field => field.metadata?.get('ARROW:extension:name') ?? [])).toEqual([
    'arrow.uuid',
    'arrow.json',
  ])

  const [json] = (await exported(path, { columns: ['j'], string: 'bytes' })).schema.fields
  expect([json.type.typeId, json.metadata?.get('ARROW:extension:name')]).toEqual([Type.Binary, undefined])
})

describe('INT96', () => {
  const FAR_DAY = 3_000_000
  function int96(epochDay, nanoseconds) {
    const view = new DataView(new ArrayBuffer(12))
    view.setBigInt64(0, nanoseconds, true)
    view.setInt32(8, epochDay + 2_440_588, true)
    return new Uint8Array(view.buffer)
  }
  const fileOf = value => smallFile([primitive('REQUIRED', 'INT96', 'at')], 1, requiredPage([value], 'INT96'))

  test.each([
    [0, 1_000_000n, TimeUnit.MICROSECOND, 1000n],
    [0, 1n, TimeUnit.NANOSECOND, 1n],
    [100 * FAR_DAY, 1_000_000n, TimeUnit.MILLISECOND, 25_920_000_000_000_001n],
    [FAR_DAY, 1000n, TimeUnit.MICROSECOND, 259_200_000_000_000_001n],
  ])('day %d and %d ns take a unit that loses nothing', async (day, nanoseconds, unit, ticks) => {
    const table = await exported(fileOf(int96(day, nanoseconds)))
    expect([table.schema.fields[0].type.unit, ...valuesOf(table)]).toEqual([unit, ticks])
  })

  test('is refused when no unit can hold it', async () => {
    await expect(exported(fileOf(int96(FAR_DAY, 1n)))).rejects.toMatchObject({ code: 'OUT_OF_RANGE', column: 'at' })
  })

  test('below a null struct has no say in the unit', async () => {
    const fields = [group('OPTIONAL', 'event', [primitive('REQUIRED', 'INT96', 'at')])]
    const entries = [
      [0, 0],
      [0, 1, int96(0, 1n)],
    ]
    const file = smallFile(fields, 2, plainPage([OPTIONAL], entries, 'INT96'))
    expect(valuesOf(await exported(file))).toEqual([null, { at: 1n }])
  })
})

test('a map with a null key becomes a list of structs', async () => {
  const pair = [primitive('OPTIONAL', 'INT32', 'key'), primitive('REQUIRED', 'INT32', 'value')]
  const fields = [group('REQUIRED', 'map', [group('REPEATED', 'key_value', pair)], MAP)]
  const file = smallFile(fields, 1, plainPage([REPEATED, OPTIONAL], [[0, 1]]), plainPage([REPEATED], [[0, 1, 7]]))
  expect(valuesOf(await exported(file))).toEqual([[{ key: null, value: 7 }]])
})

test('columns may share a name', async () => {
  const fields = [primitive('REQUIRED', 'INT32', 'a'), primitive('REQUIRED', 'BYTE_ARRAY', 'a', UTF8)]
  await expectSameValues(smallFile(fields, 1, requiredPage([1]), requiredPage(['x'], 'BYTE_ARRAY')))
})

test("binary: 'string' makes text of fixed-length bytes, if they are UTF-8", async () => {
  const fields = [primitive('REQUIRED', 'FIXED_LEN_BYTE_ARRAY', 'code', { 2: 2 })]
  const asText = value =>
    exported(smallFile(fields, 2, requiredPage(['DE', value], 'FIXED_LEN_BYTE_ARRAY')), { binary: 'string' })
  expect(valuesOf(await asText('é'))).toEqual(['DE', 'é'])
  await expect(asText(Uint8Array.of(0xff, 0))).rejects.toMatchObject({ code: 'INVALID_UTF8', column: 'code' })
})

test('a table may have no columns', async () => {
  expect((await exported(fixture('maps-with-non-string-keys.parquet'), { columns: [] })).names).toEqual([])
})
