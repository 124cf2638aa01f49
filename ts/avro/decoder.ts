// Avro's binary encoding of single values. Damage is a plain Error, which the caller words with `damaged`.
import { viewOf } from '../support/bytes.js'

/** A number where that is exact, and a bigint otherwise. So equal values are `===`. */
export type Long = number | bigint

/** Nulls and empty records take no bytes, so the input's length alone would not bound the work. */
const VALUES_PER_BYTE = 16
const SPARE_VALUES = 2 ** 12
const MAX_DEPTH = 256

export const ENDS_EARLY = 'it ends within a value'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export class Decoder {
  readonly input: Uint8Array
  position: number
  #valuesLeft: number
  #depth = 0

  constructor(input: Uint8Array, position = 0) {
    this.input = input
    this.position = position
    this.#valuesLeft = SPARE_VALUES + VALUES_PER_BYTE * input.length
  }

  get isAtEnd(): boolean {
    return this.position === this.input.length
  }

  /** Call before reading or skipping `count` values. */
  expect(count: number): void {
    this.#valuesLeft -= count
    if (count < 0 || this.#valuesLeft < 0) throw new Error('it states more values than it can hold')
  }

  /** A schema may refer to itself, so the data decides how deep it goes. */
  enter(): void {
    if (++this.#depth > MAX_DEPTH) throw new Error(`values are nested more than ${MAX_DEPTH} deep`)
  }

  leave(): void {
    this.#depth--
  }

  /** Returns where the skipped bytes start. */
  skip(byteLength: number): number {
    const start = this.position
    if (!(byteLength >= 0 && byteLength <= this.input.length - start)) throw new Error(ENDS_EARLY)
    this.position += byteLength
    return start
  }

  skipLong(): void {
    const { input } = this
    let end = this.position
    while (input[end] > 127) end++
    this.skip(end + 1 - this.position)
  }

  long(): Long {
    const start = this.position
    this.skipLong()
    const { input, position: end } = this
    if (end - start > 7) return wideLong(input, start, end)
    let half = 0
    for (let at = end - 1; at > start; at--) half = half * 128 + (input[at] & 127)
    half = half * 64 + ((input[start] & 127) >> 1)
    return input[start] & 1 ? -half - 1 : half
  }

  /** As the low and the high half of its two's complement, which spares a bigint. */
  longInto(words: Int32Array, index: number): void {
    const { input } = this
    let at = this.position
    let byte = input[at++]
    let low = byte & 127
    let high = 0
    let shift = 7
    for (; byte > 127 && shift < 28; shift += 7) {
      byte = input[at++]
      low |= (byte & 127) << shift
    }
    if (byte > 127) {
      byte = input[at++]
      low |= byte << 28
      high = (byte & 127) >> 4
    }
    for (shift = 3; byte > 127; shift += 7) {
      if (shift > 31) throw new Error('a number has more than 64 bits')
      byte = input[at++]
      high |= (byte & 127) << shift
    }
    if (at > input.length) throw new Error(ENDS_EARLY)
    this.position = at
    words[index] = ((low >>> 1) | (high << 31)) ^ -(low & 1)
    words[index + 1] = (high >>> 1) ^ -(low & 1)
  }

  /** An int, a length or a count. */
  int(): number {
    const first = this.input[this.position]
    if (first < 128) {
      this.position++
      return (first >> 1) ^ -(first & 1)
    }
    const value = this.long()
    if (typeof value === 'bigint') throw new Error(`the number ${value} is too large`)
    return value
  }

  boolean(): boolean {
    return this.input[this.skip(1)] !== 0
  }

  float(): number {
    return viewOf(this.fixed(4)).getFloat32(0, true)
  }

  double(): number {
    return viewOf(this.fixed(8)).getFloat64(0, true)
  }

  /** A view of the input. */
  fixed(byteLength: number): Uint8Array {
    return this.input.subarray(this.skip(byteLength), this.position)
  }

  /** Moves past as many bytes as `expected` has, and tells whether they are those. */
  matches(expected: Uint8Array): boolean {
    const start = this.skip(expected.length)
    for (let at = 0; at < expected.length; at++) if (this.input[start + at] !== expected[at]) return false
    return true
  }

  bytes(): Uint8Array {
    return this.fixed(this.int())
  }

  string(): string {
    return utf8.decode(this.bytes())
  }

  /** How many items the next block of an array or a map has. The last has none. */
  itemCount(): number {
    const count = this.int()
    // A negative count is followed by a size in bytes.
    if (count < 0) this.skipLong()
    this.expect(Math.abs(count))
    return Math.abs(count)
  }
}

function wideLong(input: Uint8Array, start: number, end: number): Long {
  if (end - start > 10) throw new Error('a number has more than 64 bits')
  let zigzag = 0n
  for (let at = end - 1; at >= start; at--) zigzag = (zigzag << 7n) | BigInt(input[at] & 127)
  const value = BigInt.asIntN(64, (zigzag >> 1n) ^ -(zigzag & 1n))
  return Number.isSafeInteger(Number(value)) ? Number(value) : value
}
