// The shredded pieces of one column chunk, joined into the input of a job.

import { MAX_OFFSET, type Values } from '../../backend/contract.js'
import type { EncodeJob } from '../../backend/encode-contract.js'
import { bitAt } from '../../format/bitmap.js'
import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import type { Leaf } from '../../format/schema.js'
import { ParquetError } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import type { ColumnChunk } from '../../table/chunk.js'
import type { Shredded } from './shred.js'

export interface LeafData extends Pick<EncodeJob, 'values' | 'picks' | 'repetition' | 'definition'> {
  levelCount: number
  valueCount: number
}

export type Allocate = (byteLength: number) => Uint8Array

/** Slots `start` to `end` of a chunk, which go to the job's values from `position` on. */
interface Span {
  chunk: ColumnChunk
  start: number
  end: number
  position: number
}

// Each loop over values is a small function of its own that sees only arrays. Within its caller it would be compiled
// again for each new kind of chunk, which took a fifth of the processor time of a short write.

function firstOfSlots(slots: Int32Array, count: number, limit: number): number {
  let first = limit
  for (let i = 0; i < count; i++) if (slots[i] >= 0 && slots[i] < first) first = slots[i]
  return first
}

function endOfSlots(slots: Int32Array, count: number): number {
  let end = 0
  for (let i = 0; i < count; i++) if (slots[i] >= end) end = slots[i] + 1
  return end
}

export function copyShifted(from: Int32Array, shift: number, to: Int32Array): void {
  for (let i = 0; i < from.length; i++) to[i] = from[i] + shift
}

function unpackBits(bitmap: Uint8Array, start: number, to: Uint8Array): void {
  for (let i = 0; i < to.length; i++) to[i] = bitAt(bitmap, start + i)
}

function writeEndedLevels(slots: Int32Array, definition: Uint8Array): void {
  for (let i = 0; i < slots.length; i++) if (slots[i] < 0) definition[i] = ~slots[i]
}

function pickSlots(
  slots: Int32Array | null,
  first: number,
  count: number,
  indices: ArrayLike<number> | null,
  shift: number,
  picks: Uint32Array,
): number {
  let written = 0
  for (let i = 0; i < count; i++) {
    const slot = slots ? slots[i] : first + i
    if (slot >= 0) picks[written++] = (indices ? indices[slot] : slot) + shift
  }
  return written
}

/** From the least to the greatest slot in use; a sliced list still has all of its child. */
function spanOf({ chunk, slots, first, count }: Shredded): Omit<Span, 'position'> {
  if (chunk.layout === 'dictionary') return { chunk: chunk.dictionary, start: 0, end: chunk.dictionary.length }
  if (!slots) return { chunk, start: first, end: first + count }
  const end = endOfSlots(slots, count)
  return { chunk, start: Math.min(firstOfSlots(slots, count, chunk.length), end), end }
}

function joinValues(field: PrimitiveField, spans: Span[], count: number, allocate: Allocate): Values {
  const width = field.physicalType === 'BOOLEAN' ? 1 : byteWidthOf(field)
  const byteLength = spans.reduce(
    (sum, { chunk, start, end }) =>
      sum + (chunk.layout === 'binary' ? chunk.offsets[end] - chunk.offsets[start] : (end - start) * (width ?? 0)),
    0,
  )
  if (byteLength > MAX_OFFSET)
    throw new ParquetError('LIMIT_EXCEEDED', 'A column of one row group passes 2 GiB. Lower rowGroupRows.')
  const bytes = allocate(byteLength)
  const offsets = width ? null : wordsOf(Int32Array, allocate(4 * (count + 1)))
  if (offsets) offsets[0] = 0
  let at = 0
  for (const { chunk, start, end, position } of spans) {
    if (chunk.layout === 'binary' && offsets) {
      const shift = at - chunk.offsets[start]
      bytes.set(chunk.values.subarray(chunk.offsets[start], chunk.offsets[end]), at)
      copyShifted(chunk.offsets.subarray(start + 1, end + 1), shift, offsets.subarray(position + 1))
      at = chunk.offsets[end] + shift
    } else if (chunk.layout === 'boolean') {
      unpackBits(chunk.values, start, bytes.subarray(position, position + end - start))
    } else if (chunk.layout === 'fixed' && width) {
      const items = chunk.values.subarray(start * chunk.stride, end * chunk.stride)
      // Parquet stores 8 and 16 bits in 32.
      if (items.byteLength < (end - start) * width) wordsOf(Int32Array, bytes).set(items as Int16Array, position)
      else bytes.set(new Uint8Array(items.buffer, items.byteOffset, items.byteLength), position * width)
    }
  }
  return { count, bytes, offsets }
}

function wordsOf<T>(
  Words: new (buffer: ArrayBufferLike, byteOffset: number, length: number) => T,
  bytes: Uint8Array,
): T {
  return new Words(bytes.buffer, bytes.byteOffset, bytes.length / 4)
}

/** Returns how many picks it wrote. */
function writePicks({ chunk, slots, first, count }: Shredded, shift: number, picks: Uint32Array): number {
  const indices = chunk.layout === 'dictionary' ? chunk.indices : null
  if (indices && !slots) {
    picks.set(indices.subarray(first, first + count))
    if (shift !== 0) for (let i = 0; i < count; i++) picks[i] += shift
    return count
  }
  return pickSlots(slots, first, count, indices, shift, picks)
}

export function joinPieces({ field, nesting }: Leaf, pieces: Shredded[], allocate: Allocate): LeafData {
  const levelCount = sum(pieces, piece => piece.count)
  const hasSlots = pieces.some(piece => piece.slots)
  const hasPicks = hasSlots || pieces.some(piece => piece.chunk.layout === 'dictionary')
  const picks = hasPicks ? wordsOf(Uint32Array, allocate(4 * levelCount)) : null
  const definition = hasSlots ? allocate(levelCount).fill(nesting.length) : null
  const repetition = pieces[0].repetition && allocate(levelCount)

  const spans: Span[] = []
  let [levelAt, valueCount, position] = [0, 0, 0]
  for (const piece of pieces) {
    const wanted = spanOf(piece)
    // Slices of one chunk share its dictionary.
    if (piece.chunk.layout !== 'dictionary' || spans.at(-1)?.chunk !== wanted.chunk) {
      spans.push({ ...wanted, position })
      position += wanted.end - wanted.start
    }
    const span = spans[spans.length - 1]
    valueCount += picks ? writePicks(piece, span.position - span.start, picks.subarray(valueCount)) : piece.count
    if (piece.slots && definition) writeEndedLevels(piece.slots, definition.subarray(levelAt))
    if (piece.repetition) repetition?.set(piece.repetition, levelAt)
    levelAt += piece.count
  }
  const values = joinValues(field, spans, position, allocate)
  return { values, picks: picks?.subarray(0, valueCount) ?? null, repetition, definition, levelCount, valueCount }
}
