import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { PageFlag } from '../../../ts/backend/contract.ts'
import { Codec, PhysicalType } from '../../../ts/format/enums.ts'
import { encodeLz4, encodeSnappy, expand, hadoopFrame, KERNEL_CODECS } from '../../support/codecs.js'
import { jobOf, withCrc } from '../../support/pages.js'
import { range, times } from '../../support/random.js'
import { expectFault, expectResult, forAll, seeded } from '../checks.js'

const LZ4_LIMITS = { minLength: 4, maxDistance: 0xffff, minTail: 12 }
const lz4 = (_, data, sequences) => encodeLz4(data, sequences)
const hadoop = (_, data, sequences) => hadoopFrame(data.length, encodeLz4(data, sequences))

const FORMATS = [
  { name: 'Snappy', codec: Codec.SNAPPY, encode: encodeSnappy, minLength: 1, maxDistance: Infinity, minTail: 0 },
  { name: 'LZ4_RAW', codec: Codec.LZ4_RAW, encode: lz4, ...LZ4_LIMITS },
  { name: 'LZ4 without frames', codec: Codec.LZ4, encode: lz4, ...LZ4_LIMITS },
  { name: 'LZ4 in Hadoop frames', codec: Codec.LZ4, encode: hadoop, ...LZ4_LIMITS },
]

/** Reads a page as values of one byte, so that the result is the page's content. */
export function bytesCase(random, data, page, codec = Codec.UNCOMPRESSED) {
  const fields = { codec, physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength: 1 }
  const job = jobOf(random, [{ levelCount: data.length, uncompressedSize: data.length, ...page }], fields)
  return { job, expected: { values: { count: data.length, bytes: data } } }
}

function streams(backend, { codec, encode, minLength, maxDistance, minTail }) {
  const streamCase = (random, sequences, tail, damage = body => body) => {
    const data = expand(random, sequences, minTail + tail)
    return bytesCase(random, data, { body: damage(encode(random, data, sequences)), flags: PageFlag.COMPRESSED }, codec)
  }

  test('every short distance with every short length, amid a stream and at its end', async () => {
    const random = seeded()
    for (const distance of range(1, 66)) {
      const sequences = range(minLength, 70).map(length => ({ literals: distance, distance, length }))
      await expectResult(backend, streamCase(random, sequences, 0), `distance ${distance}`)
      for (const sequence of distance <= 17 ? sequences : []) {
        await expectResult(backend, streamCase(random, [sequence], 0), JSON.stringify(sequence))
      }
    }
  })

  test('lengths and distances where their encoding changes', async () => {
    const random = seeded()
    for (const edge of [15, 19, 60, 256, 270, 274, 525, 529, 2048, 65_536]) {
      for (const size of [edge - 1, edge, edge + 1]) {
        const sequence = { literals: size, distance: Math.min(size, maxDistance), length: size }
        await expectResult(backend, streamCase(random, [sequence], size), `size ${size}`)
      }
    }
  })

  test('any sequences', () => {
    const shapes = { count: fc.integer({ min: 1, max: 200 }), maxSize: fc.constantFrom(8, 70, 3000), tail: fc.nat(70) }
    return forAll(100, shapes, (random, { count, maxSize, tail }) => {
      let position = 0
      const sequences = times(count, () => {
        const literals = random.skewed(position === 0 ? 1 : 0, maxSize)
        const distance = random.skewed(1, Math.min(position + literals, maxDistance))
        const length = random.skewed(minLength, maxSize)
        position += literals + length
        return { literals, distance, length }
      })
      return expectResult(backend, streamCase(random, sequences, tail))
    })
  })

  test('a stream cut anywhere is refused', async () => {
    const sequences = times(8, i => ({ literals: 3 * i + 1, distance: i + 1, length: 5 * i + 4 }))
    const whole = streamCase(seeded(), sequences, 1).job.inputs[0].length
    for (const missing of range(1, whole - 10)) {
      const { job } = streamCase(seeded(), sequences, 1, body => body.subarray(0, -missing))
      await expectFault(backend, job, 'BAD_COMPRESSION', `${missing} bytes missing`)
    }
  })

  test.each([0, 101])('a copy from distance %i after 100 bytes is refused', distance => {
    const { job } = streamCase(seeded(), [{ literals: 100, distance, length: 8 }], 100)
    return expectFault(backend, job, 'BAD_COMPRESSION')
  })
}

export function codecs(backend) {
  test('Snappy, ZSTD and both LZ4 are built in', () => {
    expect(backend.codecs).toEqual(expect.arrayContaining(KERNEL_CODECS))
  })

  describe.each(FORMATS)('$name', format => streams(backend, format))

  test('CRC-32 at every length to 300 and some beyond, which notices any one bit', async () => {
    const random = seeded()
    for (const length of [...range(1, 300), 1023, 1024, 4099, 100_001]) {
      const data = random.bytes(length)
      const page = withCrc({ body: data })
      await expectResult(backend, bytesCase(random, data, page), `${length} bytes`)
      data[random.between(0, length - 1)] ^= 1 << random.bits(3)
      await expectFault(backend, bytesCase(random, data, page).job, 'CRC_MISMATCH', `${length} bytes`)
    }
  })
}
