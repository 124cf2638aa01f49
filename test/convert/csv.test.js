import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { defineSchema, encodeParquet, readRows, readTable, t } from '../../ts/index.ts'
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
    ['string', ['NA', 'null', 'x', '1']],
    ['string', ['NA', 'inf', 'nan']],
    ['string', ['192.168.100.200', '10.100.100.100']],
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
    ['a delimiter at the end of the header', clean.replace('name', 'name,')],
    ['a space after each delimiter', clean.replaceAll(',', ', ')],
    ['quotes around every cell', '"id","name"\n"1","a\r\nb"\n"",""\n"2","é"\n'],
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
  const csv = 'day;price;count\n01/02/2024;1,500;1.234\n'
  const { rows, notes } = await load(csv)
  expect(rows).toEqual([{ day: '01/02/2024', price: '1,500', count: '1.234' }])
  expect(notes).toMatch(/month.*dateFormat.*decimal comma.*decimalMark.*thousands/s)
  expect((await load(csv, { decimalMark: ',' })).rows[0]).toMatchObject({ price: 1.5, count: 1234n })
})

test.each([
  ['a short row', 'a,b\n"1\n1",2\n3\n4,5\n', {}, /line 4 has 1 cell/],
  ['a long row far down', `a,b\r\n${'1,2\r\n'.repeat(40_000)}1,2,3`, {}, /line 40002 has 3 cells/],
  ['an open quote', 'a,b\n1,2\n3,"4\n5,6\n', {}, /quotes.*line 3/],
  ['a legacy encoding', Buffer.from('a\né', 'latin1'), {}, /not UTF-8.*encoding option/],
  ['no text', '', {}, /no row/],
  ['a misfit of the schema', 'a\n1\n\nx', { schema: defineSchema({ a: t.int32() }) }, /line 4.*"x".*column "a"/],
  ['a doubtful date of the schema', 'a\n01/02/2024', { schema: defineSchema({ a: t.date() }) }, /line 2.*dateFormat/],
  ['a date format without a day', 'a\n1', { dateFormat: 'MM/YYYY' }, /dateFormat/],
  ['too many columns', 'a,'.repeat(100_001), {}, /more than 100000 cells/],
  ['empty rows without end', `${'a,'.repeat(9999)}a${'\n'.repeat(4000)}`, { keepEmptyRows: true }, /millions of nulls/],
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
  expect((await load('a\r\n1\r\n\r\n2\r\n', { keepEmptyRows: true })).rows).toEqual([{ a: 1n }, { a: null }, { a: 2n }])
})

test('any text survives raw CSV, across the ends of blocks', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a,;"\r\n\t =é😀') })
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
  ['a\n1\nnone\n', /"a" stays text: "none" on line 3.*nullValues/],
  ['a,b\n"1,234",2\n', /thousands/],
  ['a,b\n"1,5",1.234\n', /"b" stays text: "1.234" on line 2.*decimalMark/],
  ['id,sum\n1,2\n2,3\nTotal,5\n', /"id" stays text: "Total" on line 4/],
  ['a\n#DIV/0!\n1\n', /"#DIV\/0!" on line 2/],
  ['mass,name\nkg,text\n1,a\n2,b\n', /^The column "mass" stays text: "kg" on line 2 [^\n]*$/],
  ['a\n$1.50\n$20\n', /"\$1.50" on line 2 has a unit/],
  ['a\n12%\n7.5 %\n', /"12%" on line 2 has a unit/],
  ['a\n31/01/24\n', /"31\/01\/24" on line 2.*dateFormat/],
  ['a\n31/01/2024\n01/31/2024\n', /"01\/31\/2024" on line 3/],
  ['Who,,What\nid,name,price\n1,a,2\n', /lacks some names.*skipRows/],
])('a note says why %j is text', async (csv, note) => {
  expect((await load(csv)).notes).toMatch(note)
})

describe('values as people type them', () => {
  const tabbed = cells => `a\tb\n${cells.map(cell => `${cell}\tx\n`).join('')}`
  test.each(
    [
      [
        ['31.01.2024', '01.02.2024'],
        ['2024-01-31', '2024-02-01'],
      ],
      [
        ['2/1/2024', '1/31/2024'],
        ['2024-02-01', '2024-01-31'],
      ],
      [['2024/01/31', '31 Jan 2024', 'January 31, 2024', '31-JAN-2024'], Array(4).fill('2024-01-31')],
      [
        ['1/31/2024 12:05 AM', '1/31/2024 1:05:09 pm'],
        ['2024-01-31T00:05', '2024-01-31T13:05:09'],
      ],
      [
        ['1,234.50', '7'],
        ['1234.5', '7'],
      ],
      [
        ['1.234', '1.234,5'],
        ['1234', '1234.5'],
      ],
      [
        ['1 234,5', '-1\u202f234', '1,5E+03'],
        ['1234.5', '-1234', '1500.0'],
      ],
      [
        ['1,234,567', '1,234'],
        ['1234567', '1234'],
      ],
      [
        ['inf', '-Inf', 'nan', '1'],
        ['Infinity', '-Infinity', 'NaN', '1'],
      ],
      [
        ['NA', 'N/A', '1', 'NULL', '#N/A', '\\N'],
        ['', '', '1', '', '', ''],
      ],
      [
        ['2024-01-31', 'NA'],
        ['2024-01-31', ''],
      ],
      [['01/02/2024'], ['2024-02-01'], { dateFormat: 'DD/MM/YYYY' }],
      [['01/02/24', '01/02/69'], ['2024-01-02', '1969-01-02'], { dateFormat: '%m/%d/%y' }],
    ].map(([typed, plain, options]) => ({ typed, plain, options })),
  )('$typed are $plain', async ({ typed, plain, options }) => {
    const [got, clean] = [await load(tabbed(typed), options), await load(tabbed(plain))]
    expect([got.rows, got.types, clean.notes]).toEqual([clean.rows, clean.types, ''])
    expect(got.types[0]).not.toBe('string')
    expect(got.notes).toMatch(/^In the column "a", .* on line \d was read as/)
  })

  test.each([[{}], [{ schema: defineSchema({ a: t.date() }) }]])(
    'a last row settles the order of dates, with %j',
    async options => {
      const { rows } = await load(`a,b\n${`01/02/2024,${'x'.repeat(200)}\n`.repeat(6000)}01/13/2024,y\n`, options)
      expect(rows[0].a).toEqual(new Date('2024-01-02'))
    },
  )
})

test('empty quotes are text, unless every cell has quotes', async () => {
  expect((await load('a,b\n"",""\n,1\n')).rows).toEqual([
    { a: '', b: null },
    { a: null, b: 1n },
  ])
  expect((await load('"a","b"\n"","1"\n')).rows).toEqual([{ a: null, b: 1n }])
})

test('the guard against formulas is undone and counted, unless raw is set', async () => {
  const csv = "'=a,b\n'=1+1,'tis\nx,''-x\n'@a b,'007\n"
  const { rows, notes } = await load(csv)
  expect(rows).toEqual([
    { '=a': '=1+1', b: "'tis" },
    { '=a': 'x', b: "'-x" },
    { '=a': '@a b', b: "'007" },
  ])
  expect(notes).toMatch(/apostrophe.*: 4\..*raw/)
  expect((await load(csv, { raw: true })).rows[0]).toEqual({ "'=a": "'=1+1", b: "'tis" })
})

test.each([
  [
    [
      { a: null, b: null },
      { a: 1n, b: 'x' },
      { a: null, b: null },
    ],
  ],
  [[{ a: 'x' }, { a: null }, { a: '' }, { a: null }]],
])('rows of nulls that we wrote come back: %#', async rows => {
  await convert(await encodeParquet(rows), scratch('nulls.csv'))
  const csv = readFileSync(scratch('nulls.csv'))
  expect((await load(csv)).rows).toEqual(rows)
  expect((await load(csv, { keepEmptyRows: false })).rows).toHaveLength(rows.length - 2)
})

test("a spreadsheet's empty rows are left out", async () => {
  expect((await load('a,b\r\n1,2\r\n,\r\n')).rows).toEqual([{ a: 1n, b: 2n }])
})

test('a column of the schema that the input lacks is null', async () => {
  const { rows, notes } = await load('price\n1', { schema: defineSchema({ stock: t.int32() }) })
  expect(rows).toEqual([{ price: 1n, stock: null }])
  expect(notes).toMatch(/lacks.*"stock".*price/)
})

test('every type comes back with its schema', async () => {
  const columns = {
    int8: [t.int8(), -5],
    uint64: [t.uint64(), 2n ** 64n - 1n],
    int32: [t.int32(), -(2 ** 31)],
    float: [t.float(), Math.fround(0.1)],
    half: [t.float16(), 1.5],
    double: [t.double(), -0],
    decimal: [t.decimal(10, 3), '1.500'],
    code: [t.string(), '007'],
    word: [t.string(), 'NA'],
    bytes: [t.binary(), Uint8Array.of(0, 255)],
    uuid: [t.uuid(), '123e4567-e89b-12d3-a456-426614174000'],
    json: [t.json(), '{"a": 1}'],
    date: [t.date(), '+012024-01-31'],
    time: [t.time('us'), '01:02:03.000004'],
    at: [t.timestamp('ms'), '1969-12-31T23:59:59.999Z'],
    interval: [t.interval(), { months: 1, days: 2, milliseconds: 3 }],
    list: [t.list(t.optional(t.double())), [1.5, null, Number.NaN]],
    map: [t.map(t.int32(), t.list(t.string())), new Map([[1, ['=a', '"']]])],
    struct: [t.struct({ day: t.date(), n: t.int64() }), { day: '2024-01-31', n: 2n ** 60n }],
    variant: [t.variant(), { a: [1, 'x'] }],
  }
  const part = index => Object.fromEntries(Object.entries(columns).map(([name, pair]) => [name, pair[index]]))
  const schema = { fields: defineSchema(part(0)).fields.map(field => ({ ...field, nullable: true })) }
  const file = await encodeParquet([part(1), {}], { schema })
  await convert(file, scratch('types.csv'))
  const { schema: read } = await readTable(file)
  expect((await load(readFileSync(scratch('types.csv')), { schema: read })).rows).toEqual(await readRows(file))
})

test('a timestamp of the schema needs no unit', async () => {
  const { rows } = await load('a\n2024-01-31T01:02:03Z\n', { schema: defineSchema({ a: t.timestamp() }) })
  expect(rows[0].a.epochNanoseconds).toBe(BigInt(Date.parse('2024-01-31T01:02:03Z')) * 1_000_000n)
})

test('names keep the spaces that the schema gives them', async () => {
  const schema = defineSchema({ ' a': t.int32() })
  expect((await load('" a",a\n1,2\n', { schema })).rows).toEqual([{ ' a': 1, a: 2n }])
})

test.each([
  ['Price, net;Weight, kg\n1,5;2,5\n3,5;4\n7,5;8,5', ['Price, net', 'Weight, kg']],
  ['Price, net;Weight, kg\n1,5;2,5\n3,5;4,5', ['Price, net', 'Weight, kg']],
  ['Name\tPrice, net\nAda\t1,5', ['Name', 'Price, net']],
])('commas in names and decimal commas do not divide %j', async (csv, names) => {
  expect(Object.keys((await load(csv)).rows[0])).toEqual(names)
})

test.each(['native', 'ts'])('a fraction needs no zero in front, with %s', async backend => {
  const { rows, notes } = await load('a;b;c\n.5;,5;.\n-.25;1;-', { backend })
  expect(rows).toEqual([
    { a: 0.5, b: 0.5, c: '.' },
    { a: -0.25, b: 1, c: '-' },
  ])
  expect(notes).toContain('".5" on line 2 was read as 0.5')
})

test('beside a decimal comma, 1.234 has two readings in a given type too', async () => {
  const schema = defineSchema({ a: t.double() })
  expect((await failureOf(() => load('a;b\n1.234;2,5', { schema }))).message).toMatch(/line 2.*decimalMark/)
  expect((await load('a;b\n1.234;2.5', { schema })).rows).toEqual([{ a: 1.234, b: 2.5 }])
})

test('a note says that rows of bare separators may be gaps', async () => {
  expect((await load('a,b\n1,2\n,\n')).notes).toMatch(/rows of nulls: 1.*spreadsheet.*keepEmptyRows/)
})

test.each(['1\n(7.5)', '(7.5)\n1', '(1)\n(2)', '1\n7.5-'])('a note names the negatives in %j', async cells => {
  expect((await load(`a\n${cells}`)).notes).toMatch(/stays text.*line.*negative number/)
})
