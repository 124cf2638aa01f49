import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { openDataset, readRows, Timestamp } from '../../ts/index.ts'
import { BACKENDS, scratchFolder } from '../support/files.js'

const SCRIPT = fileURLToPath(new URL('spark_calendar.py', import.meta.url))
const WRITTEN = ['int96', 'micros', 'millis', 'only-int96', 'only-dates', 'micros-unmarked', 'corrected']
const DAY_MS = 86_400_000

const path = scratchFolder()
/** Each row starts with its id, its day as a count, and its time as microseconds in text. */
let spark

const daysOf = day => day && day.getTime() / DAY_MS
const microsOf = at => at && String(at.epochNanoseconds / 1000n)
const fileOf = name =>
  path(`written/${name}/${readdirSync(path(`written/${name}`)).find(file => file.endsWith('.parquet'))}`)

/** Filters around the values of `row`, each with the ids of those of Spark's `rows` that pass. */
function filtersAround([, day, micros], rows) {
  const columns = [
    ['day', 1, day, () => new Date(day * DAY_MS)],
    ['at', 2, micros, () => new Timestamp(BigInt(micros) * 1000n, 'us', true)],
  ]
  const operators = { $eq: (a, b) => a === b, $lt: (a, b) => a < b, $gt: (a, b) => a > b }
  return columns
    .filter(([, , value]) => value !== null)
    .flatMap(([name, index, value, operand]) =>
      Object.entries(operators).map(([operator, passes]) => [
        { [name]: { [operator]: operand() } },
        rows.filter(row => row[index] !== null && passes(BigInt(row[index]), BigInt(value))).map(([id]) => id),
      ]),
    )
}

const idsIn = rows => rows.map(({ id }) => id).sort((a, b) => a - b)

beforeAll(async () => {
  await promisify(execFile)(PYTHON, [SCRIPT, path('')])
  spark = JSON.parse(readFileSync(path('answers.json'), 'utf8'))
})

describe('a file for each time zone', () => {
  test('has the values that Spark reads', async () => {
    const table = await (await openDataset(path('zones'))).read()
    const ours = new Map(table.toRows().map(({ id, day, at, zone }) => [id, [id, daysOf(day), microsOf(at), zone]]))
    expect(new Set(spark.zones.map(row => row[3])).size).toBeGreaterThan(600)
    expect(ours.size).toBe(spark.zones.length)
    const differing = spark.zones.filter(row => String(row) !== String(ours.get(row[0])))
    expect(differing.map(row => `Spark ${row}, ours ${ours.get(row[0])}`)).toEqual([])
  })

  test.each(['UTC', 'America/Juneau', 'Asia/Manila', 'Asia/Kolkata', 'Pacific/Apia'])(
    'is filtered by those values in %s',
    async zone => {
      const rows = spark.zones.filter(row => row[3] === zone)
      const bytes = readFileSync(path(`zones/${Math.floor(rows[0][0] / 1000)}.parquet`))
      for (const [filter, ids] of rows.slice(0, 130).flatMap(row => filtersAround(row, rows)))
        expect(idsIn(await readRows(bytes, { filter, columns: ['id'] })), JSON.stringify(filter)).toEqual(ids)
    },
  )
})

describe.each(BACKENDS)('files that Spark wrote, on %s', backend => {
  test.each(WRITTEN)('%s has the values that Spark reads', async name => {
    const rows = (await readRows(fileOf(name), { backend })).map(({ id, day, at, nested: [inner], local }) => [
      id,
      daysOf(day),
      microsOf(at),
      daysOf(inner.days[0]),
      microsOf(inner.times.get('at')),
      String(local).slice(0, 19).replace('T', ' '),
    ])
    expect(rows).toEqual(spark.written[name])
  })

  test('are filtered as one dataset', async () => {
    const dataset = await openDataset(WRITTEN.map(fileOf), { backend })
    const rows = WRITTEN.flatMap(name => spark.written[name])
    for (const [filter, ids] of rows.filter((_, index) => index % 997 === 0).flatMap(row => filtersAround(row, rows)))
      expect(idsIn((await dataset.read({ filter, columns: ['id'] })).toRows()), JSON.stringify(filter)).toEqual(ids)
  })
})
