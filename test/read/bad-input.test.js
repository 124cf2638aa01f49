import { readFile } from 'node:fs/promises'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { Codec, Encoding } from '../../ts/format/enums.ts'
import { ParquetError, readRows, readTable } from '../../ts/index.ts'
import { utf8Bytes } from '../support/columns.js'
import {
  BACKENDS,
  buildFile,
  failureOf,
  fixture,
  group,
  primitive,
  requiredPage,
  smallFile,
  UTF8,
} from '../support/files.js'
import { withCrc } from '../support/pages.js'

const field = primitive('REQUIRED', 'INT32', 'price')
const page = requiredPage([1, 2, 3])
const fileOf = (chunk, rowCount = 3) => buildFile([field], [{ rowCount, chunks: [{ pages: [page], ...chunk }] }])
const good = fileOf({})
const gzipped = { ...page, body: gzipSync(page.body) }

async function expectFailure(work, code, message) {
  const error = await failureOf(work)
  expect(error).toBeInstanceOf(ParquetError)
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) })
  return error
}

test.each([
  ['a missing file', fixture('absent.parquet'), 'NOT_FOUND', /absent\.parquet/],
  ['a folder', fixture('.'), 'INVALID_ARGUMENT', /folder/],
  ['a number', 7, 'INVALID_ARGUMENT', /a path, a URL.*received 7/],
  ['an unknown scheme', 'gopher://user:secret@localhost/x', 'UNSUPPORTED', /^(?!.*secret).*gopher:/],
  ['nothing', new Uint8Array(0), 'NOT_PARQUET', /empty/],
  ['CSV', utf8Bytes('id,price\n1,2\n3,4\n'), 'NOT_PARQUET', /CSV/],
  ['an error page', utf8Bytes('<!doctype html><title>404</title>'), 'NOT_PARQUET', /HTML/],
  ['a gzipped file', gzipSync(good), 'NOT_PARQUET', /decompress it first/],
  ['a file cut short', good.subarray(0, -1), 'TRUNCATED', /cut short/],
  ['an encrypted footer', Buffer.concat([good.subarray(0, -4), Buffer.from('PARE')]), 'ENCRYPTED', /encrypted/],
  ['an encrypted column', fileOf({ chunk: { 8: { 1: {} } } }), 'ENCRYPTED', /column "price"/],
  ['a summary file', fileOf({ chunk: { 1: 'part-0.parquet' } }), 'UNSUPPORTED', /part-0/],
  ['a chunk outside the file', fileOf({ meta: { 9: 10n ** 6n } }), 'CORRUPT_METADATA', /outside the data/],
  ['a chunk of another type', fileOf({ meta: { 1: 2 } }), 'CORRUPT_METADATA', /another type/],
  ['a negative row count', fileOf({}, -1), 'CORRUPT_METADATA', /-1 rows/],
  ['a source that throws', { byteLength: 99, slice: () => Promise.reject(new Error('offline')) }, 'IO', /offline/],
  [
    'a source that falls short',
    { byteLength: 99, slice: () => new Uint8Array(3) },
    'SOURCE_CHANGED',
    /3 bytes where 99/,
  ],
])('%s', (_, source, code, message) => expectFailure(() => readTable(source), code, message))

test.each([
  [{ colums: [] }, 'INVALID_ARGUMENT', /Did you mean "columns"/],
  [{ columns: 'price' }, 'INVALID_ARGUMENT', /an array/],
  [{ columns: ['Price'] }, 'UNKNOWN_COLUMN', /Did you mean "price"/],
  [{ columns: ['price.net'] }, 'UNKNOWN_COLUMN', /price\.net/],
  [{ columns: [1] }, 'UNKNOWN_COLUMN', /the file has 1/],
  [{ limit: -1 }, 'INVALID_ARGUMENT', /limit.*-1/],
  [{ backend: 'gpu' }, 'INVALID_ARGUMENT', /'native'/],
  [{ limits: { footerbytes: 1 } }, 'INVALID_ARGUMENT', /Did you mean "footerBytes"/],
  [{ limits: { footerBytes: 1 } }, 'LIMIT_EXCEEDED', /limits\.footerBytes/],
  [{ limits: { decodedBytes: 1 } }, 'LIMIT_EXCEEDED', /batches\(\)/],
])('the options %j', (options, code, message) => expectFailure(() => readRows(good, options), code, message))

test('a schema that nests too deeply', async () => {
  const deep = Array.from({ length: 101 }).reduce(inner => group('REQUIRED', 'g', [inner]), field)
  await expectFailure(() => readTable(smallFile([deep], 3, page)), 'LIMIT_EXCEEDED', /limits\.schemaDepth/)
  expect((await readTable(smallFile([deep], 3, page), { limits: { schemaDepth: 200 } })).numRows).toBe(3)
})

describe.each(BACKENDS)('on %s', backend => {
  test.each([
    ['a wrong checksum', { pages: [{ ...page, crc: 1 }] }, 'CRC_MISMATCH', /checksum/],
    ['a wrong checksum under gzip', { pages: [{ ...gzipped, crc: 1 }], codec: Codec.GZIP }, 'CRC_MISMATCH', /checksum/],
    [
      'gzip of another size',
      { pages: [{ ...gzipped, uncompressedSize: 11 }], codec: Codec.GZIP },
      'CORRUPT_PAGE',
      /GZIP/,
    ],
    [
      'a page that claims gigabytes',
      { pages: [{ ...page, uncompressedSize: 2 ** 30 }], codec: Codec.SNAPPY },
      'CORRUPT_PAGE',
      /SNAPPY/,
    ],
    ['too few values', { pages: [{ ...page, body: page.body.subarray(1) }] }, 'CORRUPT_PAGE', /PLAIN values/],
    [
      'too many rows',
      { pages: [requiredPage([1, 2, 3, 4])], meta: { 5: 3n } },
      'CORRUPT_PAGE',
      /more values than the footer/,
    ],
    ['a page past the end', { pages: [{ ...page, storedSize: 999 }] }, 'CORRUPT_PAGE', /past the end/],
    [
      'indices without a dictionary',
      { pages: [{ ...page, encoding: Encoding.RLE_DICTIONARY }] },
      'CORRUPT_PAGE',
      /dictionary/,
    ],
    ['an unknown encoding', { pages: [{ ...page, encoding: 77 }] }, 'UNSUPPORTED', /UNKNOWN_77/],
  ])('%s names the page', async (_, chunk, code, message) => {
    const error = await expectFailure(() => readTable(fileOf(chunk), { backend }), code, message)
    expect(error).toMatchObject({ column: 'price', rowGroup: 0, byteOffset: 4 })
  })

  test('too few rows', () => expectFailure(() => readTable(fileOf({}, 4), { backend }), 'CORRUPT_PAGE', /ends before/))

  test('LZO', () => expectFailure(() => readTable(fileOf({ codec: Codec.LZO }), { backend }), 'UNSUPPORTED', /LZO/))

  test('a right checksum under gzip passes', async () => {
    expect((await readTable(fileOf({ pages: [withCrc(gzipped)], codec: Codec.GZIP }), { backend })).numRows).toBe(3)
  })

  test('text that is not UTF-8 says how to get its bytes', async () => {
    const latin1 = Uint8Array.of(99, 97, 102, 233)
    const fileWith = extra =>
      smallFile([primitive('REQUIRED', 'BYTE_ARRAY', 's', extra)], 1, requiredPage([latin1], 'BYTE_ARRAY'))
    await expectFailure(() => readTable(fileWith(UTF8), { backend }), 'INVALID_UTF8', /string: 'bytes'/)
    await expectFailure(
      () => readTable(fileWith({}), { backend, binary: 'string' }),
      'INVALID_UTF8',
      /binary: 'string'/,
    )
    expect(await readRows(fileWith(UTF8), { backend, string: 'bytes' })).toEqual([{ s: latin1 }])
  })

  test('any one byte changed gives rows or a ParquetError that was foreseen', async () => {
    const whole = new Uint8Array(await readFile(fixture('maps-with-non-string-keys.parquet')))
    const codes = new Set()
    for (let at = 0; at < whole.length; at += 5) {
      await readRows(whole.with(at, whole[at] ^ (1 << (at % 8))), { backend }).catch(error => codes.add(error.code))
    }
    expect(codes).toContain('CORRUPT_METADATA')
    expect(codes).not.toContain('UNEXPECTED')
    expect(codes).not.toContain(undefined)
  })
})

test.each(BACKENDS)('of two damaged gzip pages, %s names the first', async backend => {
  const sound = { ...gzipped, uncompressedSize: page.body.length }
  const pages = [
    { ...sound, encoding: 20 },
    { ...sound, uncompressedSize: 5 },
  ]
  const file = fileOf({ pages, codec: Codec.GZIP }, 6)
  await expectFailure(() => readTable(file, { backend }), 'UNSUPPORTED', /UNKNOWN_20/)
})
