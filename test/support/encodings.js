// Encoders written from Encodings.md alone. Wherever a writer has a choice, `random` makes it.
// A value is its PLAIN bytes without a length; a boolean is one byte.
import { Encoding, PhysicalType } from '../../ts/format/enums.ts'
import { ByteWriter, bitmap, concat, lengthPrefixed } from './byte-writer.js'
import { times } from './random.js'

/** Any mix of runs, empty ones too. The last may promise more than is needed, or stop at the last needed byte. */
export function encodeHybrid(random, values, width) {
  const writer = new ByteWriter()
  const repeatShare = random.pick([0, 0.3, 0.7, 1])
  const maxGroups = random.pick([1, 5, 63, 300])
  const repeat = (value, length) => writer.varint(length * 2).littleEndian(value, Math.ceil(width / 8))
  for (let start = 0; start < values.length; ) {
    if (random.chance(0.02)) repeat(0, 0)
    if (random.chance(0.02)) writer.varint(1)
    if (random.chance(repeatShare)) {
      let length = 1
      while (values[start + length] === values[start]) length++
      if (random.chance(0.2)) length = random.between(1, length)
      repeat(values[start], length + (start + length === values.length ? random.pick([0, 0, 1, 1000]) : 0))
      start += length
    } else {
      const left = values.length - start
      const groups = Math.min(random.between(1, maxGroups), Math.ceil(left / 8))
      const neededEnd = writer.varint(groups * 2 + 1).length + Math.ceil((left * width) / 8)
      for (let i = 0; i < groups * 8; i++) writer.bits(values[start++] ?? random.bits(width), width)
      if (start > values.length && random.chance(0.3)) return writer.finish(neededEnd)
    }
  }
  return writer.finish()
}

/** The old encoding of levels: highest bit first. */
export function encodeBitPacked(values, width) {
  const bytes = new Uint8Array(Math.ceil((values.length * width) / 8))
  let position = 0
  for (const value of values) {
    for (let bit = width - 1; bit >= 0; bit--, position++) {
      bytes[position >> 3] |= ((value >> bit) & 1) << (7 - (position & 7))
    }
  }
  return bytes
}

/** DELTA_BINARY_PACKED of bigints. Only a stream that nothing follows `mayCut` its last miniblock short. */
export function encodeDelta(random, values, typeWidth, mayCut = false) {
  const [blockSize, miniblockCount] = random.pick(DELTA_SHAPES)
  const miniblockSize = blockSize / miniblockCount
  const writer = new ByteWriter().varint(blockSize).varint(miniblockCount).varint(values.length)
  writer.zigzag(values[0] ?? 0n)
  let neededEnd = writer.length
  const deltas = values.slice(1).map((value, i) => BigInt.asIntN(typeWidth, value - values[i]))
  for (const block of chunks(deltas, blockSize)) {
    const least = BigInt64Array.from(block).sort()[0]
    const miniblocks = chunks(
      block.map(delta => delta - least),
      miniblockSize,
    )
    const widths = miniblocks.map(widthOfLargest)
    writer.zigzag(least).bytes(widths)
    writer.bytes(random.bytes(miniblockCount - widths.length))
    miniblocks.forEach((miniblock, m) => {
      neededEnd = writer.length + Math.ceil((miniblock.length * widths[m]) / 8)
      for (let i = 0; i < miniblockSize; i++) writer.bigBits(miniblock[i] ?? random.bigBits(widths[m]), widths[m])
    })
  }
  return writer.finish(mayCut && random.chance(0.3) ? neededEnd : writer.length)
}

/** Values in a block, and miniblocks in it. */
const DELTA_SHAPES = [
  [128, 4],
  [128, 1],
  [256, 4],
  [384, 4],
  [1024, 32],
  [2048, 8],
]

const chunks = (items, size) => times(Math.ceil(items.length / size), i => items.slice(i * size, (i + 1) * size))

function widthOfLargest(values) {
  const union = values.reduce((a, b) => a | b)
  return union === 0n ? 0 : union.toString(2).length
}

export function encodePlain(values, physicalType) {
  if (physicalType === PhysicalType.BOOLEAN) return bitmap(values.map(value => value[0]))
  return concat(physicalType === PhysicalType.BYTE_ARRAY ? values.map(lengthPrefixed) : values)
}

export const encodeIndices = (random, indices, width) => concat([[width], encodeHybrid(random, indices, width)])

function encodeDeltaLength(random, values) {
  const lengths = values.map(value => BigInt(value.length))
  return concat([encodeDelta(random, lengths, 32), concat(values)])
}

function encodeDeltaByteArray(random, values) {
  const prefixes = values.map((value, i) => {
    const previous = values[i - 1] ?? []
    let shared = 0
    while (shared < value.length && value[shared] === previous[shared]) shared++
    return random.chance(0.1) ? random.between(0, shared) : shared
  })
  const suffixes = values.map((value, i) => value.subarray(prefixes[i]))
  return concat([encodeDelta(random, prefixes.map(BigInt), 32), encodeDeltaLength(random, suffixes)])
}

function encodeByteStreamSplit(values) {
  return concat(times(values[0]?.length ?? 0, stream => values.map(value => value[stream])))
}

function toInteger(bytes) {
  const unsigned = bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
  return BigInt.asIntN(bytes.length * 8, unsigned)
}

/** The values section of a page, in any encoding that needs no dictionary. */
export function encodeValues(random, values, physicalType, encoding) {
  switch (encoding) {
    case Encoding.PLAIN:
      return encodePlain(values, physicalType)
    case Encoding.RLE:
      return lengthPrefixed(encodeHybrid(random, concat(values), 1))
    case Encoding.DELTA_BINARY_PACKED:
      return encodeDelta(random, values.map(toInteger), physicalType === PhysicalType.INT32 ? 32 : 64, true)
    case Encoding.DELTA_LENGTH_BYTE_ARRAY:
      return encodeDeltaLength(random, values)
    case Encoding.DELTA_BYTE_ARRAY:
      return encodeDeltaByteArray(random, values)
    case Encoding.BYTE_STREAM_SPLIT:
      return encodeByteStreamSplit(values)
    default:
      throw new Error(`No test encoder for encoding ${encoding}`)
  }
}

/** What each physical type may use beside PLAIN and a dictionary. */
export const SPECIAL_ENCODINGS = {
  BOOLEAN: ['RLE'],
  INT32: ['DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'],
  INT64: ['DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'],
  INT96: [],
  FLOAT: ['BYTE_STREAM_SPLIT'],
  DOUBLE: ['BYTE_STREAM_SPLIT'],
  BYTE_ARRAY: ['DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY'],
  FIXED_LEN_BYTE_ARRAY: ['DELTA_BYTE_ARRAY', 'BYTE_STREAM_SPLIT'],
}

/** Every pair of a type's and an encoding's name that the format defines. */
export const TYPED_ENCODINGS = Object.entries(SPECIAL_ENCODINGS).flatMap(([type, special]) =>
  ['PLAIN', 'PLAIN_DICTIONARY', 'RLE_DICTIONARY', ...special].map(encoding => [type, encoding]),
)
