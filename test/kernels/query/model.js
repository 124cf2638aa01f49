// ts/backend/query-contract.ts in the plainest terms, without any code of the kernels.
import { NO_ROW, PARTITION_BITS, Reduction, WIDE_SUM_BYTES } from '../../../ts/backend/query-contract.ts'
import { Order } from '../../../ts/format/order.ts'
import { bitmap } from '../../support/byte-writer.js'
import { times } from '../../support/random.js'

export const DAY = 86_400_000_000_000n
const EMPTY = Buffer.alloc(0)

const unsigned = bigEndian => BigInt(`0x0${bigEndian.toString('hex')}`)
const signed = bigEndian => BigInt.asIntN(8 * bigEndian.length, unsigned(bigEndian))
const reversed = bytes => Buffer.from(bytes).reverse()
const fits = (integer, size) => BigInt.asIntN(8 * size, integer) === integer

export function toBigEndian(integer, size) {
  const digits = BigInt.asUintN(8 * size, integer).toString(16)
  return size === 0 ? EMPTY : Buffer.from(digits.padStart(2 * size, '0'), 'hex')
}

export const toLittleEndian = (integer, size) => reversed(toBigEndian(integer, size))

export function shortestSize(integer) {
  let size = 1
  while (!fits(integer, size)) size++
  return size
}

function halfOf(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024]
  if (exponent === 31) return fraction > 0 ? Number.NaN : sign * Infinity
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15))
}

const FLOATS = {
  2: bytes => halfOf(bytes.readUInt16LE()),
  4: bytes => bytes.readFloatLE(),
  8: bytes => bytes.readDoubleLE(),
}

/** Each gives something that `<` orders. */
const MEANINGS = {
  [Order.SIGNED]: bytes => signed(reversed(bytes)),
  [Order.UNSIGNED]: bytes => unsigned(reversed(bytes)),
  [Order.FLOAT]: bytes => FLOATS[bytes.length](bytes),
  [Order.BYTES]: bytes => bytes.toString('latin1'),
  [Order.DECIMAL]: signed,
  [Order.INT96]: bytes => BigInt(bytes.readInt32LE(8)) * DAY + bytes.readBigInt64LE(),
}

const compare = (a, b) => +Number.isNaN(a) - +Number.isNaN(b) || +(a > b) - +(a < b)

/** For each piece, its slots: null, or an entry. Slots with the same entry of one dictionary have the same object. */
function slotsByPiece(pieces) {
  let entries
  return pieces.map(({ count, order, width, bytes, offsets, indices, validity }, piece) => {
    const before = pieces[piece - 1]
    if (!(indices && before?.indices && before.offsets === offsets && before.bytes === bytes)) entries = []
    const startOf = entry => (offsets ? offsets[entry] - offsets[0] : entry * width)
    return times(count, slot => {
      if (validity && !(validity[slot >> 3] & (1 << (slot % 8)))) return null
      const entry = indices ? indices[slot] : slot
      const stored = Buffer.from(bytes.buffer, bytes.byteOffset + startOf(entry), startOf(entry + 1) - startOf(entry))
      entries[entry] ??= { stored, value: MEANINGS[order](stored) }
      return entries[entry]
    })
  })
}

const slotsOf = pieces => slotsByPiece(pieces).flat()

/** The vector of these slots, laid out as the pieces are. */
function vectorOf(slots, [{ order, width, offsets }], hasIndices = false) {
  const entries = hasIndices ? [...new Set(slots.filter(Boolean))] : slots
  const positions = new Map(hasIndices ? entries.map((entry, position) => [entry, position]) : [])
  const arrays = entries.map(entry => entry?.stored ?? Buffer.alloc(width))
  const ends = [0]
  for (const { length } of arrays) ends.push(ends.at(-1) + length)
  return {
    count: slots.length,
    order,
    width,
    bytes: new Uint8Array(Buffer.concat(arrays)),
    offsets: offsets ? Int32Array.from(ends) : null,
    indices: hasIndices ? Uint32Array.from(slots, slot => positions.get(slot) ?? 0) : null,
    validity: slots.includes(null) ? bitmap(slots) : null,
  }
}

const gathered = (slots, pieces) =>
  vectorOf(
    slots,
    pieces,
    pieces.every(piece => piece.indices),
  )

const itemsOf = (order, width, values, store) =>
  vectorOf(
    values.map(value => (value === null ? null : { stored: store(value, width) })),
    [{ order, width }],
  )

function storeDouble(number) {
  return Number.isNaN(number) ? toLittleEndian(0x7ff8n << 48n, 8) : Buffer.from(Float64Array.of(number).buffer)
}

/** `groups` has the slots of each group that are not null. */
function reduce(groups, { reduction, pieces }) {
  if (reduction === Reduction.COUNT)
    return itemsOf(
      Order.SIGNED,
      8,
      groups.map(slots => BigInt(slots.length)),
      toLittleEndian,
    )
  if (reduction !== Reduction.SUM) {
    const sign = reduction === Reduction.MIN ? 1 : -1
    const better = (best, slot) => (best && sign * compare(best.value, slot.value) <= 0 ? best : slot)
    return gathered(
      groups.map(slots => slots.reduce(better, null)),
      pieces,
    )
  }
  const zero = pieces[0].order === Order.FLOAT ? 0 : 0n
  const sums = groups.map(slots => (slots.length === 0 ? null : slots.reduce((sum, { value }) => sum + value, zero)))
  if (zero === 0) return itemsOf(Order.FLOAT, 8, sums, storeDouble)
  if (sums.every(sum => fits(sum ?? 0n, 8))) return itemsOf(Order.SIGNED, 8, sums, toLittleEndian)
  return itemsOf(Order.DECIMAL, WIDE_SUM_BYTES, sums, toBigEndian)
}

function mix(hash, word) {
  const spread = Math.imul(hash ^ word, 0x9e3779b1)
  return spread ^ (spread >>> 15)
}

function hashBytes(bytes) {
  const words = times(bytes.length >> 2, index => bytes.readInt32LE(4 * index))
  return [...words, ...bytes.subarray(4 * words.length)].reduce(mix, bytes.length)
}

/** The unsigned 64 bits that order as a number does. Of an INT96 only the time of day counts. */
function wordOf(order, value) {
  if (order === Order.UNSIGNED) return value
  if (order === Order.SIGNED) return value + 2n ** 63n
  if (order === Order.INT96) return (((value % DAY) + DAY) % DAY) + 2n ** 63n
  if (Number.isNaN(value)) return 2n ** 64n - 1n
  const size = storeDouble(Math.abs(value)).readBigUInt64LE()
  return value < 0 ? 2n ** 63n - 1n - size : 2n ** 63n + size
}

function hashedWordsOf(order, slot) {
  if (order === Order.BYTES) return [slot ? hashBytes(slot.stored) : 0]
  if (order === Order.DECIMAL) return [slot ? hashBytes(toBigEndian(slot.value, shortestSize(slot.value))) : 0]
  const word = slot ? wordOf(order, slot.value) : 0n
  return [Number(word % 2n ** 32n), Number(word >> 32n)]
}

function group({ rowCounts, keys, values, mostUnsplit }) {
  const keySlots = keys.map(slotsOf)
  const valueSlots = values.map(({ pieces }) =>
    slotsByPiece(pieces).flatMap((slots, piece) => times(rowCounts[piece], slot => slots[slot] ?? null)),
  )
  const rowsByName = new Map()
  for (let row = 0; row < rowCounts.reduce((sum, count) => sum + count, 0); row++) {
    // As text, -0 is 0 and every NaN is the same.
    const name = JSON.stringify(keySlots.map(slots => slots[row] && String(slots[row].value)))
    if (!rowsByName.has(name)) rowsByName.set(name, [])
    rowsByName.get(name).push(row)
  }
  const resultOf = groups => ({
    count: groups.length,
    keys: keys.map((pieces, key) =>
      gathered(
        groups.map(([row]) => keySlots[key][row]),
        pieces,
      ),
    ),
    values: values.map((value, index) =>
      reduce(
        groups.map(rows => rows.map(row => valueSlots[index][row]).filter(Boolean)),
        value,
      ),
    ),
  })
  const all = [...rowsByName.values()]
  if (all.length <= mostUnsplit) return [resultOf(all)]
  const partitions = all.map(([row]) => {
    const hash = keys.flatMap(([{ order }], key) => hashedWordsOf(order, keySlots[key][row])).reduce(mix, 0)
    return Math.imul(hash, 0x85ebca6b) >>> (32 - PARTITION_BITS)
  })
  return times(2 ** PARTITION_BITS, partition => resultOf(all.filter((_, index) => partitions[index] === partition)))
}

function sort({ rowCount, keys, limit }) {
  const comparers = keys.map(({ pieces, descending, nullsFirst }) => {
    const slots = slotsOf(pieces)
    return (a, b) => {
      if (slots[a] && slots[b]) return (descending ? -1 : 1) * compare(slots[a].value, slots[b].value)
      return (nullsFirst ? -1 : 1) * (+!slots[a] - +!slots[b])
    }
  })
  const rows = times(rowCount, row => row).sort((a, b) => comparers.reduce((order, next) => order || next(a, b), 0))
  return Uint32Array.from(rows.slice(0, limit))
}

export const model = {
  gather({ pieces, rows }) {
    const slots = slotsOf(pieces)
    return gathered(
      Array.from(rows, row => (row === NO_ROW ? null : slots[row])),
      pieces,
    )
  },
  group,
  sort,
  search({ vector, part, isAtEnd }) {
    const text = Buffer.from(part).toString('latin1')
    return bitmap(slotsOf([vector]).map(slot => slot?.value[isAtEnd ? 'endsWith' : 'includes'](text)))
  },
}
