import type { Values } from '../backend/contract.js'
import type { Cursor } from './cursor.js'
import { unpack } from './unpack.js'
import { copyBytes, fixedValues, variableValues } from './values.js'

export function decodePlainBooleans(cursor: Cursor, count: number): Values {
  const bits = cursor.take(Math.ceil(count / 8))
  const flags = new Uint8Array(count)
  unpack(bits, 0, 1, flags, 0, count)
  return fixedValues(count, flags)
}

export function decodePlainFixed(cursor: Cursor, count: number, width: number): Values {
  return fixedValues(count, cursor.take(count * width))
}

/** Each value follows its length in four bytes. */
export function decodePlainByteArrays(cursor: Cursor, count: number): Values {
  cursor.need(4 * count)
  const start = cursor.position
  const values = variableValues(count, () => {
    const length = cursor.uint(4)
    cursor.need(length)
    cursor.position += length
    return length
  })
  const { bytes, offsets } = values
  for (let i = 0; i < count; i++) {
    copyBytes(cursor.bytes, start + 4 * (i + 1) + offsets[i], offsets[i + 1] - offsets[i], bytes, offsets[i])
  }
  return values
}
