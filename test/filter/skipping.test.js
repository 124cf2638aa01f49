import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test } from 'vitest'
import { xxhash64 } from '../../ts/format/xxhash.ts'
import { openParquet, readTable } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, fixture, scratchFolder } from '../support/files.js'
import { serveFile } from '../support/http-server.js'

const inScratch = scratchFolder()
const orders = `SELECT i AS order_id, i * 7919 % 60000 AS user_id, 'c' || i % 8 * 2 AS country,
  repeat('key ', i % 12) || i % 240 * 2 AS key FROM range(102400) t(i)`
const write = (name, select, more = 'DICTIONARY_SIZE_LIMIT 1000') =>
  copyTo(inScratch(name), select, `ROW_GROUP_SIZE 10240, ${more}`)
const unsorted = await write('unsorted.parquet', orders)
const sorted = await write('sorted.parquet', `FROM '${unsorted}' ORDER BY user_id, order_id`)
const noBlooms = await write('no-blooms.parquet', orders, 'WRITE_BLOOM_FILTER false')
const indexed = fixture('paged-with-index.parquet')

async function explain(path, options) {
  const file = await openParquet(path)
  onTestFinished(() => file.close())
  return file.explain(options)
}

describe.each(BACKENDS)('on %s', backend => {
  const read = (path, options) => readTable(path, { backend, ...options })

  test('a range of order_id within one row group reads 1 of 10', async () => {
    const table = await read(unsorted, { filter: { order_id: { $gte: 30_800, $lt: 30_900 } } })
    expect([table.numRows, table.stats.rowGroupsRead, table.stats.rowGroupsSkipped]).toEqual([100, 1, 9])
  })

  test('user_id = 54321 reads 1 of 10 when sorted, and finds the same rows as unsorted', async () => {
    const [fromSorted, fromUnsorted] = await Promise.all(
      [sorted, unsorted].map(path => read(path, { filter: { user_id: 54_321 } })),
    )
    expect([fromSorted.stats.rowGroupsRead, fromUnsorted.stats.rowGroupsRead]).toEqual([1, 10])
    expect(fromSorted.numRows).toBeGreaterThan(0)
    expect(fromSorted.toRows()).toEqual(fromUnsorted.toRows())
    expect(fromUnsorted.stats.pagesRead).toBeLessThanOrEqual(10 + 3 * fromUnsorted.numRows)
  })

  test('absent keys in a column with Bloom filters read almost no pages, and present ones are found', async () => {
    const file = await openParquet(readFileSync(unsorted), { backend })
    let pagesRead = 0
    for (let i = 0; i < 24; i++) {
      const prefix = 'key '.repeat(i % 12)
      pagesRead += (await file.read({ filter: { key: `${prefix}${2 * i + 1}` } })).stats.pagesRead
      expect((await file.read({ filter: { key: `${prefix}${2 * i}` }, limit: 1 })).numRows).toBe(1)
    }
    expect(pagesRead).toBeLessThan(6)
  })

  test('a dictionary without the key rules its row group out', async () => {
    expect((await read(noBlooms, { filter: { country: 'c3' } })).stats).toMatchObject({
      rowGroupsSkipped: 10,
      pagesRead: 0,
    })
  })

  test('only the pages with surviving rows are read, nested ones too', async () => {
    const table = await read(indexed, { filter: { row: { $in: [205, 390] } }, columns: ['row', 'int64'] })
    expect(table.stats).toMatchObject({ rowGroupsRead: 1, pagesRead: 4, pagesSkipped: 16 })
    expect((await read(indexed, { filter: { row: 205 }, columns: ['list'] })).stats.pagesRead).toBeLessThanOrEqual(3)
  })

  test('a limit stops a filter early', async () => {
    const table = await read(unsorted, { filter: { country: 'c2' }, offset: 1, limit: 2 })
    expect([[...table.column('order_id')], table.stats.rowGroupsRead, table.stats.rowGroupsSkipped]).toEqual([
      [9n, 17n],
      1,
      9,
    ])
  })

  test.each(['paged-with-index.parquet', 'paged-without-index.parquet'])(
    'take decodes only the pages of its rows in %s',
    async name => {
      const file = await openParquet(readFileSync(fixture(name)), { backend, columns: ['row'], limit: 1 })
      const table = await file.take(Int32Array.of(599, 3, 41, 3))
      expect([[...table.column('row')], table.stats.pagesRead]).toEqual([[599, 3, 41, 3], 3])
      await expect(file.take([600])).rejects.toThrow(/below 600/)
      await expect(file.take([0], { limit: 1 })).rejects.toThrow(/no option "limit"/)
    },
  )
})

test('an open file keeps its indexes, within a bound', async () => {
  const requestsTwice = async limits => {
    const file = await openParquet(readFileSync(indexed), { limits })
    const options = { filter: { row: 205 }, columns: ['row'] }
    return [(await file.read(options)).stats.requests, (await file.read(options)).stats.requests]
  }
  expect(await requestsTwice({})).toEqual([3, 1])
  expect(await requestsTwice({ cacheBytes: 0 })).toEqual([3, 3])
})

test('over HTTP, a column takes two dependent round trips and a lookup three', async () => {
  const server = await serveFile(readFileSync(sorted))
  onTestFinished(server.close)
  const roundTrips = async options => {
    let deepest = 0
    const deepening = async (url, init) => {
      const depth = deepest + 1
      const response = await fetch(url, init)
      deepest = Math.max(deepest, depth)
      return response
    }
    await readTable(server.url, { fetch: deepening, ...options })
    return deepest
  }
  expect(await roundTrips({ columns: ['order_id'] })).toBe(2)
  expect(await roundTrips({ filter: { user_id: 20_001 } })).toBe(3)
})

test('explain names the rule for each row group, and the bytes left to read', async () => {
  const rulesOf = async (path, options) => (await explain(path, options)).rowGroups.map(rowGroup => rowGroup.skippedBy)
  expect(await rulesOf(indexed, { filter: { row: 205 } })).toEqual(['statistics', undefined, 'statistics'])
  expect(await rulesOf(indexed, { offset: 200, limit: 1 })).toEqual(['range', undefined, 'range'])
  expect(await rulesOf(indexed, { filter: { row: { $lt: 20 }, int16: { $gt: -8000 } } })).toEqual([
    'pageIndex',
    'statistics',
    'statistics',
  ])
  expect(await rulesOf(unsorted, { filter: { country: 'c3' } })).toContain('bloomFilter')
  expect(await rulesOf(noBlooms, { filter: { country: 'c3' } })).toEqual(Array(10).fill('dictionary'))

  const options = { filter: { row: 205 }, columns: ['row'] }
  const explanation = await explain(indexed, options)
  const { stats } = await (await openParquet(readFileSync(indexed))).read(options)
  expect(explanation).toMatchObject({ rowGroupsToRead: 1, rowGroupsSkipped: 2, pagesSkipped: 9, advice: [] })
  expect(explanation.bytesToRead + explanation.indexBytes).toBe(stats.bytesRead)
})

test('explain says why nothing can be skipped, and what would help', async () => {
  const { advice } = await explain(unsorted, { filter: { user_id: 54_321 } })
  expect(advice.join(' ')).toMatch(/Sort the file by this column.*Add a Bloom filter on "user_id".*Add a page index/)
  const untrusted = await explain(fixture('parquetjs-v2-pages-utf16-ordered-stats.parquet'), {
    filter: { sign: { $lt: 'a' } },
  })
  expect(untrusted.advice[0]).toMatch(/cannot be trusted/)
})

test('the hash of no bytes is the one that XXH64 publishes', () => {
  expect(xxhash64(new Uint8Array(0))).toBe(0xef46db3751d8e999n)
})
