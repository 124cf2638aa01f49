// From a JavaScript value to the bytes of a Variant.
import { ByteWriter } from '../../format/byte-writer.js'
import { isBytes, isMap, isPlainObject, isWellFormed } from '../../support/validate.js'
import { Decimal } from '../decimal.js'
import { Misfit, refuse } from '../misfit.js'
import { NANOSECONDS_PER, Timestamp } from '../timestamp.js'
import { Kind, largeFlag, MAX_DECIMAL_DIGITS, MAX_DEPTH, Primitive, VERSION } from './encoding.js'

const MAX_SHORT_STRING = 63
const textEncoder = new TextEncoder()
const double = new DataView(new ArrayBuffer(8))

function utf8Of(text: string): Uint8Array {
  if (!isWellFormed(text)) throw new Misfit('The text holds a lone surrogate, which UTF-8 cannot store.')
  return textEncoder.encode(text)
}

const widthOf = (largest: number): number => (largest < 2 ** 8 ? 1 : largest < 2 ** 16 ? 2 : largest < 2 ** 24 ? 3 : 4)

/** In the order of UTF-8, which differs from that of `<` beyond U+FFFF. */
function compareKeys(a: string, b: string): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}

/** Undefined for a value that is no object. Members that are undefined are left out, as in JSON. */
export function entriesOf(value: unknown): [string, unknown][] | undefined {
  const isObject = isPlainObject(value) && !(value instanceof Decimal || value instanceof Timestamp)
  const entries = isMap(value) ? [...value] : isObject ? Object.entries(value) : undefined
  for (const [key] of entries ?? []) if (typeof key !== 'string') refuse('a string as the key', key)
  return entries?.filter(([, member]) => member !== undefined) as [string, unknown][] | undefined
}

export const isInt32 = (value: unknown): value is number => typeof value === 'number' && Object.is(value | 0, value)

/** A value of a type that no JavaScript value is written as, with the bytes that follow its header. */
export class StoredPrimitive {
  readonly type: number
  readonly bytes: Uint8Array

  constructor(type: number, bytes: Uint8Array) {
    this.type = type
    this.bytes = bytes
  }
}

/** A float or a double, which stays one even if its value is whole. */
export class StoredFloat extends StoredPrimitive {
  readonly value: number

  constructor(type: number, value: number) {
    const view = new DataView(new ArrayBuffer(type === Primitive.FLOAT ? 4 : 8))
    if (type === Primitive.FLOAT) view.setFloat32(0, value, true)
    else view.setFloat64(0, value, true)
    super(type, new Uint8Array(view.buffer))
    this.value = value
  }
}

/** An integer of up to 32 bits, which does not go into a column of doubles. */
export class StoredInteger {
  readonly value: number

  constructor(value: number) {
    this.value = value
  }
}

/** Encodes the values of one row, which share a dictionary of keys. */
export class VariantEncoder {
  readonly #out = new ByteWriter()
  readonly #ids = new Map<string, number>()

  idOf(key: string): number {
    const id = this.#ids.get(key) ?? this.#ids.size
    this.#ids.set(key, id)
    return id
  }

  encode(value: unknown): Uint8Array {
    const start = this.#out.length
    this.#value(value, 0)
    return this.#out.finish().subarray(start)
  }

  /** Of the keys so far. */
  metadata(): Uint8Array {
    const out = this.#out
    const start = out.length
    const keys = Array.from(this.#ids.keys(), utf8Of)
    const width = widthOf(keys.reduce((sum, key) => sum + Math.max(key.length, 1), 0))
    out.byte(VERSION | ((width - 1) << 6))
    out.uint(keys.length, width)
    let offset = 0
    out.uint(offset, width)
    for (const key of keys) {
      offset += key.length
      out.uint(offset, width)
    }
    for (const key of keys) out.bytes(key)
    return out.finish().subarray(start)
  }

  #value(value: unknown, depth: number): void {
    if (value === null || value === undefined) this.#type(Primitive.NULL)
    else if (typeof value === 'boolean') this.#type(value ? Primitive.TRUE : Primitive.FALSE)
    else if (typeof value === 'number') this.#number(value)
    else if (typeof value === 'bigint') this.#int64(Primitive.INT64, value, value)
    else if (typeof value === 'string') this.#bytes(Primitive.STRING, utf8Of(value))
    else if (isBytes(value)) this.#bytes(Primitive.BINARY, value)
    else if (value instanceof Decimal) this.#decimal(value)
    else if (value instanceof Timestamp) this.#timestamp(value)
    else if (value instanceof Date && !Number.isNaN(value.getTime()))
      this.#timestamp(new Timestamp(BigInt(value.getTime()) * NANOSECONDS_PER.ms, 'us'))
    else if (Array.isArray(value)) this.#container(value, undefined, depth)
    else if (value instanceof StoredInteger) this.#number(value.value)
    else if (value instanceof StoredPrimitive) {
      this.#type(value.type)
      this.#out.bytes(value.bytes)
    } else {
      const entries = entriesOf(value) ?? refuse('a value that a variant can hold', value)
      entries.sort(([a], [b]) => compareKeys(a, b))
      const ids = entries.map(([key]) => this.idOf(key))
      this.#container(
        entries.map(([, member]) => member),
        ids,
        depth,
      )
    }
  }

  #type(type: number): void {
    this.#out.byte((type << 2) | Kind.PRIMITIVE)
  }

  /** A larger integer is a double, since an int64 would come back as a bigint. */
  #number(value: number): void {
    if (isInt32(value)) {
      const step = value === (value << 24) >> 24 ? 0 : value === (value << 16) >> 16 ? 1 : 2
      this.#type(Primitive.INT8 + step)
      this.#out.uint(value, 1 << step)
    } else {
      this.#type(Primitive.DOUBLE)
      double.setFloat64(0, value, true)
      this.#out.bytes(new Uint8Array(double.buffer))
    }
  }

  #bigint(value: bigint, byteLength: number): void {
    for (let at = 0; at < byteLength; at += 4) this.#out.uint(Number(BigInt.asUintN(32, value >> BigInt(8 * at))), 4)
  }

  #int64(type: number, stored: bigint, given: unknown): void {
    if (BigInt.asIntN(64, stored) !== stored) refuse('a value that fits 64 bits', given)
    this.#type(type)
    this.#bigint(stored, 8)
  }

  #bytes(type: number, bytes: Uint8Array): void {
    if (type === Primitive.STRING && bytes.length <= MAX_SHORT_STRING)
      this.#out.byte((bytes.length << 2) | Kind.SHORT_STRING)
    else {
      this.#type(type)
      this.#out.uint(bytes.length, 4)
    }
    this.#out.bytes(bytes)
  }

  #decimal(value: Decimal): void {
    const { unscaled, scale } = value
    const digits = Math.max(String(unscaled < 0n ? -unscaled : unscaled).length, scale)
    if (digits > MAX_DECIMAL_DIGITS) refuse(`a decimal of up to ${MAX_DECIMAL_DIGITS} digits`, value)
    const step = digits <= 9 ? 0 : digits <= 18 ? 1 : 2
    this.#type(Primitive.DECIMAL4 + step)
    this.#out.byte(scale)
    this.#bigint(unscaled, 4 << step)
  }

  #timestamp(value: Timestamp): void {
    const { epochNanoseconds: nanos, unit, utc } = value
    if (nanos % NANOSECONDS_PER.us !== 0n || (unit === 'ns' && BigInt.asIntN(64, nanos) === nanos))
      this.#int64(utc ? Primitive.NANOS : Primitive.ZONELESS_NANOS, nanos, value)
    else this.#int64(utc ? Primitive.MICROS : Primitive.ZONELESS_MICROS, nanos / NANOSECONDS_PER.us, value)
  }

  /** An object has `ids`. The members are written first, as the width of the header follows from their size. */
  #container(members: unknown[], ids: number[] | undefined, depth: number): void {
    if (depth >= MAX_DEPTH) throw new Misfit(`The value nests deeper than ${MAX_DEPTH} levels, or contains itself.`)
    const out = this.#out
    const start = out.length
    const offsets = [0]
    for (const member of members) {
      this.#value(member, depth + 1)
      offsets.push(out.length - start)
    }
    const body = out.buffer.slice(start, out.length)
    out.length = start
    const isLarge = members.length > 255
    const offsetWidth = widthOf(body.length)
    const idWidth = widthOf(ids?.reduce((a, b) => Math.max(a, b), 0) ?? 0)
    const header = (isLarge ? largeFlag(!!ids) : 0) | ((idWidth - 1) << 2) | (offsetWidth - 1)
    out.byte((header << 2) | (ids ? Kind.OBJECT : Kind.ARRAY))
    out.uint(members.length, isLarge ? 4 : 1)
    for (const id of ids ?? []) out.uint(id, idWidth)
    for (const offset of offsets) out.uint(offset, offsetWidth)
    out.bytes(body)
  }
}
