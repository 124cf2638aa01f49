import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { Decimal, defineSchema, readTable, Timestamp, t, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const POINT = Uint8Array.from(Buffer.from('0101000000000000000000f03f0000000000000040', 'hex'))
const moments = (unit, utc, tick) =>
  [-tick, 0n, 1_700_000_000_000_000_000n + tick].map(at => new Timestamp(at, unit, utc))
const FLOATS = [1.5, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]

/** A type, and its hardest values. */
const TYPES = {
  boolean: [t.boolean(), true, false],
  int8: [t.int8(), -128, 127],
  int16: [t.int16(), -32768],
  int32: [t.int32(), -(2 ** 31)],
  int64: [t.int64(), -(2n ** 63n), 2n ** 63n - 1n],
  uint8: [t.uint8(), 255],
  uint16: [t.uint16(), 65535],
  uint32: [t.uint32(), 2 ** 32 - 1],
  uint64: [t.uint64(), 2n ** 64n - 1n],
  float16: [t.float16(), ...FLOATS, 0.1, 65504],
  float: [t.float(), ...FLOATS, 0.1, 3.4028234663852886e38],
  double: [t.double(), ...FLOATS, 0.1, 5e-324, 1e21, 1.234],
  string: [t.string(), '', ' a ', 'NA', 'null', '007', '=1+1', "'=1", '+4930123', 'Zoë,"\r\n😀\u0000\\', '[1]'],
  enum: [t.enum(), 'RED', ''],
  category: [{ ...t.string(), categorical: 'unordered' }, 'b', 'a'],
  json: [t.json(), '{"a": [1.50]}', '"text"', '12', 'null'],
  uuid: [t.uuid(), '123e4567-e89b-12d3-a456-426614174000'],
  bson: [t.bson(), Uint8Array.of(5, 0, 0, 0, 0)],
  binary: [t.binary(), Uint8Array.of(0, 255), new Uint8Array()],
  fixed: [t.binary(2), Uint8Array.of(0, 255)],
  geometry: [t.geometry(), POINT],
  geography: [t.geography(), POINT],
  date: [t.date(), new Date('1969-12-31'), new Date('0001-01-01'), new Date('+012024-02-29')],
  interval: [t.interval(), { months: 1, days: 2, milliseconds: 3 }],
  smallDecimal: [t.decimal(5, 3), new Decimal(-1234n, 3)],
  decimal: [t.decimal(18, 0), new Decimal(10n ** 18n - 1n, 0)],
  longDecimal: [t.decimal(60, 10), new Decimal(1n - 10n ** 60n, 10)],
  timeMs: [t.time('ms'), '23:59:59.999'],
  timeNs: [t.time('ns'), '00:00:00.000000001'],
  instantMs: [t.timestamp('ms'), ...moments('ms', true, 1_000_000n)],
  zoned: [t.timestamp('us', { timeZone: 'Asia/Kolkata' }), ...moments('us', true, 1000n)],
  clockNs: [t.timestamp('ns', { utc: false }), ...moments('ns', false, 1n)],
  duration: [t.duration('s'), -5n],
  null: [{ type: 'null' }],
  variant: [t.variant(), { a: [true, 'x', null] }, 'text', '12', 'null', '"q"', '-2+3', '', [1.5]],
}

const KEYS = ['boolean', 'int32', 'uint64', 'string', 'uuid', 'binary', 'date', 'smallDecimal', 'instantMs', 'timeMs']

/** Each gives a column's type and values. */
const SHAPES = {
  alone: (type, values) => [type, values],
  'in a list': (type, values) => [t.list(t.optional(type)), [[...values, null], []]],
  'in a struct': (type, values) => [t.struct({ a: t.optional(type) }), [...values, null].map(a => ({ a }))],
  'in a map': (type, values) => [
    t.map(t.string(), t.optional(type)),
    [new Map([...values, null].map((value, at) => [`${9 - at}`, value])), new Map()],
  ],
  'as keys': (type, values, name) =>
    KEYS.includes(name) && [t.map(type, t.int32()), [new Map(values.map((key, at) => [key, at]))]],
}

const ordered = value => (value instanceof Map ? [...value] : value)

describe.each(['csv', 'jsonl'])('through %s', format => {
  test.each(Object.keys(SHAPES))('every type comes back %s', async shape => {
    const columns = Object.entries(TYPES).flatMap(([name, [type, ...values]]) => {
      const column = SHAPES[shape](type, values, name)
      return column ? [[name, ...column]] : []
    })
    // The last row is all null.
    const rows = Array.from({ length: 11 }, (_, row) =>
      Object.fromEntries(columns.map(([name, , values]) => [name, values[row]])),
    )
    const [like, text, copy] = ['like.parquet', `text.${format}`, 'copy.parquet'].map(name => scratch(name))
    await writeParquet(like, rows, {
      schema: defineSchema(Object.fromEntries(columns.map(([name, type]) => [name, t.optional(type)]))),
    })
    await convert(like, text)
    const before = await readTable(like)
    for (const backend of ['native', 'ts']) {
      await convert(text, copy, { like, backend })
      const after = await readTable(copy)
      expect(after.schema).toEqual(before.schema)
      for (const [name] of columns)
        expect([...after.column(name)].map(ordered), name).toEqual([...before.column(name)].map(ordered))
    }
  })
})

test('schema wins over like, other columns are inferred, and missing ones are null', async () => {
  const [like, copy] = [scratch('model.parquet'), scratch('typed.parquet')]
  await writeParquet(like, [{ a: 1, b: 1 }], {
    schema: defineSchema({ a: t.int8(), b: t.int8(), gone: t.optional(t.uuid()) }),
  })
  const { schema } = await convert(Buffer.from('a,b,c\n1,2,3\n'), copy, {
    like,
    schema: defineSchema({ b: t.string() }),
  })
  expect(schema.fields.map(({ name, type }) => `${name} ${type}`)).toEqual([
    'a int8',
    'b string',
    'c int64',
    'gone uuid',
  ])
  expect((await readTable(copy)).toRows()).toEqual([{ a: 1, b: '2', c: 3n, gone: null }])
})
