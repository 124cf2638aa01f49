import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { defineSchema, encodeParquet, readRows, t } from '../../ts/index.ts'
import { failureOf, scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
let count = 0

async function load(csv, options) {
  const path = scratch(`${count++}.parquet`)
  const { schema, notes } = await convert(Buffer.from(csv), path, options)
  return { rows: await readRows(path), types: schema.fields.map(field => field.type), notes: notes.join('\n') }
}

describe('inference alters no value', () => {
  test.each([
    ['int64', ['0', '-5', '4294967296', '-4294967297', '9007199254740993', '-9223372036854775808']],
    ['double', ['1', '0.1', '0.30000000000000004', '1e-7', 'NaN', '-Infinity']],
    ['decimal', ['9223372036854775808', '1']],
    ['decimal', ['0.12345678901234567890', '1.00000000000000000000']],
    ['boolean', ['true', 'false']],
    ['timestamp', ['2024-02-29T01:02:03.123456789Z']],
    ['timestamp', ['2024-02-29T01:02:03.000000']],
    ['string', ['1', '01234']],
    ['string', ['+4930123', '1']],
    ['string', ['12E3', '1']],
    ['string', ['1e+999', '1']],
    ['string', ['9007199254740993', '1e-7']],
    ['string', ['2023-02-28', '2023-02-29']],
    ['string', ['2024-01-01T00:00:00Z', '2024-01-01T00:00:00']],
    ['string', ['9999-01-01T00:00:00.123456789']],
    ['string', ['NA', 'null', '1']],
  ])('%s holds %j', async (type, cells) => {
    const { rows, types } = await load(['a', ...cells].join('\n'))
    expect(types).toEqual([type])
    expect(rows.map(row => String(row.a))).toEqual(cells)
  })

  test.each([
    ['0.5', 'double', 7],
    ['007', 'string', '7'],
  ])('a last row of %s widens the column to %s', async (last, type, first) => {
    const { rows, types } = await load(`a,b\n${`7,${'x'.repeat(100)}\n`.repeat(20_000)}${last},y\n`)
    expect([types[0], rows.length, rows[0].a, String(rows.at(-1).a)]).toEqual([type, 20_001, first, last])
  })
})

describe('files as people save them', () => {
  const clean = 'id,name\n1,"a\r\nb"\n2,é\n'
  test.each([
    ['a byte order mark', `\ufeff${clean}`],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['mixed line ends', 'id,name\r\n1,"a\r\nb"\r2,é\n'],
    ['semicolons', clean.replaceAll(',', ';')],
    ['tabs', clean.replaceAll(',', '\t')],
    ["Excel's sep line", `sep=;\n${clean.replaceAll(',', ';')}`],
    ['empty rows', '\nid,name\n\n1,"a\r\nb"\n,\n2,é\n\n'],
    ['a title', `Report\n\n${clean}`],
    ['a padded title', `Report,\n${clean}`],
    ['spaces around names', clean.replace('id,name', ' id , name')],
    ['a delimiter at the end of each line', 'id,name,\n1,"a\r\nb",\n2,é,\n'],
  ])('%s', async (_, csv) => {
    expect((await load(csv)).rows).toEqual([
      { id: 1n, name: 'a\r\nb' },
      { id: 2n, name: 'é' },
    ])
  })

  test('repeated and missing names', async () => {
    expect((await load('a,a,a_2,\n1,2,3,4')).rows).toEqual([{ a: 1n, a_3: 2n, a_2: 3n, column_4: 4n }])
  })
})

test('what is ambiguous stays text, and a note names the option', async () => {
  const csv = 'day;price;count\n01/02/2024;1,5;1.234\n'
  const { rows, notes } = await load(csv)
  expect(rows).toEqual([{ day: '01/02/2024', price: '1,5', count: '1.234' }])
  expect(notes).toMatch(/month.*decimal comma.*decimalMark.*thousands/s)
  expect((await load(csv, { decimalMark: ',' })).rows[0]).toMatchObject({ price: 1.5, count: '1.234' })
})

test.each([
  ['a short row', 'a,b\n"1\n1",2\n3\n4,5\n', {}, /line 4 has 1 cell/],
  ['a long row far down', `a,b\r\n${'1,2\r\n'.repeat(40_000)}1,2,3`, {}, /line 40002 has 3 cells/],
  ['an open quote', 'a,b\n1,2\n3,"4\n5,6\n', {}, /quotes.*line 3/],
  ['a legacy encoding', Buffer.from('a\né', 'latin1'), {}, /not UTF-8.*encoding option/],
  ['no text', '', {}, /no row/],
  ['a misfit of the schema', 'a\n1\n\nx', { schema: defineSchema({ a: t.int32() }) }, /line 4.*"x".*column "a"/],
  ['an unknown column', 'price\n1', { schema: defineSchema({ prise: t.int32() }) }, /lacks.*price/],
])('%s is an error', async (_, csv, options, message) => {
  expect((await failureOf(() => load(csv, options))).message).toMatch(message)
})

test('options settle what the file does not', async () => {
  const schema = defineSchema({ column_1: t.int8() })
  const options = { schema, encoding: 'windows-1252', header: false, skipRows: 1, nullValues: ['NA'] }
  expect((await load(Buffer.from('x,y\n007,\x80\n8,NA', 'latin1'), options)).rows).toEqual([
    { column_1: 7, column_2: '€' },
    { column_1: 8, column_2: null },
  ])
  expect((await load('a\n1\n\n2\n', { keepEmptyRows: true })).rows).toEqual([{ a: 1n }, { a: null }, { a: 2n }])
})

test('any text survives raw CSV, across the ends of blocks', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a,;"\r\n\t =é😀'), minLength: 1 })
  const rows = fc.sample(fc.record({ id: fc.bigInt(-99n, 99n), a: text, b: text }), { seed: 1, numRuns: 20_000 })
  await convert(await encodeParquet(rows), scratch('any.csv'), { raw: true })
  await convert(scratch('any.csv'), scratch('any.parquet'))
  expect(await readRows(scratch('any.parquet'))).toEqual(rows)
})

test('numbers are read as Number reads them', async () => {
  const cell = fc.tuple(fc.nat(), fc.nat()).map(parts => parts.join('.').slice(0, 15))
  const cells = fc.sample(cell, { seed: 2, numRuns: 5000 })
  expect((await load(['a', ...cells].join('\n'))).rows.map(row => row.a)).toEqual(cells.map(Number))
})

test.each([
  ['a\n1\nn/a\n', /"a" stays text: "n\/a".*nullValues/],
  ['a,b\n"1,234.5",2\n', /thousands/],
  ['Who,,What\nid,name,price\n1,a,2\n', /lacks some names.*skipRows/],
])('a note says why %j is text', async (csv, note) => {
  expect((await load(csv)).notes).toMatch(note)
})
