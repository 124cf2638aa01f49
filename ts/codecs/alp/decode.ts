// From ALP's values to PLAIN ones.
import { Fault, KernelFault } from '../../backend/contract.js'
import { viewOf } from '../../support/bytes.js'
import { arithmeticOf, HEADER_BYTES, valueOfInteger, vectorHeaderBytes } from './layout.js'

function check(isValid: boolean): void {
  if (!isValid) throw new KernelFault(Fault.BAD_VALUES)
}

/** Up to 32 bits, from bit `position` on. */
function bitsAt(bytes: Uint8Array, position: number, count: number): number {
  const [at, shift] = [position >>> 3, position & 7]
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)
  const bits = shift + count > 32 ? (word >>> shift) | (bytes[at + 4] << (32 - shift)) : word >>> shift
  return count === 0 ? 0 : (bits << (32 - count)) >>> (32 - count)
}

/** Fills `out` from the vector at the start of `bytes`. */
function decodeVector(bytes: Uint8Array, width: number, out: Uint8Array): void {
  const packedAt = vectorHeaderBytes(width)
  check(bytes.length >= packedAt)
  const [view, outView, arithmetic] = [viewOf(bytes), viewOf(out), arithmeticOf(width)]
  const count = out.length / width
  const scale = { exponent: bytes[0], factor: bytes[1] }
  const [exceptionCount, bitWidth] = [view.getUint16(2, true), bytes[packedAt - 1]]
  const positionsAt = packedAt + Math.ceil((count * bitWidth) / 8)
  const exceptionsAt = positionsAt + 2 * exceptionCount
  check(scale.exponent < arithmetic.powers.length && scale.factor <= scale.exponent && bitWidth <= 8 * width)
  check(exceptionCount <= count && exceptionsAt + width * exceptionCount <= bytes.length)

  const [frameLow, frameHigh] = [view.getUint32(4, true), width === 8 ? view.getInt32(8, true) : 0]
  const lowBits = Math.min(bitWidth, 32)
  for (let i = 0, bit = 8 * packedAt; i < count; i++, bit += bitWidth) {
    const low = frameLow + bitsAt(bytes, bit, lowBits)
    if (width === 4) outView.setFloat32(4 * i, valueOfInteger(arithmetic, scale, low | 0), true)
    else {
      // In halves, so that the sum wraps as an int64 does and is rounded only once.
      const high = (frameHigh + bitsAt(bytes, bit + lowBits, bitWidth - lowBits) + +(low >= 2 ** 32)) | 0
      outView.setFloat64(8 * i, valueOfInteger(arithmetic, scale, high * 2 ** 32 + (low >>> 0)), true)
    }
  }
  for (let i = 0; i < exceptionCount; i++) {
    const position = view.getUint16(positionsAt + 2 * i, true)
    check(position < count)
    out.set(bytes.subarray(exceptionsAt + width * i, exceptionsAt + width * (i + 1)), width * position)
  }
}

/** How many values the header states. A page of nulls may have no header. */
export function countAlpValues(bytes: Uint8Array): number {
  if (bytes.length === 0) return 0
  check(bytes.length >= HEADER_BYTES)
  if (bytes[0] !== 0 || bytes[1] !== 0) throw new KernelFault(Fault.UNSUPPORTED_ENCODING)
  check(bytes[2] >= 3 && bytes[2] <= 15)
  return viewOf(bytes).getUint32(3, true)
}

/** `out` has room for exactly the stated count of values, of `width` bytes each. */
export function decodeAlp(bytes: Uint8Array, width: number, out: Uint8Array): void {
  const vectorBytes = width << bytes[2]
  const vectorCount = Math.ceil(out.length / vectorBytes)
  const body = bytes.subarray(HEADER_BYTES)
  check(4 * vectorCount <= body.length)
  const offsets = viewOf(body)
  for (let i = 0; i < vectorCount; i++) {
    const start = offsets.getUint32(4 * i, true)
    const end = i + 1 < vectorCount ? offsets.getUint32(4 * i + 4, true) : body.length
    check(start >= 4 * vectorCount)
    decodeVector(body.subarray(start, end), width, out.subarray(i * vectorBytes, (i + 1) * vectorBytes))
  }
}
