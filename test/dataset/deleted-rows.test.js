import { basename } from 'node:path'
import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { compact, defineSchema, deleteRows, encodeParquet, openSplit, t } from '../../ts/index.ts'
import { folderMaker, rowsOf } from './folders.js'
import { read, readSplits, statedDataset } from './stated-list.js'

/** By file name. A folder has no deleted rows of its own, so the members that a change lists are given these. */
const deletedInFolder = vi.hoisted(() => new Map())
vi.mock('../../ts/dataset/list/discover.ts', async original => {
  const discover = await original()
  const memberOf = file => {
    const rows = deletedInFolder.get(basename(file.path))
    return { ...discover.memberOf(file), ...(rows && { loadDeletedRows: async () => rows }) }
  }
  return { ...discover, memberOf }
})

const folderWith = folderMaker()
const fields = [{ name: 'x', type: 'int32' }]
const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index)
const xsOf = rows => rows.map(row => row.x)
const deleting = rows => (rows ? { loadDeletedRows: async () => rows } : {})
const fileOf = (start, end) =>
  encodeParquet(
    range(start, end).map(x => ({ x })),
    { schema: defineSchema({ x: t.int32() }), rowGroupRows: 8, pageBytes: 8 },
  )
const threeFiles = async () => folderWith({ a: await fileOf(0, 20), b: await fileOf(20, 40), c: await fileOf(40, 60) })

test('deleted rows never come back, and are never counted', async () => {
  const root = await threeFiles()
  const maybe = arbitrary => fc.option(arbitrary, { nil: undefined, freq: 3 })
  const run = fc.tuple(fc.nat(19), fc.nat(20)).map(([start, length]) => range(start, Math.min(start + length, 20)))
  const deleted = maybe(fc.array(fc.oneof(fc.nat(19), run), { maxLength: 5 }).map(runs => runs.flat()))
  const options = fc.record({ offset: maybe(fc.nat(40)), limit: maybe(fc.nat(40)), from: maybe(fc.nat(60)) })
  const check = async (lists, { from, offset, limit }) => {
    const dataset = statedDataset(root, { a: deleting(lists[0]), b: deleting(lists[1]), c: deleting(lists[2]) }, fields)
    const remaining = range(0, 60).filter(x => !lists[Math.floor(x / 20)]?.includes(x % 20))
    const filter = from === undefined ? undefined : { x: { $gte: from } }
    const passing = remaining.filter(x => x >= (from ?? 0))
    const expected = passing.slice(offset).slice(0, limit)

    expect(xsOf(await read(dataset, { filter, offset, limit }))).toEqual(expected)
    expect((await dataset.read({ filter, offset, limit, columns: [] })).numRows).toBe(expected.length)
    const batched = []
    for await (const table of dataset.batches({ filter, offset, limit, batchRows: 3 })) batched.push(...table.toRows())
    expect(xsOf(batched)).toEqual(expected)
    for (const splitBytes of [1, 2 ** 20])
      expect(xsOf(await readSplits(await dataset.splits({ filter, splitBytes })))).toEqual(passing)

    const total = counts => counts.reduce((sum, count) => sum + count, 0)
    expect(total(dataset.files.map(file => file.numRows))).toBe(remaining.length)
    for (const split of await dataset.splits({ splitBytes: 1 })) {
      const all = await readSplits([split])
      expect(split.numRows).toBe(all.length)
      expect(await read(await openSplit(split), { offset: 1, limit: 2 })).toEqual(all.slice(1, 3))
    }
    const rowGroups = (await dataset.explain()).files.flatMap(file => file.plan.rowGroups)
    expect(total(rowGroups.map(rowGroup => rowGroup.rowsToRead))).toBe(remaining.length)
  }
  await fc.assert(fc.asyncProperty(fc.tuple(deleted, deleted, deleted), options, check), { seed: 17, numRuns: 30 })
})

test('the list of a file that is ruled out is not loaded, and one that failed is asked for again', async () => {
  let isReachable = false
  const a = {
    boundsOf: () => ({ bounds: { min: 0n, max: 19n }, mayHaveValues: true, mayHaveNulls: false, mayHaveNaN: false }),
    loadDeletedRows: async () => (isReachable ? range(1, 20) : Promise.reject(new Error('unreachable'))),
  }
  const dataset = statedDataset(await threeFiles(), { a, b: {} }, fields)
  expect(await read(dataset, { filter: { x: 25 } })).toEqual([{ x: 25 }])
  await expect(read(dataset)).rejects.toThrow('unreachable')
  expect(dataset.files[0].numRows).toBeUndefined()
  isReachable = true
  expect(xsOf(await read(dataset, { limit: 2 }))).toEqual([0, 20])
})

test.each([20, -1, 0.5, Number.NaN])('a deleted row %d, which the file lacks, is refused', async row => {
  const dataset = statedDataset(await threeFiles(), { a: deleting([3, row]) }, fields)
  await expect(read(dataset)).rejects.toMatchObject({ code: 'CORRUPT_METADATA', source: 'a' })
})

describe('a change', () => {
  afterEach(() => deletedInFolder.clear())
  async function folderWithDeletions() {
    deletedInFolder.set('a.parquet', range(2, 20)).set('b.parquet', range(0, 17))
    return folderWith({ 'a.parquet': await fileOf(0, 20), 'b.parquet': await fileOf(20, 40) })
  }

  test('compact leaves deleted rows out', async () => {
    const root = await folderWithDeletions()
    expect(await compact(root)).toMatchObject({ before: { files: 2, rows: 5 }, after: { files: 1, rows: 5 } })
    expect(xsOf(await rowsOf(root))).toEqual([0, 1, 37, 38, 39])
  })

  test('deleteRows neither counts nor rewrites them', async () => {
    const root = await folderWithDeletions()
    expect(await deleteRows(root, { x: { $lt: 38 } })).toMatchObject({ rows: 3, files: 2 })
    expect(xsOf(await rowsOf(root))).toEqual([38, 39])
  })
})
