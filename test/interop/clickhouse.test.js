// ClickHouse's own counters say what it skipped. Each way to skip is tried alone, and against a run with none.
import { writeFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { Decimal, defineSchema, t, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'
import { ask } from './judge.js'

const [GROUPS, GROUP_ROWS] = [10, 1000]
const ROWS = GROUPS * GROUP_ROWS
const WANTED_ROW = 4321
const DAY = 86_400_000

/** A type, its value for a number, and that value in SQL. The values rise with the numbers. */
const COLUMNS = {
  int32: [t.int32(), n => n - 5000, String],
  int64: [t.int64(), n => BigInt(n - 5000) << 40n, String],
  uint64: [t.uint64(), n => 2n ** 63n + BigInt(n - 4000), String],
  double: [t.double(), n => n / 4 - 1000, String],
  string: [t.string(), n => `é${String(n).padStart(5, '0')}`, value => `'${value}'`],
  date: [t.date(), n => new Date((n - 5000) * DAY), value => `toDate32('${value.toISOString().slice(0, 10)}')`],
  decimal: [t.decimal(18, 2), n => new Decimal(BigInt(n - 5000), 2), value => `toDecimal64('${value}', 2)`],
  timestamp: [
    t.timestamp('ms'),
    n => new Date(n * 1001),
    value => `fromUnixTimestamp64Milli(${value.getTime()}, 'UTC')`,
  ],
}
const names = Object.keys(COLUMNS)

const WAYS = ['filter', 'page_filter', 'bloom_filter', 'dictionary_filter']
const only = way => WAYS.map(each => `input_format_parquet_${each}_push_down = ${Number(each === way)}`).join(', ')

const scratch = scratchFolder()

/** Asks for the row with `WANTED_ROW`'s value in each column, in a file whose row `id` holds the number `numberAt(id)`. */
async function lookUp(file, numberAt, options) {
  const path = scratch(file)
  const byColumn = make => Object.fromEntries(names.map(name => [name, make(...COLUMNS[name])]))
  const data = { id: times(ROWS, id => id), ...byColumn((_, value) => times(ROWS, id => value(numberAt(id)))) }
  const schema = defineSchema({ id: t.int32(), ...byColumn(type => type) })
  await writeParquet(path, data, { schema, rowGroupRows: GROUP_ROWS, pageBytes: 1000, ...options })
  const queries = names.flatMap(name => {
    const select = `SELECT id FROM file('${path}') WHERE ${name} = ${COLUMNS[name][2](data[name][WANTED_ROW])}`
    return ['none', ...WAYS].map(way => [
      `${name} ${way}`,
      `${select} SETTINGS ${only(way)}, use_query_condition_cache = 0`,
    ])
  })
  writeFileSync(`${path}.queries.json`, JSON.stringify(Object.fromEntries(queries)))
  const answers = (await ask('clickhouse-skipping', [path]))(path)
  return (name, way) => answers[`${name} ${way}`]
}

const rows = [[WANTED_ROW]]

describe('ClickHouse skips by our statistics', () => {
  let run
  beforeAll(async () => {
    run = await lookUp('rising.parquet', id => id)
  })

  test.each(names)('row groups and pages of %s', name => {
    expect(run(name, 'none')).toMatchObject({ rows, ParquetReadRowGroups: GROUPS, ParquetPrunedPages: 0 })
    expect(run(name, 'filter')).toMatchObject({ rows, ParquetReadRowGroups: 1, ParquetPrunedRowGroups: GROUPS - 1 })
    expect(run(name, 'page_filter').rows).toEqual(rows)
    expect(run(name, 'page_filter').ParquetPrunedPages).toBeGreaterThan(GROUPS)
  })
})

describe('ClickHouse skips by our Bloom filters', () => {
  let run
  beforeAll(async () => {
    run = await lookUp('scattered.parquet', id => (id * 7919) % ROWS, { bloomFilters: names })
  })

  test.each(names)('and still finds the row of %s', name => {
    expect(run(name, 'bloom_filter').rows).toEqual(rows)
  })

  // ClickHouse consults no Bloom filter of the other types, in its own files either.
  test.each(['int32', 'int64', 'uint64', 'string'])('row groups of %s that statistics cannot exclude', name => {
    expect(run(name, 'filter')).toMatchObject({ rows, ParquetPrunedRowGroups: 0 })
    // One false positive is allowed.
    expect(run(name, 'bloom_filter').ParquetBloomFilterPrunedRowGroups).toBeGreaterThanOrEqual(GROUPS - 2)
  })
})
