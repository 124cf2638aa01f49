// A column that the filter holds to one integer is filled in without a second read.
import { expect, test } from 'vitest'
import { readRows, readTable } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const SELECTION = `SELECT range::INT AS row, nullif(range % 7 - 3, 0)::INT AS small, (range % 5 - 2 ** 40)::BIGINT AS large,
  (4294967295 - range % 3)::UINTEGER AS unsigned, (18446744073709551615::UBIGINT - (range % 3)::UBIGINT) AS huge,
  if(range % 4 = 0, NULL, { n: (range % 6)::INT }) AS inside, [(range % 3)::INT, 9] AS list FROM range(200)`

const CASES = [
  [{ small: -2 }, row => row.small === -2],
  [{ large: 1n - 2n ** 40n }, row => BigInt(row.large) === 1n - 2n ** 40n],
  [{ unsigned: 2 ** 32 - 2 }, row => row.unsigned === 2 ** 32 - 2],
  [{ huge: 2n ** 64n - 2n }, row => row.huge === 2n ** 64n - 2n],
  [{ 'inside.n': 3 }, row => row.inside?.n === 3],
  [{ small: 1, 'inside.n': 5 }, row => row.small === 1 && row.inside?.n === 5],
  [{ small: { $in: [1, null] } }, row => row.small === 1 || row.small === null],
  [{ small: { $in: [1, 2] } }, row => row.small === 1 || row.small === 2],
  [{ $or: [{ small: 1 }, { row: 0 }] }, row => row.small === 1 || row.row === 0],
  [{ list: { $some: 1 } }, row => row.list.includes(1)],
]

test.each(BACKENDS)('%s gives passing rows the values that a read of every row finds', async backend => {
  const path = await copyTo(inScratch('known.parquet'), SELECTION)
  const all = await readRows(path, { backend })
  for (const [filter, passes] of CASES) {
    const expected = all.filter(passes)
    expect(expected.length).toBeGreaterThan(2)
    expect(await readRows(path, { backend, filter })).toEqual(expected)
    expect(await readRows(path, { backend, filter, offset: 1, limit: 1 })).toEqual([expected[1]])
  }
})

test('the tested column is read no more often than when it is not wanted', async () => {
  const path = await copyTo(inScratch('long.parquet'), 'SELECT hash(range) % 50000 AS id FROM range(100000)')
  const [{ id }] = await readRows(path, { limit: 1 })
  const bytesRead = async columns => (await readTable(path, { filter: { id }, columns })).stats.bytesRead
  expect(await bytesRead(['id'])).toBe(await bytesRead([]))
})
