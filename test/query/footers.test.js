// What footers and folder names answer or rule out. The results must be those of reading every row.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { defineSchema, encodeParquet, openDataset, openParquet, t, writeDataset, writeParquet } from '../../ts/index.ts'
import { statedDataset } from '../dataset/stated-list.js'
import { utf8Bytes } from '../support/columns.js'
import { copyTo, query } from '../support/duckdb.js'
import {
  BACKENDS,
  buildFile,
  fixture,
  group,
  int32,
  plainPage,
  primitive,
  requiredPage,
  scratchFolder,
  UTF8,
} from '../support/files.js'
import { Random, times } from '../support/random.js'

const inScratch = scratchFolder()
const open = async (data, options) => openParquet(await encodeParquet(data, { rowGroupRows: 100 }), options)
const ruleCounts = plan => {
  const counts = {}
  for (const { skippedBy = 'read' } of plan.rowGroups ?? plan.files.flatMap(file => file.plan?.rowGroups ?? []))
    counts[skippedBy] = (counts[skippedBy] ?? 0) + 1
  return counts
}

/** No footer has a sum, so asking for one makes every row group be read. */
async function byReading(source, options, summed = 'id') {
  const table = await source.aggregate({ ...options, values: { ...options.values, sum: { $sum: summed } } })
  return table.toRows().map(({ sum, ...row }) => row)
}

/** Each makes a value of `n`, which is the same throughout some row groups, and varies or is null in others. */
const COLUMNS = {
  flag: 'n % 2 = 0',
  tiny: '(n - 20)::TINYINT',
  word: '(n * 100000000)::UINTEGER',
  huge: '(n::UBIGINT * 400000000000000000)::UBIGINT',
  real: "CASE n WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN '-0.0'::DOUBLE WHEN 3 THEN 0 ELSE n / 8 END",
  single: '(n - 20)::FLOAT',
  price: '((n - 20) * 1.01)::DECIMAL(9, 2)',
  wide: '((n - 20)::DECIMAL(38, 0) * 12345678901234567890123)::DECIMAL(30, 0)',
  text: "['', 'a', 'é', '😀', repeat('long', 90), repeat('long', 91)][n % 6 + 1]",
  uid: 'md5(n::VARCHAR)::UUID',
  stamp: "TIMESTAMP '1970-01-01' + to_hours((n - 20) * 5)",
}
const NAMES = Object.keys(COLUMNS)
const columnOf = (name, index) => {
  const [ofGroup, ofRow] = [`hash(id // 2048, ${index})`, `hash(id, ${index})`]
  const n = `((${ofGroup} // 7 % 38 + CASE WHEN ${ofGroup} % 7 < 4 THEN 0 ELSE ${ofRow} % 3 END)::BIGINT)`
  const isNull = `${ofGroup} % 7 = 0 OR (${ofGroup} % 7 IN (3, 4) AND ${ofRow} % 5 = 0)`
  return `CASE WHEN NOT (${isNull}) THEN ${COLUMNS[name].replaceAll(/\bn\b/g, n)} END AS ${name}`
}
const select = (from, to) => `SELECT id, ${NAMES.map(columnOf)} FROM range(${from * 2048}, ${to * 2048}) t(id)`

const theirs = await copyTo(inScratch('theirs.parquet'), select(0, 12), 'ROW_GROUP_SIZE 2048')
const ours = inScratch('ours.parquet')
const original = await openParquet(theirs)
await writeParquet(ours, await original.read(), { rowGroupRows: 2048 })
await original.close()
const folder = inScratch('drifted')
const CHANGES = ['*', '* EXCLUDE (price)', '* REPLACE (tiny::BIGINT AS tiny, price::DECIMAL(12, 3) AS price)', '*']
for (const [index, part] of ['10', '9', '__HIVE_DEFAULT_PARTITION__', '-1'].entries()) {
  mkdirSync(`${folder}/part=${part}`, { recursive: true })
  const rows = `SELECT ${CHANGES[index]} FROM (${select(3 * index, 3 * index + 3)})`
  await copyTo(`${folder}/part=${part}/0.parquet`, rows, 'ROW_GROUP_SIZE 2048')
}
const inFolder = `read_parquet('${folder}/*/*.parquet', union_by_name = true, hive_types = {part: BIGINT})`

const FILTERS = [
  [undefined, 'true'],
  [undefined, 'true'],
  [{ id: { $gte: 3000, $lt: 20_000 } }, 'id >= 3000 AND id < 20000'],
  [{ $or: [{ tiny: { $gt: -5 } }, { flag: null }] }, 'tiny > -5 OR flag IS NULL'],
]

describe.each([
  ["DuckDB's file", `'${theirs}'`, () => openParquet(theirs), NAMES],
  ['our file', `'${theirs}'`, () => openParquet(ours), NAMES],
  ['a drifted dataset', inFolder, () => openDataset(folder), [...NAMES, 'part', 'part', 'part']],
])('of %s', (name, from, openSource, names) => {
  test.each(BACKENDS)('answers agree with DuckDB and with a full read on %s', async backend => {
    const [random, source] = [new Random(name.length + 100 * BACKENDS.indexOf(backend)), await openSource()]
    const seen = { footer: 0, read: 0 }
    for (let step = 0; step < 15; step++) {
      const [filter, where] = random.pick(FILTERS)
      const keys = times(random.between(0, 1), () => random.pick(names)).map(key => [key, key, key])
      if (random.chance(0.2)) keys.push(['day', { column: 'stamp', by: 'day', as: 'day' }, 'stamp::DATE'])
      const values = times(random.between(1, 2), index => {
        const [operator, column] = [
          random.pick(['count', 'min', 'max', 'min', 'max', 'countDistinct']),
          random.pick(names),
        ]
        const sql = operator === 'countDistinct' ? `count(DISTINCT ${column})` : `${operator}(${column})`
        return [`v${index}`, { [`$${operator}`]: column }, sql]
      })
      const options = { filter, backend, groupBy: keys.map(([, key]) => key), values: Object.fromEntries(values) }
      const [table, about] = [await source.aggregate(options), JSON.stringify(options)]
      expect(table.toRows(), about).toEqual(await byReading(source, options))
      await writeParquet(inScratch('result.parquet'), table)
      const expected = `SELECT ${[...keys, ...values].map(([, , sql]) => sql)} FROM ${from} WHERE ${where} GROUP BY ALL`
      const found = `FROM '${inScratch('result.parquet')}'`
      expect(
        await query(`(${found} EXCEPT ALL ${expected}) UNION ALL (${expected} EXCEPT ALL ${found})`),
        about,
      ).toEqual([])
      const { footer = 0, read = 0 } = ruleCounts(await source.explain(options))
      expect(table.stats.rowGroupsRead, about).toBe(read)
      seen.footer += footer
      seen.read += read
    }
    expect(Math.min(seen.footer, seen.read)).toBeGreaterThan(10)
    await source.close()
  })

  test('the first rows agree with DuckDB', async () => {
    const [random, source] = [new Random(name.length), await openSource()]
    let skipped = 0
    for (let step = 0; step < 25; step++) {
      const [filter, where] = random.pick(FILTERS)
      const key = { column: random.pick(names), descending: random.chance(0.5), nullsFirst: random.chance(0.5) }
      const options = { filter, orderBy: [key, 'id'], limit: random.pick([1, 2048, 5000]), columns: ['id'] }
      const order = `${key.column} ${key.descending ? 'DESC' : 'ASC'} NULLS ${key.nullsFirst ? 'FIRST' : 'LAST'}, id`
      const expected = await query(`SELECT id FROM ${from} WHERE ${where} ORDER BY ${order} LIMIT ${options.limit}`)
      const table = await source.read(options)
      expect(table.column('id').toArray().join(), JSON.stringify(options)).toBe(expected.map(row => row.id).join())
      const { order: ruledOut = 0, read = 0 } = ruleCounts(await source.explain(options))
      expect(table.stats.rowGroupsRead).toBeLessThanOrEqual(read)
      skipped += ruledOut
    }
    expect(skipped).toBeGreaterThan(40)
    await source.close()
  })
})

describe('statistics that mislead', () => {
  const double = value => new Uint8Array(Float64Array.of(value).buffer)
  const KINDS = { INT32: int32, DOUBLE: double, BYTE_ARRAY: utf8Bytes }
  const values = { n: { $count: 'v' }, min: { $min: 'v' }, max: { $max: 'v' } }

  function fileOf(type, rows, { min, max, nulls = 0, isExact, createdBy = 'parquet-mr version 1.15.0' }) {
    const toBytes = KINDS[type]
    const page = plainPage(
      [1],
      rows.map(value => (value === null ? [0, 0] : [0, 1, toBytes(value)])),
      type,
    )
    const flags = isExact === undefined ? {} : { 7: isExact, 8: isExact }
    const statistics = { 3: BigInt(nulls), 5: toBytes(max), 6: toBytes(min), ...flags }
    const field = primitive('OPTIONAL', type, 'v', type === 'BYTE_ARRAY' ? UTF8 : {})
    const chunks = [{ pages: [page], meta: { 12: statistics } }]
    return openParquet(buildFile([field], [{ rowCount: rows.length, chunks }], { 6: createdBy, 7: [{ 1: {} }] }))
  }

  test.each([
    ['INT32', [3, null, 7], { min: 3, max: 7, nulls: 1 }],
    ['BYTE_ARRAY', ['ab', null, 'cd'], { min: 'ab', max: 'cd', nulls: 1, isExact: true }],
  ])('while honest ones of %s answer', async (type, rows, stated) => {
    const table = await (await fileOf(type, rows, stated)).aggregate({ values })
    expect([table.toRows(), table.stats.pagesRead]).toEqual([[{ n: 2n, min: rows[0], max: rows[2] }], 0])
  })

  test.each([
    ['shortened text', 'BYTE_ARRAY', ['abc', 'abd'], { min: 'ab', max: 'ac', isExact: false }],
    ['text that is shortened silently', 'BYTE_ARRAY', ['abc', 'abd'], { min: 'ab', max: 'ab' }],
    [
      'the whole list of an enum',
      'BYTE_ARRAY',
      ['m', 'n'],
      { min: 'a', max: 'z', isExact: true, createdBy: 'DuckDB version v1.3.2' },
    ],
    [
      'text in signed order',
      'BYTE_ARRAY',
      ['a', 'é'],
      { min: 'a', max: 'a', isExact: true, createdBy: 'parquet-mr version 1.9.0' },
    ],
    ['loose numbers', 'INT32', [3, 7], { min: 0, max: 10, isExact: false }],
    ['inverted bounds', 'INT32', [3, 7], { min: 7, max: 3 }],
    ['uncounted nulls', 'INT32', [3, null, 7], { min: 3, max: 7, createdBy: 'parquet-cpp-arrow version 5.0.0' }],
    ['more nulls than rows', 'INT32', [3, 7], { min: 3, max: 7, nulls: 5 }],
    ['bounds of no values', 'INT32', [null, null], { min: 0, max: 0, nulls: 2 }],
    ['a NaN that is left out', 'DOUBLE', [1, Number.NaN], { min: 1, max: 1 }],
    ['a zero of the other sign', 'DOUBLE', [0, 1], { min: -0, max: 1 }],
    ['a minimum below infinity', 'DOUBLE', [Infinity], { min: Number.MAX_VALUE, max: Infinity, isExact: true }],
  ])('are not taken for an answer: %s', async (_, type, rows, stated) => {
    const file = await fileOf(type, rows, stated)
    const present = rows.filter(value => value !== null)
    const expected = { n: BigInt(present.length), min: present[0] ?? null, max: present.at(-1) ?? null }
    for (const [name, value] of Object.entries(values))
      expect((await file.aggregate({ values: { v: value } })).toRows()).toEqual([{ v: expected[name] }])
    expect((await file.aggregate({ groupBy: ['v'] })).column('v').toArray()).toEqual([...new Set(rows)])
  })

  test('are those of values under a null struct from parquet-cpp', async () => {
    const page = plainPage([1], [[0, 0], ...['m', 'n'].map(text => [0, 1, utf8Bytes(text)])], 'BYTE_ARRAY')
    const statistics = { 3: 1n, 5: utf8Bytes('n'), 6: utf8Bytes('a'), 7: true, 8: true }
    const bytes = buildFile(
      [group('OPTIONAL', 's', [primitive('REQUIRED', 'BYTE_ARRAY', 'v', UTF8)])],
      [{ rowCount: 3, chunks: [{ pages: [page], meta: { 12: statistics } }] }],
      { 6: 'parquet-cpp-arrow version 23.0.0', 7: [{ 1: {} }] },
    )
    const table = await (await openParquet(bytes)).aggregate({ values: { min: { $min: 's.v' } } })
    expect(table.toRows()).toEqual([{ min: 'm' }])
  })

  test.each([
    ['a categorical', [0, 8], [3, 1, 9, 5], false],
    ['other numbers', [0], [3, 4, 5], true],
  ])('from fastparquet are just those of a dictionary: %s', async (_, encodings, rows, isAnswered) => {
    const statistics = { 1: int32(5), 2: int32(3), 3: 0n }
    const chunks = [{ pages: [requiredPage(rows.map(int32), 'INT32')], meta: { 2: encodings, 12: statistics } }]
    const file = await openParquet(
      buildFile([primitive('REQUIRED', 'INT32', 'v')], [{ rowCount: rows.length, chunks }], {
        6: 'fastparquet-python version 2026.11.0 (build 0)',
      }),
    )
    const [min, max] = [Math.min(...rows), Math.max(...rows)]
    const table = await file.aggregate({ values })
    expect(table.toRows()).toEqual([{ n: BigInt(rows.length), min, max }])
    expect(table.stats.pagesRead === 0).toBe(isAnswered)
    expect(await file.count({ filter: { v: max } })).toBe(1)
  })

  test("are those of Spark's old calendar", async () => {
    let checked = 0
    for (const name of readdirSync(fixture('spark-calendar')).filter(each => each.endsWith('.parquet'))) {
      const file = await openParquet(fixture(`spark-calendar/${name}`))
      for (const { name: column } of file.schema.fields.filter(({ type }) => type === 'date' || type === 'timestamp')) {
        const [first] = (await file.read({ columns: [column], orderBy: [column] })).column(column).toArray()
        expect((await file.aggregate({ values: { first: { $min: column } } })).toRows()).toEqual([{ first }])
        checked++
      }
      await file.close()
    }
    expect(checked).toBeGreaterThan(0)
  })

  test('are those of rows that were deleted', async () => {
    mkdirSync(inScratch('deleted'))
    const rows = times(30, id => ({ id, tens: Math.floor(id / 10), odd: id % 2 ? id : null }))
    const schema = defineSchema({ id: t.int32(), tens: t.int32(), odd: t.optional(t.int32()) })
    writeFileSync(inScratch('deleted/a'), await encodeParquet(rows, { schema, rowGroupRows: 10 }))
    const members = { a: { loadDeletedRows: async () => [0, 1, 5, 29] } }
    const dataset = statedDataset(inScratch('deleted'), members, schema.fields)
    const asked = { min: { $min: 'id' }, max: { $max: 'id' }, n: { $count: 'odd' } }
    expect((await dataset.aggregate({ values: asked })).toRows()).toEqual([{ min: 2, max: 28, n: 12n }])
    const table = await dataset.aggregate({ groupBy: ['tens'], values: { n: { $count: 'id' } } })
    expect([table.column('n').toArray(), table.stats.pagesRead]).toEqual([[7n, 10n, 9n], 0])
    expect((await dataset.read({ orderBy: ['id'], limit: 8 })).column('id').toArray()).toEqual([
      2, 3, 4, 6, 7, 8, 9, 10,
    ])
  })
})

describe('answers', () => {
  test('keep their place among more groups than fit one partition', async () => {
    const key = Int32Array.from(times(60_000, id => (Math.floor(id / 5000) % 3 ? id : -Math.floor(id / 5000))))
    const file = await openParquet(await encodeParquet({ key }, { rowGroupRows: 5000 }))
    const options = { groupBy: ['key'], values: { n: { $count: '*' } } }
    expect(ruleCounts(await file.explain(options))).toEqual({ footer: 4, read: 8 })
    expect((await file.aggregate(options)).toRows()).toEqual(await byReading(file, options, 'key'))
  })

  test('do not hide a null that the schema refuses', async () => {
    const rows = [{ v: 1 }, { v: null }]
    const ask = async v =>
      (await open(rows, { schema: defineSchema({ v }) })).aggregate({ values: { v: { $min: 'v' } } })
    await expect(ask(t.double())).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
    expect((await ask(t.optional(t.double()))).stats.pagesRead).toBe(0)
  })
})

describe('a read of the first rows', () => {
  const ROWS = times(1000, id => ({ id, part: Math.floor(id / 250), note: `n${id}`, at: { x: id, y: -id } }))

  test('skips row groups under a schema, and explain tells which', async () => {
    const schema = defineSchema({
      id: t.int32(),
      part: t.int32(),
      note: t.string(),
      at: t.struct({ x: t.int32(), y: t.int32() }),
    })
    const file = await openParquet(await encodeParquet(ROWS, { schema, rowGroupRows: 100 }), { schema })
    const options = { orderBy: [{ column: 'at.x', descending: true }], limit: 100, columns: ['note', 'at'] }
    expect((await file.read(options)).stats.rowGroupsRead).toBe(1)
    const plan = await file.explain(options)
    expect(ruleCounts(plan)).toEqual({ order: 9, read: 1 })
    expect(plan.rowGroups[9].columns.map(({ path, readFor }) => `${path.join('.')} ${readFor}`)).toEqual([
      'note winners',
      'at.x all',
      'at.y winners',
    ])
    expect(ruleCounts(await file.explain({ ...options, limit: undefined }))).toEqual({ read: 10 })
  })

  test('skips the files of other partitions', async () => {
    await writeDataset(inScratch('parts'), ROWS, { partitionBy: ['part'] })
    const dataset = await openDataset(inScratch('parts'))
    for (const orderBy of [
      ['part', 'id'],
      ['id', 'part'],
    ]) {
      const options = { orderBy, limit: 1, filter: { part: { $gt: 0 } } }
      const table = await dataset.read(options)
      expect([table.column('note').toArray(), table.stats.rowGroupsRead]).toEqual([['n250'], 1])
      expect(await dataset.explain(options)).toMatchObject({ filesToRead: 1, filesSkipped: 3 })
    }
  })
})
