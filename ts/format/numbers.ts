// Numbers that JavaScript has no typed array for.
import { ParquetError } from '../support/errors.js'

/** The Julian day of 1970-01-01. */
export const JULIAN_EPOCH = 2_440_588n
export const NANOSECONDS_PER_DAY = 86_400_000_000_000n

/** About 20,000 digits. The time to print a bigint grows faster than its length. */
const MAX_INTEGER_BYTES = 2 ** 13

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))

export function hex(bytes: Uint8Array, start: number, end: number): string {
  let text = ''
  for (let i = start; i < end; i++) text += HEX[bytes[i]]
  return text
}

export const int32At = (bytes: Uint8Array, at: number): number =>
  bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)

export function floorDivide(value: bigint, divisor: bigint): bigint {
  return value >= 0n ? value / divisor : (value - divisor + 1n) / divisor
}

export function halfToNumber(bits: number): number {
  const exponent = (bits >> 10) & 31
  const fraction = bits & 1023
  const sign = bits & 0x8000 ? -1 : 1
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25))
}

/** The bits of the nearest FLOAT16, ties to even. */
export function numberToHalf(value: number): number {
  if (Number.isNaN(value)) return 0x7e00
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0
  const size = Math.abs(value)
  if (size >= 65_520) return sign | 0x7c00
  let exponent = -14
  while (size >= 2 ** (exponent + 1)) exponent++
  const steps = size * 2 ** (10 - exponent)
  const rounded = steps % 2 === 0.5 ? steps - 0.5 : Math.round(steps)
  return sign | ((exponent + 14) * 1024 + rounded)
}

/** Big-endian two's complement of any length. */
export function signedBigEndian(bytes: Uint8Array, start: number, end: number): bigint {
  if (start === end) return 0n
  let small = (bytes[start] << 24) >> 24
  let at = start + 1
  for (; at < end && Math.abs(small) < 2 ** 44; at++) small = small * 256 + bytes[at]
  if (at === end) return BigInt(small)
  if (end - start > MAX_INTEGER_BYTES)
    throw new ParquetError('OUT_OF_RANGE', `A decimal of ${end - start} bytes is too long to be a number.`)
  return BigInt.asIntN(8 * (end - start), BigInt(`0x${hex(bytes, start, end)}`))
}

/** Two's complement, lowest byte first, cut to `byteLength`. */
export function toLittleEndian(value: bigint, byteLength: number): Uint8Array {
  return Uint8Array.from({ length: byteLength }, (_, index) => Number((value >> BigInt(8 * index)) & 255n))
}

/** How many bytes hold `value` with its sign. */
export const signedByteLength = (value: bigint): number => ((value < 0n ? ~value : value).toString(2).length >> 3) + 1

/** Nanoseconds of the day, which some writers let go negative, then the Julian day. */
export function int96ToNanoseconds(bytes: Uint8Array, at: number): bigint {
  const ofDay = (BigInt(int32At(bytes, at + 4)) << 32n) + BigInt(int32At(bytes, at) >>> 0)
  return (BigInt(int32At(bytes, at + 8)) - JULIAN_EPOCH) * NANOSECONDS_PER_DAY + ofDay
}
