import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { copyTo, query } from './support/duckdb.js'
import { buildFile, fixture, primitive, requiredPage, scratchFolder, smallFile, UTF8 } from './support/files.js'

const inProject = path => fileURLToPath(new URL(`../${path}`, import.meta.url))
const CLI = inProject('dist/node/cli.js')
const SAMPLE = inProject('samples/orders.parquet')
const CONTROL = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u
const scratch = scratchFolder()

const run = (args, input) =>
  spawnSync(process.execPath, [CLI, ...args], { input, encoding: 'utf8', maxBuffer: 2 ** 26 })

function output(args, input) {
  const { status, stdout, stderr } = run(args, input)
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout
}

const textFile = (name, values, footer) =>
  buildFile(
    [primitive('REQUIRED', 'BYTE_ARRAY', name, UTF8)],
    [{ rowCount: values.length, chunks: [{ pages: [requiredPage(values, 'BYTE_ARRAY')] }] }],
    footer,
  )

test('--help and --version', () => {
  expect(output(['--help'])).toMatch(/cat.*\n(.*\n)*.*count.*\n.*aggregate.*\n.*inspect.*\n.*explain.*\n(.*\n)*.*demo/)
  expect(output(['cat', '--help'])).toContain('--format')
  expect(output(['--version']).trim()).toBe(JSON.parse(readFileSync(inProject('package.json'))).version)
})

describe('filters', () => {
  test.each([
    ['{"big":9007199254740993}', '1'],
    ['{"big":{"$gt":9.007199254740993e15}}', '2'],
    ['{"fine":0.10000000000000000001}', '1'],
    ['{"$or":[{"fine":1e-1},{"n":{"$in":[2.0,-0]}}]}', '0 2'],
  ])('cat keeps the numbers of %s exact', async (filter, expected) => {
    const select = `SELECT range AS n, 9007199254740992 + range AS big,
      ('0.1000000000000000000' || range)::DECIMAL(30, 20) AS fine FROM range(3)`
    const path = await copyTo(scratch('exact.parquet'), select)
    const csv = output(['cat', path, '--filter', filter, '--columns', 'n', '--format', 'csv'])
    expect(csv.trim().replaceAll('\n', ' ')).toBe(`n ${expected}`)
  })

  test('explain names the rule, advises, and stays brief', async () => {
    const select = 'SELECT range AS id, range // 2048 % 2 AS odd, range % 7 AS day FROM range(204800)'
    const path = await copyTo(scratch('groups.parquet'), select, 'ROW_GROUP_SIZE 2048')
    const explain = (...args) => output(['explain', path, ...args])
    expect(explain('--filter', '{"id":5000}')).toMatch(
      /Read +1 +2,048 +2\nSkipped by statistics +99 +202,752 +0-1, 3-99/,
    )
    expect(explain('--filter', '{"odd":1}')).toContain('1, 3, 5, 7, 9, 11, …\n')
    expect(explain('--filter', '{"day":3}')).toContain('Sort the file')
    expect(JSON.parse(explain('--limit', '1', '--json'))).toMatchObject({ rowGroupsToRead: 1, rowGroupsSkipped: 99 })
    expect(explain('--order-by', 'id:desc', '--limit', '5')).toMatch(
      /Read for all rows +id\nRead for the first rows +odd, day\n[^$]*Skipped by order +99 +202,752 +0-98/,
    )
    expect(explain('--values', 'max(day)', '--filter', '{"id":{"$gt":5}}')).toMatch(
      /Read +1 .*\nAnswered by the footer +99 /,
    )
  })
})

describe('cat', () => {
  test('prints a table by default', () => {
    expect(output(['cat', SAMPLE, '--columns', 'total,id', '--offset', '1', '--limit', '2']).split('\n')).toEqual([
      ' total                id',
      '──────  ────────────────',
      ' 84.18  9007199254740995',
      '163.37  9007199254740997',
      '',
    ])
  })

  test.each(['native', 'ts'])('writes exact JSON on %s', async backend => {
    const select = `SELECT 9007199254740993 AS big, ['nan', '-inf', '-0.0', '0.1']::DOUBLE[] AS odd, -12.30 AS price,
      DATE '1969-12-31' AS day, 'infinity'::DATE AS far, TIMESTAMP_NS '2024-02-29 12:00:00.123456789' AS instant,
      '\\x00\\xff'::BLOB AS bytes, MAP {1: 'a'} AS numbered, MAP {'__proto__': NULL::INT} AS named`
    const path = await copyTo(scratch(`${backend}.parquet`), select)
    expect(output(['cat', path, '--format', 'jsonl', '--backend', backend])).toBe(
      '{"big":9007199254740993,"odd":["NaN","-Infinity",-0.0,0.1],"price":"-12.30","day":"1969-12-31",' +
        '"far":"+5881580-07-11","instant":"2024-02-29T12:00:00.123456789","bytes":"0x00ff",' +
        '"numbered":[[1,"a"]],"named":{"__proto__":null}}\n',
    )
  })

  test('writes CSV that DuckDB reads back equal', async () => {
    const [csv, columns] = [scratch('orders.csv'), 'id,placed_at,country,total']
    writeFileSync(csv, output(['cat', '-', '--format', 'csv', '--columns', columns], readFileSync(SAMPLE)))
    const read = await query(`FROM read_csv('${csv}', types = {total: 'DECIMAL(9, 2)'})`)
    expect(read).toEqual(await query(`SELECT ${columns} FROM '${SAMPLE}'`))
  })

  test('keeps CSV text from being a formula, unless --raw', async () => {
    const select = `SELECT -1 AS n, unnest(['=1+1', ' @a', '-2', '', NULL, 'a"\nb', chr(27)]) AS "+text"`
    const args = ['cat', await copyTo(scratch('formulas.parquet'), select), '--format', 'csv']
    const { stdout, stderr } = run(args)
    expect(stdout).toBe(`n,'+text\n-1,'=1+1\n-1,' @a\n-1,-2\n-1,""\n-1,\n-1,"a""\nb"\n-1,\x1b\n`)
    expect(stderr).toMatch(/3 cells.*--raw/)
    expect(output([...args, '--raw'])).toBe(`n,+text\n-1,=1+1\n-1," @a"\n-1,-2\n-1,""\n-1,\n-1,"a""\nb"\n-1,\x1b\n`)
  })

  test('reaches a column by a name with a comma, or by position', () => {
    const path = fixture('column-names-dots-commas-proto-case.parquet')
    const args = ['cat', path, '--columns', 'red\\,green,#1', '--limit', '1', '--format', 'csv']
    expect(output(args)).toBe('"red,green",ends.\n20,10\n')
  })

  test('prints columns that share a name, but not as JSON', () => {
    const field = primitive('REQUIRED', 'INT32', 'a')
    const file = smallFile([field, field], 1, requiredPage([1]), requiredPage([2]))
    expect(output(['cat', '-', '--format', 'csv'], file)).toBe('a,a\n1,2\n')
    expect(run(['cat', '-', '--format', 'jsonl'], file).stderr).toContain("--columns '#0'")
  })

  test('prints the header when there are no rows', () => {
    expect(output(['cat', SAMPLE, '--limit', '0', '--format', 'csv'])).toBe('id,placed_at,country,total,items\n')
  })

  test('names the flag that reads invalid UTF-8', () => {
    const file = textFile('text', [Uint8Array.of(0xff)])
    expect(run(['cat', '-'], file).stderr).toMatch(/Pass --string bytes.*standard input, column "text"/)
    expect(output(['cat', '-', '--string', 'bytes', '--format', 'csv'], file)).toBe('text\n0xff\n')
  })

  test('ends quietly when the pipe closes', async () => {
    const path = await copyTo(scratch('long.parquet'), 'FROM range(1000000)')
    const child = spawn(process.execPath, [CLI, 'cat', path])
    child.stdout.once('data', () => child.stdout.destroy())
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')])
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  })
})

describe('control characters', () => {
  const controls = 'a\x1b[2J\r\x7f\x9b\u202e'
  const file = textFile(controls, [controls], { 5: [{ 1: controls, 2: controls }], 6: controls })

  test.each(['cat', 'cat --format jsonl', 'cat --columns b', 'inspect', 'inspect --json'])(
    'are escaped by %s',
    command => {
      const { stdout, stderr } = run([...command.split(' '), '-'], file)
      expect(stdout + stderr).toContain('\\u009b\\u202e')
      expect(stdout + stderr).not.toMatch(CONTROL)
    },
  )

  test('are escaped in CSV for a terminal alone, even with --raw', () => {
    const args = ['cat', '-', '--format', 'csv']
    expect(output(args, file)).toBe(`"${controls}"\n"${controls}"\n`)
    const asTerminal = ['--import', 'data:text/javascript,process.stdout.isTTY=true']
    const { stdout } = spawnSync(process.execPath, [...asTerminal, CLI, ...args, '--raw'], {
      input: file,
      encoding: 'utf8',
    })
    expect(stdout).toContain('\\u009b\\u202e')
    expect(stdout).not.toMatch(CONTROL)
  })

  test('survive in JSON', () => {
    expect(JSON.parse(output(['cat', '-', '--format', 'jsonl'], file))).toEqual({ [controls]: controls })
  })
})

test.each([
  [['dog'], 2, 'no command "dog"'],
  [['cat'], 2, 'Expected one file'],
  [['cat', SAMPLE, '--limt', '1'], 2, 'no option --limt'],
  [['cat', SAMPLE, '--limit', '1.5'], 2, 'a whole number for --limit'],
  [['cat', SAMPLE, '--limit', '-1'], 2, '--limit'],
  [['cat', SAMPLE, '--format', 'xml'], 2, 'table, jsonl, csv'],
  [['cat', SAMPLE, '--raw'], 2, '--format csv'],
  [['cat', SAMPLE, '--columns', 'totl'], 1, '"total"'],
  [['cat', SAMPLE, '--filter', '{id:1}'], 2, 'single quotes'],
  [['cat', SAMPLE, '--filter', 'null'], 2, 'not a JSON object'],
  [['cat', SAMPLE, '--filter', '{"id":{"":1,"":5}}'], 2, 'single quotes'],
  [['cat', SAMPLE, '--filter', '{"id":1,"\\u0069d":2}'], 2, 'repeats the key "id"'],
  [['cat', SAMPLE, '--filter', '{"id":1e999999999}'], 2, 'out of range'],
  [['cat', SAMPLE, '--filter', '{}', '--filter', '{}'], 2, '--filter once'],
  [['explain', SAMPLE, '--filter', '{"totl":1}'], 1, '"total"'],
  [['inspect', 'missing.parquet'], 1, 'no such file'],
  [['inspect', CLI], 1, 'Parquet'],
])('failure %# is one line', (args, expectedStatus, words) => {
  const { status, stdout, stderr } = run(args)
  expect({ status, stdout }).toEqual({ status: expectedStatus, stdout: '' })
  expect(stderr).toMatch(/^marquetry: .*\n$/)
  expect(stderr).toContain(words)
})

describe('inspect', () => {
  test('merges the statistics of the row groups', async () => {
    const [{ min, max }] = await query(`SELECT min(total)::TEXT AS min, max(total)::TEXT AS max FROM '${SAMPLE}'`)
    const report = output(['inspect', SAMPLE, '--columns', 'total'])
    expect(report).toMatch(/total +decimal\(9, 2\)/)
    expect(report).toMatch(new RegExp(`total .* ZSTD +PLAIN +0 +${min} +${max}\n`))
    expect(report).not.toContain('country')
  })

  test('is brief on a large layout, while --all and --json have everything', () => {
    const fields = Array.from({ length: 100 }, (_, index) => primitive('REQUIRED', 'INT32', `c${index}`))
    const chunks = Array(100).fill({ pages: [requiredPage([1])] })
    const file = buildFile(fields, Array(30).fill({ rowCount: 1, chunks }))
    expect(output(['inspect', '-'], file).match(/and \d+ more/g)).toEqual(['and 60 more', 'and 20 more', 'and 60 more'])
    expect(output(['inspect', '-', '--all'], file)).toContain('c99')
    const { numRows, rowGroups } = JSON.parse(output(['inspect', '-', '--json'], file))
    expect([numRows, rowGroups[29].columns[99].path]).toEqual([30, ['c99']])
  })
})

test('demo times each back end that loaded, and explains the others', () => {
  expect(output(['demo'])).toMatch(/9007199254740993.*native +[\d.]+ ms.*agree.*ZSTD +[\d.]+ ms.*after sorting/s)
  const { numRows, backends, orders } = JSON.parse(output(['demo', '--json']))
  for (const { steps } of orders) expect(steps[1].bytes).toBeLessThan(steps[0].bytes)
  expect(orders.map(({ steps }) => steps[1].rows)).toEqual([1e6, 1e6, orders[2].steps[0].rows])
  expect([numRows, ...backends.map(backend => backend.name)]).toEqual([5000, 'native', 'wasm', 'ts'])
  for (const backend of backends) expect(backend).toHaveProperty(backend.loaded ? 'milliseconds' : 'reason')
})
