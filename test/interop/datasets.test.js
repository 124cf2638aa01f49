import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { Decimal, defineSchema, openDataset, t, writeDataset, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const SCRIPT = fileURLToPath(new URL('datasets.py', import.meta.url))
const COUNTRIES = ['DE', 'a/b=c', 'São Tomé 日本', '50% + 1: "x"?', '..', '007', null]
const DAYS = [new Date('1969-12-31'), new Date('2024-02-29'), null]

const schema = defineSchema({
  id: t.int32(),
  quantity: t.optional(t.int32()),
  price: t.optional(t.decimal(9, 2)),
  total: t.decimal(30, 4),
  shipped: t.date(),
  tags: t.optional(t.list(t.optional(t.string()))),
  address: t.optional(t.struct({ city: t.string(), lines: t.list(t.struct({ number: t.int32() })) })),
  country: t.optional(t.string()),
  day: t.optional(t.date()),
})

const ROWS = times(420, id => ({
  id,
  quantity: id % 11 === 0 ? null : (id % 13) - 3,
  price: id % 5 === 0 ? null : new Decimal(BigInt(id * 7 - 1000), 2),
  total: new Decimal(BigInt(id - 200) * 10n ** 24n + 12_345n, 4),
  shipped: new Date((id - 100) * 86_400_000),
  tags: [null, [], ['a', null, `tag ${id}`], ['b']][id % 4],
  address: id % 8 === 0 ? null : { city: `city ${id % 2}`, lines: times(id % 4, number => ({ number })) },
  country: COUNTRIES[id % COUNTRIES.length],
  day: DAYS[id % DAYS.length],
}))
const FILTERED = ROWS.filter(({ country, id }) => country === 'a/b=c' && id >= 100)

const measures = defineSchema({ id: t.int32(), ticks: t.int64(), level: t.double(), key: t.string() })
const MEASURES = times(5000, id => ({ id, ticks: id * 1001, level: Math.sqrt(id), key: `key/${100_000 + id}` }))
const ENCODINGS = {
  default: undefined,
  delta: { id: 'delta', ticks: 'delta', key: 'delta' },
  split: { id: 'byte-stream-split', ticks: 'byte-stream-split', level: 'byte-stream-split' },
}

const scratch = scratchFolder()
const byId = rows => rows.toSorted((a, b) => a.id - b.id)
/** In the spelling of datasets.py. */
const asJson = rows => JSON.parse(JSON.stringify(rows).replaceAll('T00:00:00.000Z', ''))
const readSorted = async (name, options) => byId((await (await openDataset(scratch(name))).read(options)).toRows())

async function ask(engine) {
  await promisify(execFile)(PYTHON, ['-B', SCRIPT, engine, scratch('')], { maxBuffer: 2 ** 26 })
  return JSON.parse(readFileSync(scratch(`${engine}.json`), 'utf8'))
}

const answers = {}

beforeAll(async () => {
  await writeDataset(scratch('ours'), ROWS, { schema, partitionBy: ['country', 'day'], rowGroupRows: 8 })
  await writeParquet(scratch('plain.parquet'), ROWS, { schema })
  mkdirSync(scratch('encodings'))
  for (const [name, encodings] of Object.entries(ENCODINGS)) {
    await writeParquet(scratch(`encodings/${name}.parquet`), MEASURES, { schema: measures, encodings })
  }
  answers.pyarrow = await ask('pyarrow')
  answers.spark = await ask('spark')
})

describe.each(['pyarrow', 'spark'])('%s', engine => {
  test('reads our partitions, whole and filtered', () => {
    expect(byId(answers[engine].rows)).toEqual(asJson(ROWS))
    expect(byId(answers[engine].filtered)).toEqual(asJson(FILTERED))
  })

  test('writes partitions that we read, whole and filtered', async () => {
    expect(await readSorted(engine)).toEqual(ROWS)
    expect(await readSorted(engine, { filter: { country: 'a/b=c', id: { $gte: 100 } } })).toEqual(FILTERED)
  })
})

test("pyarrow's _metadata gives the rows, and spares the files that it rules out", async () => {
  expect(await readSorted('pyarrow/_metadata')).toEqual(ROWS)
  const dataset = await openDataset(scratch('pyarrow/_metadata'))
  expect((await dataset.read({ filter: { id: 0 } })).toRows()).toEqual([ROWS[0]])
  expect(dataset.files.filter(file => file.byteLength !== undefined)).toHaveLength(1)
})

describe('Spark', () => {
  test('pushes filters down to folders and to files', () => {
    expect(answers.spark.plan).toMatch(/PartitionFilters: \[[^\]]*\(country#\d+ = a\/b=c\)/)
    expect(answers.spark.plan).toMatch(/PushedFilters: \[[^\]]*GreaterThanOrEqual\(id,100\)/)
  })

  test('loses no row by our bounds of decimals and nested strings', () => {
    const expected = ROWS.filter(
      ({ day, price, address }) => day === DAYS[0] && price?.unscaled < -150n && address?.city === 'city 1',
    )
    expect(expected).not.toHaveLength(0)
    expect(byId(answers.spark.bounded)).toEqual(asJson(expected))
  })

  test.each(Object.keys(ENCODINGS))('reads the %s encodings', name => {
    expect(answers.spark.encodings[name]).toEqual(MEASURES)
  })

  test('hands splits to the Node tasks of the example', () => {
    const totals = new Map()
    for (const { country, quantity } of ROWS) {
      if (quantity > 0) totals.set(country, (totals.get(country) ?? 0) + quantity)
    }
    expect(new Map(answers.spark.totals)).toEqual(totals)
  })
})
