import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { Codec } from '../../ts/format/enums.ts'
import { BACKENDS, primitive, requiredPage, scratchFolder, smallFile } from '../support/files.js'
import * as bombs from './bombs.js'

const CAP_BYTES = 2 ** 29
const READER = fileURLToPath(new URL('capped-reader.js', import.meta.url))
const SMALL = { limits: { decodedBytes: 2 ** 23 } }
const [DECODED, PAGE] = ['LIMIT_EXCEEDED decodedBytes', 'LIMIT_EXCEEDED pageBytes']

const mixed = bombs.longEntries({ columnCount: 400, rowCount: 100, fallsBack: true })
const wideDecimals = bombs.allNull(1, 3, 'FIXED_LEN_BYTE_ARRAY', { 2: 2 ** 30, 6: 5, 7: 0, 8: 9 })
const longDecimal = smallFile(
  [primitive('REQUIRED', 'BYTE_ARRAY', 'd', { 6: 5, 7: 0, 8: 9 })],
  1,
  requiredPage(['x'.repeat(9000)], 'BYTE_ARRAY'),
)

/** A name, a file, a way to read it, the error or else the number of rows, and options. */
const CASES = [
  ['billions of rows', bombs.claimingRows(5e9), 'table', DECODED],
  ['billions of rows, streamed', bombs.claimingRows(5e9), 'batches', 'CORRUPT_PAGE'],
  ['billions of rows, filtered', bombs.claimingRows(5e9), 'table', 'CORRUPT_PAGE', { filter: { c0: 9 } }],
  ['more rows than pages can hold', bombs.claimingRows(2 ** 52), 'batches', 'CORRUPT_METADATA'],
  ['countless rows of no columns asked for', bombs.claimingRows(2 ** 52), 'table', DECODED, { columns: [] }],
  ['billions of rows without columns', bombs.withoutColumns(2e9), 'rows', DECODED],
  ['millions of rows without columns', bombs.withoutColumns(2e8), 'readRows', 'OUT_OF_MEMORY'],
  ['a huge Brotli page', bombs.claimingPage(Codec.BROTLI, 2e9), 'table', PAGE],
  // No ratio bounds Brotli, so room for the page is asked for, which the cap refuses.
  ['a large Brotli page', bombs.claimingPage(Codec.BROTLI, 1e9), 'table', expect.stringMatching(/MEMORY|CORRUPT/)],
  ['a large gzip page', bombs.claimingPage(Codec.GZIP, 1e9), 'table', 'CORRUPT_PAGE'],
  ['a large ZSTD page', bombs.claimingPage(Codec.ZSTD, 1e9), 'table', 'CORRUPT_PAGE'],
  ['a huge ZSTD window', bombs.hugeWindow(), 'table', 3],
  ['a page of billions of nulls', bombs.allNull(1, 2e9), 'batches', PAGE],
  ['nulls of a huge width', bombs.allNull(1, 3, 'FIXED_LEN_BYTE_ARRAY', { 2: 2 ** 30 }), 'rows', PAGE],
  ['decimals of a huge width, filtered', wideDecimals, 'table', PAGE, { filter: { c0: 1 } }],
  ['a list of billions', bombs.longLists(1, 1, 2e9), 'rows', PAGE],
  ['a long list', bombs.longLists(1, 2, 1001), 'table', 'LIMIT_EXCEEDED listLength', { limits: { listLength: 1000 } }],
  ['lists at the limit', bombs.longLists(1, 2, 1000), 'table', 2, { limits: { listLength: 1000 } }],
  ['a row of many lists', bombs.longLists(400, 1, 500_000), 'batches', DECODED, SMALL],
  ['columns that share their pages', bombs.sharedChunks(), 'table', DECODED, SMALL],
  ['a crowded footer', bombs.crowdedFooter(), 'table', 'LIMIT_EXCEEDED footerEntries'],
  ['more rows than the heap holds', bombs.allNull(8, 1e6, 'BOOLEAN'), 'toRows', 'OUT_OF_MEMORY'],
  ['more rows than the limit allows', bombs.allNull(1, 1e6, 'BOOLEAN'), 'readRows', DECODED, SMALL],
  ['copies of a long entry', bombs.longEntries({ rowCount: 1e6, isText: false }), 'toArray', DECODED],
  ['copies of a long entry, streamed', bombs.longEntries({ rowCount: 2000, isText: false }), 'rows', 2000, SMALL],
  ['a long entry for Arrow', bombs.longEntries({ rowCount: 50_000 }), 'toArrowIPC', DECODED, SMALL],
  ['long entries in many columns', mixed, 'table', DECODED, SMALL],
  ['growing prefixes', bombs.growingPrefixes(12_000), 'table', DECODED, SMALL],
  [
    'growing prefixes, filtered',
    bombs.growingPrefixes(12_000),
    'table',
    300,
    { ...SMALL, filter: { c0: { $lte: 'x'.repeat(3000) } } },
  ],
  ['growing prefixes, streamed', bombs.growingPrefixes(2000), 'batches', 2000, SMALL],
  ['a Variant of millions of elements', bombs.crowdedVariant(), 'readRows', 'LIMIT_EXCEEDED'],
  ['a decimal of thousands of bytes', longDecimal, 'readRows', 'OUT_OF_RANGE'],
  ['more than the cap, streamed', bombs.allNull(600, 1000, 'FIXED_LEN_BYTE_ARRAY', { 2: 1000 }), 'batches', 6e5, SMALL],
]

const inScratch = scratchFolder()
const cases = CASES.map(([name, bytes, way, , options], index) => {
  writeFileSync(inScratch(`${index}.parquet`), bytes)
  return { name, path: inScratch(`${index}.parquet`), way, options }
})
writeFileSync(inScratch('cases.json'), JSON.stringify(cases))

test.each(BACKENDS)(
  'with 512 MiB of memory, %s refuses each bomb or streams it',
  { timeout: 180_000 },
  async backend => {
    const node = [process.execPath, '--expose-gc', '--max-old-space-size=256', READER, inScratch('cases.json'), backend]
    const capped = ['-c', `ulimit -d ${CAP_BYTES / 1024} && exec "$@"`, 'sh', ...node]
    // Only Linux counts mapped memory against that limit. Elsewhere the peak has to do.
    const isLinux = process.platform === 'linux'
    const [command, ...args] = isLinux ? ['sh', ...capped] : node
    const { stdout } = await promisify(execFile)(command, args, { timeout: 170_000 })
    const { outcomes, peakBytes, isCapped } = JSON.parse(stdout)
    expect(outcomes).toEqual(Object.fromEntries(CASES.map(([name, , , expected]) => [name, expected])))
    expect(peakBytes).toBeLessThan(CAP_BYTES)
    expect(isCapped).toBe(isLinux)
  },
)
