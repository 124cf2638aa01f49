// An inventory of damaged jobs. Each entry is a list of pages, the last of which is to blame, and the job's fields.
import { describe, expect, test } from 'vitest'
import { PageFlag } from '../../../ts/backend/contract.ts'
import { Codec, Encoding, nameOf, PageType, PhysicalType } from '../../../ts/format/enums.ts'
import { ByteWriter, concat, lengthPrefixed, littleEndian32 } from '../../support/byte-writer.js'
import { compress, KERNEL_CODECS } from '../../support/codecs.js'
import { parseNesting } from '../../support/columns.js'
import { encodeDelta, TYPED_ENCODINGS } from '../../support/encodings.js'
import { jobOf, withCrc } from '../../support/pages.js'
import { expectFault, outcomeOf, seeded } from '../checks.js'

const zeros = length => new Uint8Array(length)
const run = (length, value) =>
  new ByteWriter()
    .varint(length * 2)
    .byte(value)
    .finish()
const levels = (...numbers) => lengthPrefixed(concat(numbers.map(number => run(1, number))))
const deltas = (...numbers) => encodeDelta(seeded(), numbers.map(BigInt), 32)
const deltaHeader = (blockSize, miniblockCount, valueCount) =>
  new ByteWriter().varint(blockSize).varint(miniblockCount).varint(valueCount).zigzag(0).finish()

const page = (encoding, levelCount, ...parts) => ({ encoding: Encoding[encoding], levelCount, body: concat(parts) })
const plain = (levelCount, ...parts) => page('PLAIN', levelCount, ...parts)
const indices = (levelCount, ...parts) => page('RLE_DICTIONARY', levelCount, ...parts)
const delta = (levelCount, ...parts) => page('DELTA_BINARY_PACKED', levelCount, ...parts)
const dictionary = (entryCount, ...parts) => ({ ...plain(entryCount, ...parts), type: PageType.DICTIONARY_PAGE })

const sound = plain(2, zeros(8))
const twoEntries = dictionary(2, zeros(8))
const v2 = { type: PageType.DATA_PAGE_V2 }
const nested = text => ({ nesting: parseNesting(text) })
const booleans = { physicalType: PhysicalType.BOOLEAN }
const byteArrays = { physicalType: PhysicalType.BYTE_ARRAY }
const fixed = typeLength => ({ physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength })

function compressionFaults(codec) {
  const name = nameOf(Codec, codec)
  const stream = { ...plain(2, compress(seeded(), codec, zeros(40))), flags: PageFlag.COMPRESSED }
  return [
    [`${name} that gives less than stated`, [[{ ...stream, uncompressedSize: 41 }], { codec }]],
    [`${name} that gives more than stated`, [[{ ...stream, uncompressedSize: 39 }], { codec }]],
    [`${name} that is junk`, [[{ ...stream, body: zeros(20).fill(0xff), uncompressedSize: 40 }], { codec }]],
  ]
}

const INVENTORY = {
  BAD_JOB: {
    'an input that is not there': [[{ ...sound, input: 1 }]],
    'a page that ends past its input': [[{ ...sound, storedSize: 9 }]],
    'a page whose end wraps around 2^32': [[{ ...sound, byteOffset: 2 ** 32 - 4 }]],
    'a dictionary page after a data page': [[sound, twoEntries]],
    'an index page': [[{ ...sound, type: PageType.INDEX_PAGE }]],
    'an unknown physical type': [[sound], { physicalType: 8 }],
    'a required field in the nesting': [[sound], { nesting: [0] }],
    'a nesting of 256 fields': [[sound], nested('?'.repeat(256))],
    'a selection shorter than the rows': [[plain(9, zeros(36))], { selection: Uint8Array.of(0xff) }],
    'a dictionary with fewer bytes than entries': [
      [indices(1, [2], run(1, 2))],
      { dictionary: { count: 3, bytes: zeros(8), offsets: null } },
    ],
    'a dictionary whose offsets pass its bytes': [
      [indices(1, [1], run(1, 0)), plain(1, zeros(4))],
      { ...byteArrays, dictionary: { count: 1, bytes: zeros(2), offsets: Int32Array.of(0, 99) } },
    ],
  },
  CRC_MISMATCH: {
    'a data page': [[withCrc(sound), { ...withCrc(sound), crc: 1 }]],
    'a dictionary page': [[{ ...withCrc(twoEntries), crc: 1 }], { rowCount: 1 }],
    'a page that would not decompress either': [
      [{ ...sound, flags: PageFlag.COMPRESSED | PageFlag.HAS_CRC, crc: 1 }],
      { codec: Codec.SNAPPY },
    ],
  },
  BAD_COMPRESSION: Object.fromEntries(KERNEL_CODECS.flatMap(compressionFaults)),
  BAD_LEVELS: {
    'no room for the length of the levels': [[plain(1, [1, 0])], nested('?')],
    'a length that passes the page': [[plain(1, littleEndian32(3), run(1, 0))], nested('?')],
    'a length of 2^32 - 1': [[plain(1, littleEndian32(2 ** 32 - 1), run(1, 0))], nested('?')],
    'too few definition levels': [[plain(3, levels(0, 0), zeros(12))], nested('?')],
    'too few repetition levels': [[plain(2, levels(0), levels(0, 0))], nested('*')],
    'a run without its value': [[plain(1, lengthPrefixed([2]), zeros(4))], nested('?')],
    'packed levels that end early': [[plain(9, lengthPrefixed([5, 0]), zeros(36))], nested('?')],
    'a run header without end': [[plain(1, lengthPrefixed(zeros(12).fill(0x80)))], nested('?')],
    'BIT_PACKED levels that end early': [[{ ...plain(9, [0]), flags: PageFlag.BIT_PACKED_DEFINITION }], nested('?')],
    'a repeated level of 2 in one bit': [[plain(1, levels(2), zeros(4))], nested('?')],
    'a repeated definition above its maximum': [[plain(1, levels(3), zeros(4))], nested('??')],
    'a packed definition above its maximum': [[plain(8, lengthPrefixed([3, 0, 0xc0]), zeros(4))], nested('??')],
    'a repetition above its maximum': [[plain(2, levels(0, 3), levels(2, 2), zeros(8))], nested('**')],
    'a first level that continues a list': [[plain(1, levels(1), levels(1), zeros(4))], nested('*')],
    'an element added to an empty list': [[plain(2, levels(0, 1), levels(0, 1), zeros(4))], nested('*')],
    'an element added to a null list': [[plain(2, levels(0, 1), levels(0, 2), zeros(4))], nested('?*')],
    'an element added to an empty inner list': [[plain(2, levels(0, 2), levels(1, 2), zeros(4))], nested('**')],
    'an element added to an empty list of the page before': [
      [plain(1, levels(0), levels(0)), plain(1, levels(1), levels(1), zeros(4))],
      nested('*'),
    ],
    'a repetition that defines no element': [[plain(2, levels(0, 1), levels(1, 0), zeros(4))], nested('*')],
    'V2 levels that end early': [[{ ...plain(2, run(1, 0), run(1, 0)), ...v2, definitionSize: 2 }], nested('?')],
  },
  BAD_VALUES: {
    'PLAIN numbers that end early': [[sound, plain(2, zeros(7))]],
    'fewer values than levels define': [[plain(2, levels(1, 1), zeros(4))], nested('?')],
    'PLAIN booleans that end early': [[plain(9, [0])], booleans],
    'fixed-length values that end early': [[plain(2, zeros(5))], fixed(3)],
    'a byte array without its whole length': [[plain(1, zeros(3))], byteArrays],
    'a byte array that passes the page': [[plain(1, littleEndian32(3), zeros(2))], byteArrays],
    'a byte array of negative length': [[plain(1, littleEndian32(2 ** 32 - 4), zeros(8))], byteArrays],
    'a dictionary page that ends early': [[dictionary(3, zeros(8))], { rowCount: 1 }],
    'a dictionary page that claims 2^31 - 1 byte arrays': [
      [dictionary(2 ** 31 - 1, zeros(8))],
      { ...byteArrays, rowCount: 1 },
    ],
    'indices without a bit width': [[twoEntries, indices(1)]],
    'indices of 33 bits': [[twoEntries, indices(1, [33, 2], zeros(5))]],
    'too few indices': [[twoEntries, indices(3, [1], run(2, 0))]],
    'packed indices that end early': [[twoEntries, indices(8, [8, 3], zeros(7))]],
    'RLE booleans whose length passes the page': [[page('RLE', 1, littleEndian32(3), run(1, 1))], booleans],
    'too few RLE booleans': [[page('RLE', 2, levels(1))], booleans],
    'a delta header that ends early': [[delta(1, deltaHeader(128, 4, 1).subarray(0, 3))]],
    'delta blocks of no values': [[delta(2, deltaHeader(0, 4, 2), zeros(9))]],
    'delta blocks of no miniblocks': [[delta(2, deltaHeader(128, 0, 2), zeros(9))]],
    'miniblocks that do not divide their block': [[delta(2, deltaHeader(128, 3, 2), zeros(9))]],
    'fewer deltas than levels': [[delta(3, deltas(1, 2))]],
    'a missing delta block': [[delta(2, deltaHeader(128, 4, 2))]],
    'a miniblock that ends early': [[delta(9, deltaHeader(128, 4, 9), [0, 8, 0, 0, 0], zeros(7))]],
    'deltas of 65 bits': [
      [delta(2, deltaHeader(128, 4, 2), [0, 65, 0, 0, 0], zeros(260))],
      { physicalType: PhysicalType.INT64 },
    ],
    'a negative delta length': [[page('DELTA_LENGTH_BYTE_ARRAY', 2, deltas(2, -1), zeros(9))], byteArrays],
    'delta lengths that pass the page': [[page('DELTA_LENGTH_BYTE_ARRAY', 2, deltas(2, 2), zeros(3))], byteArrays],
    'a prefix of the first value': [[page('DELTA_BYTE_ARRAY', 1, deltas(1), deltas(1), [0])], byteArrays],
    'a prefix longer than its source': [[page('DELTA_BYTE_ARRAY', 2, deltas(0, 2), deltas(1, 0), [0])], byteArrays],
    'a negative prefix': [[page('DELTA_BYTE_ARRAY', 2, deltas(0, -1), deltas(1, 1), [0, 0])], byteArrays],
    'a prefix and suffix that miss the fixed length': [
      [page('DELTA_BYTE_ARRAY', 2, deltas(0, 1), deltas(2, 2), zeros(4))],
      fixed(2),
    ],
    'split streams with a value too few': [[page('BYTE_STREAM_SPLIT', 2, zeros(4))]],
    'split streams with a byte too many': [[page('BYTE_STREAM_SPLIT', 2, zeros(9))]],
    'split streams with a value too many': [[page('BYTE_STREAM_SPLIT', 2, zeros(12))]],
  },
  BAD_DICTIONARY_INDEX: {
    'no dictionary': [[indices(1, [1], run(1, 0))]],
    'no dictionary of byte arrays': [[indices(1, [1], run(1, 0))], byteArrays],
    'an empty dictionary': [[dictionary(0), indices(1, [0, 2])]],
    'a repeated index at the end': [[twoEntries, indices(5, [2], run(5, 2))]],
    'a packed index at the end': [[twoEntries, indices(8, [2, 3, 0, 0x80])]],
    'an index that 8 bits would wrap to 0': [[twoEntries, indices(1, [9, 2, 0, 1])], byteArrays],
  },
  UNSUPPORTED_ENCODING: {
    'an unknown number': [[sound, { ...sound, encoding: 99 }]],
    'BIT_PACKED values': [[page('BIT_PACKED', 2, zeros(8))]],
  },
  INVALID_UTF8: {
    'a dictionary page': [[dictionary(1, lengthPrefixed([0xff]))], { ...byteArrays, utf8: true, rowCount: 1 }],
  },
}

export function damage(backend) {
  describe.each(Object.entries(INVENTORY))('%s', (fault, entries) => {
    test.each(Object.entries(entries))('%s', async (_, [pages, fields]) => {
      const outcome = await outcomeOf(backend, jobOf(seeded(), pages, fields))
      expect(outcome.fault).toBe(fault)
      if (fault !== 'BAD_JOB') expect(outcome.page).toBe(pages.length - 1)
    })
  })

  test('a flat page with no wanted row is passed over, once its checksum holds', async () => {
    const short = plain(2, zeros(3))
    const middleRows = { skipRows: 2, rowCount: 2 }
    const { run } = await outcomeOf(backend, jobOf(seeded(), [short, sound, short], middleRows))
    expect([run.startedRows, run.values.count]).toEqual([6, 2])
    await expectFault(backend, jobOf(seeded(), [{ ...withCrc(short), crc: 1 }, sound], middleRows), 'CRC_MISMATCH')
  })

  test('an encoding is refused for each type that it is not defined for', async () => {
    const encodings = new Set(TYPED_ENCODINGS.map(([, encoding]) => encoding))
    for (const [type, physicalType] of Object.entries(PhysicalType)) {
      for (const encoding of encodings) {
        if (TYPED_ENCODINGS.some(pair => pair[0] === type && pair[1] === encoding)) continue
        const typeLength = type === 'FIXED_LEN_BYTE_ARRAY' ? 4 : 0
        const job = jobOf(seeded(), [page(encoding, 1, zeros(12))], { physicalType, typeLength })
        await expectFault(backend, job, 'UNSUPPORTED_ENCODING', `${type} as ${encoding}`)
      }
    }
  })
}
