import { lenientTextReader } from '#platform'
import { ParquetError } from '../support/errors.js'
import type { BinaryChunk, DictionaryChunk } from './chunk.js'

export const utf8 = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true })

/**
 * A call of the decoder costs far more than a substring, so neighbouring values are decoded together. A substring keeps
 * its parent alive, so each value that a user keeps can hold this many bytes. That is about what its row takes anyway.
 */
const MAX_SHARED_BYTES = 256

/** Returns what decodes the values `start` to `end` as one string. */
function textReader({ values, offsets }: BinaryChunk): (start: number, end: number) => string {
  const readLeniently = lenientTextReader?.(values)
  return (start, end) => {
    try {
      const text = readLeniently?.(offsets[start], offsets[end])
      // Only the strict decoder tells a stored replacement character from bad bytes.
      if (text !== undefined && !text.includes('\ufffd')) return text
      return utf8.decode(values.subarray(offsets[start], offsets[end]))
    } catch (cause) {
      // The kernels have checked the encoding, which leaves the length.
      const reason = `A value of ${offsets[end] - offsets[start]} bytes is too long for a JavaScript string. Pass string: 'bytes', or use the column's chunks.`
      throw new ParquetError('OUT_OF_RANGE', reason, { cause })
    }
  }
}

export function readStrings(chunk: BinaryChunk, start: number, end: number): string[] {
  const { offsets } = chunk
  const readText = textReader(chunk)
  const out = new Array<string>(end - start)
  for (let from = start, to = start; from < end; from = to) {
    const base = offsets[from]
    for (to = from + 1; to < end && offsets[to + 1] - base <= MAX_SHARED_BYTES; ) to++
    const text = readText(from, to)
    const isAscii = text.length === offsets[to] - base
    for (let i = from; i < to; i++) {
      if (isAscii) out[i - start] = text.slice(offsets[i] - base, offsets[i + 1] - base)
      else out[i - start] = to === from + 1 ? text : readText(i, i + 1)
    }
  }
  return out
}

/** By the dictionary's offsets, which every chunk that shares the dictionary has in common. */
const entryCaches = new WeakMap<Int32Array, (string | undefined)[]>()

/** Each entry becomes a string once, when it is first wanted. */
export function readDictionaryStrings({ dictionary, indices }: DictionaryChunk, start: number, end: number): string[] {
  const entries = entryCaches.get(dictionary.offsets) ?? new Array(dictionary.length)
  entryCaches.set(dictionary.offsets, entries)
  const readText = textReader(dictionary)
  const out = new Array<string>(end - start)
  for (let i = start; i < end; i++) {
    const index = indices[i]
    entries[index] ??= readText(index, index + 1)
    out[i - start] = entries[index]
  }
  return out
}
