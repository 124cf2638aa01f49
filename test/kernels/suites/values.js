import fc from 'fast-check'
import { test } from 'vitest'
import { Encoding } from '../../../ts/format/enums.ts'
import { ByteWriter } from '../../support/byte-writer.js'
import { randomColumn, requiredColumn } from '../../support/columns.js'
import { TYPED_ENCODINGS } from '../../support/encodings.js'
import { range, times } from '../../support/random.js'
import { expectResult, expectRoundTrip, forAll, seeded } from '../checks.js'
import { AWKWARD_LENGTHS, anyColumn, anyLayout, caseOf } from '../shapes.js'

/** Integers whose deltas, less the least of them, take `width` bits. The sums wrap. */
function withDeltaWidth(random, length, width, typeWidth) {
  const room = (1n << BigInt(typeWidth)) - (1n << BigInt(width))
  const least = (random.bigBits(typeWidth) % (room + 1n)) - (1n << BigInt(typeWidth - 1))
  let value = random.bigBits(typeWidth)
  return times(length, () => {
    value = BigInt.asUintN(typeWidth, value + least + random.bigBits(width))
    return new ByteWriter().bigBits(value, typeWidth).finish()
  })
}

export function values(backend) {
  test.each(TYPED_ENCODINGS)('%s as %s', (type, encoding) => {
    const flat = { typedEncoding: fc.constant([type, encoding]), nesting: fc.constantFrom('', '?') }
    return forAll(30, { ...anyColumn, ...anyLayout, ...flat }, (random, shape) =>
      expectResult(backend, caseOf(random, shape)),
    )
  })

  test.each([32, 64])('deltas of INT%i at every bit width and awkward lengths', async typeWidth => {
    for (const width of range(0, typeWidth)) {
      const random = seeded(width)
      for (const length of AWKWARD_LENGTHS) {
        const column = requiredColumn(`INT${typeWidth}`, withDeltaWidth(random, length, width, typeWidth))
        const layout = { encoding: Encoding.DELTA_BINARY_PACKED }
        await expectRoundTrip(backend, random, column, layout, `${length} values of ${width} bits`)
      }
    }
  })

  test.each(['PLAIN', 'BYTE_STREAM_SPLIT', 'DELTA_BYTE_ARRAY', 'RLE_DICTIONARY'])(
    'fixed lengths from 1 to 33 as %s',
    async encoding => {
      for (const typeLength of range(1, 33)) {
        const random = seeded(typeLength)
        const column = randomColumn(random, { type: 'FIXED_LEN_BYTE_ARRAY', typeLength, nesting: '?', rowCount: 131 })
        await expectRoundTrip(backend, random, column, { encoding: Encoding[encoding] }, `${typeLength} bytes`)
      }
    },
  )

  test.each(TYPED_ENCODINGS.filter(([type]) => type === 'BYTE_ARRAY'))(
    'a %s of 70 kB among empty ones, as %s',
    (type, encoding) => {
      const random = seeded()
      const long = random.bytes(70_000)
      const column = requiredColumn(type, [random.bytes(0), long, long.slice(0, 69_999), random.bytes(0), long])
      return expectRoundTrip(backend, random, column, { encoding: Encoding[encoding] })
    },
  )
}
