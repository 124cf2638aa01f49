import { spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, test } from 'vitest'
import { defineSchema, openParquet, readMetadata, readRows, t, writeDataset, writeParquet } from '../ts/index.ts'
import { copyTo, query } from './support/duckdb.js'
import { scratchFolder } from './support/files.js'

const inProject = path => fileURLToPath(new URL(`../${path}`, import.meta.url))
const scratch = scratchFolder()
const node = (args, input) => spawnSync(process.execPath, args, { input, encoding: 'utf8' })
const run = (args, input) => node([inProject('dist/node/cli.js'), ...args], input)

function output(args, input) {
  const { status, stdout, stderr } = run(args, input)
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout
}
const idsOf = (args, input) =>
  output([...args, '--columns', 'id', '--format', 'csv'], input)
    .trim()
    .split('\n')
    .slice(1)
    .map(Number)

const ROWS = Array.from({ length: 100 }, (_, id) => ({
  id,
  part: `p${Math.floor(id / 50)}`,
  x: id % 10 ? id % 10 : null,
}))
const schema = defineSchema({ id: t.int32(), part: t.string(), x: t.optional(t.int32()) })
let [file, folder] = []
beforeAll(async () => {
  ;[file, folder] = [scratch('rows.parquet'), scratch('rows')]
  await writeParquet(file, ROWS, { schema, rowGroupRows: 10 })
  await writeDataset(folder, ROWS, { schema, partitionBy: ['part'], rowGroupRows: 10 })
})

describe('--where', () => {
  const where = ['--where', "X != 1 and part = 'p1'"]

  test('works in each command that reads', () => {
    expect(output(['count', file, ...where])).toBe('40\n')
    expect(idsOf(['cat', folder, ...where, '--limit', '2'])).toEqual([52, 53])
    expect(output(['aggregate', folder, ...where, '--format', 'csv'])).toBe('count\n40\n')
    expect(output(['explain', folder, ...where])).toMatch(/Files to read +1 of 2/)
    expect(JSON.parse(output(['stats', folder, ...where, '--json'])).rows).toBe(40)
  })

  test('works in convert, by the types that it finds', async () => {
    const csv = output(['cat', file, '--format', 'csv'])
    output(['convert', '-', scratch('some.parquet'), '--from', 'csv', '--columns', 'id', ...where], csv)
    expect(await readRows(scratch('some.parquet'))).toHaveLength(40)
    expect(output(['convert', folder, scratch('some.jsonl'), '--columns', 'id', ...where])).toContain('40 rows')
  })

  test('is also taken by --filter', () => expect(output(['count', file, '--filter', where[1]])).toBe('40\n'))

  test.each([[[]], [['--format', 'delta']]])('is also taken by --replace-where %j', format => {
    const root = scratch(`replaced${format.length}`)
    const flags = ['--from', 'csv', '--partition-by', 'ts:day', ...format, '--replace-where']
    const load = (id, day, condition = `Day = 2024-03-0${day}`) =>
      run(['convert', '-', root, ...flags, condition], `ts,id\n2024-03-0${day}T10:00:00Z,${id}\n`)
    for (const step of [
      [1, 1],
      [2, 2],
      [3, 1],
    ])
      expect(load(...step)).toMatchObject({ status: 0, stderr: '' })
    expect(load(4, 1, 'dya = 2024-03-01')).toMatchObject({ status: 2, stderr: expect.stringContaining('\n  ^^^\n') })
    expect(load(4, 1, '').status).toBe(2)
    expect(load(4, 1, 'day = 2024-03-02').status).toBe(1)
    expect(idsOf(['cat', root, '--order-by', 'id'])).toEqual([2, 3])
  })

  test('deletes no row whose test is unknown', async () => {
    await writeDataset(scratch('doomed'), ROWS, { schema, partitionBy: ['part'] })
    expect(output(['delete', scratch('doomed'), '--where', 'not (x = 1)'])).toContain('Deleted 80 rows')
    expect(output(['count', scratch('doomed'), '--where', 'x is null'])).toBe('10\n')
    expect(run(['delete', scratch('doomed'), '--where', '']).status).toBe(2)
  })

  test('passes over other partitions, and finds a column that only later files have', async () => {
    for (const part of ['a', 'b', 'c']) mkdirSync(scratch(`grown/part=${part}`), { recursive: true })
    await writeParquet(scratch('grown/part=a/0.parquet'), [{ id: 1 }])
    await writeParquet(scratch('grown/part=b/0.parquet'), [{ id: 2, late: 'x' }])
    expect(idsOf(['cat', scratch('grown'), '--where', "late = 'x'"])).toEqual([2])
    writeFileSync(scratch('grown/part=c/0.parquet'), 'damaged')
    expect(idsOf(['cat', scratch('grown'), '--where', "part = 'b'"])).toEqual([2])
  })

  test('an error shows its place', () => {
    expect(run(['count', folder, '--where', 'x > 1 and prat = 2'])).toMatchObject({
      status: 2,
      stderr: `marquetry: There is no column "prat". Did you mean "part"?
  x > 1 and prat = 2
            ^^^^
For example: "part = 'abc' and id > 100"
`,
    })
    expect(run(['convert', file, scratch('none.csv'), '--where', 'prat = 2'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('\n  ^^^^\n'),
    })
    expect(run(['count', file, ...where, '--filter', '{}']).stderr).toContain('not both')
  })
})

test('head and tail', () => {
  expect(idsOf(['head', file])).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
  expect(idsOf(['head', folder, '-2', '--where', 'x = 3'])).toEqual([3, 13])
  expect(idsOf(['tail', '-', '-n', '2'], readFileSync(file))).toEqual([98, 99])
  expect(idsOf(['tail', folder, '-n', '6', '--where', 'x = 3'])).toEqual([43, 53, 63, 73, 83, 93])
  expect(idsOf(['tail', file, '-n', '500', '--where', 'x = 3'])).toHaveLength(10)
  expect(idsOf(['tail', file, '-n', '1', '--order-by', 'id:desc'])).toEqual([0])
  expect(idsOf(['tail', file, '-n', '0'])).toEqual([])
})

test('tail does not read the start, with a filter or without', () => {
  const damaged = readFileSync(file).fill(0xff, 4, 400)
  expect(run(['cat', '-', '--where', 'x = 3'], damaged).status).toBe(1)
  expect(idsOf(['tail', '-', '-n', '1'], damaged)).toEqual([99])
  expect(idsOf(['tail', '-', '-n', '2', '--where', 'x = 3'], damaged)).toEqual([83, 93])
})

test('stats spells values as cat does', async () => {
  const path = await copyTo(
    scratch('stats.parquet'),
    "SELECT 9007199254740993 AS big, DATE '2024-03-01' AS day, 'NaN'::DOUBLE AS x, E'a\\n' AS s",
  )
  const json = output(['stats', path, '--json'])
  expect(json).toContain('"min":9007199254740993')
  expect(JSON.parse(json).columns.slice(1, 3)).toMatchObject([
    { max: '2024-03-01' },
    { nans: 1, commonest: [{ value: 'NaN', count: 1 }] },
  ])
  expect(output(['stats', path])).toMatch(/\ns +string +0 +1 +"a\\n".*\n\nx: 1 NaN/)
})

test('schema --ts compiles, and gives the schema that it was made from', async () => {
  const plain = Object.keys(t).filter(name => !/decimal|optional|list|map|struct/.test(name))
  const names = ['__proto__', '7', '2', '', "'); process.exit(9) //", '*/ $ {} `\\\n\u2028"']
  const fields = [
    ...names.map(name => ({ name, type: 'int32' })),
    ...defineSchema({
      ...Object.fromEntries(plain.map(name => [name, t.optional(t[name]())])),
      price: { ...t.decimal(30, 4), fieldId: 7 },
      fixed: t.binary(3),
      zoned: t.timestamp('ms', { timeZone: 'Asia/Kolkata' }),
      wall: t.timestamp('ns', { utc: false }),
      clock: { ...t.time('ms'), utc: true },
      shape: t.geography(names[4], 'vincenty'),
      nothing: { type: 'null' },
      kind: { ...t.string(), categorical: 'ordered' },
      nested: t.map(
        t.string(),
        t.optional(t.list({ type: 'struct', fields: names.map(name => ({ name, type: 'date' })) })),
      ),
    }).fields,
  ]
  await writeParquet(scratch('all.parquet'), [], { schema: { fields } })
  mkdirSync(scratch('app/node_modules'), { recursive: true })
  symlinkSync(inProject(''), scratch('app/node_modules/marquetry'), 'junction')
  const use = 'export const price = (row: Row): bigint => row.price.unscaled + BigInt(row[7])\n'
  writeFileSync(scratch('app/schema.mts'), output(['schema', scratch('all.parquet'), '--ts']) + use)
  const compilerOptions = { strict: true, module: 'nodenext', target: 'esnext', skipLibCheck: true, types: [] }
  writeFileSync(scratch('app/tsconfig.json'), JSON.stringify({ compilerOptions }))
  expect(node([inProject('node_modules/typescript/bin/tsc'), '-p', scratch('app')])).toMatchObject({
    status: 0,
    stdout: '',
  })
  const printed = node([
    '-e',
    `import(${JSON.stringify(pathToFileURL(scratch('app/schema.mjs')))}).then(({ schema }) => console.log(JSON.stringify(schema)))`,
  ])
  await writeParquet(scratch('again.parquet'), [], { schema: JSON.parse(printed.stdout) })
  expect((await readMetadata(scratch('again.parquet'))).schema).toEqual(
    (await readMetadata(scratch('all.parquet'))).schema,
  )
})

describe('diff', () => {
  async function diff(before, after, ...flags) {
    const paths = [await copyTo(scratch('old.parquet'), before), await copyTo(scratch('new.parquet'), after)]
    const { status, stdout, stderr } = run(['diff', ...paths, '--json', ...flags])
    return { status, stderr, ...JSON.parse(stdout || '{}') }
  }

  test('equal values in other types and another order are the same', async () => {
    const found = await diff(
      `SELECT 1::INT AS n, 0.10 AS d, 'NaN'::FLOAT AS nan, -0.0::DOUBLE AS zero, DATE '2024-03-01' AS day,
        TIMESTAMP_MS '2024-03-01 01:00:00' AS ts, {a: [1], b: MAP {'x': 1, 'y': 2}} AS s`,
      `SELECT 0.1::DOUBLE AS d, 1::BIGINT AS n, 'NaN'::DOUBLE AS nan, 0 AS zero, TIMESTAMP '2024-03-01' AS day,
        TIMESTAMP_NS '2024-03-01 01:00:00' AS ts, {b: MAP {'y': 2, 'x': 1}, a: [1.0]} AS s`,
    )
    expect(found).toMatchObject({ status: 0, rows: { same: 1 } })
    expect(found.columns).toContainEqual({ column: 's.a[]', change: 'type', old: 'int32', new: 'decimal(2, 1)' })
  })

  test.each([
    ['9007199254740993', '9007199254740992::DOUBLE'],
    ["'1'", '1'],
    ["'null'", 'NULL::TEXT'],
    ['[1, NULL]', '[1]'],
    ["TIMESTAMP_NS '2024-03-01 00:00:00.000000001'", "DATE '2024-03-01'"],
  ])('%s is not %s', async (before, after) => {
    expect(await diff(`SELECT ${before} AS v`, `SELECT ${after} AS v`)).toMatchObject({
      status: 1,
      changedValues: { v: 1 },
    })
  })

  test('by position, and with no column in common', async () => {
    expect(await diff('SELECT range AS v FROM range(3)', 'SELECT unnest([0, 5]) AS v')).toMatchObject({
      status: 1,
      differences: [
        { change: 'changed', row: 1, old: { v: 1 }, new: { v: 5 } },
        { change: 'removed', row: 2, old: { v: 2 } },
      ],
    })
    expect(await diff('SELECT 1 AS a', 'SELECT 1 AS b')).toMatchObject({
      status: 1,
      columns: [{ change: 'removed' }, { change: 'added' }],
      rows: { same: 0, changed: 0, removed: 1, added: 1 },
    })
  })

  test('durations are compared as lengths of time, unless one side has no unit', async () => {
    const write = async (name, type, value) => {
      const schema = defineSchema({ d: type, list: t.list(type) })
      await writeParquet(scratch(name), [{ d: value, list: [value] }], { schema })
      return scratch(name)
    }
    const second = await write('second.parquet', t.duration('s'), 1n)
    const thousand = await write('thousand.parquet', t.duration('ms'), 1000n)
    const one = await write('one.parquet', t.duration('ms'), 1n)
    expect(output(['diff', second, thousand, '--key', 'd'])).toContain('1 same')
    expect(JSON.parse(run(['diff', second, one, '--json']).stdout).changedValues).toEqual({ d: 1, list: 1 })
    expect(output(['diff', second, await write('plain.parquet', t.int64(), 1n)])).toContain('1 same')
  })

  test('by repeated and null keys, it counts what DuckDB counts', async () => {
    const side = (seed, type) => `SELECT (['a', '😀', '\uffee', '', NULL])[1 + (hash(range, ${seed}) % 5)::INT] AS s,
      (['NaN', '-0.0', '0', '-inf', NULL]::DOUBLE[])[1 + (hash(range, ${seed}, 1) % 5)::INT] AS f,
      nullif(hash(range, ${seed}, 2) % 40, 0)::${type} AS k, (hash(range, ${seed}, 3) % 3)::INT AS v FROM range(${2000 + seed})`
    const [before, after] = [side(1, 'INT'), side(2, 'DECIMAL(20, 2)')]
    const count = async sql => (await query(`SELECT count(*)::INT AS n FROM (${sql})`))[0].n
    const same = await count(`(${before}) INTERSECT ALL (${after})`)
    const paired = await count(`SELECT s, f, k FROM (${before}) INTERSECT ALL SELECT s, f, k FROM (${after})`)
    const { rows } = await diff(before, after, '--key', 's,f,k')
    expect(rows).toEqual({ same, changed: paired - same, removed: 2001 - paired, added: 2002 - paired })
  })

  test('compares a file with a folder, and two versions of a table', async () => {
    expect(output(['diff', '-', folder], readFileSync(file))).toContain('100 same, 0 changed')
    const table = scratch('table')
    await writeDataset(table, ROWS, { schema, format: 'delta' })
    output(['delete', table, '--where', 'id = 7'])
    const { status, stdout } = run(['diff', table, table, '--old-version', '0', '--key', 'id'])
    expect(status).toBe(1)
    expect(stdout).toContain('removed  id = 7  part = p0, x = 7')
  })

  test('a failure has a status of its own', async () => {
    expect(run(['diff', file, scratch('missing.parquet')]).status).toBe(2)
    expect(await diff("SELECT '1' AS k", 'SELECT 1 AS k', '--key', 'k')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('string and int32'),
    })
  })
})

test('stats describes columns that share a name, and diff refuses them as a key', async () => {
  const path = await copyTo(scratch('twins.parquet'), "SELECT 1 AS twin1, 'a' AS twin2")
  writeFileSync(path, readFileSync(path, 'latin1').replaceAll('twin2', 'twin1'), 'latin1')
  const leastOf = (...flags) => JSON.parse(output(['stats', path, '--json', ...flags])).columns.map(({ min }) => min)
  expect(leastOf()).toEqual([1, 'a'])
  expect(leastOf('--columns', '#1')).toEqual(['a'])
  expect(run(['diff', path, path, '--key', 'twin1']).stderr).toContain('cannot be a key')
})

test('encrypted files are read with --keys, and the advice names that flag', () => {
  const [keys, sealed] = [scratch('keys.json'), scratch('sealed.parquet')]
  const settings = { keys: { k: '00'.repeat(16) }, footerKey: 'k' }
  writeFileSync(keys, JSON.stringify(settings))
  output(['convert', file, sealed, '--encrypt', keys])
  expect(run(['stats', sealed]).stderr).toContain('Pass --keys FILE.')
  const args = ['diff', sealed, file, '--key', 'id', '--keys', keys]
  expect(run(args).stderr).toContain('"allowPlaintext": true in the file of --keys')
  writeFileSync(keys, JSON.stringify({ ...settings, allowPlaintext: true }))
  expect(output(args)).toContain('100 same')
})

test('a wrong name or kind of input points to the right one', async () => {
  expect(run(['haed']).stderr).toContain('Did you mean head?')
  expect(run(['convert', '--compression', 'zstd']).stderr).toContain('takes --codec,')
  await expect(readRows(file, { where: {} })).rejects.toThrow('Choose from "filter"')
  await expect(writeParquet(file, ROWS, { rowGroupSizeInRows: 1 })).rejects.toThrow('Choose from "rowGroup')
  await expect(openParquet(folder)).rejects.toThrow('openDataset')
})
