import { describe, expect, test } from 'vitest'
import { encodeVector } from '../../ts/codecs/alp/encode.ts'
import { ByteWriter } from '../../ts/format/byte-writer.ts'
import { Encoding, PageType } from '../../ts/format/enums.ts'
import { encodeParquet, openParquet, readMetadata, readRows, readTable } from '../../ts/index.ts'
import { BACKENDS, failureOf, primitive, smallFile } from '../support/files.js'
import { Random, times } from '../support/random.js'

const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength)
const littleEndian = (value, length) => times(length, i => Number((value >> BigInt(8 * i)) & 255n))
const packed = (deltas, width) =>
  littleEndian(
    deltas.reduce((all, delta, i) => all | (BigInt(delta) << BigInt(i * width)), 0n),
    Math.ceil((deltas.length * width) / 8),
  )
const headerFor = count => [0, 0, 10, count, 0, 0, 0, 4, 0, 0, 0]
const alpFile = (body, levelCount, type = 'DOUBLE') =>
  smallFile([primitive('REQUIRED', type, 'x')], levelCount, {
    type: PageType.DATA_PAGE,
    encoding: Encoding.ALP,
    levelCount,
    body: Uint8Array.from(body),
  })
const valuesIn = async (file, backend) => (await readRows(file, { backend })).map(row => row.x)

const EXAMPLE = Float64Array.of(1500, Number.NaN, 2500, 333.5)
const EXAMPLE_VECTOR = [
  ...[4, 3, 1, 0, ...littleEndian(3335n, 8), 15],
  ...packed([11665, 11665, 21665, 0], 15),
  ...[1, 0, ...bytesOf(EXAMPLE.subarray(1, 2))],
]
const EXAMPLE_PAGE = [...headerFor(4), ...EXAMPLE_VECTOR]

test('the worked example of the specification is written to the byte', () => {
  const out = new ByteWriter()
  encodeVector(out, EXAMPLE, { exponent: 4, factor: 3 })
  expect([...out.finish()]).toEqual(EXAMPLE_VECTOR)
  expect(out.length).toBe(31)
})

test('ALP is written only on request, and shrinks decimals', async () => {
  const random = new Random(1)
  const data = { price: Float64Array.from({ length: 5000 }, () => random.between(0, 1e6) / 100) }
  const chunkWith = async encodings =>
    (await readMetadata(await encodeParquet(data, { codec: 'snappy', encodings }))).rowGroups[0].columns[0]
  const [usual, alp] = [await chunkWith(), await chunkWith(['plain', 'dictionary', 'alp'])]
  expect(usual.encodings).not.toContain('ALP')
  expect(alp.encodings).toContain('ALP')
  expect(alp.compressedBytes).toBeLessThan(5000 * 3)
  expect(alp.statistics).toEqual(usual.statistics)
})

describe.each(BACKENDS)('on %s', backend => {
  test('the worked example of the specification is read', async () => {
    expect(await valuesIn(alpFile(EXAMPLE_PAGE, 4), backend)).toEqual([...EXAMPLE])
  })

  test('a V2 page has its levels before the values', async () => {
    const definition = [3, 0b11101]
    const body = Uint8Array.from([...definition, ...EXAMPLE_PAGE])
    const page = {
      type: PageType.DATA_PAGE_V2,
      encoding: Encoding.ALP,
      levelCount: 5,
      definitionSize: 2,
      repetitionSize: 0,
      body,
    }
    const file = smallFile([primitive('OPTIONAL', 'DOUBLE', 'x')], 5, page)
    expect(await valuesIn(file, backend)).toEqual([1500, null, Number.NaN, 2500, 333.5])
  })

  test('integers of all 64 and 32 bits wrap around their frame', async () => {
    const wide = [0, 0, 0, 0, ...littleEndian(-(2n ** 63n), 8), 64, ...packed([0n, 2n ** 63n + 5n, 2n ** 64n - 1n], 64)]
    expect(await valuesIn(alpFile([...headerFor(3), ...wide], 3), backend)).toEqual([-(2 ** 63), 5, 2 ** 63])
    const narrow = [0, 0, 0, 0, ...littleEndian(-(2n ** 31n), 4), 32, ...packed([0, 2 ** 31 + 5], 32)]
    expect(await valuesIn(alpFile([...headerFor(2), ...narrow], 2, 'FLOAT'), backend)).toEqual([-(2 ** 31), 5])
  })

  test.each(['snappy', 'gzip'])('every bit survives under %s', async codec => {
    const random = new Random(2)
    const odd = [-0, Number.NaN, Number.POSITIVE_INFINITY, 5e-324, 1e300, -(2 ** 51), 1 / 3]
    const numbers = times(5000, i =>
      i % 97 ? (random.between(-1e6, 1e6) * (i < 3000 ? 1 : 1e7)) / 100 : random.pick(odd),
    )
    const noise = Uint32Array.from(numbers, () => random.bits(32))
    const data = {
      double: Float64Array.from(numbers),
      float: Float32Array.from(numbers),
      noise: new Float32Array(noise.buffer),
    }
    const file = await encodeParquet(data, { backend, codec, encodings: ['alp'] })
    for (const chunk of (await readMetadata(file)).rowGroups[0].columns) expect(chunk.encodings).toContain('ALP')
    const table = await readTable(file, { backend })
    for (const [name, values] of Object.entries(data))
      expect(Buffer.compare(bytesOf(table.column(name).toTypedArray()), bytesOf(values))).toBe(0)
  })

  test('nulls, lists, filters and take work across pages', async () => {
    const rows = times(3000, i => ({
      x: i % 5 ? i / 4 : null,
      list: i % 7 ? times(i % 3, j => j + 0.1) : null,
      name: 'a',
    }))
    const file = await openParquet(
      await encodeParquet(rows, { backend, codec: 'snappy', encodings: ['alp'], pageBytes: 2048 }),
      { backend },
    )
    expect((await file.read()).toRows()).toEqual(rows)
    expect((await file.read({ filter: { x: { $gt: 700 } } })).toRows()).toEqual(rows.filter(row => row.x > 700))
    expect((await file.take([2999, 8])).toRows()).toEqual([rows[2999], rows[8]])
  })

  test.each([
    ['an unknown mode', EXAMPLE_PAGE.with(0, 1), 'UNSUPPORTED'],
    ['a vector size out of range', EXAMPLE_PAGE.with(2, 16), 'CORRUPT_PAGE'],
    ['more values than levels', EXAMPLE_PAGE.with(6, 127), 'CORRUPT_PAGE'],
    ['an offset past the end', EXAMPLE_PAGE.with(8, 1), 'CORRUPT_PAGE'],
    ['an exponent out of range', EXAMPLE_PAGE.with(11, 19), 'CORRUPT_PAGE'],
    ['an exception outside its vector', EXAMPLE_PAGE.with(32, 4), 'CORRUPT_PAGE'],
    ['a page cut short', EXAMPLE_PAGE.slice(0, -1), 'CORRUPT_PAGE'],
  ])('%s is refused', async (_, body, code) => {
    expect(await failureOf(() => valuesIn(alpFile(body, 4), backend))).toMatchObject({ code, column: 'x' })
  })
})

test('ALP pages may be encrypted', async () => {
  const key = new Uint8Array(16).fill(1)
  const rows = times(100, i => ({ x: i / 10 }))
  const file = await encodeParquet(rows, { encodings: ['alp'], encryption: { footerKey: { key, keyMetadata: 'k' } } })
  expect(await readRows(file, { decryption: { keys: () => key } })).toEqual(rows)
})
