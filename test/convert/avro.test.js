import { Readable } from 'node:stream'
import avsc from 'avsc'
import { expect, test } from 'vitest'
import { writeContainer } from '../../ts/convert/avro/container.ts'
import { format } from '../../ts/convert/avro/index.ts'
import { defineSchema, t } from '../../ts/index.ts'
import { readAs, sampleTable, tableOf, valuesOf, writeAs } from '../support/formats.js'

const table = await sampleTable()

test.each(['deflate', 'snappy', 'none'])('every value survives %s', async avroCodec => {
  const copy = await readAs(format, await writeAs(format, [table], { avroCodec }), { chunkBytes: 7 })
  expect(valuesOf(copy)).toEqual(valuesOf(table))
  expect(copy.schema).toEqual(table.schema)
})

test('rows span blocks, and one may be larger than a block', async () => {
  const rows = Array.from({ length: 9000 }, (_, row) => ({ text: String(row).repeat(row === 5000 ? 300_000 : 20) }))
  expect((await readAs(format, await writeAs(format, [await tableOf(rows)]))).toRows()).toEqual(rows)
})

test('names that Avro forbids are replaced without a clash', async () => {
  const bytes = await writeAs(format, [await tableOf([{ 'a b': 'x', a_b: 'y', '1st': 'z' }])])
  expect((await readAs(format, bytes)).toRows()).toEqual([{ a_b_2: 'x', a_b: 'y', _1st: 'z' }])
})

test('damage is named', async () => {
  const bytes = await writeAs(format, [table], { avroCodec: 'snappy' })
  const flipped = fromEnd => bytes.map((byte, at) => (at === bytes.length - fromEnd ? ~byte : byte))
  await expect(readAs(format, bytes.subarray(0, -20))).rejects.toMatchObject({ code: 'TRUNCATED', source: 'input' })
  await expect(readAs(format, flipped(17))).rejects.toMatchObject({ code: 'CRC_MISMATCH' })
  await expect(readAs(format, flipped(1))).rejects.toThrow(/sync marker/)
  await expect(readAs(format, 'a,b')).rejects.toThrow(/not an Avro/)
})

async function fileOf(type, blocks = []) {
  const parts = []
  const schema = { type: 'record', name: 'Node', fields: [{ name: 'a', type }] }
  for await (const part of writeContainer(schema, blocks, 'none')) parts.push(part)
  return Buffer.concat(parts)
}

test('a recursive type is refused', async () => {
  await expect(readAs(format, await fileOf(['null', 'Node']))).rejects.toThrow(/contains itself/)
})

test('a list that claims more items than its block holds is refused', async () => {
  const bytes = Buffer.from([0xfe, 0xff, 0xff, 0xff, 0x0f, 2])
  const file = await fileOf({ type: 'array', items: 'int' }, [{ rowCount: 1, bytes }])
  await expect(readAs(format, file)).rejects.toThrow(/damaged/)
})

test.each([
  ['a string', 'string', text => text],
  ['a string in a union', ['null', 'int', 'string'], text => [4, ...text]],
  ['the key of a map', { type: 'map', values: 'int' }, text => [2, ...text, 0, 0]],
])('%s must be UTF-8, and may hold U+FFFD', async (_, type, around) => {
  const read = async text => readAs(format, await fileOf(type, [{ rowCount: 1, bytes: Buffer.from(around(text)) }]))
  expect((await read([6, 0xef, 0xbf, 0xbd])).numRows).toBe(1)
  await expect(read([6, 0x61, 0xff, 0x62])).rejects.toMatchObject({ code: 'INVALID_UTF8', source: 'input' })
})

/** Blocks that avsc wrote. */
function blockOf(type, values) {
  const writer = avsc.Type.forSchema(type)
  return [{ rowCount: values.length, bytes: Buffer.concat(values.map(value => writer.toBuffer(value))) }]
}

const readValuesOf = async (type, values) =>
  (await readAs(format, await fileOf(type, blockOf(type, values)))).toRows().map(row => row.a)

test('integers of every length survive, and avsc reads them', async () => {
  const longs = Array.from({ length: 63 }, (_, bit) => 2n ** BigInt(bit)).flatMap(n => [n, n - 1n, -n, -n - 1n])
  const rows = longs.map(long => ({ long, int: Number(BigInt.asIntN(32, long)), small: long % 2n ** 50n }))
  const bytes = await writeAs(format, [
    await tableOf(rows, defineSchema({ long: t.int64(), int: t.int32(), small: t.int64() })),
  ])
  expect((await readAs(format, bytes)).toRows()).toEqual(rows)
  const safe = rows.map(({ int, small }) => ({ int, small: Number(small) }))
  const written = await writeAs(format, [await tableOf(safe, defineSchema({ int: t.int32(), small: t.int64() }))])
  const decoded = await Readable.from([written]).pipe(new avsc.streams.BlockDecoder()).toArray()
  expect(decoded.map(row => ({ ...row }))).toEqual(safe)
})

test.each([
  [{ type: 'bytes', logicalType: 'decimal', precision: 2 }, Buffer.of(100), /at most 2 digits/],
  [{ type: 'int', logicalType: 'time-millis' }, -1, /12:34:56/],
  [{ type: 'string', logicalType: 'uuid' }, '123e4567-e89b-12d3-a456-42661417400g', /a UUID/],
])('a value that %j cannot have names its row and column', async (type, value, message) => {
  const error = await readValuesOf(type, [value]).catch(error => error)
  expect(error).toMatchObject({ code: 'INVALID_VALUE', row: 0, column: 'a', message: expect.stringMatching(message) })
})

test('unions, enums and repeated keys', async () => {
  const suit = { type: 'enum', name: 'Suit', symbols: ['HEARTS', 'CLUBS'] }
  expect(await readValuesOf(['int', 'null', suit], [7, null, 'CLUBS'])).toEqual([
    { int: 7, Suit: null },
    null,
    { int: null, Suit: 'CLUBS' },
  ])
  const bytes = Buffer.from([4, 2, 0x6b, 2, 2, 0x6b, 4, 0])
  const map = await readAs(format, await fileOf({ type: 'map', values: 'int' }, [{ rowCount: 1, bytes }]))
  expect([map.toRows()[0].a, map.column(0).chunks[0].child.length]).toEqual([new Map([['k', 2]]), 1])
})
