import fc from 'fast-check'
import { test } from 'vitest'
import { Encoding, PhysicalType } from '../../../ts/format/enums.ts'
import { halfToNumber } from '../../../ts/format/numbers.ts'
import { Order } from '../../../ts/format/order.ts'
import { bitmap } from '../../support/byte-writer.js'
import { randomColumn, toArrowLayout, toValues } from '../../support/columns.js'
import { SPECIAL_ENCODINGS } from '../../support/encodings.js'
import { buildCase } from '../../support/jobs.js'
import { times } from '../../support/random.js'
import { expectFault, expectResult, forAll, seeded } from '../checks.js'

const DAY = 86_400_000_000_000n
const bytesOf = items => new Uint8Array(items.buffer)
const bigEndian = bytes => BigInt(`0x0${Buffer.from(bytes).toString('hex')}`)
const littleEndian = bytes => bigEndian(bytes.toReversed())

// Each kind turns a stored value into something that `<` orders, and into a cut at that very value.
const integers = (type, order, bitWidth) => {
  const key = bytes => BigInt[order === 'SIGNED' ? 'asIntN' : 'asUintN'](bitWidth, littleEndian(bytes))
  return { type, order, bitWidth, key, cut: bytes => bytesOf(BigInt64Array.of(key(bytes))) }
}
const floats = (type, bitWidth, key) => ({
  type,
  order: 'FLOAT',
  bitWidth,
  typeLength: 2,
  key,
  cut: bytes => bytesOf(Float64Array.of(key(bytes))),
})
const byteArrays = (type, order, key) => ({ type, order, bitWidth: 0, key, cut: bytes => bytes })
const moment = bytes =>
  BigInt.asIntN(32, littleEndian(bytes.slice(8))) * DAY + BigInt.asIntN(64, littleEndian(bytes.slice(0, 8)))
const momentCut = (nanoseconds, ofDay = ((nanoseconds % DAY) + DAY) % DAY) =>
  bytesOf(BigInt64Array.of((nanoseconds - ofDay) / DAY, ofDay))

const KINDS = [
  integers('BOOLEAN', 'UNSIGNED', 8),
  ...['SIGNED', 'UNSIGNED'].flatMap(order =>
    [8, 16, 32, 64].map(bits => integers(bits === 64 ? 'INT64' : 'INT32', order, bits)),
  ),
  floats('FIXED_LEN_BYTE_ARRAY', 16, bytes => halfToNumber(bytes[0] + 256 * bytes[1])),
  floats('FLOAT', 32, bytes => Buffer.from(bytes).readFloatLE()),
  floats('DOUBLE', 64, bytes => Buffer.from(bytes).readDoubleLE()),
  ...['BYTE_ARRAY', 'FIXED_LEN_BYTE_ARRAY'].flatMap(type => [
    byteArrays(type, 'BYTES', bytes => Buffer.from(bytes).toString('hex')),
    byteArrays(type, 'DECIMAL', bytes => BigInt.asIntN(8 * bytes.length, bigEndian(bytes))),
  ]),
  { type: 'INT96', order: 'INT96', bitWidth: 0, key: moment, cut: bytes => momentCut(moment(bytes)) },
]

function predicateOf({ order, bitWidth, cut }, values, startsInside, matchesNaN) {
  const cuts = toValues({ physicalType: PhysicalType.BYTE_ARRAY }, values.map(cut))
  return { order: Order[order], bitWidth, cuts, startsInside, matchesNaN }
}

export function compare(backend) {
  test.each(KINDS)('$order, $bitWidth bits, in $type', kind => {
    const shapes = {
      rowCount: fc.constantFrom(1, 63, 200, 4200),
      nesting: fc.constantFrom('', '?', '??'),
      cutCount: fc.constantFrom(0, 1, 2, 2, 3, 9),
      encoding: fc.constantFrom('PLAIN', 'RLE_DICTIONARY', ...(SPECIAL_ENCODINGS[kind.type] ?? [])),
      fallsBack: fc.boolean(),
      sharedDictionary: fc.boolean(),
      every: fc.constantFrom(1, 1, 2, 100),
      startsInside: fc.boolean(),
      matchesNaN: fc.boolean(),
    }
    return forAll(12, shapes, (random, { cutCount, encoding, every, startsInside, matchesNaN, ...shape }) => {
      const column = randomColumn(random, { ...shape, type: kind.type, typeLength: kind.typeLength, entryCount: 60 })
      const picked = new Map(times(cutCount, () => random.pick(column.entries)).map(value => [kind.key(value), value]))
      const keys = [...picked.keys()].filter(key => !Number.isNaN(key)).sort((a, b) => (a < b ? -1 : 1))
      const holds = key =>
        Number.isNaN(key) ? matchesNaN : startsInside !== (keys.filter(cut => cut <= key).length % 2 === 1)

      const select = row => row % every === 0
      const layout = {
        encoding: Encoding[encoding],
        fallback: shape.fallsBack ? Encoding.PLAIN : undefined,
        maxPageLevels: 5000,
      }
      const { job, expected } = buildCase(random, column, {
        ...layout,
        sharedDictionary: shape.sharedDictionary,
        select,
      })
      const { leafSlots } = toArrowLayout(
        column.nesting,
        column.rows.filter((_, row) => select(row)),
      )
      const values = {
        count: leafSlots.length,
        bytes: bitmap(leafSlots.map(slot => slot && holds(kind.key(slot)))),
        offsets: null,
      }
      const predicate = predicateOf(
        kind,
        keys.map(key => picked.get(key)),
        startsInside,
        matchesNaN,
      )
      return expectResult(backend, { job: { ...job, predicate }, expected: { ...expected, values, indices: null } })
    })
  })

  test('an order that does not suit the type is a bad job', () => {
    const { job } = buildCase(seeded(), randomColumn(seeded(), { type: 'INT32', rowCount: 3 }))
    return expectFault(backend, { ...job, predicate: predicateOf(KINDS.at(-1), [], false, false) }, 'BAD_JOB')
  })

  test.each([0, 64])('a predicate on %i bits of an INT32 is a bad job', bitWidth => {
    const { job } = buildCase(seeded(), randomColumn(seeded(), { type: 'INT32', rowCount: 3 }))
    const predicate = predicateOf(integers('INT32', 'SIGNED', bitWidth), [], false, false)
    return expectFault(backend, { ...job, predicate }, 'BAD_JOB')
  })

  test('a dictionary whose offsets fall is a bad job', () => {
    const column = randomColumn(seeded(), { type: 'BYTE_ARRAY', rowCount: 3, entryCount: 2 })
    const { job } = buildCase(seeded(), column, { encoding: Encoding.RLE_DICTIONARY, sharedDictionary: true })
    const dictionary = { count: 2, bytes: new Uint8Array(8), offsets: Int32Array.of(0, 99, 8) }
    const predicate = predicateOf(byteArrays('BYTE_ARRAY', 'DECIMAL'), [], false, false)
    return expectFault(backend, { ...job, dictionary, predicate }, 'BAD_JOB')
  })

  test.each([
    ['end past their bytes', 'BYTES', [0, 8, 17]],
    ['start before their bytes', 'DECIMAL', [-1, 8, 16]],
    ['fall', 'DECIMAL', [0, 9, 8]],
    ['lack an offset', 'BYTES', [0, 8]],
    ['are too short for numbers', 'SIGNED', [0, 12, 16]],
  ])('cuts that %s are a bad job', (_, order, offsets) => {
    const { job } = buildCase(seeded(), randomColumn(seeded(), { type: 'INT64', rowCount: 3 }))
    const cuts = { count: 2, bytes: new Uint8Array(16), offsets: Int32Array.from(offsets) }
    const predicate = { order: Order[order], bitWidth: 64, cuts, startsInside: false, matchesNaN: false }
    return expectFault(backend, { ...job, predicate }, 'BAD_JOB')
  })
}
