import { beforeAll, describe, expect, test } from 'vitest'
import { openDataset, openParquet } from '../../ts/index.ts'
import { copyTo, query } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const ROWS = 400_000
const path = scratch('rows.parquet')

beforeAll(() =>
  copyTo(
    path,
    `SELECT range::INT AS id, (hash(range) % 1000)::INT AS tied, nullif('w' || hash(range) % 50000, 'w7') AS word,
      CASE WHEN range % 3 > 0 THEN range::DOUBLE END AS rising FROM range(${ROWS})`,
    'ROW_GROUP_SIZE 30720',
  ),
)

describe.each([
  ['TRUE', undefined],
  ['tied >= 100', { tied: { $gte: 100 } }],
  ['tied = 5', { tied: 5 }],
])('where %s', (where, filter) => {
  test.each([
    ['id', undefined],
    ['tied', ['tied']],
    ['word DESC NULLS LAST', [{ column: 'word', descending: true }]],
    ['rising NULLS LAST', ['rising']],
  ])('any stretch by %s is at the places that DuckDB gives', async (order, orderBy) => {
    const file = await openParquet(path)
    const matches = await (await file.browse()).search({ filter })
    const [{ ids }] = await query(`SELECT list(id ORDER BY ${order}, id) AS ids FROM '${path}' WHERE ${where}`)
    expect(matches.count).toBe(ids.length)
    for (const offset of [0, Math.floor(0.7 * ids.length), ids.length - 30])
      expect([...(await matches.locate({ orderBy, offset, limit: 100 }))]).toEqual(ids.slice(offset, offset + 100))
    await file.close()
  })
})

test('places run on through the files of a dataset', async () => {
  const browser = await (await openDataset([path, path])).browse()
  const places = await (await browser.search({ filter: { id: { $in: [0, 9] } } })).locate({ limit: 9 })
  expect([...places]).toEqual([0, 9, ROWS, ROWS + 9])
  expect([...places].map(place => browser.fileAt(place))).toEqual([0, 0, 1, 1])
  expect((await browser.take(places.subarray(1), { columns: ['id'] })).column(0).toArray()).toEqual([9, 0, 9])
})
