// The addon's way through JSON must give what TypeScript's gives: types, values, notes, bad lines and errors.
import { expect, test } from 'vitest'
import { blocksOf } from '../../ts/convert/json/blocks.ts'
import { jsonl } from '../../ts/convert/json/index.ts'
import { chunksOf, planColumns, planSurvey, scanBlock } from '../../ts/convert/json/kernel.ts'
import { parseRow } from '../../ts/convert/json/parse.ts'
import { Survey } from '../../ts/convert/json/shape.ts'
import { loadTextKernels } from '../../ts/convert/text-kernels.ts'
import { t } from '../../ts/index.ts'
import { resolveFields } from '../../ts/write/schema/fields.ts'
import { damaged, NUMBERS, randomLines } from '../support/json-rows.js'
import { Random, times } from '../support/random.js'

async function* chunked(text, chunkBytes = 2 ** 20) {
  const bytes = Buffer.from(text)
  for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes)
}

async function outcome(text, backend, { schema, setsAside, chunkBytes }) {
  const aside = []
  const setAside = setsAside ? async (_, line, bytes) => void aside.push([line, String(bytes)]) : undefined
  try {
    const rows = await jsonl.read(
      { open: () => chunked(text, chunkBytes) },
      { schema, setAside, options: { backend, schema } },
    )
    const values = []
    for await (const table of rows.batches) values.push(...table.toRows())
    return { schema: rows.schema, values, notes: rows.notes, aside }
  } catch (error) {
    if (error.name !== 'ParquetError') throw error
    return { error: error.message }
  }
}

async function expectSame(text, settings = {}) {
  const expected = await outcome(text, 'ts', settings)
  expect(await outcome(text, 'native', settings), text).toEqual(expected)
  return expected
}

const LEAVES = ['int8', 'uint8', 'int32', 'uint32', 'int64', 'uint64', 'float', 'double', 'string', 'json', 'variant']

/** A type near to the inferred one, which some of the values may not fit. */
function changed(random, field) {
  const base = { name: field.name, nullable: random.chance(0.9) }
  if (random.chance(0.2)) return { ...base, type: random.pick(LEAVES) }
  if (field.type === 'list') return { ...base, type: 'list', element: changed(random, field.element) }
  if (field.type !== 'struct') return { ...field, ...base }
  if (random.chance(0.3)) return { ...base, type: 'map', key: t.string(), value: changed(random, field.fields[0]) }
  return { ...base, type: 'struct', fields: field.fields.map(child => changed(random, child)) }
}

test('random rows, with and without a schema', async () => {
  const random = new Random(1)
  let converted = 0
  for (let run = 0; run < 150; run++) {
    const text = randomLines(random, random.between(1, 20)).join(random.pick(['\n', '\r\n', '\r', '\n \n']))
    const { schema } = await expectSame(text)
    if (!schema) continue
    const fields = schema.fields.filter(() => random.chance(0.5)).map(field => changed(random, field))
    const { values } = await expectSame(text, { schema: { fields }, setsAside: random.chance(0.7) })
    if (values?.length) converted++
  }
  expect(converted).toBeGreaterThan(60)
})

test('damaged rows, of which JSON.parse is the judge', async () => {
  const random = new Random(2)
  const isJson = line => {
    try {
      return !!JSON.parse(line.replace(/NaN|Infinity/g, ' 1 ').replaceAll('- 1', '1'))
    } catch {
      return false
    }
  }
  for (let run = 0; run < 100; run++) {
    const lines = ['{"a":null}', ...randomLines(random, 12).map(line => damaged(random, line))]
    await expectSame(lines.join('\n'))
    const { aside } = await expectSame(lines.join('\n'), { setsAside: true })
    const refused = new Set(aside.map(([, line]) => line))
    for (const line of lines.filter(line => line.trim())) {
      if (!isJson(line)) expect(refused).toContain(line)
      else if (refused.has(line)) expect(line).toMatch(/\\ud|"a":1,|N|Inf|(".*"\s*:).*\1/)
    }
  }
})

test('the addon takes regular rows itself', async () => {
  const kernels = await loadTextKernels({ backend: 'native' })
  const random = new Random(3)
  for (let run = 0; run < 50; run++) {
    const lines = ['{"a":null}', ...randomLines(random, 10)]
    const { value: block } = await blocksOf(chunked(lines.join('\n')), undefined, kernels).next()
    const survey = new Survey([])
    expect((await scanBlock(kernels, block, planSurvey(survey))).irregularLines).toBe(null)
    for (const line of lines) survey.addRow(parseRow(Buffer.from(line)))
    const fields = resolveFields(survey.root.fields())
    const plan = planColumns(fields, new Set(), survey)
    expect(chunksOf(fields, plan, await scanBlock(kernels, block, plan))).toHaveLength(fields.length)
  }
})

test.each(Object.keys(NUMBERS))('numbers of the sort %s, each in a column of its own', async sort => {
  const random = new Random(4)
  const texts = times(1000, () => NUMBERS[sort](random))
  const { schema, values } = await expectSame(`{${texts.map((text, index) => `"k${index}":${text}`)}}`)
  for (const [index, { name, type }] of schema.fields.entries())
    if (type === 'double') expect(values[0][name]).toBe(Number(texts[index]))
})

test.each([t.date(), ...['ms', 'us', 'ns'].map(unit => t.timestamp(unit))])('moments as %j', async type => {
  const random = new Random(5)
  const two = most => String(random.between(0, most)).padStart(2, '0')
  const zone = () => random.pick(['', 'Z', '+00', `-${two(24)}:${two(60)}`, '+0530'])
  const clock = () =>
    `${random.pick('T ')}${two(24)}:${two(60)}:${two(60)}${random.pick(['', '.5', '.123456', '.123456789'])}`
  const day = () =>
    `${random.pick(['0001', '1677', '1900', '1969', '2000', '2024', '2262', '9999'])}-${two(13)}-${two(31)}`
  const schema = { fields: [{ name: 'at', ...type }] }
  for (let run = 0; run < 200; run++)
    await expectSame(`{"at":"${day()}${type.type === 'date' ? '' : clock() + zone()}"}`, { schema })
})

test('rows read the same in an array and indented, wherever the chunks end', async () => {
  const random = new Random(6)
  for (let run = 0; run < 30; run++) {
    const lines = ['{"a":null}', ...randomLines(random, 5)]
    const lineEnd = random.pick(['\n', '\r\n', '\r'])
    const rows = lines.map(line => line.trim().replace(/^\{/, `{${lineEnd}`))
    const expected = await outcome(lines.join('\n'), 'ts', {})
    for (const text of [`[${rows.join(`,${lineEnd}`)}]`, rows.join(lineEnd)])
      expect(await outcome(text, 'native', { chunkBytes: random.between(1, 30) })).toEqual(expected)
  }
})
