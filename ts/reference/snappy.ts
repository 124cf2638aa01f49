import { Fault } from '../backend/contract.js'
import { Cursor } from './cursor.js'
import { copyLiteral, copyMatch } from './sequence.js'

export function decompressSnappy(input: Uint8Array, byteLength: number): Uint8Array {
  const cursor = new Cursor(input, Fault.BAD_COMPRESSION)
  if (cursor.varint() !== byteLength) cursor.fail()
  const out = new Uint8Array(byteLength)
  let at = 0
  while (cursor.remaining > 0) {
    const tag = cursor.byte()
    const kind = tag & 3
    const upper = tag >>> 2
    if (kind === 0) at = copyLiteral(cursor, (upper < 60 ? upper : cursor.uint(upper - 59)) + 1, out, at)
    else if (kind === 1) at = copyMatch(cursor, ((upper >>> 3) << 8) | cursor.byte(), (upper & 7) + 4, out, at)
    else at = copyMatch(cursor, cursor.uint(kind === 2 ? 2 : 4), upper + 1, out, at)
  }
  if (at !== byteLength) cursor.fail()
  return out
}
