// The operators on text that no range of keys can express.
import { hasPart } from '../codecs/search.js'

export type TextPattern = { part: Uint8Array; isAtEnd: boolean } | { regex: RegExp }

/** Whether the value that lies in `bytes` from `start` to `end` matches. */
export type BytesMatcher = (bytes: Uint8Array, start: number, end: number) => boolean

/** In UTF-8 no character's bytes occur within another's, so parts of text are found without decoding it. */
export function matcherOf(pattern: TextPattern): BytesMatcher {
  if ('regex' in pattern) {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
    return (bytes, start, end) => pattern.regex.test(decoder.decode(bytes.subarray(start, end)))
  }
  return (bytes, start, end) => hasPart(bytes, start, end, pattern.part, pattern.isAtEnd)
}
