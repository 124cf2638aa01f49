import type { Values } from '../../backend/contract.js'
import type { Output } from '../../codecs/output.js'
import { copyBytes } from '../../codecs/values.js'

export function encodePlain({ count, bytes, offsets }: Values, out: Output): void {
  if (!offsets) {
    out.bytes(bytes)
    return
  }
  for (let i = 0; i < count; i++) {
    const length = offsets[i + 1] - offsets[i]
    out.uint(length, 4)
    const at = out.reserve(length)
    copyBytes(bytes, offsets[i], length, out.buffer, at)
  }
}

export function encodeByteStreamSplit({ count, bytes }: Values, width: number, out: Output): void {
  const at = out.reserve(bytes.length)
  for (let k = 0; k < width; k++) {
    for (let i = 0; i < count; i++) out.buffer[at + k * count + i] = bytes[i * width + k]
  }
}
