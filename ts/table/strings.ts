import { quickString } from '#platform'
import { ParquetError } from '../support/errors.js'
import type { BinaryChunk, DictionaryChunk } from './chunk.js'

export const utf8 = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true })

/**
 * A substring keeps its parent alive, so each value that a user keeps can hold this many bytes. That is about what its
 * row takes anyway, and a separate copy of each short value would slow every read.
 */
const MAX_SHARED_BYTES = 256

function stringAt({ values, offsets }: BinaryChunk, start: number, end = start + 1): string {
  try {
    return (
      quickString?.(values, offsets[start], offsets[end]) ?? utf8.decode(values.subarray(offsets[start], offsets[end]))
    )
  } catch (cause) {
    // The kernels have checked the encoding, which leaves the length.
    const reason = `A value of ${offsets[end] - offsets[start]} bytes is too long for a JavaScript string. Pass string: 'bytes', or use the column's chunks.`
    throw new ParquetError('OUT_OF_RANGE', reason, { cause })
  }
}

/** Decodes several values in one call, which costs far more than a substring, and cuts the text where it is ASCII. */
export function readStrings(chunk: BinaryChunk, start: number, end: number): string[] {
  const { offsets } = chunk
  const out = new Array<string>(end - start)
  for (let from = start, to = start; from < end; from = to) {
    const base = offsets[from]
    for (to = from + 1; to < end && offsets[to + 1] - base <= MAX_SHARED_BYTES; ) to++
    const text = stringAt(chunk, from, to)
    const isAscii = text.length === offsets[to] - base
    for (let i = from; i < to; i++) {
      if (isAscii) out[i - start] = text.slice(offsets[i] - base, offsets[i + 1] - base)
      else out[i - start] = to === from + 1 ? text : stringAt(chunk, i)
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
  const out = new Array<string>(end - start)
  for (let i = start; i < end; i++) {
    const index = indices[i]
    entries[index] ??= stringAt(dictionary, index)
    out[i - start] = entries[index]
  }
  return out
}
