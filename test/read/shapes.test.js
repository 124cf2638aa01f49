import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Codec, Encoding, PageType } from '../../ts/format/enums.ts'
import { openParquet, readRows, readTable } from '../../ts/index.ts'
import { parseNesting } from '../support/columns.js'
import { encodeIndices } from '../support/encodings.js'
import {
  BACKENDS,
  buildFile,
  failureOf,
  group,
  int32,
  LIST,
  MAP,
  MAP_KEY_VALUE,
  plainPage,
  primitive,
  requiredPage,
  smallFile,
  UTF8,
} from '../support/files.js'
import { dataPage, dictionaryPage } from '../support/pages.js'
import { Random } from '../support/random.js'

const required = name => primitive('REQUIRED', 'INT32', name)
const oneAndTwo = plainPage(parseNesting('*'), [
  [0, 1, 1],
  [1, 1, 2],
])
const list = inner => group('REQUIRED', 'x', [inner], LIST)

test.each([
  ['a bare repeated field', primitive('REPEATED', 'INT32', 'x'), [1, 2]],
  ['a repeated primitive', list(primitive('REPEATED', 'INT32', 'e')), [1, 2]],
  ['three levels under any names', list(group('REPEATED', 'bag', [required('item')])), [1, 2]],
  ["Avro's array", list(group('REPEATED', 'array', [required('a')])), [{ a: 1 }, { a: 2 }]],
  ["Thrift's tuple", list(group('REPEATED', 'x_tuple', [required('a')])), [{ a: 1 }, { a: 2 }]],
  ['a map without values', group('REQUIRED', 'x', [group('REPEATED', 'kv', [required('k')])], MAP), [1, 2]],
])('list shapes: %s', async (_, field, x) => {
  expect(await readRows(smallFile([field], 1, oneAndTwo))).toEqual([{ x }])
})

test('a repeated group of several fields, or of a repeated one, is the element', async () => {
  const pairs = list(group('REPEATED', 'list', [required('a'), required('b')]))
  expect(await readRows(smallFile([pairs], 1, oneAndTwo, oneAndTwo))).toEqual([
    {
      x: [
        { a: 1, b: 1 },
        { a: 2, b: 2 },
      ],
    },
  ])
  const page = plainPage(parseNesting('**'), [
    [0, 2, 1],
    [2, 2, 2],
    [1, 1],
  ])
  const inner = extra => list(group('REPEATED', 'list', [primitive('REPEATED', 'INT32', 'a')], extra))
  expect(await readRows(smallFile([inner({})], 1, page))).toEqual([{ x: [{ a: [1, 2] }, { a: [] }] }])
  expect(await readRows(smallFile([inner(LIST)], 1, page))).toEqual([{ x: [[1, 2], []] }])
})

test('a stray MAP_KEY_VALUE is a map, whose children go by position', async () => {
  const map = group('REQUIRED', 'x', [group('REPEATED', 'map', [required('value'), required('key')])], MAP_KEY_VALUE)
  const values = plainPage(parseNesting('*'), [
    [0, 1, 10],
    [1, 1, 20],
  ])
  expect(await readRows(smallFile([map], 1, oneAndTwo, values))).toEqual([
    {
      x: new Map([
        [1, 10],
        [2, 20],
      ]),
    },
  ])
})

test('an annotation that is unknown or does not fit leaves the physical type', async () => {
  const fields = [primitive('REQUIRED', 'INT32', 'a', { 10: { 99: {} } }), primitive('REQUIRED', 'INT32', 'b', UTF8)]
  expect(await readRows(smallFile(fields, 1, requiredPage([7]), requiredPage([8])))).toEqual([{ a: 7, b: 8 }])
})

test('a group without columns is left out, and a file without columns has rows', async () => {
  expect(await readRows(smallFile([group('OPTIONAL', 'none', []), required('a')], 1, requiredPage([7])))).toEqual([
    { a: 7 },
  ])
  expect(await readRows(smallFile([], 2))).toEqual([{}, {}])
})

test('two columns of one name can be had by position only', async () => {
  const bytes = smallFile([required('a'), required('a')], 1, requiredPage([1]), requiredPage([2]))
  const table = await readTable(bytes)
  expect([table.column(0).get(0), table.column(1).get(0)]).toEqual([1, 2])
  expect(await readRows(bytes, { columns: [1] })).toEqual([{ a: 2 }])
  expect(() => table.column('a')).toThrow(/by its position/)
  expect(() => table.toRows()).toThrow(/by its position/)
  await expect(readRows(bytes)).rejects.toMatchObject({ code: 'AMBIGUOUS_COLUMN' })
  await expect(readTable(bytes, { columns: ['a'] })).rejects.toMatchObject({ code: 'AMBIGUOUS_COLUMN' })
})

test.each([3, 1500])('names are data, never code, in a row of %i', async count => {
  const odd = ['__proto__', '"}; throw 1; //\u2028', 'back`tick\\']
  const names = Array.from({ length: count }, (_, index) => odd[index] ?? `c${index}`)
  const [row] = await readRows(smallFile(names.map(required), 1, ...names.map((_, index) => requiredPage([index]))))
  expect(Object.entries(row)).toEqual(names.map((name, index) => [name, index]))
  expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
})

describe.each(BACKENDS)('on %s', backend => {
  test('a required field under a null group', async () => {
    const field = group('OPTIONAL', 'g', [primitive('REQUIRED', 'BYTE_ARRAY', 's', UTF8)])
    const page = plainPage(
      parseNesting('?'),
      [
        [0, 0],
        [0, 1, 'x'],
      ],
      'BYTE_ARRAY',
    )
    expect(await readRows(smallFile([field], 2, page), { backend })).toEqual([{ g: null }, { g: { s: 'x' } }])
  })

  test('index pages are passed over, and a header may be long', async () => {
    const index = { type: PageType.INDEX_PAGE, body: new Uint8Array(9) }
    const long = { ...requiredPage([2]), header: { 40: new Uint8Array(300_000) } }
    const bytes = buildFile([required('a')], [{ rowCount: 2, chunks: [{ pages: [index, requiredPage([1]), long] }] }])
    expect(await readRows(bytes, { backend })).toEqual([{ a: 1 }, { a: 2 }])
    expect(await readRows(bytes, { backend, offset: 1 })).toEqual([{ a: 2 }])
  })

  test('any offset and limit, where rows span pages and the dictionary gives out midway', async () => {
    const nesting = parseNesting('*')
    const entries = [0, 1, 2, 3, 4].map(int32)
    const lists = fc.array(fc.array(fc.nat(4), { maxLength: 9 }), { minLength: 1, maxLength: 30 })
    const check = async (rows, seed, offset, limit) => {
      const random = new Random(seed)
      const levels = rows.flatMap(row => (row.length ? row.map((value, i) => [+(i > 0), 1, value]) : [[0, 0]]))
      const pages = [dictionaryPage(random, { physicalType: 1 }, entries, Codec.UNCOMPRESSED)]
      const dictionaryLevels = random.between(0, levels.length)
      for (let start = 0, end = 0; start < levels.length; start = end) {
        end = start + random.between(0, 6)
        const part = levels.slice(start, end)
        const indices = encodeIndices(
          random,
          part.flatMap(([, , value]) => value ?? []),
          3,
        )
        const choices = { encoding: Encoding.RLE_DICTIONARY, version: 1 + (seed & 1), codec: 0, bitPackedShare: 0 }
        const named = part.map(([repetition, definition]) => ({ repetition, definition }))
        pages.push(
          start < dictionaryLevels ? dataPage(random, { nesting }, named, indices, choices) : plainPage(nesting, part),
        )
      }
      const rowGroup = { rowCount: rows.length, chunks: [{ pages }] }
      const file = await openParquet(buildFile([primitive('REPEATED', 'INT32', 'x')], [rowGroup, rowGroup]), {
        backend,
      })
      expect((await file.read({ offset, limit })).column('x').toArray()).toEqual(
        [...rows, ...rows].slice(offset, offset + limit),
      )
    }
    await fc.assert(fc.asyncProperty(lists, fc.nat(), fc.nat(20), fc.nat(40), check), { seed: 1, numRuns: 300 })
  })
})

describe.each(BACKENDS)('streams on %s', backend => {
  const random = new Random(1)
  const sizesOf = async (bytes, measure) => {
    const sizes = []
    for await (const batch of (await openParquet(bytes, { backend })).batches()) sizes.push(measure(batch))
    return sizes
  }

  test('cut strings that expand far beyond their stored size into several batches', async () => {
    const dictionary = dictionaryPage(random, { physicalType: 6 }, [new Uint8Array(100_000)], Codec.UNCOMPRESSED)
    const repeats = {
      type: PageType.DATA_PAGE,
      encoding: Encoding.RLE_DICTIONARY,
      levelCount: 999,
      body: Uint8Array.of(0),
    }
    const chunks = [{ pages: [dictionary, repeats, requiredPage(['x'], 'BYTE_ARRAY'), repeats] }]
    const bytes = buildFile([primitive('REQUIRED', 'BYTE_ARRAY', 's')], [{ rowCount: 1999, chunks }])
    const sizes = await sizesOf(bytes, batch => [batch.numRows, batch.column(0).chunks[0].values?.length ?? 0])
    expect(sizes.reduce((sum, [rows]) => sum + rows, 0)).toBe(1999)
    expect(Math.max(...sizes.map(([, size]) => size))).toBeLessThanOrEqual(2 ** 26)
  })

  test('are the way to read strings that pass the limit, whatever the footer claims', async () => {
    const chunks = [
      { pages: ['a', 'b'].map(letter => requiredPage([letter.repeat(600)], 'BYTE_ARRAY')), meta: { 6: 1n } },
    ]
    const bytes = buildFile([primitive('REQUIRED', 'BYTE_ARRAY', 's')], [{ rowCount: 2, chunks }])
    const failure = await failureOf(() => readTable(bytes, { backend, limits: { decodedBytes: 1000 } }))
    expect(failure).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('batches()') })
  })

  test('fetch a page that spans many batches at most twice', async () => {
    const values = Int32Array.from({ length: 300_000 }, (_, row) => row)
    const page = {
      type: PageType.DATA_PAGE,
      encoding: Encoding.PLAIN,
      levelCount: values.length,
      body: new Uint8Array(values.buffer),
    }
    const bytes = buildFile(
      [required('a')],
      [{ rowCount: values.length, chunks: [{ pages: [page], meta: { 6: 2n ** 28n } }] }],
    )
    const seen = await sizesOf(bytes, batch => [batch.column('a').get(0), batch.stats.bytesRead])
    expect(seen.map(([first]) => first)).toEqual(Array.from({ length: 8 }, (_, k) => k * 37_500))
    expect(seen[7][1]).toBeLessThan(2.2 * bytes.length)
  })
})
