import { isAt } from '../support/bytes.js'

/** Whether `bytes` from `start` to `end` have `part` in them, or at their end. */
export function hasPart(bytes: Uint8Array, start: number, end: number, part: Uint8Array, isAtEnd: boolean): boolean {
  const last = end - part.length
  if (isAtEnd || part.length === 0) return last >= start && isAt(part, bytes, last)
  const first = part[0]
  for (let at = start; at <= last; at++) if (bytes[at] === first && isAt(part, bytes, at)) return true
  return false
}
