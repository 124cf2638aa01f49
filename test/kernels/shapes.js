// Arbitraries for the shape of a column and of its pages. Each shrinks toward its first choice.
import fc from 'fast-check'
import { Codec, Encoding, isDictionaryEncoding } from '../../ts/format/enums.ts'
import { KERNEL_CODECS } from '../support/codecs.js'
import { randomColumn } from '../support/columns.js'
import { SPECIAL_ENCODINGS, TYPED_ENCODINGS } from '../support/encodings.js'
import { buildCase } from '../support/jobs.js'

/** Around the sizes of a bit-packed group, a vector, a miniblock, a block and a batch. */
export const AWKWARD_LENGTHS = [1, 2, 7, 8, 9, 15, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 130, 257, 1023, 1025]

export const anyColumn = {
  typedEncoding: fc.constantFrom(...TYPED_ENCODINGS),
  typeLength: fc.constantFrom(1, 2, 3, 4, 8, 12, 16, 17, 40),
  utf8: fc.boolean(),
  rowCount: fc.oneof(fc.nat(300), fc.constantFrom(...AWKWARD_LENGTHS)),
  nesting: fc.oneof(fc.constantFrom('', '?', '?*?'), fc.string({ unit: fc.constantFrom('?', '*'), maxLength: 5 })),
  nullShare: fc.constantFrom(0, 0.01, 0.1, 0.3, 0.5, 0.9, 0.99, 1),
  maxStreak: fc.constantFrom(1, 10, 200),
  maxListLength: fc.constantFrom(1, 3),
  distinctCount: fc.constantFrom(1, 2, 5, 16, 17, 300),
}

export const anyLayout = {
  version: fc.constantFrom(1, 2),
  maxPageLevels: fc.constantFrom(Infinity, 5, 40, 400),
  bitPackedShare: fc.constantFrom(0, 0.5),
  codec: fc.oneof(fc.constant(Codec.UNCOMPRESSED), fc.constantFrom(...KERNEL_CODECS)),
  crc: fc.boolean(),
  sharedDictionary: fc.boolean(),
  fallsBack: fc.boolean(),
}

export const anyEncodeShape = {
  levelCount: fc.oneof(fc.nat(300), fc.constantFrom(0, ...AWKWARD_LENGTHS)),
  nesting: fc.constantFrom('', '?', '?*?', '?????'),
  nullShare: fc.constantFrom(0, 0.1, 0.9, 1),
  maxStreak: fc.constantFrom(1, 10, 70),
  distinctCount: fc.constantFrom(1, 2, 5, 17, 300),
  style: fc.constantFrom('any', 'close', 'extreme'),
  hasPicks: fc.boolean(),
  maxPageLevels: fc.constantFrom(Infinity, 9, 400),
}

/** The case for a shape drawn from `anyColumn` and `anyLayout`; `choices` go to `buildCase` as they are. */
export function caseOf(random, shape, choices = {}) {
  const { typedEncoding, rowCount, distinctCount, fallsBack, ...rest } = shape
  const [type, encodingName] = typedEncoding
  const encoding = Encoding[encodingName]
  const indexed = isDictionaryEncoding(encoding)
  const utf8 = type === 'BYTE_ARRAY' && shape.utf8
  const entryCount = indexed ? distinctCount : undefined
  const column = randomColumn(random, { ...rest, type, rowCount, utf8, entryCount })
  const fallback = indexed && fallsBack ? Encoding[random.pick(['PLAIN', ...SPECIAL_ENCODINGS[type]])] : undefined
  return buildCase(random, column, { ...rest, encoding, fallback, ...choices })
}
