import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import {
  Decimal,
  defineSchema,
  encodeParquet,
  readMetadata,
  readRows,
  readTable,
  Timestamp,
  t,
} from '../../ts/index.ts'
import { VERSION } from '../../ts/support/version.ts'
import { BACKENDS, buildFile, failureOf, fixture, int32, primitive, requiredPage } from '../support/files.js'
import { notate } from '../support/notation.js'
import { times } from '../support/random.js'

const roundTrip = async (data, options) => readRows(await encodeParquet(data, options))
const fieldsOf = async (data, options) => (await readMetadata(await encodeParquet(data, options))).schema.fields
const one = async (type, x) => (await roundTrip([{ x }], { schema: defineSchema({ x: type }) }))[0].x

describe.each(BACKENDS)('on %s', backend => {
  const codecs = ['snappy', 'gzip', 'brotli', 'lz4', 'none', ...(backend === 'ts' ? [] : ['zstd'])]
  test.each(codecs)('a table of every type keeps its values and types under %s', async codec => {
    const table = await readTable(fixture('paged-with-index.parquet'))
    const copy = await readTable(await encodeParquet(table, { backend, codec, rowGroupRows: 250, pageBytes: 300 }))
    expect(notate(copy.toRows())).toEqual(notate(table.toRows()))
    expect(copy.schema).toEqual(table.schema)
    expect(notate(await roundTrip(table.toRows(), { backend, codec, schema: table.schema }))).toEqual(
      notate(table.toRows()),
    )
  })
})

test('pure TypeScript says that it has no ZSTD compressor', async () => {
  await expect(encodeParquet([{ x: 1 }], { backend: 'ts', codec: 'zstd' })).rejects.toThrow(
    /ts back end has no zstd compressor/,
  )
})

test('inference loses nothing', async () => {
  const row = {
    price: 19.99,
    count: -5n,
    huge: 2n ** 64n - 1n,
    zero: -0,
    text: '\ufeff🙂\0',
    bytes: Uint8Array.of(0, 255),
    flag: true,
    cents: new Decimal(-1230n, 2),
    moment: new Timestamp(-1n, 'ns', false),
    map: new Map([[1n, ['a', null]]]),
    group: { inner: { deep: [[1], []] }, constructor: 1 },
    never: null,
    ['__proto__']: 'own',
  }
  const blank = Object.fromEntries(Object.keys(row).map(name => [name, null]))
  expect(notate(await roundTrip([{}, row]))).toEqual(notate([blank, row]))
  expect(await roundTrip([{ at: new Date(5) }])).toEqual([{ at: new Timestamp(5_000_000n, 'ms') }])
})

test('a number is a double however whole the first ones are, and later rows may add columns', async () => {
  const rows = times(70_000, i => (i < 69_999 ? { x: i } : { x: 2000.5, late: 'yes' }))
  expect((await roundTrip(rows)).at(-1)).toEqual(rows.at(-1))
  expect((await roundTrip(rows.map(({ x }) => ({ x })).values())).at(-1)).toEqual({ x: 2000.5 })
  expect(await failureOf(() => roundTrip(rows.values()))).toMatchObject({
    code: 'INVALID_VALUE',
    row: 69_999,
    column: 'late',
  })
})

test('columns keep the types of their typed arrays', async () => {
  const columns = {
    a: Int8Array.of(-1, 2),
    b: BigUint64Array.of(1n, 2n),
    c: Float32Array.of(0.5, 1),
    d: ['x', null],
    e: [[1], []],
  }
  expect((await fieldsOf(columns)).map(field => field.type)).toEqual(['int8', 'uint64', 'float', 'string', 'list'])
  expect((await roundTrip(columns))[0]).toEqual({ a: -1, b: 1n, c: 0.5, d: 'x', e: [1] })
  await expect(encodeParquet({ a: [1], b: [] })).rejects.toThrow(/has 0 values, where "a" has 1/)
})

test('a schema converts columns and tables where every value fits', async () => {
  const schema = defineSchema({ x: t.decimal(4, 1), missing: t.optional(t.list(t.string())) })
  const table = await readTable(await encodeParquet({ x: [1.5, 2.25] }))
  expect(await roundTrip({ x: Int32Array.of(7) }, { schema })).toEqual([{ x: new Decimal(70n, 1), missing: null }])
  expect(await failureOf(() => roundTrip(table, { schema }))).toMatchObject({
    code: 'INVALID_VALUE',
    row: 1,
    column: 'x',
  })
})

test.each([
  [t.decimal(9, 2), 19.99, new Decimal(1999n, 2)],
  [t.decimal(30, 2), '-1e20', new Decimal(-(10n ** 22n), 2)],
  [t.int64(), -5, -5n],
  [t.int8(), -5n, -5],
  [t.float16(), 0.1, 0.0999755859375],
  [t.date(), '2024-02-29', new Date('2024-02-29')],
  [t.timestamp('ns'), '1969-12-31T23:59:59.999999999Z', new Timestamp(-1n)],
  [t.time('ms'), '1:02', '01:02:00.000'],
  [t.uuid(), '0123456789ABCDEF0123456789abcdef', '01234567-89ab-cdef-0123-456789abcdef'],
  [t.map(t.string(), t.int32()), { a: 1 }, new Map([['a', 1]])],
])('accepted forms, case %#', async (type, given, read) => expect(await one(type, given)).toEqual(read))

test.each([
  [t.int32(), 2.5, /whole number/],
  [t.int8(), 128, /-128 to 127/],
  [t.uint64(), -5n, /from 0/],
  [t.int64(), 2 ** 53, /as a bigint/],
  [t.int32(), '1', /whole number/],
  [t.double(), 2n ** 53n + 1n, /that a double holds/],
  [t.float(), 1e39, /that a float holds/],
  [t.decimal(4, 2), 19.999, /2 after it/],
  [t.decimal(4, 2), 100, /2 digits before/],
  [t.decimal(4, 2), Number.NaN, /decimal/],
  [t.string(), 'a\ud800', /lone surrogate/],
  [t.string(), 5, /a string/],
  [t.string(), null, /required/],
  [t.boolean(), 1, /true or false/],
  [t.binary(2), new Uint8Array(3), /2 bytes/],
  [t.date(), new Date('2024-01-01T12:00Z'), /midnight/],
  [t.timestamp('ms'), new Timestamp(1n), /whole milliseconds/],
  [t.timestamp('ns'), '9999-12-31', /64 bits/],
  [t.timestamp(), new Timestamp(0n, 'us', false), /zoneless/],
  [t.timestamp(), new Date(Number.NaN), /a Date/],
  [t.interval(), { months: -1, days: 0, milliseconds: 0 }, /months/],
  [t.list(t.int32()), new Set([1]), /an array/],
  [t.map(t.optional(t.string()), t.int32()), new Map([[null, 1]]), /required/],
  [t.struct({ a: t.optional(t.int32()) }), new Map(), /an object/],
  [t.struct({ name: t.optional(t.int32()) }), { nmae: 1 }, /Did you mean "name"/],
])('a value that does not fit, case %#, names its row and column', async (type, x, message) => {
  const schema = defineSchema({ outer: t.optional(t.struct({ x: type })) })
  const failure = await failureOf(() => encodeParquet([{}, { outer: { x } }], { schema }))
  expect(failure).toMatchObject({
    code: 'INVALID_VALUE',
    row: 1,
    column: expect.stringMatching(/^outer\.x/),
    message: expect.stringMatching(message),
  })
})

const loop = {}
loop.self = loop

test.each([
  [[{ x: 1 }, { x: 'a' }], {}, /type double.*row 1/],
  [[{ x: new Set() }], {}, /No Parquet type.*Set/],
  [[{ x: {} }], {}, /without fields/],
  [[loop], {}, /contains itself/],
  [times(1100, i => ({ m: { [i]: 1 } })), {}, /Use a Map/],
  [
    [
      {
        m: new Map([
          [1, 1],
          [1n, 2],
        ]),
      },
    ],
    {},
    /both as a number/,
  ],
  [[7], {}, /an object for each row/],
  [[], {}, /Pass a schema/],
  [{ x: 1 }, {}, /an array of rows/],
  ['text', {}, /rows, columns or a table/],
  [[{ x: 1 }], { codex: 'zstd' }, /Did you mean "codec"/],
  [[{ x: 1 }], { level: 3 }, /level of snappy/],
  [[{ x: 1 }], { sortBy: ['y'] }, /no such column/],
  [[{ x: [1] }], { sortBy: ['x'] }, /one ordered value/],
  [[{ x: 1 }], { encodings: { x: 'delta' } }, /not defined for type double/],
  [[{ x: 1 }], { metadata: { raw: Uint8Array.of(0xff) } }, /metadata.raw are not UTF-8/],
  [[{ x: 1 }], { metadata: { cut: Uint8Array.of(0x61, 0xc3) } }, /metadata.cut are not UTF-8/],
  [[{ x: 1 }], { metadata: { surrogate: Uint8Array.of(0xed, 0xa0, 0x80) } }, /not UTF-8/],
  [[{ x: 1 }], { metadata: { '\ud800': 'a' } }, /a key of metadata/],
  [[{ x: true }], { bloomFilters: ['x'] }, /Bloom/],
  [[], { schema: { fields: [{ name: 'x', type: 'integer' }] } }, /no type "integer"/],
  [[], { schema: defineSchema({ x: t.decimal(2, 3) }) }, /precision/],
])('bad input, case %#', async (data, options, message) => {
  await expect(encodeParquet(data, options)).rejects.toMatchObject({
    name: 'ParquetError',
    message: expect.stringMatching(message),
  })
})

test('INT96 becomes a timestamp in a unit that holds every value, or an error', async () => {
  const int96 = (day, nanoseconds) => Uint8Array.of(...int32(nanoseconds), ...int32(0), ...int32(2_440_588 + day))
  const tableOf = (...values) =>
    readTable(
      buildFile(
        [primitive('REQUIRED', 'INT96', 'x')],
        [{ rowCount: values.length, chunks: [{ pages: [requiredPage(values, 'INT96')] }] }],
      ),
    )
  expect(await roundTrip(await tableOf(int96(0, 1)))).toEqual([{ x: new Timestamp(1n, 'ns', false) }])
  expect(String((await roundTrip(await tableOf(int96(2_932_896, 1000))))[0].x)).toBe('9999-12-31T00:00:00.000001')
  await expect(roundTrip(await tableOf(int96(2_932_896, 0), int96(0, 1)))).rejects.toMatchObject({
    code: 'INVALID_VALUE',
    row: 1,
  })
})

test('the file says who wrote it, with our metadata', async () => {
  const metadata = await readMetadata(
    await encodeParquet([], { schema: defineSchema({ x: t.int32() }), metadata: { note: 'é' } }),
  )
  expect(VERSION).toBe(JSON.parse(readFileSync(new URL('../../package.json', import.meta.url))).version)
  expect(metadata).toMatchObject({
    numRows: 0,
    createdBy: `marquetry version ${VERSION}`,
    keyValue: { note: 'é' },
    rowGroups: [],
  })
})

test('the getters of a class are columns, in arrays and in streams', async () => {
  class User {
    id = 1
    get name() {
      return 'x'
    }
  }
  for (const users of [[new User()], [new User()].values()])
    expect(await roundTrip(users)).toEqual([{ id: 1, name: 'x' }])
})

test('a long string that many rows repeat counts for each of them', async () => {
  const long = 'x'.repeat(100_000)
  const { rowGroups } = await readMetadata(await encodeParquet({ s: times(1500, i => (i % 2 ? long : `k${i}`)) }))
  expect(rowGroups).toHaveLength(2)
})

test('a field id must fit the 32 bits that the footer has for it', async () => {
  const withId = fieldId => fieldsOf([{ x: 1 }], { schema: { fields: [{ name: 'x', type: 'int32', fieldId }] } })
  expect(await withId(2 ** 31 - 1)).toMatchObject([{ fieldId: 2 ** 31 - 1 }])
  await expect(withId(2 ** 31)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', column: 'x' })
})
