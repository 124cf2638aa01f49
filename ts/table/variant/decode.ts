// From the bytes of a Variant to its value.

import { signedBigEndian } from '../../format/numbers.js'
import { ParquetError, quote } from '../../support/errors.js'
import { utf8 } from '../strings.js'
import { Kind, largeFlag, MAX_DECIMAL_DIGITS, MAX_DEPTH, Primitive, VERSION } from './encoding.js'

/** Makes the values that JavaScript has no single form for. */
export interface Scalars {
  /** For a float, a double or an integer of up to 32 bits, whose `Primitive` type a number does not tell. */
  number?(type: number, value: number): unknown
  int64(value: bigint): unknown
  decimal(unscaled: bigint, scale: number): unknown
  date(epochDay: number): unknown
  time(microseconds: bigint): unknown
  timestamp(ticks: bigint, unit: 'us' | 'ns', utc: boolean): unknown
  uuid(bytes: Uint8Array): unknown
}

/** While it is decoded, a member of two bytes takes over a hundred. */
const MAX_MEMBERS = 2 ** 22

export const damaged = (what: string): ParquetError =>
  new ParquetError('INVALID_VALUE', `A VARIANT value is damaged: ${what}.`)

function cut(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (start > end || end > bytes.length) throw damaged('a part lies outside its bytes')
  return bytes.subarray(start, end)
}

function uintAt(bytes: Uint8Array, at: number, width: number): number {
  if (at + width > bytes.length) throw damaged('it is cut short')
  let value = 0
  for (let i = width - 1; i >= 0; i--) value = value * 256 + bytes[at + i]
  return value
}

function uintsAt(bytes: Uint8Array, at: number, width: number, count: number): number[] {
  const all = cut(bytes, at, at + width * count)
  if (count - 1 > MAX_MEMBERS)
    throw new ParquetError(
      'LIMIT_EXCEEDED',
      `A VARIANT value has more than ${MAX_MEMBERS} elements or keys in one place.`,
    )
  const out = new Array<number>(count)
  for (let i = 0; i < count; i++) out[i] = uintAt(all, i * width, width)
  return out
}

const intAt = (bytes: Uint8Array, width: number): number =>
  (uintAt(bytes, 1, width) << (32 - 8 * width)) >> (32 - 8 * width)

const bigintAt = (bytes: Uint8Array, at = 1, width = 8): bigint =>
  signedBigEndian(cut(bytes, at, at + width).toReversed(), 0, width)

const viewAt = (bytes: Uint8Array, width: number): DataView =>
  new DataView(bytes.buffer, cut(bytes, 1, 1 + width).byteOffset, width)

const sized = (bytes: Uint8Array): Uint8Array => cut(bytes, 5, 5 + uintAt(bytes, 1, 4))

function text(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw damaged('a string is not valid UTF-8')
  }
}

/** The dictionary of object keys. */
export function decodeKeys(metadata: Uint8Array): string[] {
  const version = uintAt(metadata, 0, 1) & 15
  if (version !== VERSION) throw new ParquetError('UNSUPPORTED', `A VARIANT value has the unknown version ${version}.`)
  const width = (metadata[0] >> 6) + 1
  const count = uintAt(metadata, 1, width)
  if (count === 0) return []
  const offsets = uintsAt(metadata, 1 + width, width, count + 1)
  const strings = metadata.subarray(1 + width * (count + 2))
  return offsets.slice(1).map((end, index) => text(cut(strings, offsets[index], end)))
}

function decodePrimitive(type: number, bytes: Uint8Array, scalars: Scalars): unknown {
  switch (type) {
    case Primitive.NULL:
      return null
    case Primitive.TRUE:
    case Primitive.FALSE:
      return type === Primitive.TRUE
    case Primitive.INT8:
    case Primitive.INT16:
    case Primitive.INT32:
      return intAt(bytes, 2 ** (type - Primitive.INT8))
    case Primitive.INT64:
      return scalars.int64(bigintAt(bytes))
    case Primitive.FLOAT:
      return viewAt(bytes, 4).getFloat32(0, true)
    case Primitive.DOUBLE:
      return viewAt(bytes, 8).getFloat64(0, true)
    case Primitive.DECIMAL4:
    case Primitive.DECIMAL8:
    case Primitive.DECIMAL16:
      if (bytes[1] > MAX_DECIMAL_DIGITS) throw damaged(`a decimal has the scale ${bytes[1]}`)
      return scalars.decimal(bigintAt(bytes, 2, 4 << (type - Primitive.DECIMAL4)), bytes[1])
    case Primitive.DATE:
      return scalars.date(intAt(bytes, 4))
    case Primitive.TIME:
      return scalars.time(bigintAt(bytes))
    case Primitive.MICROS:
    case Primitive.ZONELESS_MICROS:
      return scalars.timestamp(bigintAt(bytes), 'us', type === Primitive.MICROS)
    case Primitive.NANOS:
    case Primitive.ZONELESS_NANOS:
      return scalars.timestamp(bigintAt(bytes), 'ns', type === Primitive.NANOS)
    case Primitive.BINARY:
      return sized(bytes).slice()
    case Primitive.STRING:
      return text(sized(bytes))
    case Primitive.UUID:
      return scalars.uuid(cut(bytes, 1, 17))
    default:
      throw new ParquetError('UNSUPPORTED', `A VARIANT value has the unknown type ${type}.`)
  }
}

/** Each member ends where the next in the bytes begins. Members that shared bytes could expand without bound. */
function membersOf(body: Uint8Array, offsets: number[]): Uint8Array[] {
  const starts = offsets.slice(0, -1)
  if (starts.every((start, index) => start < offsets[index + 1]))
    return starts.map((start, index) => cut(body, start, offsets[index + 1]))
  const sorted = offsets.toSorted((a, b) => a - b)
  const ends = new Map(sorted.map((offset, index) => [offset, sorted[index + 1] ?? offset]))
  if (ends.size < offsets.length) throw damaged('two members overlap')
  return starts.map(start => cut(body, start, ends.get(start) as number))
}

function objectOf(ids: number[], values: unknown[], keys: string[]): object {
  const entries = new Map<string, unknown>()
  for (const [index, id] of ids.entries()) {
    if (id >= keys.length) throw damaged(`its metadata has no key ${id}`)
    if (entries.has(keys[id])) throw damaged(`an object has the key ${quote(keys[id])} twice`)
    entries.set(keys[id], values[index])
  }
  // Unlike an assignment, this keeps "__proto__" an ordinary key.
  return Object.fromEntries(entries)
}

export function decodeValue(bytes: Uint8Array, keys: string[], scalars: Scalars, depth = 0): unknown {
  const [kind, header] = [uintAt(bytes, 0, 1) & 3, bytes[0] >> 2]
  if (kind === Kind.PRIMITIVE) {
    const value = decodePrimitive(header, bytes, scalars)
    return scalars.number && typeof value === 'number' ? scalars.number(header, value) : value
  }
  if (kind === Kind.SHORT_STRING) return text(cut(bytes, 1, 1 + header))
  if (depth >= MAX_DEPTH)
    throw new ParquetError('LIMIT_EXCEEDED', `A VARIANT value nests deeper than ${MAX_DEPTH} levels.`)
  const isObject = kind === Kind.OBJECT
  const countWidth = header & largeFlag(isObject) ? 4 : 1
  const [idWidth, offsetWidth] = [isObject ? ((header >> 2) & 3) + 1 : 0, (header & 3) + 1]
  const count = uintAt(bytes, 1, countWidth)
  const offsetsAt = 1 + countWidth + count * idWidth
  const offsets = uintsAt(bytes, offsetsAt, offsetWidth, count + 1)
  const members = membersOf(bytes.subarray(offsetsAt + offsets.length * offsetWidth), offsets)
  const values = members.map(member => decodeValue(member, keys, scalars, depth + 1))
  return isObject ? objectOf(uintsAt(bytes, 1 + countWidth, idWidth, count), values, keys) : values
}

export const holdsObject = (bytes: Uint8Array): boolean => (bytes[0] & 3) === Kind.OBJECT
