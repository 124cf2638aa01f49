// Spark and deltalake read the Delta tables that we write, and write to them in turn.
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { compact, Decimal, deleteRows, Timestamp, vacuum, writeDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { actionsIn, filesIn, idsIn, rowsIn, versionCount, withIds } from '../tables/delta-writing.js'
import { startJudges } from './delta-judges.js'

const ENGINES = ['deltalake', 'Spark']
const ALL = 'SELECT * FROM $table ORDER BY id'
const scratch = scratchFolder()
let judges

beforeAll(() => {
  judges = startJudges(scratch('judges'))
})
afterAll(() => judges?.stop())

const time = (text, micros = 0n, utc = true) =>
  new Timestamp(BigInt(Date.parse(text)) * 10n ** 6n + micros * 1000n, 'us', utc)

/** Checks the ids against those given, and the whole rows against our own reading. */
async function expectRead(folder, ids, version, engines = ENGINES) {
  const ours = await rowsIn(folder, { version })
  expect(ours.map(row => Number(row.id))).toEqual(ids)
  for (const engine of engines)
    expect(await judges.query(engine, folder, ALL, version), `${engine}, ${version}`).toEqual(ours)
}

/** Leaves readers nothing but the last checkpoint and what follows it. */
function cleanLog(folder) {
  const log = join(folder, '_delta_log')
  const names = readdirSync(log).sort()
  const last = names.findLast(name => name.endsWith('.checkpoint.parquet')).slice(0, 20)
  for (const name of names) if (/^\d/.test(name) && (name < last || name.endsWith('.crc'))) rmSync(join(log, name))
}

test('both read every version of a table, and we read what they add', async () => {
  const folder = scratch('history')
  const [a, b] = [{ k: 'a b/c%20+é!$&(),;@~`' }, { k: null }]
  const steps = [
    [
      () =>
        writeDataset(folder, [...withIds([1n, 2n], a), ...withIds([3n], b)], { format: 'delta', partitionBy: ['k'] }),
      [1, 2, 3],
    ],
    [() => writeDataset(folder, withIds([4], { ...a, note: 'new' })), [1, 2, 3, 4]],
    [() => deleteRows(folder, { id: 2 }), [1, 3, 4]],
    [() => compact(folder), [1, 3, 4]],
    [() => writeDataset(folder, withIds([5], b), { overwrite: 'partitions' }), [1, 4, 5]],
    [() => judges.call('deltalake_append', folder, withIds([6, 7], a), 42), [1, 4, 5, 6, 7]],
    [() => judges.call('spark_run', folder, 'DELETE FROM $table WHERE id = 1'), [4, 5, 6, 7]],
    [() => writeDataset(folder, withIds([8], a), { replaceWhere: { id: { $gte: 7 } } }), [4, 5, 6, 8]],
    [() => judges.call('deltalake_call', folder, 'delete', 'id = 8'), [4, 5, 6]],
    [() => writeDataset(folder, [{ id: 9, ...b, 'a name': { x: [1] } }], { overwrite: true }), [9]],
    [() => writeDataset(folder, withIds([10], a)), [9, 10]],
  ]
  for (const [step] of steps) await step()
  expect(versionCount(folder)).toBe(steps.length)
  for (const [version, [, ids]] of steps.entries()) await expectRead(folder, ids, version)

  cleanLog(folder)
  await vacuum(folder, { retentionHours: 0, force: true })
  expect(filesIn(folder).filter(name => name.endsWith('.parquet'))).toHaveLength(2)
  expect(await judges.call('deltalake_call', folder, 'transaction_version', 'judge')).toBe(42)
  await judges.call('spark_run', folder, "INSERT INTO $table (id, k) VALUES (11, 'c')")
  await expectRead(folder, [9, 10, 11])
}, 300_000)

test('both read partition values of every type', async () => {
  const folder = scratch('keys')
  const keys = {
    text: ' x=y:ü#?',
    long: -(2n ** 63n),
    double: 1e21,
    flag: true,
    money: new Decimal(-150n, 2),
    day: new Date('1500-03-01'),
    moment: time('2024-03-01T10:00Z', 1n),
    clock: time('2024-03-01T00:00Z', 0n, false),
  }
  const rows = [
    { id: 1n, ...keys },
    { id: 2n, ...Object.fromEntries(Object.keys(keys).map(key => [key, null])) },
  ]
  await writeDataset(folder, rows, { format: 'delta', partitionBy: Object.keys(keys) })
  expect(await rowsIn(folder)).toEqual(rows)
  await expectRead(folder, [1, 2])
})

describe('statistics', () => {
  const folder = scratch('statistics')
  const LONG = 'z'.repeat(100)
  const ROWS = [
    {
      id: 1n,
      text: `${LONG}😀`,
      big: 2n ** 53n + 1n,
      real: Number.NaN,
      single: Math.fround(0.1),
      money: new Decimal(10n ** 30n + 1n, 2),
      moment: time('2024-03-01T10:00Z', 999n),
      clock: time('1969-12-31T23:59:59.999Z', 1n, false),
      nested: { n: 5n, list: [1n, null], map: new Map([['k', 'v']]) },
    },
    {
      id: 2n,
      text: 'a',
      big: 0n,
      real: 1,
      single: 1,
      money: new Decimal(1n, 2),
      moment: null,
      clock: null,
      nested: null,
    },
    {
      id: 3n,
      text: 'b',
      big: 1n,
      real: Number.POSITIVE_INFINITY,
      single: 2,
      money: null,
      moment: null,
      clock: null,
      nested: null,
    },
  ]
  const CONDITIONS = [
    [`text = '${LONG}😀'`, [1]],
    [`text > '${LONG}'`, [1]],
    ['big = 9007199254740993', [1]],
    ['real > 1e308', [1, 3]],
    ['single = CAST(0.1 AS FLOAT)', [1]],
    ["money >= CAST('10000000000000000000000000000.01' AS DECIMAL(38, 2))", [1]],
    ["moment > '2024-03-01T10:00:00.000998Z'", [1]],
    ["clock < '1969-12-31T23:59:59.999002'", [1]],
    ['nested.n = 5', [1]],
    ['nested.n IS NULL', [2, 3]],
    ['nested.list IS NOT NULL', [1]],
  ]

  beforeAll(async () => {
    const single = { id: [1n], single: new Float32Array(1) }
    await writeDataset(folder, single, { format: 'delta' })
    await deleteRows(folder, { id: 1 })
    await writeDataset(folder, ROWS.slice(0, 2))
    await writeDataset(folder, ROWS.slice(2))
  })

  test('both read the values', async () => {
    expect(await rowsIn(folder)).toEqual(ROWS)
    await expectRead(folder, [1, 2, 3])
  })

  test.each(ENGINES)('%s skips no file that has a match', async engine => {
    for (const [condition, ids] of CONDITIONS) {
      const rows = await judges.query(engine, folder, `SELECT id FROM $table WHERE ${condition} ORDER BY id`)
      expect
        .soft(
          rows.map(row => Number(row.id)),
          condition,
        )
        .toEqual(ids)
    }
  })

  test('Spark skips the others', async () => {
    const condition = "text > 'c' OR big > 1 OR single < 2 OR moment IS NOT NULL OR nested.n = 5"
    expect(await judges.call('spark_file_count', folder, condition)).toBe(1)
  })
})

test('Spark reads our variants', async () => {
  const folder = scratch('variants')
  const schema = { fields: [{ name: 'v', type: 'variant', nullable: true }] }
  await writeDataset(folder, [{ v: { a: [true, 'x'] } }], { format: 'delta', schema })
  expect(await judges.query('Spark', folder, 'SELECT to_json(v) AS v FROM $table')).toEqual([{ v: '{"a":[true,"x"]}' }])
})

test('we write to a table of Spark with many features', async () => {
  const folder = scratch('features')
  const properties = {
    'columnMapping.mode': 'name',
    enableDeletionVectors: true,
    enableInCommitTimestamps: true,
    enableRowTracking: true,
    enableChangeDataFeed: true,
    checkpointPolicy: 'v2',
    checkpointInterval: 5,
  }
  const list = Object.entries(properties).map(([name, value]) => `'delta.${name}' = '${value}'`)
  await judges.call(
    'spark_run',
    folder,
    `CREATE TABLE $table (id LONG NOT NULL, k STRING, at TIMESTAMP) USING delta PARTITIONED BY (k) TBLPROPERTIES (${list})`,
    "INSERT INTO $table SELECT id, IF(id < 4, 'a', 'b'), TIMESTAMP '2024-03-01' FROM range(1, 7, 1, 1)",
    'DELETE FROM $table WHERE id IN (1, 4)',
  )
  await writeDataset(folder, withIds([7], { k: 'a', more: { x: 1 } }))
  await deleteRows(folder, { id: 2 })
  expect(actionsIn(folder, 'remove')[0].deletionVector).toMatchObject({ cardinality: 1 })
  await writeDataset(folder, withIds([8], { k: 'c' }))
  const feed = `SELECT id, k, _change_type FROM table_changes('delta.\`${folder}\`', 3) ORDER BY _commit_version`
  expect((await judges.query('Spark', folder, feed)).map(Object.values)).toEqual([
    [7n, 'a', 'insert'],
    [2n, 'a', 'delete'],
    [8n, 'c', 'insert'],
  ])
  cleanLog(folder)
  await vacuum(folder, { retentionHours: 0, force: true })
  await expectRead(folder, [3, 5, 6, 7, 8])

  await compact(folder)
  await vacuum(folder, { retentionHours: 0, force: true })
  expect(filesIn(folder).filter(name => !name.startsWith('.'))).toHaveLength(3)
  await judges.call('spark_run', folder, "INSERT INTO $table (id, k) VALUES (9, 'a')")
  await expectRead(folder, [3, 5, 6, 7, 8, 9])
  const rowIds = await judges.query('Spark', folder, 'SELECT DISTINCT _metadata.row_id FROM $table')
  expect(rowIds).toHaveLength((await idsIn(folder)).length)
})
