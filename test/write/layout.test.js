import { mkdirSync, readdirSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeParquet, openParquet, readMetadata, readRows, readTable } from '../../ts/index.ts'
import { fixture, scratchFolder } from '../support/files.js'
import { sortable } from '../support/notation.js'
import { Random, times } from '../support/random.js'

const tempFolder = scratchFolder()('spill')
mkdirSync(tempFolder)
const ROWS = 60_000
const random = new Random(1)
const chunksOf = async (data, options) => (await readMetadata(await encodeParquet(data, options))).rowGroups[0].columns
const encodingsOf = async (data, options) =>
  Object.fromEntries((await chunksOf(data, options)).map(chunk => [chunk.path, chunk.encodings.at(-1)]))

const varied = {
  rising: BigInt64Array.from({ length: ROWS }, (_, i) => BigInt(1e12 + i)),
  few: Float64Array.from({ length: ROWS }, () => random.between(0, 99) / 7),
  noise: Float64Array.from({ length: ROWS }, () => random.bits(32) / 7),
  words: times(ROWS, () => random.pick(['red', 'green', 'blue'])),
  paths: times(ROWS, i => `/a/long/shared/prefix/${1e6 + i}`),
}

test('by default, encodings follow the data among the two that every reader has', async () => {
  expect(await encodingsOf(varied)).toEqual({
    rising: 'PLAIN',
    few: 'RLE_DICTIONARY',
    noise: 'PLAIN',
    words: 'RLE_DICTIONARY',
    paths: 'PLAIN',
  })
})

test("'compact' makes every standard encoding a candidate, for all columns or for some", async () => {
  const smooth = Float64Array.from({ length: ROWS }, (_, i) => 1000 + i / 3)
  const cents = Float64Array.from({ length: ROWS }, () => random.bits(30) / 100)
  const floats = await encodingsOf({ smooth, cents }, { encodings: 'compact', codec: 'zstd' })
  expect(floats.smooth).toBe('BYTE_STREAM_SPLIT')
  expect(floats.cents).not.toBe('ALP')
  expect(await encodingsOf(varied, { encodings: { paths: 'compact' } })).toMatchObject({
    rising: 'PLAIN',
    paths: 'DELTA_BYTE_ARRAY',
  })
  await expect(encodeParquet(varied, { encodings: 'small' })).rejects.toThrow("'compact'")
  expect(await encodingsOf(varied, { encodings: 'compact' })).toMatchObject({
    rising: 'DELTA_BINARY_PACKED',
    few: 'RLE_DICTIONARY',
    words: 'RLE_DICTIONARY',
    paths: 'DELTA_BYTE_ARRAY',
  })
})

test('the encodings option narrows or widens the choice', async () => {
  const smooth = { x: Float64Array.from({ length: ROWS }, (_, i) => 1000 + i / 3) }
  expect(await encodingsOf(smooth, { encodings: ['plain', 'byte-stream-split'], codec: 'zstd' })).toEqual({
    x: 'BYTE_STREAM_SPLIT',
  })
  expect(await encodingsOf(varied, { encodings: { words: 'plain' } })).toMatchObject({
    words: 'PLAIN',
    few: 'RLE_DICTIONARY',
  })
})

test('a dictionary that the sample favoured gives way when it grows too large', async () => {
  const isSampled = i => [0, 1, 2, 3].some(run => Math.abs(i - (run * ROWS) / 3) < 3000)
  const x = times(ROWS, i =>
    isSampled(i) ? random.pick(['some text', 'other text']).repeat(3) : Buffer.from(random.bytes(40)).toString('hex'),
  )
  expect((await encodingsOf({ x })).x).not.toBe('RLE_DICTIONARY')
})

test('our own indexes, Bloom filters and checksums are there by default or on request', async () => {
  const bytes = await encodeParquet(varied, { rowGroupRows: 30_000, pageBytes: 8000, bloomFilters: ['noise'] })
  const file = await openParquet(bytes, { columns: ['rising'] })
  expect((await file.read({ filter: { rising: 1e12 + 5 } })).stats).toMatchObject({
    rowGroupsRead: 1,
    pagesRead: 1,
    pagesSkipped: 29,
  })
  expect((await file.explain({ filter: { noise: 12_345_678.9 } })).rowGroups.map(group => group.skippedBy)).toEqual([
    'bloomFilter',
    'bloomFilter',
  ])
  expect((await file.read({ filter: { noise: varied.noise[45_000] } })).numRows).toBe(1)
  const { byteOffset, compressedBytes } = file.metadata.rowGroups[0].columns[2]
  bytes[byteOffset + compressedBytes - 9] ^= 1
  await expect(readTable(bytes)).rejects.toMatchObject({ code: 'CRC_MISMATCH' })
})

test('bounds are short, valid, and never leave a value out', async () => {
  const columns = {
    text: [`a${'é'.repeat(40)}`, `z${'\u{10ffff}'.repeat(20)}`],
    bytes: [new Uint8Array(70).fill(255), null],
    zero: [0, 0],
    nan: [1, Number.NaN],
  }
  const [text, bytes, zero, nan] = (await chunksOf(columns)).map(chunk => chunk.statistics)
  expect(text).toEqual({ min: `a${'é'.repeat(31)}`, max: '{', nullCount: 0 })
  expect([bytes, zero, nan]).toEqual([
    { nullCount: 1 },
    { min: -0, max: 0, nullCount: 0, nanCount: 0 },
    { nullCount: 0, nanCount: 1 },
  ])
})

test('sortBy sorts the whole input stably, in memory or through many spilled runs', async () => {
  const table = await readTable(fixture('paged-with-index.parquet'))
  const rows = table.toRows()
  const names = [
    ...table.columnNames.filter(name => !['row', 'nothing', 'group', 'list'].includes(name)),
    'group.inner',
  ]
  const key = fc.record({ column: fc.constantFrom(...names), descending: fc.boolean(), nullsFirst: fc.boolean() })
  const compareBy = ({ column, descending, nullsFirst }, ...pair) => {
    const [a, b] = pair.map(row => sortable(column.split('.').reduce((value, name) => value?.[name] ?? null, row)))
    if (a === null || b === null) return ((a === null) - (b === null)) * (nullsFirst ? -1 : 1)
    return (Number.isNaN(a) - Number.isNaN(b) || (a > b) - (a < b)) * (descending ? -1 : 1)
  }
  const check = async (sortBy, sortBytes) => {
    const bytes = await encodeParquet(table, { sortBy, sortBytes, tempFolder, rowGroupRows: 256 })
    const expected = rows.toSorted((a, b) => sortBy.reduce((order, by) => order || compareBy(by, a, b), 0))
    const found = await readRows(bytes, { columns: ['row', 'list'] })
    expect(found).toEqual(expected.map(({ row, list }) => ({ row, list })))
    expect((await readMetadata(bytes)).rowGroups[2].sortedBy).toEqual(sortBy)
  }
  const keys = fc.array(key, { minLength: 1, maxLength: 3 })
  await fc.assert(fc.asyncProperty(keys, fc.constant(undefined), check), { seed: 1, numRuns: 40 })
  await fc.assert(fc.asyncProperty(keys, fc.constant(40_000), check), { seed: 2, numRuns: 2 })
  expect(readdirSync(tempFolder)).toEqual([])
})

test('a sort merges its runs in several passes, and says if it cannot spill', async () => {
  const data = {
    key: Int32Array.from({ length: 4000 }, () => random.between(-50, 50)),
    row: Int32Array.from({ length: 4000 }, (_, i) => i),
  }
  const expected = [...data.row].sort((a, b) => data.key[a] - data.key[b])
  const options = { sortBy: ['key'], sortBytes: 1700, tempFolder }
  expect((await readTable(await encodeParquet(data, options))).column('row').toArray()).toEqual(expected)
  await expect(encodeParquet(data, { ...options, tempFolder: `${tempFolder}/absent` })).rejects.toThrow(
    /folder does not exist/,
  )
})

test('text directly in a list or map has a dictionary by default, since fastparquet loses it otherwise', async () => {
  const rows = varied.paths
    .slice(0, 2000)
    .map(path => ({ list: [path], map: new Map([[path, path]]), deep: [{ path }] }))
  const encodings = async options => (await chunksOf(rows, options)).map(chunk => chunk.encodings.at(-1))
  expect(await encodings()).toEqual(['RLE_DICTIONARY', 'RLE_DICTIONARY', 'RLE_DICTIONARY', 'PLAIN'])
  expect(await encodings({ encodings: ['plain'] })).toEqual(times(4, () => 'PLAIN'))
})
