// Random schemas, and rows that fit them.
import { halfToNumber } from '../../ts/format/numbers.ts'
import { Decimal, Timestamp } from '../../ts/index.ts'
import { notate } from '../support/notation.js'
import { times } from '../support/random.js'

const DIGITS = { ms: 3, us: 6, ns: 9 }
const CHARACTERS = [...'abcz 0"\0é€\ufeff\uffff😀𝒳']
const SPECIAL_FLOATS = [Number.NaN, 0, -0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]

/** Both ends of the range and every magnitude between. */
function integer(random, bits, isSigned) {
  const pattern = random.chance(0.1)
    ? random.pick([0n, -1n, 1n << BigInt(bits - 1), (1n << BigInt(bits - 1)) - 1n])
    : random.bigBits(random.between(1, bits)) * random.pick([1n, -1n])
  return isSigned ? BigInt.asIntN(bits, pattern) : BigInt.asUintN(bits, pattern)
}

const floats = make => random => (random.chance(0.05) ? random.pick(SPECIAL_FLOATS) : make(random))
const text = random => times(random.skewed(0, 8), () => random.pick(CHARACTERS)).join('')
const bytes = (random, { typeLength }) => random.bytes(typeLength ?? random.skewed(0, 24))
const digits = (random, count) => times(count, () => random.between(0, 9)).join('')

/** As little-endian WKB. */
function point(random) {
  const coordinates = Float64Array.of(random.between(-180, 180), random.between(-90, 90))
  return Uint8Array.of(1, 1, 0, 0, 0, ...new Uint8Array(coordinates.buffer))
}

export const VALUES = {
  boolean: random => random.chance(0.5),
  int8: random => Number(integer(random, 8, true)),
  int16: random => Number(integer(random, 16, true)),
  int32: random => Number(integer(random, 32, true)),
  int64: random => integer(random, 64, true),
  uint8: random => Number(integer(random, 8, false)),
  uint16: random => Number(integer(random, 16, false)),
  uint32: random => Number(integer(random, 32, false)),
  uint64: random => integer(random, 64, false),
  float16: floats(random => halfToNumber(random.bits(16))),
  float: floats(random => new Float32Array(random.bytes(4).buffer)[0]),
  double: floats(random => new Float64Array(random.bytes(8).buffer)[0]),
  string: text,
  enum: text,
  json: random => JSON.stringify(text(random)),
  uuid: random =>
    Buffer.from(random.bytes(16))
      .toString('hex')
      .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  binary: bytes,
  bson: bytes,
  geometry: point,
  geography: point,
  decimal: (random, { precision, scale }) =>
    new Decimal(BigInt(digits(random, random.between(1, precision))) * random.pick([1n, -1n]), scale),
  date: random => new Date(Number(integer(random, 24, true)) * 86_400_000),
  time: (random, { unit }) =>
    `${new Date(1000 * random.between(0, 86_399)).toISOString().slice(11, 20)}${digits(random, DIGITS[unit])}`,
  timestamp: (random, { unit, utc }) =>
    new Timestamp(integer(random, 64, true) * 10n ** BigInt(9 - DIGITS[unit]), unit, utc),
  interval: random => ({ months: random.bits(32), days: random.bits(8), milliseconds: random.bits(32) }),
  null: () => null,
}

export const TYPES = Object.keys(VALUES)

export function primitiveField(random, name, type, maxPrecision = 76) {
  const field = { name, type, nullable: type === 'null' || random.chance(0.6) }
  if (type === 'time' || type === 'timestamp') {
    return { ...field, unit: random.pick(Object.keys(DIGITS)), utc: random.chance(0.5) }
  }
  if (type === 'decimal') {
    const precision = Math.min(maxPrecision, random.pick([1, 9, 10, 18, 19, 38, 39, 76, random.between(1, 76)]))
    return { ...field, precision, scale: random.between(0, precision) }
  }
  if (type !== 'binary' || random.chance(0.5)) return field
  return { ...field, physicalType: 'FIXED_LEN_BYTE_ARRAY', typeLength: random.between(1, 20) }
}

/** `limits` are `types`, `groups` and `maxPrecision`. */
export function randomField(random, name, depth, limits = {}) {
  const { types = TYPES, groups = ['list', 'struct', 'map'], maxPrecision } = limits
  if (depth === 0 || random.chance(0.35)) return primitiveField(random, name, random.pick(types), maxPrecision)
  const field = { name, type: random.pick(groups), nullable: random.chance(0.6) }
  const child = childName => randomField(random, childName, depth - 1, limits)
  if (field.type === 'list') return { ...field, element: child('element') }
  if (field.type === 'struct') return { ...field, fields: times(random.between(1, 3), i => child(`f${i}`)) }
  const key = primitiveField(random, 'key', random.pick(types.filter(type => type !== 'null')), maxPrecision)
  return { ...field, key: { ...key, nullable: false }, value: child('value') }
}

function groupValues(random, field) {
  const many = next => times(random.skewed(0, 4), next)
  if (field.type === 'struct') return rowValues(random, field.fields)
  if (field.type === 'list') {
    const element = fieldValues(random, field.element)
    return () => many(element)
  }
  const [key, value] = [field.key, field.value].map(child => fieldValues(random, child))
  // Keys that are objects must differ by value too.
  const distinct = keys => [...new Map(keys.map(each => [JSON.stringify(notate(each)), each])).values()]
  return () => new Map(distinct(many(key)).map(each => [each, value()]))
}

/** Constant, from a few, or all different. */
function primitiveValues(random, field) {
  const fresh = () => VALUES[field.type](random, field)
  const pool = times(random.pick([0, 0, 1, 2, 20]), fresh)
  return pool.length > 0 ? () => random.pick(pool) : fresh
}

/** Nulls are absent, scattered, everywhere, or in runs that fill whole pages. */
function fieldValues(random, field) {
  const next = field.type in VALUES ? primitiveValues(random, field) : groupValues(random, field)
  if (!field.nullable) return next
  let count = 0
  const inRun = () => count++ % 150 < 100
  const isNull = random.pick([
    () => false,
    () => random.chance(0.1),
    () => random.chance(0.6),
    () => true,
    inRun,
    inRun,
  ])
  return () => (isNull() ? null : next())
}

/** A function that gives one row after another. */
export function rowValues(random, fields) {
  const columns = fields.map(field => [field.name, fieldValues(random, field)])
  return () => Object.fromEntries(columns.map(([name, next]) => [name, next()]))
}
