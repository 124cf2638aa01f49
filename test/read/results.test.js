// Results in the forms that JavaScript programs pass on.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Type, tableFromIPC } from '@uwdata/flechette'
import { expect, test } from 'vitest'
import {
  Decimal,
  defineSchema,
  encodeParquet,
  readRows,
  readTable,
  stringify,
  Table,
  Timestamp,
  t,
} from '../../ts/index.ts'
import { times } from '../support/random.js'

const schema = defineSchema({
  id: t.int64(),
  price: t.optional(t.decimal(9, 2)),
  day: t.date(),
  at: t.timestamp('us'),
  attrs: t.map(t.string(), t.int32()),
  any: t.variant(),
})
const ROWS = [2n ** 60n + 1n, 7n].map((id, index) => ({
  id,
  price: index ? null : '254.58',
  day: '2024-03-01',
  at: '2024-03-01T00:00:00Z',
  attrs: new Map([['a', index]]),
  any: { n: index },
}))
const bytes = await encodeParquet(ROWS, { schema })
const table = await readTable(bytes)
const FIRST = '"price":"254.58","day":"2024-03-01","at":"2024-03-01T00:00:00.000000Z","attrs":{"a":0},"any":{"n":0}}'

test('stringify spells rows as cat does', async () => {
  const [cli, sample] = ['../../dist/node/cli.js', '../../samples/orders.parquet'].map(path =>
    fileURLToPath(new URL(path, import.meta.url)),
  )
  const lines = execFileSync(process.execPath, [cli, 'cat', sample, '--format', 'jsonl', '--limit', '50'], {
    encoding: 'utf8',
  })
  expect((await readRows(sample, { limit: 50 })).map(row => `${stringify(row)}\n`).join('')).toBe(lines)
  expect(stringify(table.toRows()[0])).toBe(`{"id":1152921504606846977,${FIRST}`)
  expect(stringify({ table })).toBe(`{"table":${stringify(table.toRows())}}`)
})

test('stringify keeps a timestamp at midnight apart from a day, also as a Date', async () => {
  const day = new Date('2024-03-01')
  const bytes = await encodeParquet([{ day, at: day }], { schema: defineSchema({ day: t.date(), at: t.timestamp() }) })
  const rows = await readRows(bytes, { timestamp: 'date' })
  expect(rows).toStrictEqual([{ day, at: day }])
  expect(stringify(rows)).toBe('[{"day":"2024-03-01","at":"2024-03-01T00:00:00.000Z"}]')
})

test('stringify treats other values as JSON.stringify does, and refuses a circle', () => {
  const value = { a: undefined, b: [undefined, () => {}], c: new Date(1), d: new URL('https://example.com/'), e: 'é"' }
  expect(stringify(value)).toBe(JSON.stringify(value))
  value.b.push(value)
  expect(() => stringify(value)).toThrow(/contains itself/)
})

test('JSON.stringify takes a table or a column, and rounds nothing', () => {
  expect(JSON.stringify(table).startsWith(`[{"id":"1152921504606846977",${FIRST}`)).toBe(true)
  expect(JSON.stringify(table.column('id'))).toBe('["1152921504606846977",7]')
})

test('a table iterates over its rows, and a column has at', async () => {
  const many = await readTable(await encodeParquet({ id: times(5000, Number) }, { rowGroupRows: 3000 }))
  expect([...many]).toEqual(many.toRows())
  const [column, array] = [many.column('id'), many.column('id').toArray()]
  for (const row of [0, 3000, -1, -5000, 5000, -5001, 1.5, Number.NaN]) expect(column.at(row)).toBe(array.at(row))
})

test('dates and timestamps give typed arrays of their units', () => {
  expect(table.column('day').toTypedArray()).toEqual(Int32Array.of(19_783, 19_783))
  expect(table.column('at').toTypedArray()[0]).toBe(BigInt(Date.parse('2024-03-01')) * 1000n)
})

test('Arrow gets decimals as numbers, and dictionaries, when they are asked for', async () => {
  const numbers = await readTable(bytes, { columns: ['price'], decimal: 'number' })
  const price = tableFromIPC(await numbers.toArrowIPC()).getChild('price')
  expect([price.type.typeId, [...price]]).toEqual([Type.Float, [254.58, null]])

  const kinds = times(1000, row => `kind ${row % 3}`)
  const repeated = await readTable(await encodeParquet({ kind: kinds }, { rowGroupRows: 500 }))
  const kind = tableFromIPC(await repeated.toArrowIPC({ dictionaries: true })).getChild('kind')
  expect([kind.type.typeId, [...kind]]).toEqual([Type.Dictionary, kinds])
})

test('a table survives a structured clone as a message', async () => {
  const read = await readTable(bytes, { timestamp: 'date', signal: new AbortController().signal, onProgress() {} })
  expect((await Table.fromMessage(structuredClone(read.toMessage()))).toRows()).toEqual(read.toRows())
})

test('what is not a message is refused', async () => {
  const message = (await readTable(await encodeParquet([{ place: { zip: 1 } }]))).toMessage()
  for (const given of [undefined, { chunks: [] }, { ...message, chunks: [] }, JSON.parse(JSON.stringify(message))])
    await expect(Table.fromMessage(given)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})

test.each([new Decimal(1n, 2), new Timestamp(1n)])('a clone of %s is not written as a struct', async value => {
  await expect(encodeParquet(structuredClone([{ value }]))).rejects.toThrow(/has lost its class/)
})
