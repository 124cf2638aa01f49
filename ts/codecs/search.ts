function isAt(part: Uint8Array, bytes: Uint8Array, at: number): boolean {
  for (let index = 0; index < part.length; index++) if (bytes[at + index] !== part[index]) return false
  return true
}

/** Whether `bytes` from `start` to `end` have `part` in them, or at their end. */
export function hasPart(bytes: Uint8Array, start: number, end: number, part: Uint8Array, isAtEnd: boolean): boolean {
  const last = end - part.length
  if (isAtEnd || part.length === 0) return last >= start && isAt(part, bytes, last)
  const first = part[0]
  for (let at = start; at <= last; at++) if (bytes[at] === first && isAt(part, bytes, at)) return true
  return false
}
