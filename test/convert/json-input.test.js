// JSON through `convert` as a whole: late surprises, bad lines, schemas, and input at and past the limits.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { Decimal, defineSchema, readRows, readTable, Timestamp, t, writeParquet } from '../../ts/index.ts'
import { times } from '../support/random.js'

const folder = mkdtempSync(join(tmpdir(), 'json-input-'))
afterAll(() => rmSync(folder, { recursive: true }))
const [input, output, badLines] = ['in.jsonl', 'out.parquet', 'bad.txt'].map(name => join(folder, name))

const keys = (count, prefix, value = () => 1) => `{${times(count, index => `"${prefix}${index}":${value(index)}`)}}`

describe.each(['native', 'ts'])('%s', backend => {
  async function run(content, options) {
    writeFileSync(input, Array.isArray(content) ? content.join('\n') : content)
    const { schema, notes } = await convert(input, output, { backend, ...options })
    return { fields: schema.fields, notes, table: await readTable(output) }
  }

  test.each([
    ['{"n":0.5}', { n: 0.5 }],
    ['{"n":1,"late":true}', { n: 1n, late: true }],
    ['{"text":7}', { text: '7' }],
    ['{"empty":{"x":1}}', { empty: { x: 1n } }],
    ['{"none":[1]}', { none: [1n] }],
  ])('%s changes the types after the first megabytes', async (last, expected) => {
    const { table } = await run([
      ...Array(800).fill(`{"n":1,"empty":{},"none":null,"text":"${'x'.repeat(9000)}"}`),
      last,
    ])
    expect(table.numRows).toBe(801)
    expect(table.toRows().at(-1)).toMatchObject(expected)
  })

  test('lines are counted across blocks', async () => {
    const rows = Array(300).fill(`{"a":"${'x'.repeat(9000)}"}`)
    await expect(run(`${rows.join('\r\n')}\r\n{`)).rejects.toThrow(/line 301 .*badLines/)
    await expect(run(`[\n${rows.join('\n,\n')},\n{"a"}]`)).rejects.toThrow(/line 601 /)
  })

  test('bad lines are set aside as they were', async () => {
    const bad = ['{"a":2,"cut off', 'Traceback:', '{"a":3,"day":"soon"}', '{"a":4,"a":5}']
    const lines = ['{"a":1,"day":"2024-02-29"}', ...bad, '{"a":6}']
    const { table, notes } = await run(lines, { badLines, schema: defineSchema({ day: t.optional(t.date()) }) })
    expect(table.toRows()).toEqual([
      { a: 1n, day: new Date('2024-02-29') },
      { a: 6n, day: null },
    ])
    expect(readFileSync(badLines, 'utf8')).toBe(`${bad.join('\n')}\n`)
    expect(notes).toEqual([expect.stringMatching(/set aside: 4. The first, line 2, cannot be parsed/)])
  })

  test('the file of bad lines is neither the input nor the output, and serves many inputs', async () => {
    for (const path of [input, output]) await expect(run('{"a":1}', { badLines: path })).rejects.toThrow(/of their own/)
    const second = join(folder, 'second.jsonl')
    writeFileSync(input, '{"a":1}\none')
    writeFileSync(second, 'two\n{"a":0.5}')
    await convert([input, second], output, { backend, badLines, from: 'jsonl' })
    expect(readFileSync(badLines, 'utf8')).toBe('one\ntwo\n')
  })

  test('UTF-16 needs no option, and another encoding is named', async () => {
    const text = '\ufeff[{"a":"é"}]'
    for (const bytes of [Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()])
      expect((await run(bytes)).table.toRows()).toEqual([{ a: 'é' }])
    const { table } = await run(Buffer.from('{"a":"é"}', 'latin1'), { encoding: 'windows-1252' })
    expect(table.toRows()).toEqual([{ a: 'é' }])
  })

  test('a schema may name columns that no row has', async () => {
    const { table, notes } = await run('{"a":1}', { schema: defineSchema({ b: t.optional(t.list(t.int32())) }) })
    expect(table.toRows()).toEqual([{ a: 1n, b: null }])
    expect(notes).toEqual([expect.stringContaining('"b"')])
    await expect(run('{"a":1}', { schema: defineSchema({ b: t.int32() }) })).rejects.toThrow(/line 1 .*required/)
  })

  test('every type comes back under the schema of the original', async () => {
    const columns = {
      int8: [t.int8(), -128],
      uint32: [t.uint32(), 2 ** 32 - 1],
      uint64: [t.uint64(), 2n ** 64n - 1n],
      half: [t.float16(), 0.1],
      floats: [t.list(t.float()), [0.1, Number.NaN, -0, Number.NEGATIVE_INFINITY]],
      huge: [t.double(), 1e21],
      decimal: [t.decimal(9, 2), new Decimal(-5n, 2)],
      far: [t.date(), new Date('+012345-06-07')],
      time: [t.time('ms'), '23:59:59.999'],
      moment: [t.timestamp('ns'), new Timestamp(-1n, 'ns')],
      json: [t.list(t.json()), ['{"a": [1]}', '"text"', '12', 'null']],
      fixed: [{ type: 'binary', typeLength: 2 }, Uint8Array.of(1, 255)],
      choice: [{ type: 'enum' }, 'red'],
      category: [{ type: 'string', categorical: 'unordered' }, 'low'],
      took: [{ type: 'int64', duration: 's' }, 5n],
      interval: [t.interval(), { months: 1, days: 2, milliseconds: 3 }],
      variant: [t.variant(), { a: [1, 'b', null, 0.5, 1e300] }],
      byDay: [t.map(t.date(), t.list(t.binary())), new Map([[new Date(0), [Uint8Array.of(7)]]])],
      byName: [t.map(t.string(), t.struct({ at: t.time('us') })), new Map([['k', { at: '01:02:03' }]])],
    }
    const each = pick => Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, pick(column)]))
    const original = join(folder, 'original.parquet')
    await writeParquet(original, [each(([, value]) => value), {}], {
      schema: defineSchema(each(([type]) => t.optional(type))),
    })
    await convert(original, input)
    const { schema } = await convert(input, output, { backend, like: original })
    expect(schema).toEqual((await readTable(original)).schema)
    expect(await readRows(output)).toEqual(await readRows(original))
  })

  test('objects whose keys are data become JSON text', async () => {
    const twoLevels = times(60, row => `{"id":1,"a":{"b":{"k${row}":${keys(900, 'm')}}}}`)
    const { fields, notes, table } = await run(twoLevels)
    expect(fields[1].fields).toMatchObject([{ name: 'b', type: 'json' }])
    expect(notes).toEqual([expect.stringContaining('"a.b"')])
    expect(JSON.parse(table.toRows().at(-1).a.b).k59.m899).toBe(1)
    const sparse = await run(times(40_000, row => `{"a":{"k${row % 1000}":1}}`))
    expect(sparse.fields[0].type).toBe('json')
  })

  test('nesting that Parquet readers refuse becomes JSON text', async () => {
    const { table } = await run(`{"a":${'['.repeat(999)}${']'.repeat(999)}}`)
    expect(table.toRows().at(0).a.flat(99)).toEqual(['['.repeat(951) + ']'.repeat(951)])
  })

  test.each([
    ['keys that all differ', () => times(20_000, row => `{"k${row}":1}`), /past 10000 columns/],
    ['a very long key', () => `{"${'k'.repeat(2e6)}":1}`, /past 10000 columns/],
    ['rows with one of many keys', () => times(20_000, row => `{"k${row % 5000}":1}`), /nearly all/],
    ['deep nesting', () => `{"a":${'['.repeat(1e5)}`, /deeper than 1000/],
    ['too many values', () => `{"a":[${'[],'.repeat(2 ** 22)}0]}`, /more than 16777216 values/],
    [
      'too many nulls in a row',
      () => `{"a":[${keys(1000, 'k')}${',{}'.repeat(20_000)}],"b":"${'x'.repeat(1e6)}"}`,
      /more than 16777216 values/,
    ],
  ])('%s is refused', (_, content, message) =>
    expect(run(content())).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringMatching(message) }),
  )
})

test('a footer that a default read would refuse is not written', async () => {
  writeFileSync(input, `{"${'k'.repeat(9e5)}":1}${'\n{}'.repeat(400)}`)
  await expect(convert(input, output, { rowGroupRows: 1 })).rejects.toThrow(/footer may pass/)
})
