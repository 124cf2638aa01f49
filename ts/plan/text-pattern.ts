// The operators on text that no range of keys can express.
export type TextPattern = { contains: Uint8Array } | { endsWith: Uint8Array } | { regex: RegExp }

/** Whether the value that lies in `bytes` from `start` to `end` matches. */
export type BytesMatcher = (bytes: Uint8Array, start: number, end: number) => boolean

function isAt(part: Uint8Array, bytes: Uint8Array, at: number): boolean {
  for (let index = 0; index < part.length; index++) if (bytes[at + index] !== part[index]) return false
  return true
}

/** In UTF-8 no character's bytes occur within another's, so parts of text are found without decoding it. */
export function matcherOf(pattern: TextPattern): BytesMatcher {
  if ('regex' in pattern) {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
    return (bytes, start, end) => pattern.regex.test(decoder.decode(bytes.subarray(start, end)))
  }
  if ('endsWith' in pattern) {
    const part = pattern.endsWith
    return (bytes, start, end) => end - start >= part.length && isAt(part, bytes, end - part.length)
  }
  const part = pattern.contains
  const [first] = part
  return (bytes, start, end) => {
    for (let at = start, last = end - part.length; at <= last; at++)
      if (bytes[at] === first && isAt(part, bytes, at)) return true
    return part.length === 0
  }
}
