import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Codec, Encoding, nameOf, PhysicalType } from '../../../ts/format/enums.ts'
import { concat } from '../../support/byte-writer.js'
import { encodeJob, inStreaks, KINDS, littleEndian, randomEncodeCase } from '../../support/encode-jobs.js'
import { range, times } from '../../support/random.js'
import { forAll, seeded } from '../checks.js'
import { encodeFault, expectAsReference, expectDecodesTo } from '../encode-checks.js'
import { AWKWARD_LENGTHS, anyEncodeShape } from '../shapes.js'

const PAIRINGS = Object.entries(KINDS).flatMap(([name, { encodings }]) => encodings.map(encoding => [name, encoding]))
const DICTIONARY = { encoding: Encoding.RLE_DICTIONARY }

const integers = (count, width, step = 1n) => times(count, i => littleEndian(BigInt(i) * step, width))

function exactBytes(load) {
  test.each(PAIRINGS)('%s as %s', (name, encoding) =>
    forAll(16, { ...anyEncodeShape, bloomBlocks: fc.constantFrom(0, 1, 7) }, async (random, shape) => {
      const fields = { encoding: Encoding[encoding], bloomBlocks: shape.bloomBlocks }
      if (random.chance(0.1)) fields.ordering = null
      const made = randomEncodeCase(random, KINDS[name], shape, fields)
      expectDecodesTo(KINDS[name], made, await expectAsReference(await load(), made.job), shape.nesting)
    }),
  )

  test.each([32, 64])('deltas of INT%i at every bit width', async typeBits => {
    const kind = KINDS[`int${typeBits}`]
    for (const width of range(0, typeBits)) {
      const random = seeded(width)
      for (const length of [130, random.pick(AWKWARD_LENGTHS)]) {
        let value = random.bigBits(64)
        const slots = times(length, () => {
          value += random.bigBits(width) - 2n ** BigInt(typeBits - 1)
          return littleEndian(value, kind.width)
        })
        const job = encodeJob(kind, slots, { encoding: Encoding.DELTA_BINARY_PACKED })
        expectDecodesTo(kind, { job, slots }, await expectAsReference(await load(), job, `${width} bits`))
      }
    }
  })

  test.each(range(1, 17))('dictionary indices of %i bits', async width => {
    const random = seeded(width)
    const entries = integers(2 ** (width - 1) + 1, 4, width % 2 ? 30_011n : 1n)
    const slots = [...entries, ...inStreaks(random, 301, 40, () => random.pick(entries))]
    const job = encodeJob(KINDS.int32, slots, DICTIONARY)
    expect((await expectAsReference(await load(), job)).entryCount).toBe(entries.length)
  })

  test.each(range(1, 8))('levels of %i bits', async width => {
    const random = seeded(width)
    const max = 2 ** width - 1
    for (const length of AWKWARD_LENGTHS) {
      const [repetition, definition] = times(2, () =>
        Uint8Array.from(inStreaks(random, length, 40, () => random.bits(width))),
      )
      const count = definition.filter(level => level === max).length
      const levels = { maxRepetition: max, maxDefinition: max, repetition, definition }
      const job = encodeJob(KINDS.int32, integers(count, 4), { ...levels, pageEnds: Uint32Array.of(length, count) })
      await expectAsReference(await load(), job, `${length} levels`)
    }
  })

  test('bounds pass over NaN, and a page of nothing else has none', async () => {
    const items = [Number.NaN, 2, -0, Number.NaN, -1, Number.NaN].map(x => new Uint8Array(Float64Array.of(x).buffer))
    const { pages } = await (await load()).encode(
      encodeJob(KINDS.double, items, { pageEnds: Uint32Array.of(5, 5, 6, 6) }),
    )
    expect([...pages.subarray(3, 6), ...pages.subarray(9)]).toEqual([4, 1, 2, 2 ** 32 - 1, 2 ** 32 - 1, 1])
  })
}

/** Noise, runs and repeats from near and far. */
function repetitiveBytes(random, length) {
  const bytes = random.bytes(length)
  for (let at = 1; at < length; at += random.skewed(0, 400)) {
    const distance = random.skewed(1, at)
    for (const end = Math.min(length, at + random.skewed(1, 700)); at < end; at++) bytes[at] = bytes[at - distance]
  }
  return bytes
}

function codecs(backend, load) {
  const wanted = [Codec.SNAPPY, Codec.LZ4_RAW, Codec.ZSTD]
  const eachCodec = async check => {
    const encoder = await load()
    for (const codec of wanted.filter(codec => encoder.codecs.includes(codec))) await check(encoder, codec)
  }
  const expectPage = async (encoder, codec, bytes) => {
    const job = encodeJob(KINDS.binary, [bytes], { codec, ordering: null })
    const chunk = await encoder.encode(job)
    expectDecodesTo(KINDS.binary, { job, slots: [bytes] }, chunk)
    return chunk.bytes
  }

  test('has its codecs', async () => {
    const expected = [Codec.UNCOMPRESSED, ...(backend.name === 'native' ? wanted : wanted.slice(0, 2))]
    expect((await load()).codecs).toEqual(expect.arrayContaining(expected))
  })

  test('compressed chunks decode to their values', () =>
    eachCodec((encoder, codec) =>
      forAll(50, { ...anyEncodeShape, pairing: fc.constantFrom(...PAIRINGS) }, async (random, shape) => {
        const [name, encoding] = shape.pairing
        const made = randomEncodeCase(random, KINDS[name], shape, { codec, encoding: Encoding[encoding] })
        expectDecodesTo(KINDS[name], made, await encoder.encode(made.job), shape.nesting)
      }),
    ))

  test('pages shrink if they repeat, and hardly grow if they do not', () =>
    eachCodec(async (encoder, codec) => {
      const [random, label] = [seeded(codec), nameOf(Codec, codec)]
      for (const length of range(0, 80)) await expectPage(encoder, codec, repetitiveBytes(random, length))
      const sizeOf = async bytes => (await expectPage(encoder, codec, bytes)).length
      expect(await sizeOf(repetitiveBytes(random, 200_000)), label).toBeLessThan(150_000)
      expect(await sizeOf(new Uint8Array(70_000)), label).toBeLessThan(3500)
      const noise = random.bytes(65_536)
      expect(await sizeOf(concat([noise, noise])), label).toBeLessThan(132_000)
    }))

  test('an LZ4 block ends with five literal bytes, and has no match in its last twelve', async () => {
    for (const length of range(1, 40)) {
      const job = encodeJob(KINDS.int32, integers(length, 4, 0n), { codec: Codec.LZ4_RAW })
      const { bytes } = await (await load()).encode(job)
      if (4 * length <= 12) expect(bytes.length).toBe(1 + 4 * length)
      else expect([...bytes.subarray(-5)]).toEqual([0, 0, 0, 0, 0])
    }
  })
}

function faults(load) {
  const words = ['a', 'bc', 'a'].map(word => new TextEncoder().encode(word))
  const text = fields => encodeJob(KINDS.binary, words, fields)
  const numbers = fields => encodeJob(KINDS.int32, integers(3, 4), fields)
  const noItems = typeLength =>
    encodeJob(KINDS.int32, [], { physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength, ordering: null })
  const withOffsets = offsets => text({ values: { ...text().values, offsets: offsets && Int32Array.from(offsets) } })

  test.each([
    ['byte arrays', text, 11],
    ['picked byte arrays', fields => text({ ...fields, picks: Uint32Array.of(2, 0, 0, 2) }), 5],
    ['close numbers', numbers, 12],
    ['distant numbers', fields => encodeJob(KINDS.int64, integers(3, 8, 2n ** 40n), fields), 24],
  ])('a dictionary of %s may reach its limit but not pass it', async (_, make, size) => {
    await expectAsReference(await load(), make({ ...DICTIONARY, dictionaryBytes: size }))
    expect(await encodeFault(await load(), make({ ...DICTIONARY, dictionaryBytes: size - 1 }))).toBe('TOO_LARGE')
  })

  test.each([
    ['a pick past the values', numbers({ picks: Uint32Array.of(0, 3) })],
    ['too few bytes', numbers({ values: { count: 3, bytes: new Uint8Array(11), offsets: null } })],
    ['no offsets', withOffsets(null)],
    ['too few offsets', withOffsets([0, 1, 3])],
    ['falling offsets', withOffsets([0, 3, 1, 4])],
    ['a negative offset', withOffsets([-1, 1, 3, 4])],
    ['an offset past the bytes', withOffsets([0, 1, 3, 5])],
    ['half a page end', numbers({ pageEnds: Uint32Array.of(0, 3, 3) })],
    ['falling page ends', numbers({ pageEnds: Uint32Array.of(4, 4, 3, 3) })],
    ['a page of 2^31 levels', numbers({ maxDefinition: 1, pageEnds: Uint32Array.of(2 ** 31, 3) })],
    ['pages of too many values', numbers({ pageEnds: Uint32Array.of(4, 4) })],
    ['pages of too few values', numbers({ pageEnds: Uint32Array.of(2, 2) })],
    ['too few levels', numbers({ maxDefinition: 1, definition: Uint8Array.of(1, 1) })],
    ['a definition level above its maximum', numbers({ maxDefinition: 2, definition: Uint8Array.of(2, 3, 2) })],
    ['a repetition level above its maximum', numbers({ maxRepetition: 1, repetition: Uint8Array.of(0, 2, 0) })],
    ['a maximum above 255', numbers({ maxDefinition: 256 })],
    ['a boolean of 2', encodeJob(KINDS.boolean, [Uint8Array.of(2)])],
    ['an order for wider integers', numbers({ ordering: KINDS.int64.ordering })],
    ['an order for wider floats', numbers({ ordering: KINDS.double.ordering })],
    ['a numeric order for byte arrays', text({ ordering: KINDS.int32.ordering })],
    ['items of no bytes', noItems(0)],
    ['items of 2^31 bytes', noItems(2 ** 31)],
    ['an unknown type', numbers({ physicalType: 8 })],
    ['a codec that it lacks', numbers({ codec: Codec.LZO })],
  ])('refuses %s', async (_, job) => expect(await encodeFault(await load(), job)).toBe('BAD_JOB'))

  test('refuses an encoding that the type does not have', async () => {
    for (const [name, kind] of Object.entries(KINDS)) {
      for (const encoding of Object.keys(Encoding).filter(encoding => !kind.encodings.includes(encoding))) {
        const job = encodeJob(kind, [new Uint8Array(kind.width ?? 1)], { encoding: Encoding[encoding] })
        expect(await encodeFault(await load(), job), `${name} as ${encoding}`).toBe('UNSUPPORTED_ENCODING')
      }
    }
  })
}

export function encode(backend) {
  const load = () => backend.encoder()
  exactBytes(load)
  codecs(backend, load)
  faults(load)
}
