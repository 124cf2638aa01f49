// Model columns for the encode kernels, and the jobs that write them.
import { Codec, Encoding, PhysicalType } from '../../ts/format/enums.ts'
import { Order } from '../../ts/format/order.ts'
import { concat } from './byte-writer.js'
import { times } from './random.js'

const INTEGER = ['PLAIN', 'RLE_DICTIONARY', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT']
const FLOAT = ['PLAIN', 'RLE_DICTIONARY', 'BYTE_STREAM_SPLIT']
const FIXED = [...FLOAT, 'DELTA_BYTE_ARRAY']
const VARIABLE = ['PLAIN', 'RLE_DICTIONARY', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']

const kind = (type, width, order, bitWidth, encodings) => ({
  physicalType: PhysicalType[type],
  width,
  ordering: { order: Order[order], bitWidth },
  encodings,
})

/** Each pairing of a physical type with an order. Byte arrays have no `width`. */
export const KINDS = {
  boolean: kind('BOOLEAN', 1, 'UNSIGNED', 8, ['PLAIN']),
  int8: kind('INT32', 4, 'SIGNED', 8, INTEGER),
  uint16: kind('INT32', 4, 'UNSIGNED', 16, INTEGER),
  int32: kind('INT32', 4, 'SIGNED', 32, INTEGER),
  uint32: kind('INT32', 4, 'UNSIGNED', 32, INTEGER),
  int64: kind('INT64', 8, 'SIGNED', 64, INTEGER),
  uint64: kind('INT64', 8, 'UNSIGNED', 64, INTEGER),
  int96: kind('INT96', 12, 'INT96', 0, ['PLAIN', 'RLE_DICTIONARY']),
  float16: kind('FIXED_LEN_BYTE_ARRAY', 2, 'FLOAT', 16, FIXED),
  float: kind('FLOAT', 4, 'FLOAT', 32, FLOAT),
  double: kind('DOUBLE', 8, 'FLOAT', 64, FLOAT),
  fixed8: kind('FIXED_LEN_BYTE_ARRAY', 8, 'BYTES', 0, FIXED),
  fixed17: kind('FIXED_LEN_BYTE_ARRAY', 17, 'BYTES', 0, FIXED),
  fixedDecimal: kind('FIXED_LEN_BYTE_ARRAY', 3, 'DECIMAL', 0, FIXED),
  binary: kind('BYTE_ARRAY', undefined, 'BYTES', 0, VARIABLE),
  decimal: kind('BYTE_ARRAY', undefined, 'DECIMAL', 0, VARIABLE),
}

export const littleEndian = (value, width) => new Uint8Array(BigUint64Array.of(value).buffer, 0, width)

/** Zeros, infinities and NaNs of either sign, which as integers include the least and the greatest. */
function extremes(width) {
  const sign = 1n << BigInt(8 * width - 1)
  const infinity = { 2: 0x7c00n, 4: 0x7f80_0000n, 8: 0x7ffn << 52n }[width]
  return [0n, infinity, infinity + 1n, sign - 1n].flatMap(bits => [bits, bits | sign].map(b => littleEndian(b, width)))
}

/** Makes values in a `style`: 'any', 'close' to each other, or 'extreme'. */
function valueMaker(random, { physicalType, width }, style) {
  if (physicalType === PhysicalType.BOOLEAN) return () => Uint8Array.of(random.bits(1))
  if ([2, 4, 8].includes(width) && style !== 'any') {
    const choices = extremes(width)
    const base = random.pick([-20n, 2n ** BigInt(8 * width - 1) - 20n, random.bigBits(64)])
    return () => (style === 'close' ? littleEndian(base + random.bigBits(6), width) : random.pick(choices))
  }
  const stem = style === 'extreme' ? new Uint8Array(70).fill(random.pick([0, 255])) : random.bytes(70)
  return () => {
    const value = random.bytes(width ?? random.skewed(0, 70))
    if (style !== 'any') value.set(stem.subarray(0, Math.max(0, value.length - random.between(0, 2))))
    return value
  }
}

/** `length` results of `make`, each repeated up to `maxStreak` times. */
export function inStreaks(random, length, maxStreak, make) {
  const items = []
  while (items.length < length) items.push(...new Array(random.skewed(1, maxStreak)).fill(make()))
  return items.slice(0, length)
}

export function packValues({ width }, items) {
  const offsets = new Int32Array(items.length + 1)
  for (const [i, item] of items.entries()) offsets[i + 1] = offsets[i] + item.length
  return { count: items.length, bytes: concat(items), offsets: width === undefined ? offsets : null }
}

/** A job that writes `items` as one PLAIN page of a required column, but for `fields`. */
export function encodeJob(kind, items, fields = {}) {
  const count = fields.picks?.length ?? items.length
  return {
    physicalType: kind.physicalType,
    typeLength: kind.physicalType === PhysicalType.FIXED_LEN_BYTE_ARRAY ? kind.width : 0,
    values: packValues(kind, items),
    picks: null,
    maxRepetition: 0,
    maxDefinition: 0,
    repetition: null,
    definition: null,
    pageEnds: Uint32Array.of(count, count),
    encoding: Encoding.PLAIN,
    dictionaryBytes: 2 ** 30,
    codec: Codec.UNCOMPRESSED,
    level: 3,
    ordering: kind.ordering,
    bloomBlocks: 0,
    ...fields,
  }
}

function randomPageEnds(random, isPresent, maxPageLevels) {
  const ends = []
  let [levelEnd, valueEnd] = [0, 0]
  do {
    const size = maxPageLevels === Infinity ? Infinity : random.between(0, maxPageLevels)
    const page = isPresent.slice(levelEnd, levelEnd + size)
    levelEnd += page.length
    valueEnd += page.filter(Boolean).length
    ends.push(levelEnd, valueEnd)
  } while (levelEnd < isPresent.length)
  return Uint32Array.from(ends)
}

/** A job for a flat column or a list, and `slots`: for each level its value, or null. */
export function randomEncodeCase(random, kind, shape, fields) {
  const { levelCount, nesting, nullShare, maxStreak, distinctCount, style, hasPicks, maxPageLevels } = shape
  const maxDefinition = nesting.length
  const isPresent = inStreaks(random, levelCount, maxStreak, () => maxDefinition === 0 || !random.chance(nullShare))
  const pool = times(distinctCount, valueMaker(random, kind, style))
  const picks = inStreaks(random, isPresent.filter(Boolean).length, maxStreak, () => random.between(0, pool.length - 1))
  const written = picks.map(position => pool[position])
  // A null is the leaf's own, so that it has a slot.
  const definition = Uint8Array.from(isPresent, present => maxDefinition - (present ? 0 : 1))
  const isList = nesting.includes('*')
  const job = encodeJob(kind, hasPicks ? pool : written, {
    picks: hasPicks ? Uint32Array.from(picks) : null,
    maxRepetition: isList ? 1 : 0,
    maxDefinition,
    repetition: isList && random.chance(0.8) ? Uint8Array.from(isPresent, (_, i) => i && random.bits(1)) : null,
    definition: isPresent.includes(false) || random.chance(0.3) ? definition : null,
    pageEnds: randomPageEnds(random, isPresent, maxPageLevels),
    ...fields,
  })
  let next = 0
  return { job, slots: isPresent.map(present => (present ? written[next++] : null)) }
}
