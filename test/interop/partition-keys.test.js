// Partition keys of each type, to and from Spark, pyarrow, DuckDB and ClickHouse.
import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { defineSchema, openDataset, readRows, t, writeDataset, writeParquet } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'

const SCRIPT = fileURLToPath(new URL('partition_keys.py', import.meta.url))
const MOMENTS = ['2024-05-07 08:00:00', '2024-05-07 00:00:00', '1969-12-31 23:59:59.5', '2024-05-07 08:00:00.123456']

/** Our type, that of Spark and DuckDB, that of ClickHouse, the values as text, and what makes a value of the text. */
const TYPES = {
  int32: [t.int32(), 'INT', 'Int32', ['7', '-1', '0'], Number],
  int64: [t.int64(), 'BIGINT', 'Int64', ['9007199254740993', '-5'], BigInt],
  boolean: [t.boolean(), 'BOOLEAN', 'Bool', ['true', 'false'], text => text === 'true'],
  double: [t.double(), 'DOUBLE', 'Float64', ['1.5', '2', '1e21', '1e-7', '-0.0', 'NaN', '-Infinity'], Number],
  float: [t.float(), 'FLOAT', 'Float32', ['1.5', '-0.25'], Number],
  decimal: [t.decimal(9, 2), 'DECIMAL(9, 2)', 'Decimal(9, 2)', ['1.50', '-0.05', '100.00'], String],
  date: [t.date(), 'DATE', 'Date32', ['2024-03-01', '1969-12-31'], String],
  instant: [t.timestamp('us'), 'TIMESTAMP', 'DateTime64(6)', MOMENTS, String],
  zoneless: [t.timestamp('us', { utc: false }), 'TIMESTAMP', 'DateTime64(6)', MOMENTS, String],
  string: [t.string(), 'STRING', 'String', ['New York', 'São 日本', 'a+b', '007', 'a/b=c: 50%', 'NULL'], String],
}
const CASES = Object.fromEntries(
  Object.entries(TYPES).map(([name, [, sql, clickhouse, texts]]) => [
    name,
    { sql, clickhouse, texts: [...texts, null] },
  ]),
)

const scratch = scratchFolder()
const answers = {}

/** A copy in which only the file of the first value has pages that can be read. */
async function damageOthers(name) {
  cpSync(scratch(`ours/${name}`), scratch(`damaged/${name}`), { recursive: true })
  for (const { path } of (await openDataset(scratch(`damaged/${name}`))).files) {
    if ((await readRows(path))[0].id !== 0) writeFileSync(path, readFileSync(path).fill(0xff, 4, 24))
  }
}

async function askDuckDB(name) {
  const { sql, texts } = CASES[name]
  const idsWhere = (folder, condition) =>
    query(`SELECT id FROM read_parquet('${scratch(folder)}/${name}/*/*.parquet') WHERE ${condition} ORDER BY id`).then(
      rows => rows.map(row => row.id),
      error => `Failed: ${error.message}`,
    )
  const equals = text => (text === null ? 'k IS NULL' : `k = CAST('${text}' AS ${sql})`)
  await query(
    `COPY (FROM '${scratch(name)}.parquet') TO '${scratch(`duckdb/${name}`)}' (FORMAT parquet, PARTITION_BY k)`,
  )
  const found = []
  for (const text of texts) found.push(await idsWhere('ours', equals(text)))
  return { found, pruned: await idsWhere('damaged', equals(texts[0])), unpruned: await idsWhere('damaged', 'true') }
}

beforeAll(async () => {
  mkdirSync(scratch('duckdb'))
  answers.duckdb = {}
  for (const [name, [type, , , , parse]] of Object.entries(TYPES)) {
    const rows = CASES[name].texts.map((text, id) => ({ id, k: text === null ? null : parse(text) }))
    const schema = defineSchema({ id: t.int32(), k: t.optional(type) })
    await writeParquet(scratch(`${name}.parquet`), rows, { schema })
    await writeDataset(scratch(`ours/${name}`), rows, { schema, partitionBy: ['k'] })
    await damageOthers(name)
    answers.duckdb[name] = await askDuckDB(name)
  }
  writeFileSync(scratch('cases.json'), JSON.stringify(CASES))
  for (const engine of ['pyarrow', 'clickhouse', 'spark']) {
    await promisify(execFile)(PYTHON, ['-B', SCRIPT, engine, scratch('')], { maxBuffer: 2 ** 26 })
    answers[engine] = JSON.parse(readFileSync(scratch(`${engine}.json`), 'utf8'))
  }
})

const rowsOf = async (folder, options) =>
  (await (await openDataset(scratch(folder), options)).read()).toRows().toSorted((a, b) => a.id - b.id)

describe.each(['spark', 'pyarrow', 'duckdb', 'clickhouse'])('%s', engine => {
  test.each(Object.keys(TYPES))('finds each value of our %s key, and reads no other partition', name => {
    expect(answers[engine][name]).toEqual({
      found: CASES[name].texts.map((_, id) => [id]),
      pruned: [0],
      unpruned: expect.stringMatching(/^Failed/),
    })
  })

  test.each(Object.keys(TYPES))('writes a %s key that we read and filter', async name => {
    const all = await readRows(scratch(`${name}.parquet`))
    const expected = all.filter(({ k }) => k !== null || engine !== 'clickhouse')
    const partitioning = defineSchema({ k: TYPES[name][0] })
    expect(await rowsOf(`${engine}/${name}`, { partitioning })).toEqual(expected)
    for (const row of expected) {
      // The text of a folder does not tell a decimal from text.
      const options = { filter: { k: row.k }, ...(name === 'decimal' && { partitioning }) }
      expect((await rowsOf(`${engine}/${name}`, options)).map(({ id }) => id)).toEqual([row.id])
    }
  })
})
