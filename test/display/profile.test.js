import { beforeAll, expect, test } from 'vitest'
import { bytesToProfile, profileColumn, targetsOf } from '../../ts/display/profile/index.ts'
import { toText } from '../../ts/display/values.ts'
import { encodeParquet, openParquet } from '../../ts/index.ts'
import { copyTo, query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
let file
beforeAll(async () => {
  await query(`CREATE TABLE made AS SELECT i::INT AS id, nullif(i % 97, 3)::INT - 40 AS n, 9007199254740993 + i % 50 AS big,
    CASE i % 50 WHEN 0 THEN 'NaN' WHEN 1 THEN 'inf' WHEN 2 THEN '-inf' WHEN 3 THEN NULL ELSE (i % 700) / 10 - 3 END::DOUBLE AS x,
    (i / 7)::DECIMAL(30, 3) AS price, DATE '1969-01-01' + (i % 900)::INT AS day,
    TIMESTAMP '2024-03-01' + to_seconds(i * 13) AS ts, TIME '01:00' + to_seconds(i) AS clock,
    nullif('s' || floor(sqrt(i)), 's3.0') AS s, i % 3 = 0 AS ok, NULL::INT AS blank,
    CASE WHEN i % 5 > 0 THEN {zip: i % 31} END AS place,
    CASE WHEN i % 9 > 0 THEN [{sku: nullif(j, 2), qty: 1} FOR j IN range(i % 15)] END AS items, MAP {'a': i % 2} AS attrs
    FROM range(5000) t(i)`)
  file = await openParquet(await copyTo(scratch('rows.parquet'), 'FROM made', 'ROW_GROUP_SIZE 2048'))
  return () => file.close()
})

const SQL = {
  items: 'len(items)',
  'items[].sku': 'unnest([e.sku FOR e IN items])',
  attrs: 'cardinality(attrs)::INT',
  'attrs[].value': 'unnest(map_values(attrs))',
}

async function expectAsDuckDb(profile, where = 'true') {
  const from = `(SELECT ${SQL[profile.column] ?? profile.column} AS v FROM made WHERE ${where})`
  const literal = value => `'${toText(value, profile.field)}'`
  const count = async test => Number((await query(`SELECT count(*) AS n FROM ${from} WHERE ${test}`))[0].n)
  const ordered = profile.nans === undefined ? 'true' : 'NOT isnan(v)'
  expect([profile.values, profile.nulls]).toEqual([await count('v IS NOT NULL'), await count('v IS NULL')])
  const [{ distinct, bounds }] = await query(`SELECT count(DISTINCT v)::INT AS distinct,
    min(v) = ${literal(profile.min)} AND max(v) FILTER (${ordered}) = ${literal(profile.max)} AS bounds FROM ${from}`)
  expect(bounds).toBe(true)
  expect(Math.abs(profile.distinct - distinct)).toBeLessThanOrEqual(profile.isDistinctApproximate ? distinct / 50 : 0)
  if (profile.nans !== undefined)
    expect([profile.nans, profile.infinities]).toEqual([await count('isnan(v)'), await count('isinf(v)')])
  if (profile.commonest) {
    const top = await query(
      `SELECT v::TEXT AS value, count(*)::INT AS count FROM ${from} WHERE v IS NOT NULL GROUP BY v ORDER BY 2 DESC, v LIMIT 10`,
    )
    expect(profile.commonest.map(({ value, count }) => ({ value: `${value}`, count }))).toEqual(top)
  }
  if (!profile.histogram) return
  for (const bin of profile.histogram)
    expect(bin.count).toBe(await count(`v >= ${literal(bin.from)} AND v < ${literal(bin.to)}`))
  const binned = profile.histogram.reduce((sum, bin) => sum + bin.count, 0)
  expect(binned + (profile.nans ?? 0) + (profile.infinities ?? 0)).toBe(profile.values)
}

const BINNED = ['n', 'big', 'x', 'price', 'day', 'ts', 'clock', 'place.zip', 'items', 'items[].sku']

test.each([...BINNED, 's', 'ok', 'attrs', 'attrs[].value'])('the profile of %s is what DuckDB finds', async column => {
  const profile = await profileColumn(file, column)
  expect(profile).toMatchObject({ column, rows: 5000 })
  expect(profile).toHaveProperty(BINNED.includes(column) ? 'histogram' : 'commonest')
  expect(profile.isDistinctApproximate).toBeUndefined()
  await expectAsDuckDb(profile)
  await expectAsDuckDb(await profileColumn(file, column, { filter: { id: { $gte: 3000 } } }), 'id >= 3000')
})

test.each(['x', 'price', 'ts', 's'])('past its memory, only the distinct values of %s are estimated', async column => {
  const profile = await profileColumn(file, column, { memoryBytes: 1000 })
  expect(profile.isDistinctApproximate).toBe(true)
  await expectAsDuckDb(profile)
})

test('no rows, no values, and values without an order', async () => {
  for (const { name } of targetsOf(file.schema))
    expect(await profileColumn(file, name, { filter: { id: -1 } })).toMatchObject({ rows: 0, values: 0, nulls: 0 })
  const blank = await profileColumn(file, 'blank')
  expect([blank.nulls, blank.distinct, blank.min, blank.commonest]).toEqual([5000, 0, undefined, []])
  expect(await profileColumn(file, 'place')).toMatchObject({ describes: 'nothing', nulls: 1000, values: 4000 })
})

test.each([
  [index => (index - 10) * 1.79e307],
  [index => index * Number.MIN_VALUE],
  [index => 1 + index * Number.EPSILON],
  [index => index / 10],
])('every float has a bin (%#)', async make => {
  const x = Float64Array.from({ length: 21 }, (_, index) => make(index))
  const { histogram } = await profileColumn(await openParquet(await encodeParquet({ x })), 'x')
  for (const { from, to, count } of histogram) expect(count).toBe(x.filter(value => value >= from && value < to).length)
  expect(histogram.reduce((sum, bin) => sum + bin.count, 0)).toBe(21)
})

test('it tells its cost and its progress, and can be stopped', async () => {
  const chunks = file.metadata.rowGroups.map(group => group.columns.find(chunk => chunk.path[0] === 'price'))
  expect(await bytesToProfile(file, 'price')).toBe(chunks.reduce((sum, chunk) => sum + chunk.compressedBytes, 0))
  let last
  await profileColumn(file, 'price', { onProgress: progress => (last = progress) })
  expect(last).toMatchObject({ rowsRead: 5000, totalRows: 5000 })
  await expect(profileColumn(file, 'price', { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' })
  await expect(profileColumn(file, 'prise')).rejects.toThrow('Did you mean "price"?')
})
