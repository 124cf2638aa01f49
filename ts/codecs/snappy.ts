import { Fault } from '../backend/contract.js'
import { viewOf } from '../support/bytes.js'
import { Cursor } from './cursor.js'
import { copyLiteral, copyMatch } from './lz77.js'
import type { Scratch } from './scratch.js'

/** Whether the elements from `position` on are sound, and fill `out` exactly. */
function decodeElements(input: DataView, position: number, end: number, out: DataView, outEnd: number): boolean {
  let at = 0
  while (position < end) {
    const tag = input.getUint8(position++)
    const kind = tag & 3
    let length = (tag >>> 2) + 1
    if (kind === 0) {
      if (length > 60) {
        const size = length - 60
        if (size > end - position) return false
        length = (readInt(input, position, size) + 1) | 0
        if (length <= 0) return false
        position += size
      }
      const room = Math.min(end - position, outEnd - at)
      if (length > room) return false
      copyLiteral(input, position, length, out, at, room)
      position += length
    } else {
      const size = kind === 3 ? 4 : kind
      if (size > end - position) return false
      let distance: number
      if (kind === 1) {
        distance = ((tag >>> 5) << 8) | input.getUint8(position)
        length = ((tag >>> 2) & 7) + 4
      } else {
        distance = kind === 2 ? input.getUint16(position, true) : input.getInt32(position, true)
      }
      if (distance <= 0 || distance > at || length > outEnd - at) return false
      copyMatch(out, at, distance, length, outEnd - at)
      position += size
    }
    at += length
  }
  return at === outEnd
}

function readInt(input: DataView, position: number, size: number): number {
  let value = 0
  for (let i = 0; i < size; i++) value |= input.getUint8(position + i) << (8 * i)
  return value
}

export function decompressSnappy(input: Uint8Array, byteLength: number, room?: Scratch): Uint8Array {
  const cursor = new Cursor(input, Fault.BAD_COMPRESSION)
  if (cursor.varint() !== byteLength) cursor.fail()
  const out = room?.bytes(byteLength) ?? new Uint8Array(byteLength)
  if (!decodeElements(cursor.view, cursor.position, input.length, viewOf(out), byteLength)) cursor.fail()
  return out
}
