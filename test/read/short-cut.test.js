// The short cut of ts/backend/chunk-contract.ts: that it is taken, that it changes no result, and when it gives up.
import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { MAX_OFFSET } from '../../ts/backend/contract.ts'
import { Codec, Encoding, PageType, PhysicalType } from '../../ts/format/enums.ts'
import { readPageHeader } from '../../ts/format/page-header.ts'
import { encodeParquet, openDataset, openParquet, readTable, writeDataset, writeParquet } from '../../ts/index.ts'
import { selectBackend } from '../../ts/platform/select-backend.ts'
import { concat } from '../support/byte-writer.js'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, buildFile, fixture, primitive, requiredPage, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'
import { thrift } from '../support/thrift.js'

const inScratch = scratchFolder()
const native = await selectBackend('native')
const BOTH = [native, await selectBackend('wasm')].map(backend => [backend.name, backend])
afterEach(() => vi.restoreAllMocks())

const rowsOf = count =>
  times(count, id => ({
    id,
    kind: `k${id % 7}`,
    text: id % 5 ? `row ${id}` : null,
    tags: times(id % 3, tag => tag / 2),
  }))
const selection = `SELECT range AS id, 'k' || range % 7 AS kind, if(range % 5 = 0, NULL, 'row ' || range) AS text,
  range(range % 3) AS tags FROM range(12000)`
const ours = options => async path => {
  await writeParquet(path, rowsOf(12_000), { pageBytes: 4096, ...options })
  return path
}

const FILES = {
  'ours, with checksums': ours({ codec: 'zstd' }),
  'ours, uncompressed': ours({ codec: 'none' }),
  'ours, in small row groups': ours({ codec: 'snappy', rowGroupRows: 1000 }),
  DuckDB: path => copyTo(path, selection),
  'DuckDB, with gzip and newer encodings': path => copyTo(path, selection, 'COMPRESSION gzip, PARQUET_VERSION v2'),
  'pyarrow, V1': () => fixture('paged-with-index.parquet'),
  'pyarrow, V2': () => fixture('paged-without-index.parquet'),
}

// WebAssembly has no gzip in its kernels.
const CASES = BOTH.flatMap(backend => Object.keys(FILES).map(name => [name, ...backend])).filter(
  ([name, backendName]) => backendName === 'native' || !name.includes('gzip'),
)

test.each(CASES)(
  'every chunk takes the short cut, to the same result: %s, on %s',
  async (name, backendName, backend) => {
    const { decodeChunk } = backend
    const path = await FILES[name](inScratch('written.parquet'))
    const read = async (source, shortCut) => {
      const spy = vi.spyOn(backend, 'decodeChunk').mockClear().mockImplementation(shortCut)
      const table = await readTable(source, { backend: backendName })
      const { requests, ...stats } = table.stats
      const runs = await Promise.all(spy.mock.results.map(({ value }) => value))
      return { stats, arrow: Buffer.from(await table.toArrowIPC()), jobs: spy.mock.calls.flat(), runs }
    }
    const ordinary = await read(path, () => undefined)
    for (const [source, isBytes] of [
      [path, false],
      [readFileSync(path), true],
    ]) {
      const { stats, arrow, jobs, runs } = await read(source, decodeChunk)
      // Where the system cannot read without waiting, a small chunk is offered again as bytes.
      if (process.platform === 'linux' && backend === native)
        expect(new Set(jobs.map(job => ArrayBuffer.isView(job.from)))).toEqual(new Set([isBytes]))
      const pageCount = runs.reduce((sum, run) => sum + (run?.dataPageCount ?? 0), 0)
      expect(pageCount).toBe(ordinary.stats.pagesRead)
      expect(stats).toEqual(ordinary.stats)
      expect(arrow.equals(ordinary.arrow)).toBe(true)
    }
  },
)

describe.each(BOTH)('on %s, a chunk of the numbers 1 to 3', (name, { decodeChunk, threads }) => {
  const { body } = requiredPage([1, 2, 3])
  const v1 = (details, header, content = body) =>
    concat([
      thrift({ 1: 0, 2: content.length, 3: content.length, 5: { 1: 3, 2: 0, 3: 3, 4: 3, ...details }, ...header }),
      content,
    ])
  const v2 = details => v1({}, { 1: 3, 5: undefined, 8: { 1: 3, 2: 0, 3: 3, 4: 0, 5: 0, 6: 0, ...details } })
  const dictionary = (count = 3) => v1({}, { 1: 2, 5: undefined, 7: { 1: count, 2: 0 } })
  const indices = (count = 3) => v1({ 1: count, 2: Encoding.RLE_DICTIONARY }, {}, Uint8Array.of(2, 3, 0b100100, 0))
  const withType = (...bytes) => concat([bytes, v1().subarray(2)])
  const jobOf = (from, fields) => ({
    from,
    byteOffset: 0,
    byteLength: from.length,
    levelCount: 3,
    uncompressedSize: 100,
    claimedBytes: 200,
    pageLimit: 100,
    bytesPerLevel: 4,
    codec: Codec.UNCOMPRESSED,
    physicalType: PhysicalType.INT32,
    typeLength: 0,
    nesting: new Uint8Array(0),
    utf8: false,
    rowCount: 3,
    byteLimit: MAX_OFFSET,
    ...fields,
  })
  const OVERFLOW = [...Array(9).fill(0x80), 2]

  test.each([
    ['V1', v1()],
    ['V2', v2()],
    ['a dictionary', concat([dictionary(), indices()])],
    ['statistics', v1({ 5: { 3: 0n, 5: 'max', 7: true } })],
    ['bytes after the last page', concat([v1(), [255]])],
  ])('is decoded with %s', async (_, bytes) => {
    for (const claimedBytes of [200, 2 ** 20]) {
      const { values, startedRows, dataPageCount } = await decodeChunk(jobOf(bytes, { claimedBytes }))
      expect([[...values.bytes], startedRows, dataPageCount]).toEqual([[...body], 3, 1])
    }
  })

  test.each([
    ['fewer levels than stated', v1(), { levelCount: 4 }],
    ['more levels than stated', v1(), { levelCount: 2 }],
    ['more bytes than stated', v1(), { uncompressedSize: 11 }],
    ['a page past the limit', v1(), { pageLimit: 11 }],
    ['levels past the limit', v1(), { bytesPerLevel: 34 }],
    ['no levels', v1(), { levelCount: 0 }],
    ['an empty data page', concat([v1({ 1: 0 }), v1()])],
    ['an index page', concat([v1({}, { 1: 1, 5: undefined, 6: {} }), v1()])],
    ['an unused dictionary', concat([dictionary(), v1()])],
    ['no dictionary', indices()],
    ['a late dictionary', concat([v1({ 1: 1 }), dictionary(1), indices(2)])],
    ['two dictionaries', concat([dictionary(), dictionary(), indices()])],
    ['more entries than levels', concat([dictionary(), indices(2)]), { levelCount: 2, rowCount: 2 }],
    ['a wrong checksum', v1({}, { 4: 1 })],
    ['a negative size', v1({}, { 2: -1 })],
    ['a number of another width', v1({}, { 3: 12n })],
    ['a number of more than 64 bits', withType(0x15, ...OVERFLOW)],
    [
      'a length of more than 64 bits',
      concat([
        thrift({ 1: 0, 2: 12, 3: 12 }).subarray(0, -1),
        [0x2c, 0x15, 6, 0x15, 0, 0x15, 6, 0x15, 6, 0, 0x48],
        OVERFLOW,
        [0],
        body,
      ]),
    ],
    ['a field number in full', withType(0x05, 2, 0)],
    ['a missing field', v1({ 3: undefined })],
    ['a field of a high number', v1({}, { 16: 1 })],
    ['a list in the header', v1({}, { 9: [1] })],
    ['the details of another type', v1({}, { 1: 3 })],
    ['two sets of details', v1({}, { 7: { 1: 3, 2: 0 } })],
    ['levels longer than the page', v2({ 5: 13 })],
    ['too few values', v1({}, {}, body.subarray(1))],
    ['a broken stream', v1(), { codec: Codec.ZSTD }],
    ['nulls in ALP', v1({ 2: Encoding.ALP }, {}, Uint8Array.of(2, 0, 0, 0, 6, 0)), { nesting: Uint8Array.of(1) }],
  ])('is given up with %s', async (_, bytes, fields) => {
    for (const claimedBytes of [200, 2 ** 20]) {
      expect(await decodeChunk(jobOf(bytes, { ...fields, claimedBytes }))).toBeUndefined()
    }
  })

  test.each([200, 2 ** 20])(
    'is read by descriptor only from that file, and whole, claiming %i bytes',
    async claimedBytes => {
      const [own, other] = ['own', 'other'].map(name => {
        writeFileSync(inScratch(name), concat([[0], v1()]))
        const number = openSync(inScratch(name))
        return { number, device: fstatSync(number).dev, inode: fstatSync(number).ino }
      })
      const read = (from, byteLength) => decodeChunk(jobOf(from, { byteOffset: 1, byteLength, claimedBytes }))
      const { length } = v1()
      const runs = await Promise.all([
        read(own, length + 1),
        read({ ...own, number: other.number }, length),
        read(own, length),
      ])
      for (const { number } of [own, other]) closeSync(number)
      expect(runs.slice(0, 2)).toEqual([undefined, undefined])
      // Only a worker of WebAssembly may wait for the disk, and a small chunk gets none.
      const isRead = name === 'native' ? process.platform === 'linux' : threads > 1 && claimedBytes > 200
      if (isRead) expect(runs[2].startedRows).toBe(3)
    },
  )

  test('gets its own result among many that are asked for together', async () => {
    const jobs = times(3000, index => {
      const content = requiredPage([index, 2, 3]).body
      return jobOf(v1({}, {}, index % 7 ? content : content.subarray(1)))
    })
    const runs = await Promise.all(jobs.map(decodeChunk))
    const firstValues = runs.map(run => run && Buffer.from(run.values.bytes).readInt32LE())
    expect(firstValues).toEqual(times(3000, index => (index % 7 ? index : undefined)))
  })

  test.each([
    ['V1', v1({ 5: { 3: 0n, 5: 'max' } })],
    ['V2', v2({ 7: false })],
  ])('with any byte of a %s header changed, is given up or read as TypeScript reads it', async (_, sound) => {
    let takenCount = 0
    for (let change = 0; change < 256 * (sound.length - body.length); change++) {
      const bytes = sound.with(change >> 8, change & 255)
      const run = await decodeChunk(jobOf(bytes))
      if (!run) continue
      takenCount++
      const { headerSize, levelCount, repetitionSize, definitionSize, encoding } = readPageHeader(bytes, 0, 0)
      const start = headerSize + repetitionSize + definitionSize
      expect(levelCount).toBe(3)
      if (encoding === Encoding.PLAIN) expect([...run.values.bytes]).toEqual([...bytes.subarray(start, start + 12)])
    }
    expect(takenCount).toBeGreaterThan(256)
  })
})

const columnsOf = (count, pages) =>
  buildFile(
    times(count, index => primitive('REQUIRED', 'INT32', `c${index}`)),
    [{ rowCount: 100, chunks: times(count, () => ({ pages })) }],
  )
const hundred = requiredPage(times(100, Number))

function folderOf(name, files) {
  mkdirSync(inScratch(name))
  for (const [index, bytes] of files.entries()) writeFileSync(inScratch(`${name}/${index}.parquet`), bytes)
  return inScratch(name)
}

async function readDataset(folder, options) {
  const dataset = await openDataset(folder, { limits: { cacheBytes: 1 } })
  return dataset.read(options).finally(() => dataset.close())
}

test.each(BACKENDS)('%s fetches and counts a chunk once when it has to go the long way', async backend => {
  const regular = columnsOf(2, [requiredPage(times(50, Number)), requiredPage(times(50, Number))])
  const irregular = columnsOf(2, [{ ...requiredPage([]), type: PageType.DICTIONARY_PAGE }, hundred])
  for (const [bytes, pagesRead] of [
    [regular, 4],
    [irregular, 2],
  ]) {
    writeFileSync(inScratch('once.parquet'), bytes)
    const footerBytes = (await readTable(bytes, { backend, columns: [] })).stats.bytesRead
    const dataBytes = bytes.length - 12 - Buffer.from(bytes).readUInt32LE(bytes.length - 8)
    for (const source of [bytes, inScratch('once.parquet')]) {
      const { stats } = await readTable(source, { backend })
      expect(stats).toMatchObject({ bytesRead: footerBytes + dataBytes, pagesRead, pagesSkipped: 0, rowGroupsRead: 1 })
    }
  }
})

describe('is taken for every chunk', () => {
  const pagesTakenBy = async read => {
    const spy = vi.spyOn(native, 'decodeChunk')
    const { stats } = await read()
    const runs = await Promise.all(spy.mock.results.map(({ value }) => value))
    expect(stats.pagesRead).toBeGreaterThan(0)
    return runs.reduce((sum, run) => sum + (run?.dataPageCount ?? 0), 0) / stats.pagesRead
  }

  test.each([{ decodedBytes: 2 ** 24 }, { pageBytes: 2 ** 16 }, { listLength: 5 }])(
    'under the limits %o',
    async limits => {
      const bytes = await encodeParquet(rowsOf(12_000), { pageBytes: 4096, rowGroupRows: 2000 })
      expect(await pagesTakenBy(() => readTable(bytes, { backend: 'native', limits }))).toBe(1)
    },
  )

  test('under a filter on partitions', async () => {
    await writeDataset(inScratch('kinds'), rowsOf(700), { partitionBy: ['kind'] })
    const options = { backend: 'native', filter: { kind: { $in: ['k1', 'k2'] } } }
    expect(await pagesTakenBy(() => readDataset(inScratch('kinds'), options))).toBe(1)
  })
})

test('with one thread, more chunks than a dataset has descriptors are decoded one by one', async () => {
  const bytes = await encodeParquet(times(10_000, id => ({ a: id, b: -id })))
  const folder = folderOf('many', Array(50).fill(bytes))
  const { decodeChunk } = native
  let [running, most] = [0, 0]
  vi.spyOn(native, 'decodeChunk').mockImplementation(job => {
    most = Math.max(most, ++running)
    return decodeChunk(job).finally(() => running--)
  })
  expect((await readDataset(folder, { backend: 'native', threads: 1 })).numRows).toBe(500_000)
  expect(most).toBe(1)
})

describe('some rows of a local file', () => {
  const positions = [0, 1, 63, 64, 700, 701, 2999]
  const READS = {
    take: file => file.take(positions.filter(row => row < file.numRows)),
    'the last row': file => file.take([file.numRows - 1]),
    'a range': file => file.read({ offset: 131, limit: 777 }),
    'every other row': file => file.take(times(file.numRows >> 1, row => 2 * row + 1)),
  }
  const readBy = async (path, backend, read) => {
    const file = await openParquet(path, { backend })
    const table = await read(file).finally(() => file.close())
    return { arrow: Buffer.from(await table.toArrowIPC()), stats: table.stats }
  }
  const partsOf = spy =>
    Promise.all(spy.mock.results.filter((_, call) => spy.mock.calls[call][0].part).map(({ value }) => value))

  test.each(Object.keys(FILES))('are those that the reference gives: %s', async name => {
    const path = await FILES[name](inScratch('parts.parquet'))
    const spy = vi.spyOn(native, 'decodeChunk')
    for (const read of Object.values(READS)) {
      const [own, reference] = [await readBy(path, 'native', read), await readBy(path, 'ts', read)]
      expect(own.arrow.equals(reference.arrow)).toBe(true)
    }
    if (process.platform === 'linux' && statSync(path).size > 2 ** 16) {
      const parts = await partsOf(spy)
      expect(parts.length).toBeGreaterThan(0)
      expect(parts).not.toContain(undefined)
    }
  })

  describe('of which a page is damaged', () => {
    const damaged = async () => {
      const rows = times(40_000, id => ({ id: 7919 * id, text: `row ${id}` }))
      const bytes = Buffer.from(await encodeParquet(rows, { codec: 'none', pageBytes: 2 ** 14 }))
      bytes[bytes.indexOf('row 20000')] ^= 1
      writeFileSync(inScratch('damaged.parquet'), bytes)
      return inScratch('damaged.parquet')
    }

    test('fail its checksum if they lie in it', async () => {
      const reading = readBy(await damaged(), 'native', file => file.take([20_000]))
      await expect(reading).rejects.toThrow(/checksum/i)
    })

    test('are read without the other pages', async () => {
      const path = await damaged()
      const table = await readTable(path, { backend: 'native', filter: { id: 7919 * 39_000 } })
      expect([...table.column('text')]).toEqual(['row 39000'])
      expect(table.stats.pagesRead).toBe(2)
      expect(table.stats.bytesRead).toBeLessThan(statSync(path).size / 4)
    })
  })
})
