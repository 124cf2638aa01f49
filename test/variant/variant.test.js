import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { ParquetReader } from '../../ts/compat/parquetjs/index.ts'
import { convert } from '../../ts/convert/index.ts'
import { withChecksum } from '../../ts/format/checksum.ts'
import { childrenOf, withChildren } from '../../ts/format/fields.ts'
import {
  compact,
  Decimal,
  defineSchema,
  openDataset,
  openParquet,
  ParquetError,
  readRows,
  readTable,
  Timestamp,
  t,
  writeParquet,
} from '../../ts/index.ts'
import { decodeKeys, decodeValue } from '../../ts/table/variant/decode.ts'
import { VariantEncoder } from '../../ts/table/variant/encode.ts'
import { scalarsFor } from '../../ts/table/variant/read.ts'
import { toStored } from '../../ts/table/variant/shred.ts'
import { copyTo, query } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
let fileCount = 0

const group = type => ({ value: t.optional(t.binary()), typed_value: t.optional(type) })
const typed = type => t.struct(group(type))
const PLAIN = t.variant()
const MEMBERS = { a: typed(t.struct({ b: typed(t.int32()) })), list: typed(t.list(typed(t.string()))) }
const SHREDDED = { ...t.struct({ metadata: t.binary(), ...group(t.struct(MEMBERS)) }), annotation: 'variant' }

async function write(type, values, path = scratch(`${fileCount++}.parquet`)) {
  await writeParquet(
    path,
    values.map(v => ({ v })),
    { schema: defineSchema({ v: type }) },
  )
  return path
}
const read = async (path, options) => (await readRows(path, options)).map(row => row.v)

const JSON_VALUES = [
  { a: { b: 1, c: 'rest' }, list: ['x', 2, null], z: true },
  { a: { b: 'text' } },
  { a: 5, list: [] },
  {},
  [1, [2.5, {}]],
  'é'.repeat(40),
  { '\u{1F600}': 1, '\uFFFD': 2, '': 3 },
  Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`key ${i}`, 'x'.repeat(i)])),
]
const VALUES = [
  ...JSON_VALUES,
  ...[null, false, -0, Number.NaN, -128, 128, -32769, 2 ** 31, -(2n ** 63n), new Uint8Array([0, 255])],
  ...[-1234n, 10n ** 17n, 1n - 10n ** 38n].map(unscaled => new Decimal(unscaled, 2)),
  new Timestamp(-1n, 'ns', false),
  new Timestamp(10n ** 20n, 'us'),
]

describe.each([
  ['plain', PLAIN],
  ['shredded', SHREDDED],
])('a %s variant', (_, type) => {
  test.each(BACKENDS)('keeps every value on %s', async backend => {
    expect(await read(await write(type, VALUES), { backend })).toStrictEqual(VALUES)
  })

  test('is read by DuckDB', async () => {
    const rows = await query(`SELECT v::JSON AS v FROM '${await write(type, JSON_VALUES)}'`)
    expect(rows.map(row => JSON.parse(row.v))).toEqual(JSON_VALUES)
  })

  test('keeps its stored form through a rewrite', async () => {
    const [table, copy] = [await readTable(await write(type, VALUES)), scratch(`${fileCount++}.parquet`)]
    await writeParquet(copy, table)
    expect((await readTable(copy)).schema).toEqual(table.schema)
    expect(await read(copy)).toStrictEqual(VALUES)
  })

  test('may be within a list, or a group that is null', async () => {
    const values = [null, { one: { a: { b: 1 } }, many: [1, null, {}] }, null]
    expect(await read(await write(t.optional(t.struct({ one: type, many: t.list(type) })), values))).toEqual(values)
  })

  test('keeps __proto__ as data', async () => {
    const [value] = await read(await write(type, [JSON.parse('{"__proto__":{"x":1}}')]))
    expect(Object.entries(value)).toEqual([['__proto__', { x: 1 }]])
  })
})

test("DuckDB's variants are read, also by take", async () => {
  const path = await copyTo(scratch('duck.parquet'), "SELECT {'n': i, 'd': 1.50}::VARIANT AS v FROM range(3) t(i)")
  const file = await openParquet(path)
  expect((await file.take([2])).toRows()).toStrictEqual([{ v: { n: 2n, d: new Decimal(150n, 2) } }])
  await file.close()
})

test('the options for plainer values reach into a variant', async () => {
  const path = await write(PLAIN, [[0n, new Decimal(15n, 1), new Date(5)]])
  const options = { int64: 'number', decimal: 'number', timestamp: 'date', binary: 'string' }
  expect(await read(path, options)).toEqual([[0, 1.5, new Date(5)]])
})

const cycle = []
cycle.push(cycle)
test.each([
  [cycle],
  [2n ** 63n],
  [Symbol('s')],
  ['\uD800'],
  [new Map([[1, 1]])],
  [new Decimal(10n ** 38n, 0)],
  [new Date(Number.NaN)],
])('value %# is refused with its place', async value => {
  await expect(write(PLAIN, [1, { value }])).rejects.toMatchObject({ code: 'INVALID_VALUE', column: 'v', row: 1 })
})

describe('a shredded path', () => {
  test('gives only that member', async () => {
    const path = await write(SHREDDED, JSON_VALUES.slice(0, 5))
    const expected = [{ a: { b: 1 } }, { a: { b: 'text' } }, {}, {}, null]
    expect(await read(path, { columns: ['v.a.b'] })).toStrictEqual(expected)
    expect(await read(path, { columns: [['v', 'a', 'b']] })).toStrictEqual(expected)
    await writeParquet(scratch('part.parquet'), await readTable(path, { columns: ['v.a.b'] }))
    expect(await read(scratch('part.parquet'))).toStrictEqual(expected)
    await expect(read(path, { columns: ['v.z'] })).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
  })

  test('does not fetch the rest', async () => {
    const noise = () => crypto.getRandomValues(new Uint8Array(2 ** 16))
    const path = await write(
      SHREDDED,
      Array.from({ length: 40 }, (_, b) => ({ a: { b, c: noise() }, z: noise() })),
    )
    const [whole, part] = [await readTable(path), await readTable(path, { columns: ['v.a.b'] })]
    expect(part.column('v').get(39)).toEqual({ a: { b: 39 } })
    expect(part.stats.bytesRead).toBeLessThan(whole.stats.bytesRead / 20)
  })
})

describe('damage', () => {
  const decode = (value, metadata = [1, 0, 0]) =>
    decodeValue(new Uint8Array(value), decodeKeys(new Uint8Array(metadata)), scalarsFor({}))

  test('any changed byte gives a value or a ParquetError, and any cut an error', () => {
    const encoder = new VariantEncoder()
    const [value, metadata] = [
      encoder.encode([JSON_VALUES[0], ...VALUES.slice(JSON_VALUES.length)]),
      encoder.metadata(),
    ]
    for (let at = 0; at < value.length; at++) {
      expect(() => decode(value.subarray(0, at), metadata)).toThrow(ParquetError)
      for (const byte of [0, 2, 3, 0x53, 0x7e, 255]) {
        try {
          decode(value.with(at, byte), metadata)
        } catch (error) {
          expect(error).toBeInstanceOf(ParquetError)
        }
      }
    }
  })

  test('members may not share bytes, nor keys be unknown', () => {
    expect(() => decode([3, 2, 0, 0, 1, 0])).toThrow(/overlap/)
    expect(() => decode([2, 1, 0, 0, 1, 0])).toThrow(/no key 0/)
  })

  test('depth is bounded', () => {
    let bytes = [0]
    for (let depth = 0; depth < 300; depth++) bytes = [7, 1, 0, 0, bytes.length & 255, bytes.length >> 8, ...bytes]
    expect(() => decode(bytes)).toThrow(/deeper than 256/)
  })
})

test('compact keeps variants, and a dataset refuses two ways of shredding', async () => {
  const folder = scratch('variants')
  mkdirSync(folder)
  for (const name of ['a', 'b']) await write(SHREDDED, VALUES, `${folder}/${name}.parquet`)
  await compact(folder)
  const dataset = await openDataset(folder)
  expect((await dataset.read()).column('v').toArray()).toStrictEqual([...VALUES, ...VALUES])
  expect((await dataset.read({ columns: ['v.a.b'] })).column('v').get(0)).toStrictEqual({ a: { b: 1 } })
  await write(PLAIN, VALUES, `${folder}/z.parquet`)
  await expect(openDataset(folder).then(mixed => mixed.read())).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
})

test('convert writes variants as JSON, and reads them from it', async () => {
  const [lines, back, avro] = ['v.jsonl', 'back.parquet', 'v.avro'].map(name => scratch(name))
  await convert(await write(SHREDDED, JSON_VALUES), lines)
  expect(
    readFileSync(lines, 'utf8')
      .trim()
      .split('\n')
      .map(line => JSON.parse(line).v),
  ).toEqual(JSON_VALUES)
  await convert(lines, back, { schema: defineSchema({ v: PLAIN }) })
  expect(await read(back)).toEqual(JSON_VALUES)
  await convert(back, avro)
  await convert(avro, scratch('avro.parquet'))
  expect((await read(scratch('avro.parquet'))).map(text => JSON.parse(text))).toEqual(JSON_VALUES)
})

test('the parquetjs entry gives the stored group', async () => {
  const reader = await ParquetReader.openFile(await write(PLAIN, [true]))
  expect([...(await reader.getCursor().next()).v.value]).toEqual([4])
  await reader.close()
})

describe('FILE', () => {
  const parts = { uri: t.string(), offset: t.int64(), size: t.int64(), inline: t.binary() }
  const stored = t.struct(Object.fromEntries(Object.entries(parts).map(([name, type]) => [name, t.optional(type)])))
  const FILE = t.optional({ ...stored, annotation: 'file' })
  const range = { uri: null, offset: 4n, size: 2n, inline: null }
  const refusal = { code: 'UNSUPPORTED', column: 'v' }

  /** The writer makes no such file, so the annotation is patched in: VARIANT's field 16 becomes FILE's 19. */
  async function withSelfReference(path) {
    const type = t.struct({
      metadata: t.optional(t.binary()),
      value: t.optional(t.binary()),
      offset: t.optional(t.int64()),
    })
    const table = await readTable(await write(type, [{ offset: 4n }]))
    table.schema.fields[0] = { ...table.schema.fields[0], annotation: 'variant' }
    const chunks = [[...table.column(0).chunks]]
    await writeParquet(path, new table.constructor(table.schema.fields, chunks, 1, {}, table.stats))
    const bytes = readFileSync(path)
    bytes[bytes.lastIndexOf(Buffer.from([0x0c, 32, 0x13, 1])) + 1] = 38
    const footer = bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8), -8)
    footer.set(withChecksum(Uint8Array.of(...footer.subarray(0, -9), 0)))
    writeFileSync(path, bytes)
    return path
  }

  test('external and inline references survive a rewrite', async () => {
    const values = [{ ...range, uri: 'a.png' }, null, { ...range, inline: new Uint8Array([1, 2]) }]
    await writeParquet(scratch('file.parquet'), await readTable(await write(FILE, values)))
    const table = await readTable(scratch('file.parquet'))
    expect(table.schema.fields[0].annotation).toBe('file')
    expect(table.column('v').toArray()).toEqual(values)
  })

  test('a self-reference is not written, at any depth', async () => {
    await expect(write(FILE, [{ ...range, uri: '' }])).rejects.toMatchObject(refusal)
    await expect(write(t.map(t.string(), t.list(FILE)), [{ k: [null, range] }])).rejects.toMatchObject(refusal)
  })

  test('a self-reference is read, and every rewrite refuses it', async () => {
    const folder = scratch('files')
    mkdirSync(folder)
    const path = await withSelfReference(`${folder}/a.parquet`)
    await withSelfReference(`${folder}/b.parquet`)
    expect(await read(path)).toMatchObject([{ offset: 4n }])
    await expect(writeParquet(scratch('no.parquet'), await readTable(path))).rejects.toMatchObject(refusal)
    await expect(convert(path, scratch('no.parquet'))).rejects.toMatchObject(refusal)
    await expect(compact(folder)).rejects.toMatchObject(refusal)
  })
})

test.each([
  ['plain', PLAIN],
  ['shredded', SHREDDED],
  ['optional', t.optional(PLAIN)],
])('a filter finds the nulls that a read gives: %s', async (_, type) => {
  const path = await write(type, [null, 1, { a: null }])
  expect(await read(path, { filter: { v: null } })).toEqual([null])
  expect(await read(path, { filter: { v: { $ne: null } } })).toEqual([1, { a: null }])
})

test('dates and UUIDs keep their types when a table is shredded in another way', async () => {
  const [id, day] = ['00112233-4455-6677-8899-aabbccddeeff', new Date('2024-03-01')]
  const members = t.struct({ day: typed(t.date()), id: typed(t.uuid()) })
  const stored = t.struct({ metadata: t.binary(), ...group(members) })
  const schemaOf = type => defineSchema({ v: type, in: t.optional(t.struct({ list: t.list(type), one: type })) })
  const metadata = toStored(PLAIN, { day: 0, id: 0 }).metadata
  const v = { metadata, typed_value: { day: { typed_value: day }, id: { typed_value: id } } }
  const [before, after] = [scratch('parts.parquet'), scratch('unshredded.parquet')]
  await writeParquet(before, [{ v, in: { list: [v], one: v } }, { v }], { schema: schemaOf(stored) })
  const parts = await readTable(before)
  const marked = field =>
    field.fields?.[0].name === 'metadata'
      ? { ...field, annotation: 'variant' }
      : withChildren(field, childrenOf(field).map(marked))
  const columns = ['v', 'in'].map(name => parts.column(name))
  const table = parts.withColumns(columns.map(({ field, chunks }) => ({ field: marked(field), chunks })))
  await writeParquet(after, table, { schema: schemaOf(PLAIN) })
  const value = { day, id }
  expect(await readRows(after)).toEqual([
    { v: value, in: { list: [value], one: value } },
    { v: value, in: null },
  ])
  expect(
    await query(`SELECT variant_typeof(v.day) AS day, variant_typeof(v.id) AS id FROM '${after}' LIMIT 1`),
  ).toEqual([{ day: 'DATE', id: 'UUID' }])
})

test('floats, whole doubles and integers keep their types through any shredding', async () => {
  const storedAs = (f, d, i) =>
    t.struct({ metadata: t.binary(), ...group(t.struct({ f: typed(f), d: typed(d), i: typed(i) })) })
  const variant = type => ({ ...type, annotation: 'variant' })
  const own = storedAs(t.float(), t.double(), t.int8())
  const { metadata } = toStored(PLAIN, { f: 0, d: 0, i: 0 })
  const v = { metadata, typed_value: { f: { typed_value: 1.5 }, d: { typed_value: 2 }, i: { typed_value: 3 } } }
  const path = scratch('numbers.parquet')
  await writeParquet(path, [{ v }], { schema: defineSchema({ v: own }) })
  const parts = await readTable(path)
  let table = parts.withColumns([{ field: variant(parts.column('v').field), chunks: parts.column('v').chunks }])
  for (const type of [PLAIN, variant(storedAs(t.double(), t.int8(), t.double())), variant(own)]) {
    await writeParquet(path, table, { schema: defineSchema({ v: type }) })
    table = await readTable(path)
    expect(table.toRows()).toEqual([{ v: { f: 1.5, d: 2, i: 3 } }])
    const types = ['f', 'd', 'i'].map(name => `variant_typeof(v.${name}) AS ${name}`)
    expect(await query(`SELECT ${types} FROM '${path}'`)).toEqual([{ f: 'FLOAT', d: 'DOUBLE', i: 'INT8' }])
  }
})
