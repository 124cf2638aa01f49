// A signal that is aborted at any moment. vitest fails the run on a rejection that nothing handles.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { compact, openDataset, openParquet, readTable, writeDataset, writeParquet } from '../../../dist/node/index.js'
import { BACKENDS, scratchFolder } from '../../support/files.js'
import { assertRows, collect, columnsOf, openFileCount, sweep, using } from '../support.js'

/** Raise it for a closer search. */
const MOMENTS = Number(process.env.MARQUETRY_MOMENTS ?? 8)
const inScratch = scratchFolder()
const [PATH, FOLDER, OUT] = ['data.parquet', 'dataset', 'out'].map(inScratch)
const [LARGE, SMALL] = [columnsOf(12_000), columnsOf(300)]
const TAKEN = [11_999, 3, 7000, 3]
await writeParquet(PATH, LARGE, { codec: 'gzip', rowGroupRows: 6000, pageBytes: 8192, bloomFilters: ['id'] })
mkdirSync(FOLDER)
for (const part of [0, 1]) {
  const table = await readTable(PATH, { offset: 6000 * part, limit: 6000 })
  await writeParquet(join(FOLDER, `${part}.parquet`), table, { codec: 'none', encodings: { id: 'plain' } })
}

const filter = { id: { $gte: 5900, $lt: 6100 } }
const FILTERED = LARGE.id.subarray(5900, 6100)

const READS = {
  'a read': [options => readTable(PATH, options), LARGE.id],
  'a filtered read': [options => readTable(PATH, { ...options, filter, limit: 500 }), FILTERED],
  batches: [options => using(openParquet(PATH, options), file => collect(file.batches({ filter }))), FILTERED],
  take: [options => using(openParquet(PATH, options), file => file.take(TAKEN)), TAKEN],
  'a dataset read': [options => using(openDataset(FOLDER, options), dataset => dataset.read({ filter })), FILTERED],
}

const filesOf = folder =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .map(entry => entry.name)
    .sort()

const readSorted = async () =>
  (await (await openDataset(OUT)).read())
    .column('id')
    .toArray()
    .sort((a, b) => a - b)
const OLD = readFileSync(join(FOLDER, '0.parquet'))
const TARGET = join(OUT, 'old.parquet')
const checkFile = async () => assertRows(await readTable(TARGET), SMALL.id)

const WRITES = {
  'a write': [options => writeParquet(TARGET, SMALL, { ...options, rowGroupRows: 100, codec: 'gzip' }), checkFile],
  'a write that sorts on disk': [
    options => writeParquet(TARGET, SMALL, { ...options, sortBy: ['id'], sortBytes: 2 ** 16, tempFolder: OUT }),
    checkFile,
  ],
  'a dataset write': [
    options =>
      writeDataset(
        OUT,
        { ...SMALL, odd: SMALL.id.map(id => id % 2) },
        { ...options, partitionBy: ['odd'], overwrite: true },
      ),
    async () => expect(await readSorted()).toEqual([...SMALL.id]),
  ],
  'a compaction': [
    options => compact(OUT, { ...options, sortBy: ['price'] }),
    async () => expect(await readSorted()).toEqual([...LARGE.id.subarray(0, 6000)]),
  ],
}

describe.each(BACKENDS)('on %s', backend => {
  test.each(Object.entries(READS))('%s', async (_, [read, ids]) => {
    const before = openFileCount()
    const outcomes = await sweep(MOMENTS, () => {
      const controller = new AbortController()
      return {
        work: () => read({ backend, signal: controller.signal }),
        strike: () => controller.abort(),
        check: tables => assertRows(tables, ids),
      }
    })
    expect(outcomes.filter(outcome => outcome !== 'right')).toEqual(['ABORTED'])
    await expect.poll(openFileCount).toBe(before)
  })

  test.each(Object.entries(WRITES))('%s', async (_, [write, check]) => {
    const before = openFileCount()
    const outcomes = await sweep(MOMENTS, () => {
      rmSync(OUT, { recursive: true, force: true })
      mkdirSync(OUT)
      writeFileSync(TARGET, OLD)
      const controller = new AbortController()
      return {
        work: () => write({ backend, signal: controller.signal }),
        strike: () => controller.abort(),
        check,
        after(outcome) {
          if (outcome === 'right') return
          expect(filesOf(OUT)).toEqual(['old.parquet'])
          expect(readFileSync(TARGET).equals(OLD)).toBe(true)
        },
      }
    })
    expect(outcomes.filter(outcome => outcome !== 'right')).toEqual(['ABORTED'])
    await expect.poll(openFileCount).toBe(before)
  })

  test('a destination that fails at any write, while later row groups are encoded', async () => {
    for (const failing of [0, 1, 2, 3]) {
      let count = 0
      const write = () => (count++ === failing ? Promise.reject(new Error('full')) : undefined)
      const writing = writeParquet(new WritableStream({ write }), SMALL, { backend, rowGroupRows: 100 })
      await expect(writing).rejects.toMatchObject({ code: 'IO' })
    }
  })
})
