import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { openDataset, readMetadata, writeDataset, writeParquet } from '../ts/index.ts'
import { query } from './support/duckdb.js'
import { scratchFolder } from './support/files.js'

const CLI = fileURLToPath(new URL('../dist/node/cli.js', import.meta.url))
const AS_TERMINAL = ['--import', 'data:text/javascript,process.stderr.isTTY=true']
const scratch = scratchFolder()

const run = (args, nodeFlags = []) =>
  spawnSync(process.execPath, [...nodeFlags, CLI, ...args], {
    encoding: 'utf8',
    env: { ...process.env, TERM: 'xterm' },
  })

function output(...args) {
  const { status, stdout, stderr } = run(args)
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout
}

const root = scratch('events')
for (const x of [1, 2, 3, 4])
  await writeDataset(root, [{ x, k: x % 2 ? 'a' : 'b' }], { partitionBy: ['k'], codec: 'zstd' })
const paths = (await openDataset(root)).files.map(file => file.path)

function copy(name) {
  cpSync(root, scratch(name), { recursive: true })
  return scratch(name)
}

test.each([
  ['a folder', [root], '1,a 3,a 2,b 4,b'],
  ['a filtered folder', [root, '--filter', '{"k":"b"}', '--offset', '1'], '4,b'],
  ['a glob', [`${root}/k=b/*.parquet`], '2,b 4,b'],
  ['several files', [paths[2], paths[0]], '2,b 1,a'],
  ['several folders', [`${root}/k=b`, `${root}/k=a`], '2,b 4,b 1,a 3,a'],
])('cat reads %s', (_, args, rows) => {
  expect(
    output('cat', ...args, '--format', 'csv')
      .trim()
      .replaceAll('\n', ' '),
  ).toBe(`x,k ${rows}`)
})

test('inspect and explain describe a dataset', () => {
  expect(output('inspect', root)).toMatch(/Files +4\n.*\nRows +4\nColumns +2\nPartitions +2, by k\n/)
  expect(JSON.parse(output('inspect', root, '--json')).files[3]).toMatchObject({ partition: { k: 'b' }, numRows: 1 })
  const explain = ['explain', root, '--filter', '{"k":"a","x":3}']
  expect(output(...explain)).toMatch(
    /Files to read +1 of 4\n.*Skipped by partition +2\n.*Skipped by statistics +1 +1\n/s,
  )
  expect(JSON.parse(output(...explain, '--json'))).toMatchObject({ filesToRead: 1, filesSkipped: 3 })
})

test('compact reports a dry run, then merges with the options given', async () => {
  const folder = copy('compacted')
  expect(output('compact', folder, '--dry-run')).toMatch(/Before +4 .*\nAfter \(estimate\) +2 .*Nothing was changed/s)
  expect(output('compact', folder, '--target-size', '0.1kB')).toContain('nothing to merge')
  expect(readdirSync(`${folder}/k=a`)).toHaveLength(2)
  const flags = ['--sort-by', 'x:desc', '--bloom-filters', 'x', '--metadata', 'a=b=c', '--json']
  expect(JSON.parse(output('compact', folder, ...flags)).after).toMatchObject({ files: 2, rows: 4 })
  expect((await query(`SELECT x FROM '${folder}/k=a/*.parquet'`)).map(row => Number(row.x))).toEqual([3, 1])
  expect(await readMetadata((await openDataset(folder)).files[0].path)).toMatchObject({
    keyValue: { a: 'b=c' },
    rowGroups: [{ columns: [{ codec: 'ZSTD', hasBloomFilter: true }] }],
  })
})

test('--encodings takes compact, but not in a list', async () => {
  const [from, to] = [scratch('rising.parquet'), scratch('rising-compact.parquet')]
  await writeParquet(from, { x: Int32Array.from({ length: 5000 }, (_, i) => i) })
  output('convert', from, to, '--encodings', 'compact')
  expect((await readMetadata(to)).rowGroups[0].columns[0].encodings).toContain('DELTA_BINARY_PACKED')
  expect(run(['convert', from, to, '--encodings', 'compact,alp']).stderr).toContain('--encodings')
})

test('on a terminal a bar is drawn, and then cleared', () => {
  const { stderr } = run(['compact', copy('bar')], AS_TERMINAL)
  expect(stderr).toMatch(/█░+ +25% +1 of 4 rows/)
  expect(stderr.endsWith('\r\u001b[K')).toBe(true)
})

test('file names and partition values do not drive the terminal', async () => {
  const folder = scratch('controls')
  const partition = `${folder}/k\u009b=%1B[2J\u202e`
  mkdirSync(partition, { recursive: true })
  for (const x of [1, 2]) await writeParquet(`${partition}/\u009b${x}.parquet`, [{ x }])
  for (const args of [['cat'], ['inspect'], ['inspect', '--json'], ['explain', '--json'], ['compact']]) {
    const text = output(...args, folder)
    expect(text).toContain('\\u009b')
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u)
  }
})

test.each([
  [['compact'], 2, 'Expected one folder'],
  [['compact', root, '--target-size', 'big'], 2, 'a size such as 128MB'],
  [['compact', root, '--codec', 'gzip', '--level', '99'], 2, 'from 0 to 9'],
  [['compact', root, '--sort-by', 'y'], 1, 'no such column'],
  [['cat', root, '-'], 2, 'Standard input cannot'],
  [['cat', `${root}/*.csv`], 1, 'no data files'],
])('%j fails', (args, status, message) => {
  expect(run(args)).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) })
})

test('aggregate groups by the same period of two columns', async () => {
  const path = scratch('trips.parquet')
  await writeParquet(path, [{ start: new Date('2024-01-01T23:00Z'), end: new Date('2024-01-02T01:00Z') }])
  expect(output('aggregate', path, '--group-by', 'start:day,end:day,end:year', '--format', 'csv')).toBe(
    'start:day,end:day,year,count\n2024-01-01,2024-01-02,2024-01-01,1\n',
  )
})

test('count, aggregate and --order-by answer questions', () => {
  expect([output('count', root), output('count', root, '--filter', '{"k":"a"}')]).toEqual(['4\n', '2\n'])
  const values = ['--values', 'total=sum(x),count(*)']
  const totals = output('aggregate', root, '--group-by', 'k', ...values, '--order-by', 'total:desc', '--format', 'csv')
  expect(totals).toBe('k,total,count(*)\nb,6,2\na,4,2\n')
  expect(output('cat', root, '--columns', 'x', '--order-by', 'k:desc,x:desc', '--limit', '3', '--format', 'csv')).toBe(
    'x\n4\n2\n3\n',
  )
  expect(run(['aggregate', root, '--values', 'median(x)'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('sum, avg'),
  })
})
