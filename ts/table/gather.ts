// A new chunk from chosen slots of others, in any order.
import { MAX_OFFSET } from '../backend/contract.js'
import { bitAt, emptyBitmap, setBit } from '../format/bitmap.js'
import { bytesOf } from '../support/bytes.js'
import { ParquetError } from '../support/errors.js'
import type {
  BinaryChunk,
  BooleanChunk,
  ColumnChunk,
  DictionaryChunk,
  FixedChunk,
  ListChunk,
  NumericArrayConstructor,
  StructChunk,
} from './chunk.js'
import { withValidity } from './slice.js'

/** Slot `i` of the result is slot `slots[i]` of chunk `chunks[i]`. */
export interface Picks {
  chunks: Uint32Array
  slots: Uint32Array
  /** Whether a single dictionary chunk gives another, in place of its values. */
  keepsDictionary?: boolean
}

function gatherBits(bitmaps: (Uint8Array | null)[], { chunks, slots }: Picks): Uint8Array {
  const out = emptyBitmap(slots.length)
  for (let i = 0; i < slots.length; i++) {
    const bitmap = bitmaps[chunks[i]]
    if (!bitmap || bitAt(bitmap, slots[i])) setBit(out, i)
  }
  return out
}

function gatherFixed(sources: FixedChunk[], { chunks, slots }: Picks): FixedChunk['values'] {
  const { values, stride } = sources[0]
  const out = new (values.constructor as NumericArrayConstructor)(slots.length * stride)
  // As words or bytes, which keeps every NaN's bits and makes no bigint.
  const asUnits = (items: ArrayBufferView): Int32Array | Uint8Array =>
    values.BYTES_PER_ELEMENT >= 4
      ? new Int32Array(items.buffer, items.byteOffset, items.byteLength / 4)
      : bytesOf(items)
  const from = sources.map(source => asUnits(source.values))
  const to = asUnits(out)
  const width = (stride * values.BYTES_PER_ELEMENT) / to.BYTES_PER_ELEMENT
  for (let i = 0; i < slots.length; i++) {
    const source = from[chunks[i]]
    for (let k = 0; k < width; k++) to[i * width + k] = source[slots[i] * width + k]
  }
  return out
}

/** Where each picked slot starts in its source, and the offsets that their lengths add up to. */
function gatherSpans(
  sources: (BinaryChunk | DictionaryChunk | ListChunk)[],
  { chunks, slots }: Picks,
): { starts: Int32Array; offsets: Int32Array } {
  const starts = new Int32Array(slots.length)
  const offsets = new Int32Array(slots.length + 1)
  for (let i = 0; i < slots.length; i++) {
    const source = sources[chunks[i]]
    const isEncoded = source.layout === 'dictionary'
    const from = isEncoded ? source.dictionary.offsets : source.offsets
    const slot = isEncoded ? source.indices[slots[i]] : slots[i]
    const isEmpty = from.length === 1 || (source.validity !== null && !bitAt(source.validity, slots[i]))
    const end = offsets[i] + (isEmpty ? 0 : from[slot + 1] - from[slot])
    if (end > MAX_OFFSET)
      throw new ParquetError('LIMIT_EXCEEDED', 'These rows pass 2 GiB in one column. Take fewer at a time.')
    starts[i] = from[slot]
    offsets[i + 1] = end
  }
  return { starts, offsets }
}

function gatherBinary(
  sources: (BinaryChunk | DictionaryChunk)[],
  picks: Picks,
): Pick<BinaryChunk, 'offsets' | 'values'> {
  const { starts, offsets } = gatherSpans(sources, picks)
  const from = sources.map(source => (source.layout === 'dictionary' ? source.dictionary.values : source.values))
  const values = new Uint8Array(offsets[starts.length])
  for (let i = 0; i < starts.length; i++) {
    const source = from[picks.chunks[i]]
    const length = offsets[i + 1] - offsets[i]
    if (length > 48) values.set(source.subarray(starts[i], starts[i] + length), offsets[i])
    else for (let k = 0; k < length; k++) values[offsets[i] + k] = source[starts[i] + k]
  }
  return { offsets, values }
}

function gatherLists(sources: ListChunk[], picks: Picks): Pick<ListChunk, 'offsets' | 'child'> {
  const { starts, offsets } = gatherSpans(sources, picks)
  const elements = { chunks: new Uint32Array(offsets[starts.length]), slots: new Uint32Array(offsets[starts.length]) }
  for (let i = 0; i < starts.length; i++) {
    for (let at = offsets[i]; at < offsets[i + 1]; at++) {
      elements.chunks[at] = picks.chunks[i]
      elements.slots[at] = starts[i] + at - offsets[i]
    }
  }
  return {
    offsets,
    child: gatherChunks(
      sources.map(source => source.child),
      { ...picks, ...elements },
    ),
  }
}

/** `sources` are one or more chunks of one field. */
export function gatherChunks(sources: readonly ColumnChunk[], picks: Picks): ColumnChunk {
  const [first] = sources
  const hasNulls = sources.some(source => source.validity)
  const base = withValidity(
    picks.slots.length,
    hasNulls
      ? gatherBits(
          sources.map(source => source.validity),
          picks,
        )
      : null,
  )
  if (first.layout === 'dictionary' && sources.length === 1 && picks.keepsDictionary)
    return { ...first, ...base, indices: picks.slots.map(slot => first.indices[slot]) }
  switch (first.layout) {
    case 'fixed':
      return { ...first, ...base, values: gatherFixed(sources as FixedChunk[], picks) }
    case 'boolean':
      return {
        ...first,
        ...base,
        values: gatherBits(
          (sources as BooleanChunk[]).map(source => source.values),
          picks,
        ),
      }
    case 'list':
      return { ...first, ...base, ...gatherLists(sources as ListChunk[], picks) }
    case 'struct': {
      const childAt = (index: number): ColumnChunk[] => (sources as StructChunk[]).map(source => source.children[index])
      return { ...first, ...base, children: first.children.map((_, index) => gatherChunks(childAt(index), picks)) }
    }
    default:
      return { layout: 'binary', ...base, ...gatherBinary(sources as BinaryChunk[], picks) }
  }
}
