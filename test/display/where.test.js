import { beforeAll, describe, expect, test } from 'vitest'
import { ConditionError, conditionFor, parseCondition } from '../../ts/display/where/index.ts'
import { defineSchema, encodeParquet, openParquet, t } from '../../ts/index.ts'
import { copyTo, query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { Random } from '../support/random.js'

const scratch = scratchFolder()
const cycle = (type, values, step) =>
  `([${values}, NULL]::${type}[])[1 + (hash(range, ${step}) % ${values.length + 1})::INT]`

const LITERALS = {
  n: ['-1', '0', '2', '7'],
  big: ['9007199254740992', '9007199254740993', '-9223372036854775807'],
  x: ['-1.5', '0', '0.1', "'NaN'", "'Infinity'", "'-Infinity'"],
  price: ['0.10', '19.99', '-3'],
  s: ["''", "'DE'", "'de'", "'a%b'", "'a_b'", "'axb'", "'O''Brien'", "'é😀'", "'a.b\nab'"],
  day: ["DATE '2024-03-01'", "'1969-12-31'"],
  ts: ["TIMESTAMP '2024-03-01 08:00:00.000001'", "'2024-03-01 08:00:00'"],
  ok: ['true', 'false'],
  'place.city': ["'Bonn'", "'Rome'"],
}
const TYPES = {
  n: 'INT',
  big: 'BIGINT',
  x: 'DOUBLE',
  price: 'DECIMAL(9,2)',
  s: 'TEXT',
  day: 'DATE',
  ts: 'TIMESTAMP',
  ok: 'BOOL',
}

let path
let file
beforeAll(async () => {
  const columns = Object.entries(TYPES).map(
    ([name, type], step) =>
      `${cycle(
        type,
        LITERALS[name].map(value => `(${value})::${type}`),
        step,
      )} AS ${name}`,
  )
  const place = `CASE WHEN range % 7 > 0 THEN {city: ${cycle('TEXT', LITERALS['place.city'], 9)}} END AS place`
  await query(`CREATE TABLE made AS SELECT range::INT AS id, ${columns}, ${place}, [1] AS list FROM range(300)`)
  path = await copyTo(scratch('rows.parquet'), 'FROM made')
  file = await openParquet(path)
  return () => file.close()
})

const idsOf = async (text, from = file) =>
  (await from.read({ columns: ['id'], filter: parseCondition(text, from.schema) })).column(0).toArray()
const judged = async sql => (await query(`SELECT id FROM made WHERE ${sql} ORDER BY id`)).map(row => row.id)

function randomCondition(random, depth) {
  const inner = () => randomCondition(random, depth - 1)
  if (depth > 0 && random.chance(0.7))
    return random.pick([
      () => `not (${inner()})`,
      () => `(${inner()} OR ${inner()})`,
      () => `${inner()} and ${inner()}`,
      () => `${inner()} or ${inner()}`,
    ])()
  const name = random.pick(Object.keys(LITERALS))
  const value = () => random.pick(LITERALS[name])
  const not = random.pick(['', 'not '])
  const sign = random.pick(['=', '==', '!=', '<>', '<', '<=', '>', '>='])
  const bound = () => random.pick(LITERALS[name].filter(literal => literal !== "'NaN'"))
  const operand = /^(<|>)=?$/.test(sign) ? bound() : value()
  const pattern = Array.from({ length: random.between(0, 4) }, () =>
    random.pick(['%', '%', '_', 'a', 'b', 'D', 'e', '.', '!%', '!_', 'é']),
  ).join('')
  return random.pick([
    `${name} ${sign} ${operand}`,
    `${operand} ${sign} ${name}`,
    `${name} ${not}in (${value()}, ${random.chance(0.2) ? 'null' : value()})`,
    `${name} ${not}between ${bound()} and ${bound()}`,
    `${name} is ${not}null`,
    `s ${not}${random.pick(['like', 'ILIKE'])} '${pattern}' escape '!'`,
    random.pick([`${not}ok`, `ok is ${not}true`, `ok is ${not}false`]),
  ])
}

/** DuckDB puts NaN above every number, so these two tests must leave it out. */
const withUnorderedNaN = text => text.replace(/\bx >=? [^\s)]+|[^\s(]+ <=? x\b/g, '($& and not isnan(x))')

test('random conditions keep the rows that DuckDB keeps', async () => {
  const random = new Random(22)
  for (let run = 0; run < 600; run++) {
    const text = randomCondition(random, run % 4)
    expect(await idsOf(text), text).toEqual(await judged(withUnorderedNaN(text)))
  }
})

test.each([
  ['S = ‘DE’', "s = 'DE'"],
  ['s = ‘O’’Brien’', "s = 'O''Brien'"],
  ['s = "DE" && `n` ≥ 2', "s = 'DE' and n >= 2"],
  ['“DE” = “s”', "s = 'DE'"],
  ['WHERE day = 2024-03-01', "day = '2024-03-01'"],
  ["day = '2024/3/1'", "day = '2024-03-01'"],
  ['ts > 2024-03-01T09:00:00+01:00', "ts > '2024-03-01 08:00:00'"],
  ["n in ['2', +7, -.5]", 'n in (2, 7)'],
  ['x = nan', 'isnan(x)'],
  ['x is NaN', 'isnan(x)'],
  ['x is not nan', 'x is null or not isnan(x)'],
  ['not x <= 0', 'x > 0'],
  ['not x > 0', 'x <= 0 or isnan(x)'],
  ['Place."city" = \'Bonn\'', "place.city = 'Bonn'"],
  [' {"n": 2}', 'n = 2'],
])('%s', async (text, sql) => {
  const expected = await judged(sql)
  expect(expected.length).toBeGreaterThan(0)
  expect(await idsOf(text)).toEqual(expected)
})

test.each([
  ['n > 1 and prise < 2', 'prise', 'Did you mean "price"?'],
  ['s = DE', 'DE', 'single quotes'],
  ['s = 12', '12', 'single quotes'],
  ["s = 'DE", "'DE", 'never closed'],
  ['n = "big"', '"big"', 'is a column'],
  ['x > nan', 'nan', 'is nan'],
  ['n is nan', 'n', 'has no NaN'],
  ["s = E'\\x41'", '\\x', 'four hex digits'],
  ['n = null', 'null', 'is null'],
  ["day < '01/03/2024'", "'01/03/2024'", 'year first'],
  ["day < '2024-02-30'", "'2024-02-30'", 'a date'],
  ['n >', '', 'the condition ends'],
  ['n = 1 2', '2', '"and", "or" or the end'],
  ['n', 'n', 'not boolean'],
  ["n like '1%'", 'n', 'needs text'],
  ["lower(s) = 'a'", 'lower', 'no functions'],
  ['list.a = 1', 'list.a', '$some'],
  ['{"n":', '{"n":', 'not JSON'],
  [`${'('.repeat(1e5)}ok`, '(', 'deeper than 40'],
])('an error points at its place (%#)', (text, place, reason) => {
  const error = (() => {
    try {
      parseCondition(text, file.schema)
    } catch (thrown) {
      return thrown
    }
  })()
  expect(error).toBeInstanceOf(ConditionError)
  expect(error.message).toContain(reason)
  expect(text.slice(error.position, error.position + error.length)).toBe(place)
  expect(error.example).toBe("s = 'abc' and id > 100")
})

test('the deepest condition fits into a filter', async () => {
  const text = `${'n = 7 or ok and ('.repeat(40)}x > 0 or ok and s not like 'a%'${')'.repeat(40)}`
  expect(await idsOf(text)).toEqual(await judged(withUnorderedNaN(text)))
})

test("a comparison of floats is the filter's own, and so skips as much", () => {
  expect(parseCondition('x > 200', file.schema)).toEqual({ x: { $gt: 200 } })
  expect(parseCondition('200 <= x', file.schema)).toEqual({ x: { $gte: 200 } })
})

test('hex digits in quotes are neither taken for bytes nor for text', () => {
  const schema = defineSchema({ b: t.binary() })
  expect(() => parseCondition("b != '0xab'", schema)).toThrow('0xab without quotes for those bytes, or 0x30786162 for')
  expect(parseCondition("b = '0xab'", schema, { binary: 'string' })).toEqual({ b: '0xab' })
})

test('patterns become tests that can skip, and never backtrack', async () => {
  expect(parseCondition("s like 'ab%'", file.schema)).toEqual({ s: { $startsWith: 'ab' } })
  expect(parseCondition("s like '%%ab%'", file.schema)).toEqual({ s: { $contains: 'ab' } })
  expect(parseCondition("s like 'a_c'", file.schema).s.$startsWith).toBe('a')
  const long = await openParquet(await encodeParquet([{ id: 0, s: 'a'.repeat(5000) }]))
  expect(await idsOf(`s like '${'%a'.repeat(50)}%b'`, long)).toEqual([])
})

test('names that differ only in case must be spelt exactly, and paths reach into maps and Variants', async () => {
  const schema = defineSchema({
    id: t.int32(),
    ab: t.int32(),
    AB: t.int32(),
    m: t.map(t.string(), t.int32()),
    v: t.variant(),
  })
  const rows = [
    { id: 0, ab: 1, AB: 2, m: new Map([['k', 1]]), v: { a: 1 } },
    { id: 1, ab: 2, AB: 1, m: new Map([['k', 2]]), v: { a: 2 } },
    { id: 2, ab: 2, AB: 2, m: new Map(), v: {} },
  ]
  const odd = await openParquet(await encodeParquet(rows, { schema }))
  for (const text of ['AB = 1', 'm.k != 1', 'not v.a = 1', 'v.a > 1']) expect(await idsOf(text, odd), text).toEqual([1])
  expect(() => parseCondition('Ab = 1', odd.schema)).toThrow('several columns')
})

describe('conditionFor', () => {
  const CHARACTERS = [...'a\'"`’“\\\n\0 .%é😀\u202e$1']
  const textOf = random => Array.from({ length: random.between(0, 4) }, () => random.pick(CHARACTERS)).join('')
  const floatOf = random =>
    random.pick([Number.NaN, Infinity, -Infinity, 0.1, 1e-7, random.bits(15) / 7, -random.bits(9)])
  const momentOf = random => `${random.pick(['0001', '1969', '2024', '+012345'])}-0${random.between(1, 9)}-11`

  test.each([
    ['boolean', t.boolean(), random => random.chance(0.5)],
    ['int64', t.int64(), random => BigInt.asIntN(64, random.bigBits(64))],
    ['uint64', t.uint64(), random => 2n ** 64n - 1n - random.bigBits(3)],
    ['float16', t.float16(), floatOf],
    ['float', t.float(), floatOf],
    ['double', t.double(), random => floatOf(random) * random.pick([1, 1e300])],
    ['decimal', t.decimal(38, 20), random => `-1.${random.bigBits(60)}`],
    ['string', t.string(), textOf],
    ['binary', t.binary(), random => random.bytes(random.between(0, 3))],
    ['uuid', t.uuid(), random => `00000000-0000-0000-0000-00000000000${random.bits(3)}`],
    ['date', t.date(), momentOf],
    ['time', t.time('ns'), random => `23:59:59.${random.bits(20)}`],
    ['timestamp', t.timestamp('us', { utc: false }), random => `${momentOf(random)}T01:02:03.${random.bits(9)}`],
  ])('finds the rows with a value of type %s, under any name', async (_, type, make) => {
    const random = new Random(7)
    for (const name of ['not', 'null', '__proto__', 'e', 'date', textOf(random), textOf(random), textOf(random)]) {
      const rows = Array.from({ length: 8 }, (_, id) => ({ id, [name]: id === 3 ? null : make(random) }))
      const schema = defineSchema({ id: t.int32(), [name]: t.optional(type) })
      const made = await openParquet(await encodeParquet(rows, { schema }))
      const column = (await made.read()).column(name)
      const values = column.toArray()
      for (const value of values) {
        const text = conditionFor(name, value, column.field)
        expect(text).not.toMatch(/\p{Cc}/u)
        const same = [...values.keys()].filter(id => `${values[id]}` === `${value}`)
        expect(await idsOf(text, made), text).toEqual(same)
      }
    }
  })

  test('is plain where it can be, and undefined for a value with parts', () => {
    const [place, list] = file.schema.fields.slice(-2)
    expect(conditionFor(['place', 'city'], 'Bonn', place.fields[0])).toBe("place.city = 'Bonn'")
    expect(conditionFor('list', [1], list)).toBeUndefined()
    expect(conditionFor('list', null, list)).toBe('list is null')
  })
})
