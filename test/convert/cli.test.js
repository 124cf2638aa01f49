import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { readRows } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const CLI = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url))
const scratch = scratchFolder()

const run = (input, args, nodeFlags = []) =>
  spawnSync(process.execPath, [...nodeFlags, CLI, 'convert', '-', ...args], {
    input,
    encoding: 'utf8',
    env: { ...process.env, TERM: 'xterm' },
  })

test('it prints the schema, of which --schema sets a part', async () => {
  const path = scratch('a.parquet')
  const { stdout, stderr } = run('zip,price,n\n01234,1.5,2\n', [path, '--schema', 'price:decimal(5,2),n:int8'])
  expect(stderr).toBe('')
  expect(stdout).toMatch(/zip +string\nprice +decimal\(5, 2\)\nn +int8\n\n1 row from csv to parquet/)
  expect(JSON.stringify(await readRows(path))).toBe('[{"zip":"01234","price":"1.50","n":2}]')
})

test('with the data on stdout, the report goes to stderr and names flags', () => {
  const { stdout, stderr } = run('a;b\n1,500;2\n', ['-', '--to', 'tsv'])
  expect(stdout).toBe('a\tb\n"1,500"\t2\n')
  expect(stderr).toContain('--decimal-mark')
})

test('a failure is one line', () => {
  const { status, stderr } = run(Buffer.from('a\né', 'latin1'), [scratch('b.parquet')])
  expect(status).toBe(1)
  expect(stderr).toMatch(/^marquetry: .*--encoding\.\n$/)
})

test('a terminal gets a progress bar', () => {
  const asTerminal = ['--import', 'data:text/javascript,process.stderr.isTTY=true']
  expect(run('a\n1\n', [scratch('c.parquet')], asTerminal).stderr).toContain('█ 100%')
})

test('it takes a subset of many inputs, and does not replace one for a forgotten output', () => {
  const [a, b] = ['first.csv', 'second.csv'].map(name => scratch(name))
  writeFileSync(a, 'id,tag\n1,a\n2,b\n')
  writeFileSync(b, 'id,tag\n3,c\n')
  const flags = ['--to', 'csv', '--columns', 'tag', '--filter', '{"id":{"$gt":1}}', '--order-by', 'id:desc']
  expect(run('id,tag\n4,d\n', [a, b, '-', ...flags]).stdout).toBe('tag\nd\nc\nb\n')
  expect(run('id,tag\n4,d\n', [a, b]).stderr).toMatch(/may be meant as an input/)
  expect(readFileSync(b, 'utf8')).toBe('id,tag\n3,c\n')
})
