import { describe, expect, test } from 'vitest'
import { defineSchema, encodeParquet, readRows, t } from '../../ts/index.ts'

const members = type => ({ value: t.optional(t.binary()), typed_value: t.optional(type) })
const variantOf = type => ({ ...t.struct({ metadata: t.binary(), ...members(type) }), annotation: 'variant' })

const ALLOWED = {
  ...Object.fromEntries(
    'boolean int8 int16 int32 int64 float double date binary string uuid'.split(' ').map(name => [name, t[name]()]),
  ),
  decimal: t.decimal(38, 2),
  time: t.time('us'),
  micros: t.timestamp('us'),
  nanos: t.timestamp('ns', { utc: false }),
}

const REFUSED = {
  ...Object.fromEntries(
    'uint8 uint16 uint32 uint64 float16 enum json bson interval geometry geography variant'
      .split(' ')
      .map(name => [name, t[name]()]),
  ),
  null: { type: 'null' },
  'fixed bytes': t.binary(4),
  'a wide decimal': t.decimal(39, 0),
  'a time in ms': t.time('ms'),
  'a time in ns': t.time('ns'),
  'a time in UTC': { ...t.time('us'), utc: true },
  'a timestamp in ms': t.timestamp('ms'),
  'a map': t.map(t.string(), t.string()),
  'a list of bare values': t.list(t.string()),
  'an object of bare values': t.struct({ id: t.int64() }),
  'an object of variants': t.struct({ id: t.variant() }),
  'a value of text': t.struct({ id: t.struct({ value: t.optional(t.string()) }) }),
}

describe.each([
  ['as a whole', variantOf, 'a'],
  ['in an object', type => variantOf(t.struct({ id: t.struct(members(type)) })), { id: 'a' }],
  ['in an array', type => variantOf(t.list(t.struct(members(type)))), ['a']],
  ['below a list', type => t.list(variantOf(type)), ['a']],
])('shredded %s', (_, place, v) => {
  const write = type => encodeParquet([{ v }], { schema: defineSchema({ v: place(type) }) })

  test.each(Object.entries(ALLOWED))('%s is read back', async (_, type) => {
    expect(await readRows(await write(type))).toEqual([{ v }])
  })

  test.each(Object.entries(REFUSED))('%s is refused', async (_, type) => {
    await expect(write(type)).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      column: expect.stringMatching(/^v/),
      message: expect.stringContaining('does not allow a variant'),
    })
  })
})
