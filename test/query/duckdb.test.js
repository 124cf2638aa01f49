// Seeded random questions, with DuckDB as the judge.
import { mkdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { openDataset, openParquet, writeParquet } from '../../ts/index.ts'
import { copyTo, query } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'

const inScratch = scratchFolder()
const ROWS = 6000

/** Each makes a value of `n`, a small number that differs from column to column. */
const COLUMNS = {
  flag: 'n % 2 = 0',
  tiny: '(n - 20)::TINYINT',
  word: '(n * 100000000)::UINTEGER',
  big: '((n - 20) * 12345678901234)::BIGINT',
  huge: '(n * 100000000000)::UBIGINT',
  single: "CASE n WHEN 1 THEN 'nan'::FLOAT WHEN 2 THEN '-0.0'::FLOAT WHEN 3 THEN 0 ELSE (n - 20) / 4 END::FLOAT",
  real: "CASE n WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN '-0.0'::DOUBLE WHEN 3 THEN 0 WHEN 4 THEN 'inf'::DOUBLE ELSE (n - 20) / 8 END",
  price: '((n - 20) * 1.01)::DECIMAL(9, 2)',
  amount: '((n - 20) * 1234567890123.001)::DECIMAL(18, 3)',
  wide: '((n - 20)::DECIMAL(38, 0) * 12345678901234567890123)::DECIMAL(30, 0)',
  word8: "['', 'a', 'ab', 'B', 'é', '😀', '\uffee'][n % 7 + 1]",
  text: 'md5((id // 2)::VARCHAR)',
  bytes: 'unhex(md5(n::VARCHAR)[1:2 * (n % 3)])',
  uid: 'md5(n::VARCHAR)::UUID',
  day: "DATE '1970-01-01' + ((n - 20) * 17)::INTEGER",
  stamp: "TIMESTAMP '1970-01-01' + to_seconds((n - 20) * 987654)",
  rising: 'id // 7',
}
const NAMES = Object.keys(COLUMNS)
const NUMBERS = ['tiny', 'word', 'big', 'huge', 'single', 'real', 'price', 'amount', 'wide', 'rising']

const columnOf = (name, index) =>
  `${name === 'rising' ? '' : `CASE WHEN hash(id, ${index}, 1) % 9 > 0 THEN`} ${COLUMNS[name].replaceAll(/\bn\b/g, `(hash(id, ${index}) % 41)::BIGINT`)}
   ${name === 'rising' ? '' : 'END'} AS ${name}`
const select = (names, from, to) =>
  `SELECT id, ${names.map(name => columnOf(name, NAMES.indexOf(name)))} FROM (SELECT range AS id FROM range(${from}, ${to}))`

const path = await copyTo(inScratch('all.parquet'), select(NAMES, 0, ROWS), 'ROW_GROUP_SIZE 2048')
const folder = inScratch('drifted')
mkdirSync(folder)
for (const [index, lacking] of [['price', 'word8'], [], ['real', 'stamp'], NAMES.slice(0, 3)].entries()) {
  const names = NAMES.filter(name => !lacking.includes(name))
  await copyTo(
    `${folder}/${index}.parquet`,
    select(index % 2 ? names : names.toReversed(), index * 1500, (index + 1) * 1500),
  )
}
const empty = await copyTo(inScratch('empty.parquet'), select(NAMES, 0, 0))

const SOURCES = {
  'a file': [`'${path}'`, () => openParquet(path)],
  'a drifted dataset': [`read_parquet('${folder}/*.parquet', union_by_name = true)`, () => openDataset(folder)],
  'an empty file': [`'${empty}'`, () => openParquet(empty)],
}

const FILTERS = [
  [undefined, 'true'],
  [undefined, 'true'],
  [{ tiny: { $gt: 5 } }, 'tiny > 5'],
  [{ rising: { $gte: 100, $lt: 700 } }, 'rising >= 100 AND rising < 700'],
  [{ id: { $lt: 0 } }, 'false'],
]

function orderOf(random, names) {
  const orderBy = times(random.between(1, 3), () => ({
    column: random.pick(names),
    descending: random.chance(0.5),
    nullsFirst: random.chance(0.5),
  }))
  const sql = orderBy.map(
    key => `${key.column} ${key.descending ? 'DESC' : 'ASC'} NULLS ${key.nullsFirst ? 'FIRST' : 'LAST'}`,
  )
  return { orderBy, sql }
}

function aggregateOf(random) {
  const keys = [...new Set(times(random.between(0, 3), () => random.pick(NAMES)))].map(name => [name, name, name])
  if (random.chance(0.3)) {
    const by = random.pick(['year', 'month', 'day', 'hour', 'minute'])
    const type = by === 'hour' || by === 'minute' ? 'TIMESTAMP' : 'DATE'
    keys.push(['period', { column: 'stamp', by, as: 'period' }, `date_trunc('${by}', stamp)::${type}`])
  }
  const values = times(random.between(1, 4), index => {
    const operator = random.pick(['count', 'countDistinct', 'sum', 'avg', 'min', 'max'])
    const column = random.pick(
      operator === 'sum' || operator === 'avg' ? NUMBERS : operator === 'count' ? ['*', ...NAMES] : NAMES,
    )
    const call = operator === 'countDistinct' ? `count(DISTINCT ${column})` : `${operator}(${column})`
    const isInteger = operator === 'sum' && ['tiny', 'word', 'big', 'huge', 'rising'].includes(column)
    return [`v${index}`, { [`$${operator}`]: column }, isInteger ? `${call}::BIGINT` : call, operator === 'avg']
  })
  return { keys, values }
}

describe.each(BACKENDS)('on %s', backend => {
  describe.each(Object.keys(SOURCES))('of %s', name => {
    const [from, open] = SOURCES[name]
    const seed = BACKENDS.indexOf(backend) + 10 * name.length
    const count = name === 'an empty file' ? 5 : 25

    test('aggregates agree', async () => {
      const [random, source] = [new Random(seed), await open()]
      for (let step = 0; step < count; step++) {
        const [{ keys, values }, [filter, where]] = [aggregateOf(random), random.pick(FILTERS)]
        const orderBy = keys.map(([key]) => key)
        const options = {
          filter,
          groupBy: keys.map(([, key]) => key),
          values: Object.fromEntries(values),
          orderBy,
          backend,
        }
        await writeParquet(inScratch('ours.parquet'), await source.aggregate(options))
        const columns = [...keys, ...values].map(([as, , sql]) => `${sql} AS ${as}`)
        const grouping = keys.length > 0 ? `GROUP BY ALL ORDER BY ${orderBy}` : ''
        const differences = [...keys, ...values].map(([as, , , isRounded]) => {
          const differs = `ours.${as} IS DISTINCT FROM theirs.${as}`
          return isRounded
            ? `(${differs} AND (abs(ours.${as} - theirs.${as}) <= 1e-12 * abs(theirs.${as}) AND isfinite(ours.${as} + theirs.${as})) IS NOT TRUE)`
            : differs
        })
        const wrong = await query(`
          WITH ours AS (SELECT *, true AS found FROM '${inScratch('ours.parquet')}'),
            theirs AS (SELECT ${columns}, true AS found FROM ${from} WHERE ${where} ${grouping})
          SELECT ours::VARCHAR AS ours, theirs::VARCHAR AS theirs FROM ours POSITIONAL JOIN theirs
          WHERE ours.found IS NULL OR theirs.found IS NULL OR ${differences.join(' OR ')} LIMIT 3`)
        expect(wrong, JSON.stringify(options)).toEqual([])
      }
      await source.close()
    })

    test('orders and counts agree', async () => {
      const [random, source] = [new Random(seed), await open()]
      for (let step = 0; step < count; step++) {
        const [{ orderBy, sql }, [filter, where]] = [
          orderOf(random, [...NAMES, 'rising', 'rising']),
          random.pick(FILTERS),
        ]
        const [offset, limit] = [random.pick([0, 0, 7, 2500]), random.pick([undefined, 1, 50, 50, 3000])]
        const options = {
          filter,
          orderBy,
          offset,
          limit,
          backend,
          sortBytes: random.pick([undefined, undefined, 2 ** 16]),
        }
        const expected = await query(
          `SELECT id FROM ${from} WHERE ${where} ORDER BY ${sql}, id LIMIT ${limit ?? ROWS} OFFSET ${offset}`,
        )
        const ids = (await source.read({ ...options, columns: ['id'] })).column('id').toArray()
        expect(ids.join(), JSON.stringify(options)).toBe(expected.map(row => row.id).join())
        expect(await source.count(options)).toBe(expected.length)
      }
      await source.close()
    })
  })
})
