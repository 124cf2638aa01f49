import { brotliCompressSync, deflateRawSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { ParquetError, readTable } from '../../ts/index.ts'
import { encodeLz4, encodeSnappy } from '../support/codecs.js'
import { BACKENDS, failureOf, scratchFolder } from '../support/files.js'
import { buildOrc, Kind, signed, unsigned, zigzag } from '../support/orc.js'
import { Random, times } from '../support/random.js'

const path = scratchFolder()
const hex = text => Buffer.from(text.replaceAll(' ', ''), 'hex')
const VERSION_2 = { 1: 2 }
const START_OF_2015 = 1_420_070_400

async function read(bytes, options) {
  const parts = []
  await convert(bytes, new WritableStream({ write: part => void parts.push(part.slice()) }), options)
  return readTable(Buffer.concat(parts))
}
const valuesOf = async (...file) => (await read(buildOrc(...file))).column(0).toArray()
const clocksOf = async (...file) => (await valuesOf(...file)).map(String)

const rawZstd = header => bytes =>
  Buffer.concat([hex('28b52ffd'), header(bytes), Uint8Array.of((bytes.length << 3) | 1, bytes.length >> 5, 0), bytes])
const CODECS = {
  none: undefined,
  zlib: [1, deflateRawSync],
  snappy: [2, bytes => encodeSnappy(new Random(1), bytes)],
  lz4: [4, bytes => encodeLz4(bytes)],
  zstd: [5, rawZstd(bytes => Uint8Array.of(0xa0, bytes.length, bytes.length >> 8, 0, 0))],
  'zstd without sizes': [5, rawZstd(() => hex('0000'))],
  brotli: [6, brotliCompressSync],
}

const SAMPLE = [
  { name: 'flag', kind: Kind.boolean, present: [255, 0b1010_0000], data: [255, 0b1000_0000] },
  {
    name: 'word',
    kind: Kind.varchar,
    encoding: { 1: 1, 2: 2 },
    dictionary: Buffer.from('abé'),
    length: unsigned(2, 2),
    data: unsigned(1, 0, 1),
  },
  {
    name: 'either',
    kind: Kind.union,
    present: [255, 0b1100_0000],
    data: [254, 1, 0],
    children: [
      { kind: Kind.smallint, data: signed(-7) },
      {
        kind: Kind.array,
        length: unsigned(2),
        children: [{ kind: Kind.tinyint, present: [255, 0b0100_0000], data: [255, 255] }],
      },
    ],
  },
  {
    name: 'pairs',
    kind: Kind.map,
    length: unsigned(1, 0, 0),
    children: [
      { kind: Kind.char, length: unsigned(2), data: Buffer.from('k ') },
      { kind: Kind.bigint, data: signed(-(2n ** 63n)) },
    ],
  },
]
const SAMPLE_ROWS = [
  { flag: true, word: 'é', either: { smallint: null, array: [null, -1] }, pairs: new Map([['k ', -(2n ** 63n)]]) },
  { flag: null, word: 'ab', either: { smallint: -7, array: null }, pairs: new Map() },
  { flag: false, word: 'é', either: null, pairs: new Map() },
]

describe('values', () => {
  test.each(Object.keys(CODECS))('are read with the codec %s', async name => {
    for (const backend of BACKENDS)
      expect((await read(buildOrc(3, SAMPLE, { codec: CODECS[name] }), { backend })).toRows()).toEqual(SAMPLE_ROWS)
  })

  test('are read from a gzipped file', async () => {
    expect((await read(gzipSync(buildOrc(3, SAMPLE)))).toRows()).toEqual(SAMPLE_ROWS)
  })

  // The specification's examples are unsigned, so they are read as the lengths of byte arrays.
  test.each([
    ['61ff64', undefined, times(100, index => 100 - index)],
    ['fb020306070b', undefined, [2, 3, 6, 7, 11]],
    ['0a2710', VERSION_2, times(5, () => 10_000)],
    ['5e035ca1ab1edeadbeef', VERSION_2, [23_713, 43_806, 57_005, 48_879]],
    [
      '8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8',
      VERSION_2,
      [2030, 2000, 2020, 1e6, ...times(16, i => 2040 + 10 * i)],
    ],
    ['c609020222424246', VERSION_2, [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]],
  ])('come from the run %s', async (run, encoding, lengths) => {
    const column = { kind: Kind.binary, encoding, length: hex(run), data: new Uint8Array(2 ** 21) }
    expect((await valuesOf(lengths.length, [column])).map(({ length }) => length)).toEqual(lengths)
  })

  test('of a Hive 0.11 decimal get the largest scale', async () => {
    const column = { kind: Kind.decimal, data: [5, -12_345, 10n ** 30n].flatMap(zigzag), secondary: signed(0, 3, 1) }
    expect(await clocksOf(3, [column])).toEqual(['5.000', '-12.345', `1${'0'.repeat(29)}.000`])
  })

  test("of a short decimal in ORC 2's draft are runs of version 2", async () => {
    const column = { kind: Kind.decimal, type: { 5: 12, 6: 2 }, data: hex('0005') }
    expect(await clocksOf(3, [column], { postscript: { 4: [1, 9999] } })).toEqual(['-0.03', '-0.03', '-0.03'])
  })

  test("of a timestamp are the writer's wall clock, and of an instant UTC", async () => {
    const column = {
      data: signed(0, 181 * 86_400, -START_OF_2015 - 28_801),
      secondary: unsigned(0, 1 << 3, (5 << 3) | 7),
    }
    const zone = 'America/Los_Angeles'
    const nanosecondsOf = async kind =>
      (await valuesOf(3, [{ ...column, kind }], { zone })).map(at => at.epochNanoseconds)
    const at = text => BigInt(Date.parse(`${text}Z`)) * 1_000_000n
    expect(await nanosecondsOf(Kind.timestamp)).toEqual([
      at('2015-01-01T00:00'),
      at('2015-07-01T01:00') + 1n,
      at('1969-12-31T15:59:58.5'),
    ])
    expect((await nanosecondsOf(Kind.instant))[1]).toBe(at('2015-07-01T00:00') + 1n)
  })

  test.each([
    [{ 11: 1 }, '1582-10-04'],
    [{ 11: 2 }, '1582-10-14'],
    [{}, '1582-10-04'],
    [{ 9: 1 }, '1582-10-14'],
  ])('of a date follow the calendar of the footer %j', async (footer, day) => {
    expect(await valuesOf(1, [{ kind: Kind.date, data: signed(-141_428) }], { footer })).toEqual([new Date(day)])
  })

  test('that are not UTF-8 can be taken as bytes', async () => {
    const file = buildOrc(1, [{ kind: Kind.string, length: unsigned(1), data: [255] }])
    expect(await failureOf(() => read(file))).toMatchObject({ code: 'INVALID_UTF8', column: 'a' })
    const table = await read(file, { schema: { fields: [{ name: 'a', type: 'binary' }] } })
    expect([...table.column(0).get(0)]).toEqual([255])
  })
})

test('only the streams of the wanted columns are fetched', async () => {
  const unwanted = { name: 'large', kind: Kind.double, data: new Uint8Array(2 ** 21) }
  const file = buildOrc(3, [...SAMPLE, unwanted])
  let bytesRead = 0
  const slice = (start, end) => {
    bytesRead += end - start
    return file.slice(start, end)
  }
  const options = { columns: ['word', 'either.smallint'], filter: { flag: true } }
  expect((await read({ byteLength: file.length, slice }, options)).toRows()).toEqual([
    { word: 'é', either: { smallint: null } },
  ])
  expect(bytesRead).toBeLessThan(2 ** 20)
  expect((await failureOf(() => read(file, { columns: ['flag', 'wrod'] }))).message).toMatch(/"word"/)
})

test('a geography keeps its reference system and its edges', async () => {
  const point = hex(`0101000000${'00'.repeat(16)}`)
  const column = { kind: Kind.geography, type: { 8: 'srid:4269', 9: 4 }, length: unsigned(point.length), data: point }
  const table = await read(buildOrc(1, [column]))
  expect(table.schema.fields[0]).toMatchObject({ type: 'geography', crs: 'srid:4269', algorithm: 'karney' })
  expect(point.equals(table.column(0).get(0))).toBe(true)
})

test('CSV that starts with the same letters stays CSV', async () => {
  expect((await read(Buffer.from('ORCID,name\n1,a\n'))).columnNames).toEqual(['ORCID', 'name'])
})

test('a plain read points to convert, which does not write ORC', async () => {
  expect((await failureOf(() => readTable(buildOrc(3, SAMPLE)))).message).toMatch(/ORC.*convert/)
  expect((await failureOf(() => convert(Buffer.from('a,b\nnever read'), path('out.orc')))).message).toMatch(
    /not written/,
  )
})

describe('refusals', () => {
  const int = { kind: Kind.int, data: signed(1) }
  const acid = ['operation', 'originalTransaction', 'bucket', 'rowId', 'currentTransaction', 'row']
  const nest = depth => (depth === 0 ? int : { kind: Kind.struct, children: [nest(depth - 1)] })
  const list = length => [{ kind: Kind.array, length: unsigned(length), children: [{ ...int }] }]
  const zeros = [{ kind: Kind.double, data: new Uint8Array(2 ** 17) }]
  const decimal = (value, scale) => [
    { kind: Kind.decimal, type: { 5: 3, 6: 1 }, data: zigzag(value), secondary: signed(scale) },
  ]

  test.each(
    [
      ['UNSUPPORTED', /LZO/, buildOrc(1, [int], { postscript: { 2: 3 } })],
      ['UNSUPPORTED', /column encryption/, buildOrc(1, [int], { footer: { 10: { 4: 1 } } })],
      [
        'UNSUPPORTED',
        /ACID/,
        buildOrc(
          1,
          acid.map(name => ({ ...int, name })),
        ),
      ],
      ['UNSUPPORTED', /type 99/, buildOrc(1, [{ kind: 99 }])],
      ['UNSUPPORTED', /Mars/, buildOrc(1, [{ kind: Kind.timestamp }], { zone: 'Mars/Olympus' })],
      ['TRUNCATED', /cut short/, buildOrc(3, SAMPLE).subarray(0, -9)],
      ['CORRUPT_METADATA', /tree/, buildOrc(1, [{ kind: Kind.array, type: { 2: 1 } }])],
      ['CORRUPT_METADATA', /rows/, buildOrc(1, [int], { footer: { 6: 2 } })],
      ['CORRUPT_PAGE', /ends before/, buildOrc(2 ** 50, [int])],
      ['CORRUPT_PAGE', /ends before/, buildOrc(1, list(2 ** 24))],
      ['CORRUPT_PAGE', /ends before/, buildOrc(1, [{ kind: Kind.string, encoding: { 1: 1, 2: 2 ** 28 } }])],
      ['CORRUPT_PAGE', /out of range/, buildOrc(1, [{ kind: Kind.int, data: signed(2 ** 31) }])],
      ['CORRUPT_PAGE', /decompress/, buildOrc(1, zeros, { codec: CODECS.zlib, postscript: { 3: 1000 } })],
      ['OUT_OF_RANGE', /decimal\(3, 1\)/, buildOrc(1, decimal(100, 0))],
      ['OUT_OF_RANGE', /decimal\(3, 1\)/, buildOrc(1, decimal(101, 2))],
      ['OUT_OF_RANGE', /no unit/, buildOrc(1, [{ kind: Kind.timestamp, data: signed(1e10), secondary: unsigned(8) }])],
      ['LIMIT_EXCEEDED', /deeper/, buildOrc(1, [nest(200)])],
      ['LIMIT_EXCEEDED', /listLength/, buildOrc(1, list(2 ** 30))],
      ['LIMIT_EXCEEDED', /decodedBytes/, buildOrc(1, list(2 ** 20)), { decodedBytes: 2 ** 20 }],
      [
        'LIMIT_EXCEEDED',
        /pageBytes/,
        buildOrc(1, zeros, { codec: CODECS.lz4, postscript: { 3: 2 ** 17 } }),
        { pageBytes: 2 ** 17 - 1 },
      ],
      ['LIMIT_EXCEEDED', /decodedBytes/, buildOrc(1, zeros, { codec: CODECS.zlib }), { decodedBytes: 2 ** 16 }],
      ['LIMIT_EXCEEDED', /footerBytes/, buildOrc(3, SAMPLE), { footerBytes: 50 }],
      ['LIMIT_EXCEEDED', /footerEntries/, buildOrc(3, SAMPLE), { footerEntries: 5 }],
      ['LIMIT_EXCEEDED', /schemaDepth/, buildOrc(1, [nest(5)]), { schemaDepth: 4 }],
    ].map(([code, message, file, limits]) => ({ code, message, file, limits })),
  )('$code, $message', async ({ code, message, file, limits }) => {
    expect(await failureOf(() => read(file, { limits }))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    })
  })

  test.each(Object.keys(CODECS))('damage with the codec %s gives values or a ParquetError', async name => {
    const random = new Random(name.length)
    const more = [
      {
        name: 'at',
        kind: Kind.timestamp,
        encoding: VERSION_2,
        data: hex('c609020222424246'),
        secondary: hex('0a2710'),
      },
      { name: 'sum', kind: Kind.decimal, data: [1, 2, 2n ** 70n].flatMap(zigzag), secondary: signed(0, 1, 2) },
      { name: 'n', kind: Kind.int, encoding: VERSION_2, data: hex('8e032b2107d01e001470fce8') },
    ]
    const file = buildOrc(3, [...SAMPLE, ...more], { codec: CODECS[name], zone: 'GMT+01:00' })
    expect((await read(file)).numRows).toBe(3)
    for (let round = 0; round < 50; round++) {
      const copy = file.slice()
      for (let left = random.between(1, 3); left > 0; left--)
        copy[random.between(0, copy.length - 1)] ^= 1 << random.between(0, 7)
      await read(copy, { from: 'orc' }).catch(error => {
        expect(error).toBeInstanceOf(ParquetError)
        expect(error.code, error.message).not.toBe('UNEXPECTED')
      })
    }
  })
})
