import { Fault, KernelFault, type Values } from '../backend/contract.js'
import { viewOf } from '../support/bytes.js'

const decoder = new TextDecoder('utf-8', { fatal: true })
/** Well under the longest string that an engine can make. */
const STEP = 2 ** 24

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80

function isAscii(bytes: Uint8Array): boolean {
  const view = viewOf(bytes)
  let i = 0
  for (; i + 8 <= bytes.length; i += 8)
    if ((view.getInt32(i, true) | view.getInt32(i + 4, true)) & 0x80808080) return false
  for (; i < bytes.length; i++) if (bytes[i] > 127) return false
  return true
}

/** If the bytes are UTF-8 as a whole and no value starts inside a character, then every value is UTF-8. */
export function checkUtf8({ count, bytes, offsets }: Values): void {
  if (!offsets || isAscii(bytes)) return
  for (let i = 0; i < count && offsets[i] < bytes.length; i++) {
    if (isContinuation(bytes[offsets[i]])) throw new KernelFault(Fault.INVALID_UTF8)
  }
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = Math.min(start + STEP, bytes.length)
    for (let extra = 0; extra < 3 && end < bytes.length && isContinuation(bytes[end]); extra++) end++
    try {
      decoder.decode(bytes.subarray(start, end))
    } catch {
      throw new KernelFault(Fault.INVALID_UTF8)
    }
  }
}
