// A decimal is stored as a zigzag varint of any length, and has a scale of its own in a second stream.
import type { PrimitiveField } from '../../format/fields.js'
import { viewOf } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { badStream } from './bounds.js'
import { type ByteStream, numberAt, type Words } from './runs.js'

export type DecimalField = PrimitiveField & { precision: number; scale: number }

/** Twice the digits that a type can have. */
const MAX_DIGITS = 76
const MAX_VARINT_BYTES = 37
/** A double holds the 49 bits of this many bytes. */
const SHORT_VARINT_BYTES = 7

const POWERS = Array.from({ length: MAX_DIGITS + 1 }, (_, exponent) => 10n ** BigInt(exponent))
const FACTORS = POWERS.map(Number)

export const byteWidthOf = ({ typeLength, physicalType }: DecimalField): number =>
  typeLength ?? (physicalType === 'INT32' ? 4 : 8)

/** The varint `bytes` with `shift` more digits. */
function longValue(bytes: Uint8Array, shift: number, { precision, scale }: DecimalField): bigint {
  if (bytes.length > MAX_VARINT_BYTES || Math.abs(shift) > MAX_DIGITS) throw badStream('a decimal is too long')
  const zigzag = bytes.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 127), 0n)
  const stored = (zigzag >> 1n) ^ -(zigzag & 1n)
  const value = shift < 0 ? stored / POWERS[-shift] : stored * POWERS[shift]
  const isExact = shift >= 0 || value * POWERS[-shift] === stored
  if (isExact && (value < 0n ? -value : value) < POWERS[precision]) return value
  throw new ParquetError('OUT_OF_RANGE', `A value does not fit its type, decimal(${precision}, ${scale}).`)
}

/** One value for each of `scales`, as Parquet stores `field`: an integer, or else bytes with the highest first. */
export function readDecimals(data: ByteStream, scales: Words, field: DecimalField): Uint8Array {
  const [count, width] = [scales.length / 2, byteWidthOf(field)]
  data.need(count)
  const out = new Uint8Array(count * width)
  const view = viewOf(out)
  const shortBound = Math.min(FACTORS[field.precision], 2 ** 53)
  for (let i = 0, end = width; i < count; i++, end += width) {
    const start = data.at
    let zigzag = 0
    for (let factor = 1, byte = 128; byte >= 128; factor *= 128) {
      byte = data.byte()
      zigzag += (byte & 127) * factor
    }
    const shift = field.scale - numberAt(scales, 2 * i)
    const value = (zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2) * (shift >= 0 ? FACTORS[shift] : Number.NaN)
    if (data.at - start <= SHORT_VARINT_BYTES && Math.abs(value) < shortBound) {
      const high = Math.floor(value / 2 ** 32)
      if (width > 8) {
        if (value < 0) out.fill(255, end - width, end - 8)
        view.setInt32(end - 8, high)
        view.setInt32(end - 4, value)
      } else {
        view.setInt32(end - width, value, true)
        if (width === 8) view.setInt32(end - 4, high, true)
      }
      continue
    }
    const long = longValue(data.bytes.subarray(start, data.at), shift, field)
    if (width === 4) view.setInt32(end - 4, Number(long), true)
    else view.setBigInt64(end - 8, long, width === 8)
    for (let at = end - 9, rest = long >> 64n; at >= end - width; at--, rest >>= 8n) out[at] = Number(rest & 255n)
  }
  return out
}
