// Moving values about. `width` is bytes for each value, or VARIABLE. Booleans take a byte each until a job ends.

import { Fault, KernelFault, MAX_OFFSET, type Values } from '../backend/contract.js'
import { PhysicalType } from '../format/enums.js'
import { viewOf } from '../support/bytes.js'
import { copyLiteral } from './lz77.js'

export const VARIABLE = -1

export function widthOf(physicalType: number, typeLength: number): number {
  switch (physicalType) {
    case PhysicalType.BOOLEAN:
      return 1
    case PhysicalType.INT32:
    case PhysicalType.FLOAT:
      return 4
    case PhysicalType.INT64:
    case PhysicalType.DOUBLE:
      return 8
    case PhysicalType.INT96:
      return 12
    case PhysicalType.BYTE_ARRAY:
      return VARIABLE
    case PhysicalType.FIXED_LEN_BYTE_ARRAY:
      return typeLength
    default:
      throw new KernelFault(Fault.BAD_JOB)
  }
}

export function fixedValues(count: number, items: ArrayBufferView): Values {
  return { count, bytes: new Uint8Array(items.buffer, items.byteOffset, items.byteLength), offsets: null }
}

/** Room for byte arrays of the given lengths. */
export function variableValues(
  count: number,
  lengthAt: (index: number) => number,
  byteLimit = MAX_OFFSET,
): Values & { offsets: Int32Array } {
  const offsets = new Int32Array(count + 1)
  let total = 0
  for (let i = 0; i < count; i++) {
    total += lengthAt(i)
    if (total > byteLimit) throw new KernelFault(Fault.TOO_LARGE)
    offsets[i + 1] = total
  }
  return { count, bytes: new Uint8Array(total), offsets }
}

export function copyBytes(from: Uint8Array, start: number, length: number, to: Uint8Array, at: number): void {
  // Making a view costs as much as copying a few dozen bytes.
  if (length > 48) to.set(from.subarray(start, start + length), at)
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i]
}

/** Items of 1, 2 or 4 bytes, which start at a multiple of that. */
export function integersOf(bytes: Uint8Array, width: number): Uint8Array | Uint16Array | Uint32Array {
  if (width === 1) return bytes
  return new (width === 2 ? Uint16Array : Uint32Array)(
    bytes.buffer as ArrayBuffer,
    bytes.byteOffset,
    bytes.length / width,
  )
}

/** Floats move as integers too, since an engine may change the bits of a NaN. */
export const wordsOf = (bytes: Uint8Array): Int32Array =>
  new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2)

/** The values at `positions`, which the caller has checked against `values.count`. */
export function gather(values: Values, width: number, positions: Uint32Array, byteLimit = MAX_OFFSET): Values {
  const { bytes, offsets } = values
  const count = positions.length
  if (offsets) {
    const out = variableValues(count, i => offsets[positions[i] + 1] - offsets[positions[i]], byteLimit)
    gatherByteArrays(bytes, offsets, positions, out.bytes, out.offsets)
    return out
  }
  const out = new Uint8Array(count * width)
  gatherItems(bytes, width, positions, out)
  return fixedValues(count, out)
}

function gatherByteArrays(
  bytes: Uint8Array,
  offsets: Int32Array,
  positions: Uint32Array,
  out: Uint8Array,
  outOffsets: Int32Array,
): void {
  const from = viewOf(bytes)
  const to = viewOf(out)
  for (let i = 0; i < positions.length; i++) {
    const start = offsets[positions[i]]
    const at = outOffsets[i]
    copyLiteral(from, start, outOffsets[i + 1] - at, to, at, Math.min(bytes.length - start, out.length - at))
  }
}

/** `out` starts at a multiple of `width`. */
export function gatherItems(items: Uint8Array, width: number, positions: Uint32Array, out: Uint8Array): void {
  const isAligned = items.byteOffset % 4 === 0
  if (width === 4 && isAligned) gatherWords(wordsOf(items), positions, wordsOf(out))
  else if (width === 8 && isAligned) gatherPairs(wordsOf(items), positions, wordsOf(out))
  else for (let i = 0; i < positions.length; i++) copyBytes(items, positions[i] * width, width, out, i * width)
}

function gatherWords(words: Int32Array, positions: Uint32Array, out: Int32Array): void {
  for (let i = 0; i < positions.length; i++) out[i] = words[positions[i]]
}

function gatherPairs(words: Int32Array, positions: Uint32Array, out: Int32Array): void {
  for (let i = 0; i < positions.length; i++) {
    const from = positions[i] << 1
    out[i << 1] = words[from]
    out[(i << 1) | 1] = words[from | 1]
  }
}
