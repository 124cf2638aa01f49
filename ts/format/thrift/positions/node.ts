// The column chunks of a wide file mostly differ in their numbers and names, and not in their fields or lengths. To see that
// one is laid out like an earlier one takes a fraction of the time of passing over its fields. Browsers do without this
// code, since there the download of such a footer takes far longer than either.
import { viewOf } from '../../../support/bytes.js'
import { Wire } from '../shape.js'
import { skipValue } from '../skip.js'
import { findStructs as findEachStruct } from './browser.js'

const MIN_STRUCTS = 128
const MAX_LAYOUTS = 4
const MAX_LAYOUT_BYTES = 1024
const MAX_RELAXED_DEPTH = 4
/** To note a layout costs about as much as this many matches save. */
const MATCHES_PER_LAYOUT = 32

interface Layout {
  byteLength: number
  /** For every four bytes: the bits that decide where the struct ends, and then their values. */
  words: Int32Array
}

/** Clears those bits of `mask` that `skipValue` never looks at in the value at `at`. Returns the value's end. */
function relax(bytes: Uint8Array, mask: Uint8Array, at: number, wire: number, depth: number): number {
  const end = skipValue(bytes, at, wire, 0)
  if (wire >= Wire.I16 && wire <= Wire.I64) mask.fill(128, at, end)
  else if (wire === Wire.BINARY && bytes[at] < 128) mask.fill(0, at + 1, end)
  else if (wire === Wire.LIST && bytes[at] >> 4 < 15 && depth < MAX_RELAXED_DEPTH) {
    const element = bytes[at++] & 15
    while (at < end) at = relax(bytes, mask, at, element, depth + 1)
  } else if (wire === Wire.STRUCT && depth < MAX_RELAXED_DEPTH) {
    // Up to the struct's end, or to a field whose number is spelled out. A boolean is all in its header.
    while (bytes[at] >= 16) {
      const field = bytes[at++] & 15
      if (field !== Wire.TRUE && field !== Wire.FALSE) at = relax(bytes, mask, at, field, depth + 1)
    }
  }
  return end
}

function layoutOf(struct: Uint8Array): Layout {
  const mask = new Uint8Array(struct.length).fill(255)
  relax(struct, mask, 0, Wire.STRUCT, 0)
  const words = new Int32Array(2 * Math.ceil(struct.length / 4))
  for (let i = 0; i < struct.length; i++) {
    words[2 * (i >> 2)] |= mask[i] << (8 * (i & 3))
    words[2 * (i >> 2) + 1] |= (struct[i] & mask[i]) << (8 * (i & 3))
  }
  return { byteLength: struct.length, words }
}

function hasLayout(view: DataView, at: number, { words }: Layout): boolean {
  for (let i = 0; i < words.length; i += 2) {
    if ((view.getInt32(at + 2 * i, true) & words[i]) !== words[i + 1]) return false
  }
  return true
}

/** As in browser.ts. */
export function findStructs(bytes: Uint8Array, at: number, positions: unknown[]): number {
  if (positions.length < MIN_STRUCTS) return findEachStruct(bytes, at, positions)
  const view = viewOf(bytes)
  const layouts: Layout[] = []
  let [matchCount, layoutCount] = [0, 0]
  for (let i = 0; i < positions.length; i++) {
    positions[i] = at
    // The search is given up while it fails more often than not.
    const isSearched = i - matchCount < matchCount + MIN_STRUCTS / 4
    let found = isSearched ? 0 : layouts.length
    for (; found < layouts.length; found++) {
      const layout = layouts[found]
      if (at + 2 * layout.words.length <= bytes.length && hasLayout(view, at, layout)) break
    }
    if (found < layouts.length) {
      at += layouts[found].byteLength
      matchCount++
      continue
    }
    const start = at
    at = skipValue(bytes, at, Wire.STRUCT, 0)
    if (isSearched && at - start <= MAX_LAYOUT_BYTES && layoutCount < MAX_LAYOUTS + matchCount / MATCHES_PER_LAYOUT) {
      layouts.length = Math.min(layouts.unshift(layoutOf(bytes.subarray(start, at))), MAX_LAYOUTS)
      layoutCount++
    }
  }
  return at
}
