import { createWriteStream, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import real from '@dsnp/parquetjs'
import { expect, test } from 'vitest'
import ours, {
  ParquetReader,
  ParquetSchema,
  ParquetTransformer,
  ParquetWriter,
} from '../../ts/compat/parquetjs/index.ts'
import { readMetadata, readRows } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
let fileCount = 0

async function write(library, definition, rows, options) {
  const path = scratch(`${fileCount++}.parquet`)
  const writer = await library.ParquetWriter.openFile(
    new library.ParquetSchema(structuredClone(definition)),
    path,
    options,
  )
  for (const row of rows) await writer.appendRow(row)
  writer.setMetadata('owner', 'é')
  await writer.close()
  return path
}

async function rowsOf(opening, columns) {
  const reader = await opening
  const cursor = reader.getCursor(columns)
  const rows = []
  for (let row = await cursor.next(); row; row = await cursor.next()) rows.push(row)
  await reader.close()
  return rows
}

const read = (library, path, columns) => rowsOf(library.ParquetReader.openFile(path), columns)

const DAY = new Date('2024-02-29')
const INT = { type: 'INT32', optional: true }
const NUMBERED = { n: { type: 'INT32' } }
const numbered = length => Array.from({ length }, (_, n) => ({ n }))
const NESTED = {
  many: { type: 'INT32', repeated: true },
  group: { optional: true, fields: { x: INT, y: INT } },
  groups: { repeated: true, fields: { x: INT, tags: { type: 'UTF8', repeated: true } } },
  list: real.ParquetFieldBuilder.createListField('INT32'),
  map: {
    type: 'MAP',
    optional: true,
    fields: { key_value: { repeated: true, fields: { key: { type: 'UTF8' }, value: INT } } },
  },
}
const NESTED_ROWS = [
  {},
  { many: [], group: {}, groups: [], list: { list: [] }, map: {}, unknown: 1 },
  {
    many: 1,
    group: { x: 1 },
    groups: [{}, { tags: ['a', 'b'] }],
    list: { list: [{}, { element: 1 }] },
    map: { key_value: [{ key: 'a' }] },
  },
]
const scalar = (type, values, more) => [
  type,
  { a: { type, optional: true, ...more } },
  [...values, null].map(a => ({ a })),
]

test.each([
  scalar('BOOLEAN', [true, '']),
  ...['INT32', 'INT_8', 'INT_16', 'INT_32', 'INT96', 'INT64', 'INT_64'].map(type => scalar(type, [5, -5])),
  ...['UINT_8', 'UINT_16', 'UINT_32', 'UINT_64', 'TIME_MILLIS', 'TIME_MICROS'].map(type => scalar(type, [200])),
  ...['FLOAT', 'DOUBLE'].map(type => scalar(type, [0.1, '1.5'])),
  ...['UTF8', 'ENUM', 'BYTE_ARRAY'].flatMap(type => [scalar(type, ['é']), scalar(type, [Buffer.from('a')])]),
  ...['DATE', 'TIMESTAMP_MILLIS', 'TIMESTAMP_MICROS'].map(type => scalar(type, [DAY, 3000])),
  ...['SNAPPY', 'GZIP', 'BROTLI'].map(compression => scalar('UTF8', ['a'], { compression })),
  scalar('FIXED_LEN_BYTE_ARRAY', ['ab'], { typeLength: 2 }),
  scalar('JSON', [{ a: [1] }, 's']),
  scalar('INTERVAL', [{ months: 1, days: 2, milliseconds: 3 }]),
  scalar('DECIMAL', [1.25], { precision: 9, scale: 2 }),
  scalar('DECIMAL', [Buffer.from([1, 2])], { precision: 22, scale: 2 }),
  scalar('DECIMAL', [Buffer.from([0, 2])], { precision: 4, scale: 2, typeLength: 2 }),
  ['nested fields', NESTED, NESTED_ROWS],
  ['no rows', NUMBERED, []],
])('either library reads what either wrote: %s', async (_, definition, rows) => {
  const [theirs, mine] = [await write(real, definition, rows), await write(ours, definition, rows)]
  const expected = await read(real, theirs)
  expect(expected).toHaveLength(rows.length)
  expect(await read(ours, theirs)).toEqual(expected)
  expect(await read(ours, mine)).toEqual(expected)
  expect(await read(real, mine)).toEqual(expected)
})

test('column lists, counts, schema and metadata agree', async () => {
  const path = await write(ours, NESTED, NESTED_ROWS, { rowGroupSize: 2, bloomFilters: [{ column: 'groups,x' }] })
  for (const columns of [
    [['group', 'y'], 'many'],
    [['list', 'list', 'element']],
    [['map', 'key_value', 'key']],
    ['absent'],
  ]) {
    expect(await read(ours, path, columns)).toEqual(await read(real, path, columns))
  }
  const facts = async library => {
    const reader = await library.ParquetReader.openBuffer(readFileSync(path))
    const fields = reader
      .getSchema()
      .fieldList.map(f => [f.path, f.primitiveType, f.repetitionType, f.rLevelMax, f.dLevelMax])
    return [
      Number(reader.getRowCount()),
      reader.getMetadata(),
      fields,
      reader.metadata.row_groups.map(g => +g.num_rows),
    ]
  }
  expect(await facts(ours)).toEqual(await facts(real))
  const { columns } = (await readMetadata(path)).rowGroups[1]
  expect(columns.filter(chunk => chunk.hasBloomFilter).map(chunk => chunk.path)).toEqual([['groups', 'x']])
})

test('a bad row is refused alone, a row may be reused, and 19.99 stays', async () => {
  const path = scratch('prices.parquet')
  const schema = new ParquetSchema({
    price: { type: 'DECIMAL', precision: 4, scale: 2 },
    bytes: { type: 'BYTE_ARRAY' },
  })
  const writer = await ParquetWriter.openFile(schema, path)
  const row = { price: 19.99, bytes: Buffer.from('a') }
  await writer.appendRow(row)
  for (const price of [100, 'x', Number.NaN, null]) {
    await expect(writer.appendRow({ ...row, price })).rejects.toMatchObject({ code: 'INVALID_VALUE', column: 'price' })
  }
  row.price = 0.1 + 0.2
  row.bytes.fill('b')
  await writer.appendRow(row)
  await writer.close()
  await expect(writer.appendRow(row)).rejects.toMatchObject({ code: 'CLOSED' })
  expect((await read(ours, path)).map(({ price, bytes }) => `${price}${bytes}`)).toEqual(['19.99a', '0.3b'])
})

test('a transformer streams, and a cursor takes overlapping calls and rewinds', async () => {
  const [path, rows] = [scratch('piped.parquet'), numbered(30_000)]
  const transformer = new ParquetTransformer(new ParquetSchema(NUMBERED), { rowGroupSize: 9000 })
  await pipeline(Readable.from(rows), transformer, createWriteStream(path))
  expect(await readRows(path)).toEqual(rows)
  const reader = await ParquetReader.openFile(path)
  const cursor = reader.getCursor()
  expect(await Promise.all(numbered(5000).map(() => cursor.next()))).toEqual(numbered(5000))
  cursor.rewind()
  expect(await cursor.next()).toEqual({ n: 0 })
  expect(await Readable.from(reader).toArray()).toEqual(rows)
  await reader.close()
  await expect(cursor.next()).rejects.toMatchObject({ code: 'CLOSED' })
})

test('a failing stream rejects close', async () => {
  const output = new Writable({ write: (_chunk, _encoding, done) => done(new Error('full')) })
  const writer = await ParquetWriter.openStream(new ParquetSchema(NUMBERED), output)
  await expect(writer.close()).rejects.toThrow('full')
})

test('URLs and S3 clients', async () => {
  const bytes = readFileSync(await write(ours, NUMBERED, numbered(3)))
  const server = createServer((_, response) => response.end(bytes))
  await new Promise(resolve => server.listen(0, '127.0.0.1', resolve))
  const url = `http://127.0.0.1:${server.address().port}/`
  expect(await rowsOf(ParquetReader.openUrl(url)).finally(() => server.close())).toEqual(numbered(3))
  const client = {
    headObject: async () => ({ ContentLength: bytes.length }),
    getObject({ Range }) {
      const [first, last] = Range.match(/\d+/g).map(Number)
      return { promise: async () => ({ Body: bytes.subarray(first, last + 1) }) }
    },
  }
  expect(await rowsOf(ParquetReader.openS3(client, { Bucket: 'b', Key: 'k' }))).toEqual(numbered(3))
})

test('fromJsonSchema agrees', () => {
  const item = { type: 'object', properties: { x: { type: 'boolean' }, y: { type: 'number' } } }
  const properties = {
    at: { type: 'string', format: 'date-time' },
    item,
    items: { type: 'array', items: item },
    ids: { type: 'array', items: { type: 'integer' } },
  }
  const json = { type: 'object', required: ['at', 'ids'], properties }
  expect(real.ParquetSchema.fromJsonSchema(json).schema).toMatchObject(new ParquetSchema.fromJsonSchema(json).schema)
})
