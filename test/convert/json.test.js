import { expect, test } from 'vitest'
import { jsonl } from '../../ts/convert/json/index.ts'
import { WRITERS } from '../../ts/convert/print/index.ts'
import { defineSchema, t } from '../../ts/index.ts'
import { readAs, sampleTable, valuesOf, writeAs } from '../support/formats.js'

test.each([
  [['1', '9007199254740993'], 'int64', ['1', '9007199254740993']],
  [['1', '2', '0.5'], 'double', ['1', '2', '0.5']],
  [['9007199254740993', '0.5'], 'decimal', ['9007199254740993.0', '0.5']],
  [['9223372036854775808'], 'decimal', ['9223372036854775808']],
  [['0.12345678901234567890'], 'decimal', ['0.12345678901234567890']],
  [['0.5', 'NaN', 'Infinity', '-Infinity', '1e+30'], 'double', ['0.5', 'NaN', 'Infinity', '-Infinity', '1e+30']],
  [['1e300', '5e-324'], 'double', ['1e+300', '5e-324']],
  [['NaN', '9007199254740993'], 'json', ['"NaN"', '9007199254740993']],
  [['1e400', '1e-400'], 'json', ['1e400', '1e-400']],
  [['"01234"', '"2024-01-01"'], 'string', ['01234', '2024-01-01']],
  [['1', '"1"', '[1.50]'], 'json', ['1', '"1"', '[1.50]']],
  [['{}', 'null'], 'json', ['{}', 'null']],
])('%j becomes %s', async (texts, type, expected) => {
  const table = await readAs(jsonl, texts.map(text => `{"a":${text}}`).join('\n'))
  expect(table.schema.fields[0].type).toBe(type)
  expect(table.column('a').toArray().map(String)).toEqual(expected)
})

test('the last row can add keys and widen nested types', async () => {
  const table = await readAs(jsonl, `${'{"a":[{"x":1}]}\n'.repeat(20_000)}{"a":[{"x":-0,"y":true}],"constructor":"b"}`)
  expect(table.toRows().slice(-2)).toEqual([
    { a: [{ x: 1, y: null }], constructor: null },
    { a: [{ x: -0, y: true }], constructor: 'b' },
  ])
})

test('__proto__ is an ordinary key', async () => {
  expect(valuesOf(await readAs(jsonl, '{"__proto__":{"a":1}}'))).toEqual([[['__proto__', { a: 1n }]]])
})

test.each([
  '\ufeff{"a":"é],\\"\\\\"}\r\n\r\n  \n{"a":null}\r\n',
  '{"a":"é],\\"\\\\"}\r\r\ufeff{"a":null}\r',
  '{\n  "a": "é],\\"\\\\"\n}\n{\n  "a": null\n}',
  '\ufeff [\r\n {\n"a": "é],\\"\\\\"\n} , {"a":null}]\n',
])('%j reads the same wherever its chunks end', async text => {
  for (const chunkBytes of [1, 2, 5, 100])
    expect((await readAs(jsonl, text, { chunkBytes })).toRows()).toEqual([{ a: 'é],"\\' }, { a: null }])
})

test.each([
  ['{"a":1}\n\n{"a":}', /line 3 cannot be parsed/],
  ['{"a":1,"a":2}', /line 1.*Duplicate key/],
  ['{"a":1}\r\r\n{"a":1}\r{"a":01}', /line 4 cannot be parsed/],
  ['[{\n"a":1\n},\r\n{"a":\n1 2}]', /line 4 cannot be parsed/],
  ['{"a":"\\ud800"}', /line 1.*lone surrogate/],
  ['{"a":[1, ]}', /no comma after the last/],
  ["{'a': None}", /json.dumps/],
  ['{"a":1}\n5', /line 2 is not an object/],
  ['[{"a":1},\n{"a":', /line 2 ends before/],
  ['[{"a":1},\n]', /line 2 has a comma/],
  ['[{"a":1}]\n[]', /line 2 goes on/],
  [Buffer.from('{"a":"é"}', 'latin1'), /line 1 is not UTF-8/],
  ['', /no keys/],
])('%j is refused', (content, message) => expect(readAs(jsonl, content)).rejects.toThrow(message))

test('a schema overrides the columns that it names', async () => {
  const table = await readAs(jsonl, '{"a":1.10,"b":2}', { schema: defineSchema({ a: t.string() }) })
  expect(table.toRows()).toEqual([{ a: '1.10', b: 2n }])
})

test.each(['jsonl', 'json'])('%s reads back under its schema', async name => {
  const format = { ...jsonl, write: WRITERS[name] }
  const table = await sampleTable()
  expect((await readAs(format, await writeAs(format, [table]), { schema: table.schema })).toRows()).toEqual(
    table.toRows(),
  )
})
