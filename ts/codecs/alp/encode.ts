// From PLAIN values to ALP's.

import type { ByteWriter } from '../../format/byte-writer.js'
import { viewOf } from '../../support/bytes.js'
import { arithmeticOf, HEADER_BYTES, type Scale, valueOfInteger } from './layout.js'

const LOG_VECTOR_SIZE = 10
const SAMPLE_VALUES = 32
/** How many of the scales that suit a page are tried on each of its vectors. */
const CANDIDATES = 5

type Floats = Float32Array | Float64Array

/** NaN for an exception. A DOUBLE's integers keep to 52 bits, so that their differences are exact as numbers. */
function integerOf(value: number, width: number, scale: Scale): number {
  const arithmetic = arithmeticOf(width)
  // Adding 0 turns -0, which no integer stands for, into +0.
  const integer = Math.round(value * arithmetic.powers[scale.exponent] * arithmetic.inverses[scale.factor]) + 0
  const fits = Math.abs(integer) < (width === 4 ? 2 ** 31 : 2 ** 52)
  return fits && Object.is(valueOfInteger(arithmetic, scale, integer), value) ? integer : Number.NaN
}

const bitsFor = (range: number): number =>
  range < 2 ** 32 ? 32 - Math.clz32(range) : 64 - Math.clz32(Math.floor(range / 2 ** 32))

function frameOf(integers: Float64Array): { frame: number; bitWidth: number; exceptions: number[] } {
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]
  const exceptions: number[] = []
  for (let i = 0; i < integers.length; i++) {
    if (Number.isNaN(integers[i])) exceptions.push(i)
    if (integers[i] < min) min = integers[i]
    if (integers[i] > max) max = integers[i]
  }
  return min > max ? { frame: 0, bitWidth: 0, exceptions } : { frame: min, bitWidth: bitsFor(max - min), exceptions }
}

/** Smallest output first, by a sample. The step is odd, so that values that alternate are both seen. */
function rankScales(values: Floats, scales: Scale[], sampleSize: number): Scale[] {
  const width = values.BYTES_PER_ELEMENT
  const step = Math.ceil(values.length / sampleSize) | 1
  const integers = new Float64Array(Math.ceil(values.length / step))
  const costed = scales.map(scale => {
    for (let i = 0; i < integers.length; i++) integers[i] = integerOf(values[i * step], width, scale)
    const { bitWidth, exceptions } = frameOf(integers)
    return { scale, bits: integers.length * bitWidth + exceptions.length * 8 * (2 + width) }
  })
  return costed.sort((a, b) => a.bits - b.bits).map(({ scale }) => scale)
}

function pack(out: ByteWriter, deltas: Float64Array, bitWidth: number): void {
  let [pending, pendingBits] = [0, 0]
  for (let rest of deltas) {
    for (let left = bitWidth; left > 0; left -= 16, rest = Math.floor(rest / 2 ** 16)) {
      pending |= (rest & 0xffff) << pendingBits
      for (pendingBits += Math.min(left, 16); pendingBits >= 8; pendingBits -= 8, pending >>>= 8) out.byte(pending)
    }
  }
  if (pendingBits > 0) out.byte(pending)
}

export function encodeVector(out: ByteWriter, values: Floats, scale: Scale): void {
  const width = values.BYTES_PER_ELEMENT
  const integers = new Float64Array(values).map(value => integerOf(value, width, scale))
  const { frame, bitWidth, exceptions } = frameOf(integers)
  const placeholder = integers.find(integer => !Number.isNaN(integer)) ?? 0
  out.byte(scale.exponent)
  out.byte(scale.factor)
  out.uint(exceptions.length, 2)
  out.uint(frame, 4)
  if (width === 8) out.uint(Math.floor(frame / 2 ** 32), 4)
  out.byte(bitWidth)
  const deltas = integers.map(integer => (Number.isNaN(integer) ? placeholder : integer) - frame)
  pack(out, deltas, bitWidth)
  for (const position of exceptions) out.uint(position, 2)
  // As bytes, since a number may lose a NaN's payload.
  for (const position of exceptions)
    out.bytes(new Uint8Array(values.buffer, values.byteOffset + position * width, width))
}

/** Appends one page's values, each of `width` bytes. */
export function encodeAlp(out: ByteWriter, plain: Uint8Array, width: number): void {
  const { buffer } = new Uint8Array(plain)
  const values = width === 4 ? new Float32Array(buffer) : new Float64Array(buffer)
  const scales = arithmeticOf(width).powers.flatMap((_, exponent) =>
    Array.from({ length: exponent + 1 }, (_, factor) => ({ exponent, factor })),
  )
  const candidates = rankScales(values, scales, 8 * SAMPLE_VALUES).slice(0, CANDIDATES)
  const vectorCount = Math.ceil(values.length / 2 ** LOG_VECTOR_SIZE)
  const offsetsAt = out.length + HEADER_BYTES
  out.bytes(Uint8Array.of(0, 0, LOG_VECTOR_SIZE))
  out.uint(values.length, 4)
  out.reserve(4 * vectorCount)
  for (let i = 0; i < vectorCount; i++) {
    viewOf(out.buffer).setUint32(offsetsAt + 4 * i, out.length - offsetsAt, true)
    const vector = values.subarray(i << LOG_VECTOR_SIZE, (i + 1) << LOG_VECTOR_SIZE)
    encodeVector(out, vector, rankScales(vector, candidates, SAMPLE_VALUES)[0])
  }
}
