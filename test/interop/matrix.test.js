// Every type, written with default options and read by other programs. docs/other-programs.md says what must happen.
import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { readMetadata, readTable, t, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { readWithDuckDB } from './duckdb-reader.js'
import { ask } from './judge.js'
import { CASES } from './matrix-cases.js'
import { expectedOf, READINGS, tableOf } from './matrix-tables.js'

const page = readFileSync(new URL('../../docs/other-programs.md', import.meta.url), 'utf8')
const [heading, , ...rows] = page
  .match(/^\| Type .*(\n\|.*)+/m)[0]
  .split('\n')
  .map(line =>
    line
      .split('|')
      .slice(1, -1)
      .map(cell => cell.trim()),
  )
const documented = (name, program) => rows.find(([type]) => type === name)[heading.indexOf(program)]

const scratch = scratchFolder()
const names = Object.keys(CASES)
const filesOf = Object.fromEntries(
  names.map((name, index) => [
    name,
    [false, true].map(isNullable => ({
      path: scratch(`${index}-${isNullable}.parquet`),
      ...tableOf(CASES[name], isNullable),
    })),
  ]),
)
const files = Object.values(filesOf).flat()

const inPython = question => () =>
  ask(
    question,
    files.map(({ path }) => path),
  )

/** The program's heading in the table, what it is asked, and what starts it and gives a function to read one file. */
const READERS = [
  ['pyarrow', 'read', inPython('pyarrow')],
  ['pyarrow', 'read_dictionary', inPython('pyarrow_dictionary')],
  ['pandas', 'read_parquet', inPython('pandas')],
  ['fastparquet', 'to_pandas', inPython('fastparquet')],
  ['Polars', 'read_parquet', inPython('polars')],
  ['DuckDB', 'SELECT', () => readWithDuckDB],
  ['Spark', 'read.parquet', inPython('spark')],
  ['ClickHouse', 'SELECT', inPython('clickhouse')],
]

beforeAll(async () => {
  for (const { path, data, schema } of files) await writeParquet(path, data, { schema })
})

test('the table has a row for each case and a column for each program, and the cases have every type', () => {
  expect(rows.map(([type]) => type)).toEqual(names)
  expect(heading.slice(1)).toEqual([...new Set(READERS.map(([program]) => program))])
  const covered = new Set(names.map(name => /^\w+/.exec(name)[0]))
  expect(Object.keys(t).filter(name => !covered.has(name))).toEqual(['optional'])
})

describe('the files have', () => {
  /** Too few values to be worth a plain page, no dictionary encoding, or text that always has a dictionary. */
  const WITH_ONE_ENCODING = /^(boolean|u?int8|null|(list|map) of string)\b/

  test.each(names.filter(name => !WITH_ONE_ENCODING.test(name)))('plain and dictionary pages of %s', async name => {
    for (const { path } of filesOf[name]) {
      const { columns } = (await readMetadata(path)).rowGroups[0]
      expect(new Set(columns.map(chunk => chunk.encodings.at(-1)))).toEqual(new Set(['PLAIN', 'RLE_DICTIONARY']))
    }
  })

  test('several pages in a chunk', async () => {
    const { stats } = await readTable(filesOf.int32[1].path, { columns: ['varied'] })
    expect(stats.pagesRead).toBe(3)
  })
})

/** A diff of whole columns would take minutes. */
function expectSameColumns(actual, expected) {
  const shapeOf = columns => columns.map(([name, values]) => [name, values.length])
  expect(shapeOf(actual)).toEqual(shapeOf(expected))
  for (const [index, [name, values]] of actual.entries()) {
    const wanted = expected[index][1]
    const row = values.findIndex((value, i) => !isDeepStrictEqual(value, wanted[i]))
    expect(values[row], `row ${row} of ${name}`).toEqual(wanted[row])
  }
}

describe.each(READERS)('%s, by %s', (program, _, start) => {
  let read
  beforeAll(async () => {
    read = await start()
  })

  test.each(names.map(name => [name, documented(name, program)]))('%s: %s', async (name, cell) => {
    const readAll = () => Promise.all(filesOf[name].map(async ({ path }) => read(path, CASES[name].type)))
    const expectedBy = reading => filesOf[name].map(({ data }) => expectedOf(CASES[name], data, reading))
    if (cell === 'refuses') return expect(readAll().then(() => 'read')).rejects.toThrow()
    const answers = await readAll()
    if (cell === 'differs') return expect(isDeepStrictEqual(answers, expectedBy(READINGS.yes))).toBe(false)
    for (const [index, expected] of expectedBy(READINGS[cell]).entries()) expectSameColumns(answers[index], expected)
  })
})
