import { readFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { PassThrough } from 'node:stream'
import { text as textOf } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { WRITERS } from '../../ts/convert/print/index.ts'
import { PrintJobs } from '../../ts/convert/print/job.ts'
import { loadTextKernels } from '../../ts/convert/text-kernels.ts'
import { addGuard, removeGuard } from '../../ts/display/formula-guard.ts'
import { defineSchema, encodeParquet, t } from '../../ts/index.ts'
import { Table } from '../../ts/table/table.ts'
import { failureOf, scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'
import { PRIMITIVES, randomChunk, randomField, randomText } from '../support/random-chunks.js'

const scratch = scratchFolder()
const STRING = { name: 's', type: 'string', physicalType: 'BYTE_ARRAY' }
const whole = (length, contents) => ({ length, nullCount: 0, validity: null, ...contents })
const tableOf = (field, chunk) => new Table([field], [[chunk]], chunk.length, {}, {})

async function printed(format, tables, options) {
  const [parts, notes] = [[], []]
  for await (const part of WRITERS[format](tables[0].schema, tables, { ...options, notes }))
    parts.push(Buffer.from(part))
  return { text: String(Buffer.concat(parts)), notes, partSizes: parts.map(part => part.length) }
}

async function expectAgreement(format, tables, options, label) {
  const { text, notes } = await printed(format, tables, { ...options, backend: 'ts' })
  const native = await printed(format, tables, { ...options, backend: 'native' })
  if (native.text !== text) expect(native.text.split('\n'), label).toEqual(text.split('\n'))
  expect(native.notes, label).toEqual(notes)
  return native
}

test('the addon prints what TypeScript prints, for tables of any shape', async () => {
  for (let seed = 0; seed < 400; seed++) {
    const random = new Random(seed)
    const fields = times(random.between(0, 5), index => randomField(random, `${randomText(random)}:${index}`))
    const options = random.chance(0.2) ? { string: 'bytes', decimal: 'number', timestamp: 'date' } : {}
    const tables = times(random.between(1, 2), () => {
      const rowCount = random.skewed(0, 100)
      const chunks = fields.map(field => {
        const cut = random.between(0, rowCount)
        return [cut, rowCount - cut].map(length => randomChunk(random, field, length))
      })
      return new Table(fields, chunks, rowCount, options, {})
    })
    const style = { raw: random.chance(0.2), delimiter: random.pick([undefined, undefined, ...'; |\x01.§']) }
    await expectAgreement(random.pick(['csv', 'tsv']), tables, style, `seed ${seed}`)
    const format = random.pick(['json', 'jsonl'])
    const { text } = await expectAgreement(format, tables, {}, `seed ${seed}`)
    const rows =
      format === 'json'
        ? JSON.parse(text)
        : text
            .split('\n')
            .slice(0, -1)
            .map(line => JSON.parse(line))
    expect(rows.length).toBe(tables.reduce((sum, table) => sum + table.numRows, 0))
  }
})

test('the addon itself spells every primitive type but the interval', async () => {
  const jobs = new PrintJobs(await loadTextKernels({ backend: 'native' }), { prefixes: [''], suffix: '\n' })
  for (const [seed, type] of PRIMITIVES.entries()) {
    const field = { name: 'a', ...type }
    // One that is declined leaves the rest of its job to TypeScript, so these are short.
    const mayDecline = field.type === 'time' || (field.type === 'decimal' && field.physicalType === 'BYTE_ARRAY')
    const random = new Random(seed)
    const chunks = times(mayDecline ? 50 : 1, () => randomChunk(random, field, mayDecline ? 10 : 2000))
    for (const format of ['csv', 'jsonl'])
      await expectAgreement(
        format,
        chunks.map(chunk => tableOf(field, chunk)),
        {},
        field.type,
      )
    const range = { columns: [tableOf(field, chunks[0]).column(0)], chunks: [chunks[0]], start: 0, end: 1 }
    expect(await jobs.print(range, 100)).toMatchObject({ rowCount: 1, isDeclined: false })
  }
})

test('doubles are spelt as JavaScript spells them', async () => {
  const random = new Random(1)
  const aroundPowers = times(2048, power => [-1n, 0n, 1n].map(step => (BigInt(power) << 52n) + step)).flat()
  const anyBits = BigUint64Array.from([...aroundPowers, ...times(50_000, () => random.bigBits(64))])
  const values = Float64Array.from([
    ...new Float64Array(anyBits.buffer),
    ...times(2000, index => index * Number.MIN_VALUE),
    ...times(640, power => [1, 5, 9.5, 1.2345].map(digits => Number(`${digits}e${power - 330}`))).flat(),
    ...times(50_000, () => Number(`${random.bigBits(random.between(1, 57))}e${random.between(-25, 10)}`)),
    ...times(5000, () => random.bits(30) * 2 ** random.between(-30, 60)),
  ])
  const table = tableOf(
    { name: 'a', type: 'double', physicalType: 'DOUBLE' },
    whole(values.length, { layout: 'fixed', stride: 1, values }),
  )
  const lines = (await printed('csv', [table], { backend: 'native' })).text.split('\n').slice(1)
  expect([...values].filter((value, index) => String(value) !== lines[index])).toEqual([])
})

test('the guard is on what a spreadsheet could compute, and always comes off', async () => {
  const harmless = ['-', '+', '=', '---', '+4930123', '+1 (555) 123-4567', '-2', '-1,5', '@handle', "'tis", "'-", 'a=1']
  const formulas = ['=1+1', '=A1', '+1+1', '-2+3', '+1-1', '@SUM(1)', '-x', ' =1', '\t=1', '\r=1', '\0=1', '＝1', "'=1"]
  expect(harmless.map(addGuard)).toEqual(harmless)
  expect(harmless.map(removeGuard)).toEqual(harmless)
  expect(formulas.map(addGuard)).toEqual(formulas.map(text => `'${text}`))
  const random = new Random(2)
  const texts = times(20_000, () => randomText(random))
  expect(texts.filter(text => removeGuard(addGuard(text)) !== text)).toEqual([])
  await expectAgreement(
    'csv',
    times(20, () => tableOf(STRING, randomChunk(random, STRING, 1000))),
  )
})

test.each(['native', 'ts'])('changes are counted, and controls escaped only for a terminal, on %s', async backend => {
  const bytes = await encodeParquet(['=1', '=1', '\x1b[0m', '', null, ' '].map(text => ({ '@a()': text })))
  const toFile = await convert(bytes, scratch('out.csv'), { backend })
  expect(readFileSync(scratch('out.csv'), 'utf8')).toBe(`'@a()\n'=1\n'=1\n\x1b[0m\n""\n\n" "\n`)
  expect(toFile.notes).toEqual([expect.stringContaining('3 cells')])
  const terminal = Object.assign(new PassThrough(), { isTTY: true })
  const [shown, { notes }] = await Promise.all([textOf(terminal), convert(bytes, terminal, { to: 'csv', backend })])
  expect(shown).toContain('\n\\u001b[0m\n')
  expect(notes[1]).toContain('terminal in 1 cell.')
  expect((await convert(bytes, scratch('out.csv'), { backend, raw: true })).notes).toEqual([])
})

test('a Variant is spelt beside common columns, with its guards counted once', async () => {
  const rows = times(3000, id => ({ long: 'x'.repeat(id < 2000 ? 1 : 4000), any: id % 2 ? '=1' : { id } }))
  const bytes = await encodeParquet(rows, { schema: defineSchema({ long: t.string(), any: t.variant() }) })
  for (const backend of ['native', 'ts'])
    expect((await convert(bytes, scratch(`${backend}.csv`), { backend })).notes[0]).toContain('1,500 cells')
  expect(readFileSync(scratch('native.csv')).equals(readFileSync(scratch('ts.csv')))).toBe(true)
})

function repeats(length, entryLength) {
  const values = new Uint8Array(entryLength).fill(97)
  const dictionary = whole(1, { layout: 'binary', offsets: Int32Array.of(0, entryLength), values })
  return whole(length, { layout: 'dictionary', dictionary, indices: new Uint8Array(length) })
}

test('long entries of a dictionary come in small parts', async () => {
  const { partSizes } = await expectAgreement('jsonl', [tableOf(STRING, repeats(100, 200_000))])
  expect(Math.max(...partSizes)).toBeLessThan(2 ** 21)
})

test.each(['native', 'ts'])('a row that would fill the memory is refused on %s', async backend => {
  const list = whole(1, { layout: 'list', offsets: Int32Array.of(0, 100_000), child: repeats(100_000, 2 ** 20) })
  const table = tableOf({ name: 'a', type: 'list', element: STRING }, list)
  expect((await failureOf(() => printed('jsonl', [table], { backend }))).code).toBe('LIMIT_EXCEEDED')
})

test('the rows before a failure are printed first', async () => {
  async function* tables() {
    yield tableOf(STRING, repeats(2, 1))
    throw new Error('damaged')
  }
  let text = ''
  const failure = await failureOf(async () => {
    for await (const part of WRITERS.csv({ fields: [STRING] }, tables(), { notes: [] })) text += Buffer.from(part)
  })
  expect([text, failure.message]).toEqual(['s\na\na\n', 'damaged'])
})

test('a sync that fails along the way fails the conversion, and keeps the old file', async () => {
  const path = scratch('synced.csv')
  const handle = await open(path, 'w')
  await handle.close()
  const datasync = vi.spyOn(Object.getPrototypeOf(handle), 'datasync').mockRejectedValueOnce(new Error('bad sector'))
  onTestFinished(() => datasync.mockRestore())
  const bytes = await encodeParquet(tableOf(STRING, repeats(400, 100_000)))
  expect((await failureOf(() => convert(bytes, path))).message).toContain('bad sector')
  expect(readFileSync(path).length).toBe(0)
})
