import type { Values } from '../backend/contract.js'
import type { Cursor } from '../codecs/cursor.js'
import { copyLiteral } from '../codecs/lz77.js'
import { fixedValues } from '../codecs/values.js'
import { viewOf } from '../support/bytes.js'
import { unpack } from './unpack.js'

export function decodePlainBooleans(cursor: Cursor, count: number): Values {
  cursor.need(Math.ceil(count / 8))
  const flags = new Uint8Array(count)
  unpack(cursor, 1, flags, 0, count)
  return fixedValues(count, flags)
}

export function decodePlainFixed(cursor: Cursor, count: number, width: number): Values {
  return fixedValues(count, cursor.take(count * width))
}

/** Each value follows its length in four bytes. */
export function decodePlainByteArrays(cursor: Cursor, count: number): Values {
  cursor.need(4 * count)
  const { view, position, remaining } = cursor
  const offsets = new Int32Array(count + 1)
  if (!findOffsets(view, position, remaining - 4 * count, offsets)) cursor.fail()
  const bytes = new Uint8Array(offsets[count])
  dropLengths(view, position, offsets, viewOf(bytes))
  return { count, bytes, offsets }
}

/** Returns whether the values fit in `byteLimit`, which leaves out their lengths. */
function findOffsets(page: DataView, start: number, byteLimit: number, offsets: Int32Array): boolean {
  for (let i = 0, total = 0; i < offsets.length - 1; i++) {
    total += page.getUint32(start + 4 * i + total, true)
    if (total > byteLimit) return false
    offsets[i + 1] = total
  }
  return true
}

function dropLengths(page: DataView, start: number, offsets: Int32Array, out: DataView): void {
  const total = offsets[offsets.length - 1]
  for (let i = 1; i < offsets.length; i++) {
    const at = offsets[i - 1]
    copyLiteral(page, start + 4 * i + at, offsets[i] - at, out, at, total - at)
  }
}
