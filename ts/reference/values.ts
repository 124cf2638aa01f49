// Moving values about. `width` is bytes for each value, or VARIABLE. Booleans take a byte each until a job ends.
import { Fault, KernelFault, MAX_OFFSET, type Values } from '../backend/contract.js'
import { PhysicalType } from '../format/enums.js'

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

/** The values at `positions`, which the caller has checked against `values.count`. */
export function gather(values: Values, width: number, positions: Uint32Array, byteLimit = MAX_OFFSET): Values {
  const { bytes, offsets } = values
  const count = positions.length
  if (offsets) {
    const out = variableValues(count, i => offsets[positions[i] + 1] - offsets[positions[i]], byteLimit)
    for (let i = 0; i < count; i++) {
      copyBytes(bytes, offsets[positions[i]], out.offsets[i + 1] - out.offsets[i], out.bytes, out.offsets[i])
    }
    return out
  }
  const out = new Uint8Array(count * width)
  if ((width === 4 || width === 8) && bytes.byteOffset % 4 === 0) {
    gatherWords(new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4), width / 4, positions, out)
  } else {
    for (let i = 0; i < count; i++) copyBytes(bytes, positions[i] * width, width, out, i * width)
  }
  return fixedValues(count, out)
}

function gatherWords(words: Int32Array, wordCount: number, positions: Uint32Array, bytes: Uint8Array): void {
  const out = new Int32Array(bytes.buffer)
  if (wordCount === 1) {
    for (let i = 0; i < positions.length; i++) out[i] = words[positions[i]]
    return
  }
  for (let i = 0; i < positions.length; i++) {
    out[2 * i] = words[2 * positions[i]]
    out[2 * i + 1] = words[2 * positions[i] + 1]
  }
}

/** Always a copy, so that no result points into a job's input. */
export function concatenate(parts: Values[], width: number): Values {
  const count = parts.reduce((sum, part) => sum + part.count, 0)
  const byteLength = parts.reduce((sum, part) => sum + part.bytes.length, 0)
  const bytes = new Uint8Array(byteLength)
  const offsets = width === VARIABLE ? new Int32Array(count + 1) : null
  let index = 0
  let at = 0
  for (const part of parts) {
    bytes.set(part.bytes, at)
    if (offsets && part.offsets) for (let i = 1; i <= part.count; i++) offsets[index + i] = at + part.offsets[i]
    index += part.count
    at += part.bytes.length
  }
  return { count, bytes, offsets }
}

/** Deals `values` out to the slots whose flag is set, leaving the others zero or empty. */
export function spread(values: Values, width: number, isPresent: Uint8Array): Values {
  const count = isPresent.length
  if (values.offsets) {
    const offsets = new Int32Array(count + 1)
    for (let slot = 0, next = 0; slot < count; slot++) {
      next += isPresent[slot]
      offsets[slot + 1] = values.offsets[next]
    }
    return { count, bytes: values.bytes, offsets }
  }
  const bytes = new Uint8Array(count * width)
  for (let slot = 0, next = 0; slot < count; slot++) {
    if (isPresent[slot]) copyBytes(values.bytes, width * next++, width, bytes, width * slot)
  }
  return fixedValues(count, bytes)
}
