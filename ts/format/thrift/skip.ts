// Passes over Thrift values. Most of a footer goes this way before the code is warm, hence the flat loops and few calls.
// A byte past the end reads as undefined, which ends any loop; the position is checked once for each value.
import { Wire } from './shape.js'

const MAX_DEPTH = 64
/** From here on, the header of a list is followed by its length. */
const LONG_LIST = 0xf0
const { STOP, TRUE, FALSE, I8, I16, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID } = Wire

export class ThriftError extends Error {
  readonly position: number
  /** Whether more bytes might have mended it. */
  readonly isCutShort: boolean

  constructor(message: string, position: number, isCutShort: boolean) {
    super(message)
    this.position = position
    this.isCutShort = isCutShort
  }
}

export const cutShort = (position: number): ThriftError => new ThriftError('it ends too early', position, true)

function skipVarint(bytes: Uint8Array, at: number): number {
  while (bytes[at++] >= 128);
  return at
}

/** A count of things that each take a byte or more. */
function sizeAt(bytes: Uint8Array, at: number): number {
  let size = 0
  const end = skipVarint(bytes, at)
  for (let last = end - 1; last >= at; last--) size = size * 128 + (bytes[last] & 127)
  if (size > bytes.length - end) throw cutShort(at)
  return size
}

/** Fields can be passed over without knowing whose they are, so a nested struct is only one more STOP to wait for. */
function skipStruct(bytes: Uint8Array, at: number, depth: number): number {
  for (let openCount = 1; at < bytes.length; ) {
    const header = bytes[at++]
    const wire = header & 15
    if (header < 16) {
      if (header !== STOP) at = skipVarint(bytes, at)
      else if (--openCount === 0) return at
      else continue
    }
    if (wire >= I16 && wire <= I64) while (bytes[at++] >= 128);
    else if (wire === STRUCT) openCount++
    else if (wire === BINARY && bytes[at] < 128) at += bytes[at] + 1
    else if (wire === LIST && bytes[at] < LONG_LIST) {
      const element = bytes[at] & 15
      let left = bytes[at++] >> 4
      if (element === STRUCT) openCount += left
      else if (element >= I16 && element <= I64) for (; left > 0; left--) while (bytes[at++] >= 128);
      else
        for (; left > 0; left--)
          at = element === BINARY && bytes[at] < 128 ? at + bytes[at] + 1 : skipValue(bytes, at, element, depth)
    } else if (wire !== TRUE && wire !== FALSE) at = skipValue(bytes, at, wire, depth)
  }
  throw cutShort(at)
}

function skipList(bytes: Uint8Array, at: number, depth: number): number {
  const wire = bytes[at] & 15
  let left = bytes[at++] >> 4
  if (left === 15) {
    left = sizeAt(bytes, at)
    at = skipVarint(bytes, at)
  }
  for (; left > 0; left--) at = skipValue(bytes, at, wire, depth)
  return at
}

function skipMap(bytes: Uint8Array, at: number, depth: number): number {
  const size = sizeAt(bytes, at)
  at = skipVarint(bytes, at)
  const wires = size > 0 ? bytes[at++] : 0
  for (let i = 0; i < size; i++) at = skipValue(bytes, skipValue(bytes, at, wires >> 4, depth), wires & 15, depth)
  return at
}

/** The position after the value at `at`. */
export function skipValue(bytes: Uint8Array, at: number, wire: number, depth: number): number {
  if (depth > MAX_DEPTH) throw new ThriftError('its structures nest too deeply', at, false)
  let end: number
  if (wire === STRUCT) end = skipStruct(bytes, at, depth + 1)
  else if (wire === LIST || wire === SET) end = skipList(bytes, at, depth + 1)
  else if (wire === BINARY) end = skipVarint(bytes, at) + sizeAt(bytes, at)
  else if (wire >= I16 && wire <= I64) end = skipVarint(bytes, at)
  else if (wire >= TRUE && wire <= I8) end = at + 1
  else if (wire === DOUBLE) end = at + 8
  else if (wire === UUID) end = at + 16
  else if (wire === MAP) end = skipMap(bytes, at, depth + 1)
  else throw new ThriftError(`a field has the unknown type ${wire}`, at, false)
  if (end > bytes.length) throw cutShort(at)
  return end
}
