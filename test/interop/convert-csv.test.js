import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { convert } from '../../ts/convert/index.ts'
import { query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const [input, parquet, output] = ['in.csv', 'out.parquet', 'out.csv'].map(scratch)

const CSV = `id,price,ok,day,seen,note
9007199254740993,0.1,true,2024-02-29,2024-02-29 01:02:03.123456,"a,""b""
c"
-4294967297,,false,1969-12-31,1969-12-31 23:59:59.000001,é😀
,1.5e-7,,,,
`

const PYARROW_AGREES = `
import sys, pyarrow.csv as csv, pyarrow.parquet as pq
read = lambda path: csv.read_csv(path, convert_options=csv.ConvertOptions(strings_can_be_null=True)).to_pylist()
ours = pq.read_table(sys.argv[1]).to_pylist()
print(len(ours), [read(path) == ours for path in sys.argv[2:]])`

beforeAll(async () => {
  writeFileSync(input, CSV)
  await convert(input, parquet)
  await convert(parquet, output)
})

test('DuckDB finds the rows of the input in our Parquet and in our CSV', async () => {
  const expected = await query(`FROM '${input}'`)
  expect(expected).toHaveLength(3)
  for (const path of [parquet, output]) expect(await query(`FROM '${path}'`)).toEqual(expected)
})

test('so does pyarrow', () => {
  const answer = execFileSync(PYTHON, ['-c', PYARROW_AGREES, parquet, input, output], { encoding: 'utf8' })
  expect(answer.trim()).toBe('3 [True, True]')
})
