import type { Values } from '../backend/contract.js'
import type { Cursor } from '../codecs/cursor.js'
import { fixedValues } from '../codecs/values.js'

/** Stream `k` holds byte `k` of every value. */
export function decodeByteStreamSplit(cursor: Cursor, count: number, width: number): Values {
  if (cursor.remaining !== count * width) cursor.fail()
  const bytes = new Uint8Array(count * width)
  for (let k = 0; k < width; k++) {
    const stream = cursor.take(count)
    for (let i = 0; i < count; i++) bytes[i * width + k] = stream[i]
  }
  return fixedValues(count, bytes)
}
