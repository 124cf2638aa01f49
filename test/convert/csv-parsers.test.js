// The addon's parser of CSV and the one in TypeScript must give the same file, notes and errors.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { lastRowEnd, RowScanner } from '../../ts/convert/csv/rows.ts'
import { convert } from '../../ts/convert/index.ts'
import { readRows } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()

async function outcome(csv, options) {
  const path = scratch('out.parquet')
  try {
    const { schema, notes } = await convert(Buffer.from(csv), path, options)
    return { schema, notes, rows: await readRows(path) }
  } catch (error) {
    if (!error.code) throw error
    return { error: error.message }
  }
}

async function agreed(csv, options) {
  const native = await outcome(csv, { ...options, backend: 'native' })
  expect(await outcome(csv, { ...options, backend: 'ts' })).toEqual(native)
  return native
}

const iso = fc
  .date({ min: new Date('1500-01-01'), max: new Date('2400-01-01'), noInvalidDate: true })
  .map(date => date.toISOString())
const double = fc
  .tuple(fc.nat(), fc.nat(), fc.integer({ min: -9, max: 17 }))
  .map(([a, b, power]) => ((a - b) / (b + 1)) * 10 ** power)
const FAMILIES = [
  fc.integer().map(String),
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String),
  double.map(String),
  double.map(number => number.toFixed(3)),
  double.map(number => number.toExponential(4)),
  fc.integer({ min: 1000, max: 999_999 }).map(number => (number / 1000).toFixed(3)),
  fc.integer().map(number => `"${String(number / 100).replace('.', ',')}"`),
  fc.constantFrom('true', 'FALSE', 'True'),
  iso.map(text => text.slice(0, 10)),
  iso.map(text => text.slice(0, 19).replace('T', ' ')),
  fc.tuple(iso, fc.constantFrom('Z', '123Z', '+05:30', '1-08', '+0100')).map(([text, end]) => text.slice(0, -1) + end),
  fc.string({ unit: fc.constantFrom(...`a,;"\r\n '=é§`) }).map(text => `"${text.replaceAll('"', '""')}"`),
]
const ODD = [
  '',
  '""',
  ' ',
  'NA',
  '-0',
  '007',
  '1.',
  '.5',
  '1e5',
  '1e+400',
  'inf',
  ' 7 ',
  '"7" ',
  '1.234,5',
  'a"b',
  '"a"b',
  '¢',
  '2023-02-29',
  '0000-01-01',
  '31.01.2024',
  '2024-01-01T24:00:00',
  '2024-01-01T00:00:00.1234567Z',
  '9223372036854775808',
  '0.10000000000000001',
  "'=1",
]
const TYPES = [{ type: 'int32' }, { type: 'double' }, { type: 'string' }, { type: 'timestamp', unit: 'ms', utc: true }]

test('both parsers give the same result', async () => {
  const file = fc.record({
    families: fc.array(fc.nat(FAMILIES.length - 1), { minLength: 1, maxLength: 4 }),
    odd: fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.constantFrom(...ODD)), { maxLength: 3 }),
    delimiter: fc.constantFrom(',', ';', '§', ', '),
    lineEnd: fc.constantFrom('\n', '\r\n', '\r', '\n\n'),
    given: fc.option(fc.constantFrom(...TYPES), { freq: 2 }),
    options: fc.record({ keepEmptyRows: fc.boolean(), nullValues: fc.constant(['007', 'a']) }, { requiredKeys: [] }),
  })
  const pools = FAMILIES.map(family => fc.sample(family, { seed: 3, numRuns: 400 }))
  let convertedCount = 0
  for (const { families, odd, delimiter, lineEnd, given, options } of fc.sample(file, { seed: 4, numRuns: 120 })) {
    const rows = Array.from({ length: 400 }, (_, row) => families.map(family => pools[family][row]))
    for (const [row, column, cell] of odd) rows[399 - (row % 400)][Math.min(column, families.length)] = cell
    // A long first row fills the first block, whose cells are all left to TypeScript.
    const lines = [families.map((_, column) => `c${column}`), ...rows].map((row, index) =>
      [...row.slice(0, 1), index === 1 ? 'x'.repeat(3900) : index === 0 ? 'pad' : '', ...row.slice(1)].join(delimiter),
    )
    const schema = given ? { fields: [{ name: 'c0', nullable: true, ...given }] } : undefined
    if ((await agreed(lines.join(lineEnd), { ...options, schema, delimiter: delimiter[0] })).rows) convertedCount++
  }
  expect(convertedCount).toBeGreaterThan(40)
}, 60_000)

test('a double is the one that JavaScript reads', async () => {
  const numbers = fc.sample(double, { seed: 5, numRuns: 20_000 }).filter(number => Math.abs(number) < 2 ** 53)
  const { rows } = await outcome(['a', ...numbers].join('\n'), { backend: 'native' })
  expect(rows.map(row => row.a)).toEqual(numbers.map(number => Number(String(number))))
})

test('digits that a double would lose make a decimal, however far down', async () => {
  const usual = `a\n0.5\n${'1.5\n'.repeat(1100)}`
  for (const number of fc.sample(fc.nat(), { seed: 6, numRuns: 60 }).map(whole => 1 + (whole % 8999) / 1001)) {
    const cell = number.toFixed(16).replace(/.$/, digit => (+digit % 9) + 1)
    const { schema } = await outcome(`${usual}1.0000000000000000\n${cell}`, { backend: 'native' })
    expect(schema.fields[0].type, cell).toBe(String(Number(cell)) === cell ? 'double' : 'decimal')
  }
})

test('a block ends where a row does', () => {
  const cell = fc.oneof(FAMILIES.at(-1), fc.constantFrom('', 'a', 'a"', 'b""', '"\n"', '""'))
  const rows = fc.sample(fc.array(cell, { minLength: 1, maxLength: 3 }), { seed: 7, numRuns: 1500 })
  for (const [separator, skipsSpaces] of [
    [',', false],
    [', ', true],
  ]) {
    const text = Buffer.from(rows.map(row => `${row.join(separator)}\n`).join(''))
    const syntax = { delimiter: Buffer.from(','), skipsSpaces }
    for (const scanner = new RowScanner(text, syntax); scanner.at < text.length; ) {
      const start = scanner.at
      expect(scanner.next(3)).toBe(true)
      expect(lastRowEnd(text.subarray(0, scanner.at - 1), syntax)).toBe(start)
    }
  }
})
