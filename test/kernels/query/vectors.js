// Random columns in every layout that ts/backend/query-contract.ts allows.
import { Order } from '../../../ts/format/order.ts'
import { bitmap } from '../../support/byte-writer.js'
import { times } from '../../support/random.js'
import { DAY, shortestSize, toBigEndian, toLittleEndian } from './model.js'

/** The width is 0 with offsets. */
const kindsOf = (name, widths) =>
  widths.map(width => ({
    name: `${name} of ${width ?? 'any'} bytes`,
    order: Order[name],
    width: width ?? 0,
    hasOffsets: width === null,
  }))

export const KINDS = [
  ...kindsOf('SIGNED', [1, 2, 4, 8]),
  ...kindsOf('UNSIGNED', [1, 2, 4, 8]),
  ...kindsOf('FLOAT', [2, 4, 8]),
  ...kindsOf('BYTES', [null, 0, 3, 7, 16]),
  ...kindsOf('DECIMAL', [null, 1, 8, 9, 16, 32]),
  ...kindsOf('INT96', [12]),
]

/** Near 0, near the least and the greatest, or anywhere within `bits`. */
function integersOf(random, size) {
  const edge = 2n ** BigInt(8 * size - 1)
  const bits = Math.min(8 * size, random.pick([1, 4, 11, 12, 31, 32, 33, 64, 256]))
  const centres = random.pick([[0n], [0n], [edge], [0n, edge], [random.bigBits(64)]])
  const spread = () =>
    BigInt.asIntN(
      bits,
      times(Math.ceil(bits / 64), () => random.bigBits(64)).reduce((a, b) => (a << 64n) | b),
    )
  return () => BigInt.asIntN(8 * size, random.pick(centres) + spread())
}

function floatsOf(random, width) {
  const [sign, fractionBits] = [2n ** BigInt(8 * width - 1), { 2: 10n, 4: 23n, 8: 52n }[width]]
  const infinity = sign - 2n ** fractionBits
  const one = (infinity >> (fractionBits + 1n)) << fractionBits
  const specials = [0n, 0n, 1n, one, infinity - 1n, infinity, infinity + 1n, sign - 1n]
  const specialShare = random.pick([0, 0.02, 0.5])
  const ordinary = random.pick([
    () => one + random.bigBits(Number(fractionBits) + 3),
    () => one + random.bigBits(3),
    () => random.bigBits(63),
  ])
  return () =>
    toLittleEndian(
      (random.chance(specialShare) ? random.pick(specials) : ordinary()) | (random.chance(0.5) ? sign : 0n),
      width,
    )
}

/** Of few letters, with zeros among them, and often after a long prefix that all share. */
function textsOf(random, { width, hasOffsets }) {
  const letters = random.pick([[0, 1], [97, 98], [0, 127, 128, 255], [...random.bytes(20)]])
  const text = length => Buffer.from(times(length, () => random.pick(letters)))
  if (!hasOffsets) {
    const prefix = text(random.between(0, width))
    return () => Buffer.concat([prefix, text(width - prefix.length)])
  }
  const [prefix, longest] = [text(random.pick([0, 0, 5, 6, 7, 13, 14, 30, 100])), random.pick([1, 3, 9, 40])]
  const start = () => (random.chance(0.9) ? prefix : prefix.subarray(0, random.between(0, prefix.length)))
  return () => Buffer.concat([start(), text(random.between(0, longest))])
}

/** Equal values come with more or less padding, and zero also without any bytes. */
function decimalsOf(random) {
  const integer = integersOf(random, random.pick([1, 2, 7, 8, 9, 15, 32]))
  return () => {
    const value = integer()
    const padded = shortestSize(value) + random.pick([0, 0, 1, 8, 45])
    return toBigEndian(value, value === 0n && random.chance(0.3) ? 0 : padded)
  }
}

/** The same moment may be a day later and as many nanoseconds earlier. */
function momentsOf(random) {
  const [day, nanoseconds] = [integersOf(random, 4), integersOf(random, 8)]
  return () => {
    const shift = BigInt(random.pick([0, 0, 0, 1, -1]))
    return Buffer.concat([toLittleEndian(nanoseconds() - shift * DAY, 8), toLittleEndian(day() + shift, 4)])
  }
}

/** A function that gives the stored bytes of a value. */
function sourceOf(random, kind) {
  const { order, width, hasOffsets } = kind
  if (order === Order.FLOAT) return floatsOf(random, width)
  if (order === Order.BYTES) return textsOf(random, kind)
  if (order === Order.INT96) return momentsOf(random)
  if (hasOffsets) return decimalsOf(random)
  const integer = integersOf(random, width)
  return () => (order === Order.DECIMAL ? toBigEndian : toLittleEndian)(integer(), width)
}

/** With other bytes before and after them, and offsets that need not start at 0. */
function layOut(random, { order, width, hasOffsets }, values) {
  const [before, after] = [random.bytes(random.pick([0, 8])), random.bytes(random.pick([0, 0, 8, 40]))]
  const bytes = new Uint8Array(Buffer.concat([before, ...values, after])).subarray(before.length)
  const ends = [random.pick([0, 0, 3, 2 ** 30])]
  for (const { length } of values) ends.push(ends.at(-1) + length)
  const offsets = hasOffsets ? Int32Array.from(ends) : null
  return { count: values.length, order, width, bytes, offsets, indices: null, validity: null }
}

/** The bits past the last slot are anything. */
function validityOf(random, flags) {
  if (!flags.includes(false) && random.chance(0.8)) return null
  return bitmap([...flags, ...times(random.between(0, 20), () => random.chance(0.5))])
}

/** The index of a null is anything. */
function indicesOf(random, flags, entryCount) {
  const Indices = random.pick(
    [Uint8Array, Uint16Array, Uint32Array].filter(each => entryCount <= 256 ** each.BYTES_PER_ELEMENT),
  )
  return Indices.from(flags, isPresent =>
    isPresent ? random.between(0, entryCount - 1) : random.pick([0, random.bits(32)]),
  )
}

/** A piece for each of `counts`. Dictionaries have entries twice, and some that no slot uses. */
export function randomPieces(random, kind, counts) {
  const source = sourceOf(random, kind)
  const pool = times(random.pick([1, 3, 20, 300]), source)
  const next = random.chance(0.6) ? () => random.pick(pool) : source
  const nullShares = random.pick([[0], [0], [0.1], [0, 0.5, 1], [1]])
  const dictionaryShare = kind.hasOffsets ? random.pick([0, 0.5, 1, 1]) : 0
  const dictionaries = times(3, () => layOut(random, kind, times(dictionaryShare && random.skewed(1, 400), next)))
  return counts.map(count => {
    const nullShare = random.pick(nullShares)
    const flags = times(count, () => !random.chance(nullShare))
    const validity = validityOf(random, flags)
    if (!random.chance(dictionaryShare)) return { ...layOut(random, kind, times(count, next)), validity }
    const dictionary =
      flags.includes(true) || random.chance(0.5) ? dictionaries[random.pick([0, 0, 0, 1, 2])] : layOut(random, kind, [])
    // Another view of the same memory is another dictionary.
    const bytes = random.chance(0.1) ? dictionary.bytes.subarray() : dictionary.bytes
    return { ...dictionary, count, bytes, indices: indicesOf(random, flags, dictionary.count), validity }
  })
}
