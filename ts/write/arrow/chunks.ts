// An Arrow array as a chunk: its nesting, and the encodings that Parquet lacks.
import { MAX_OFFSET } from '../../backend/contract.js'
import { bothSet, emptyBitmap, isPresent, setBit, setBits } from '../../format/bitmap.js'
import { byteWidthOf, childrenOf, type Field, isPrimitive, type ListField, type MapField } from '../../format/fields.js'
import { sum } from '../../support/sum.js'
import {
  arrayClassOf,
  type BinaryChunk,
  type ColumnChunk,
  type DictionaryChunk,
  type ListChunk,
} from '../../table/chunk.js'
import { gatherChunks } from '../../table/gather.js'
import { withValidity } from '../../table/slice.js'
import {
  type ArrowArray,
  type ArrowType,
  bytesOf,
  eachPresent,
  fromOneChunk,
  type Integers,
  invalidValue,
  offsetsOf,
  type Span,
  sizeOf,
  TypeId,
  tooLarge,
  validityOf,
} from './source.js'
import { primitiveOf } from './values.js'

/** Record batches share their dictionaries, so each is converted once. */
const CONVERTED = new WeakMap<ArrowArray['dictionary'], ColumnChunk>()

const INDEX_ARRAYS = { 8: Uint8Array, 16: Uint16Array, 32: Uint32Array, 64: BigUint64Array }

const whole = (array: ArrowArray): Span => ({ array, start: 0, length: array.length, present: null })

export const entryOf = (field: ListField | MapField): Field =>
  field.type === 'list'
    ? field.element
    : { name: field.name, nullable: false, type: 'struct', fields: childrenOf(field) }

/** In range even where the slot is null. */
function indicesOf({ bitWidth }: ArrowType, span: Span, entryCount: number): DictionaryChunk['indices'] {
  const { buffer, byteOffset } = bytesOf(span, bitWidth / 8)
  const stored = new INDEX_ARRAYS[bitWidth as 8 | 16 | 32 | 64](buffer as ArrayBuffer, byteOffset, span.length)
  let inRange = 0
  while (inRange < span.length && stored[inRange] < entryCount) inRange++
  if (inRange === span.length && !(stored instanceof BigUint64Array)) return stored
  const indices = new Uint32Array(span.length)
  eachPresent(span, slot => {
    if (stored[slot] >= entryCount) throw invalidValue(`An index is outside its dictionary of ${entryCount} entries.`)
    indices[slot] = Number(stored[slot])
  })
  return indices
}

/** A dictionary that grew by deltas has several arrays. */
function joinEntries(field: Field, type: ArrowType, arrays: ArrowArray[]): ColumnChunk {
  const parts = arrays.filter(array => array.length > 0).map(array => chunkOf(field, type, whole(array)))
  if (parts.length <= 1) return parts[0] ?? nullsOf(field, 0)
  const picks = fromOneChunk(new Uint32Array(sum(parts, part => part.length)))
  let at = 0
  for (const [index, { length }] of parts.entries()) {
    picks.chunks.fill(index, at, at + length)
    for (let slot = 0; slot < length; slot++) picks.slots[at++] = slot
  }
  return gatherChunks(parts, picks)
}

/** Arrow lets an entry be null. Here only a slot can be. */
function withoutNullEntries({ dictionary, indices, length, validity }: DictionaryChunk): DictionaryChunk {
  const kept = new Uint32Array(dictionary.length - dictionary.nullCount)
  const positions = new Uint32Array(dictionary.length)
  let count = 0
  eachPresent({ length: dictionary.length, present: dictionary.validity }, entry => {
    positions[entry] = count
    kept[count++] = entry
  })
  const present = emptyBitmap(length)
  eachPresent({ length, present: validity }, slot => {
    if (isPresent(dictionary.validity, indices[slot])) setBit(present, slot)
  })
  return {
    layout: 'dictionary',
    ...withValidity(length, present),
    indices: new Uint32Array(indices).map(index => positions[index]),
    dictionary: gatherChunks([dictionary], fromOneChunk(kept)) as BinaryChunk,
  }
}

function dictionaryOf(field: Field, type: ArrowType, span: Span): ColumnChunk {
  const { dictionary } = span.array
  const entries = CONVERTED.get(dictionary) ?? joinEntries(field, type.dictionary, dictionary.data)
  CONVERTED.set(dictionary, entries)
  const indices = indicesOf(type.indices, span, entries.length)
  if (entries.nullCount === entries.length) return nullsOf(field, span.length)
  if (entries.layout !== 'binary') {
    const chunk = gatherChunks([entries], fromOneChunk(new Uint32Array(indices)))
    return { ...chunk, ...withValidity(span.length, bothSet(span.present, chunk.validity)) }
  }
  const chunk = {
    layout: 'dictionary',
    ...withValidity(span.length, span.present),
    indices,
    dictionary: entries,
  } as const
  return entries.nullCount > 0 ? withoutNullEntries(chunk) : chunk
}

function nullsOf(field: Field, length: number): ColumnChunk {
  const base = withValidity(length, emptyBitmap(length))
  const offsets = new Int32Array(length + 1)
  if (field.type === 'struct') {
    return { layout: 'struct', ...base, children: field.fields.map(child => nullsOf(child, length)) }
  }
  if (!isPrimitive(field)) return { layout: 'list', ...base, offsets, child: nullsOf(entryOf(field), 0) }
  if (field.type === 'boolean') return { layout: 'boolean', ...base, values: emptyBitmap(length) }
  const width = byteWidthOf(field)
  const bytes = new Uint8Array(length * (width ?? 0))
  if (width === undefined) return { layout: 'binary', ...base, offsets, values: bytes }
  const Values = arrayClassOf(field)
  const stride = field.typeLength ? width / Values.BYTES_PER_ELEMENT : 1
  return { layout: 'fixed', ...base, stride, values: new Values(length * stride) }
}

/** How many of the ascending `bounds` are at most `value`. */
function countUpTo(bounds: ArrayLike<number | bigint>, value: number, high: number): number {
  let low = 0
  while (low < high) {
    const middle = (low + high) >>> 1
    if (bounds[middle] <= value) low = middle + 1
    else high = middle
  }
  return low
}

function runsOf(field: Field, type: ArrowType, span: Span): ColumnChunk {
  const [ends, values] = span.array.children
  const runAt = (slot: number): number => countUpTo(ends.values as Integers, span.start + slot, ends.length)
  const start = runAt(0)
  const runs = { array: values, start, length: span.length && runAt(span.length - 1) + 1 - start, present: null }
  const slots = new Uint32Array(span.length).map((_, slot) => runAt(slot) - start)
  return gatherChunks([chunkOf(field, type.children[1].type, runs)], fromOneChunk(slots))
}

/** A view's elements may lie anywhere in the child, so they are copied into order. */
function listViewsOf(span: Span, elements: ColumnChunk): Pick<ListChunk, 'offsets' | 'child'> {
  const { array, start, length } = span
  const offsets = new Int32Array(length + 1)
  for (let slot = 0; slot < length; slot++) {
    const end = offsets[slot] + (isPresent(span.present, slot) ? Number(array.sizes[start + slot]) : 0)
    if (end > MAX_OFFSET) throw tooLarge()
    offsets[slot + 1] = end
  }
  const slots = new Uint32Array(offsets[length])
  eachPresent(span, slot => {
    const shift = Number(array.offsets[start + slot]) - offsets[slot]
    for (let at = offsets[slot]; at < offsets[slot + 1]; at++) slots[at] = at + shift
  })
  return { offsets, child: gatherChunks([elements], fromOneChunk(slots)) }
}

function fixedOffsets({ start, length }: Span, size: number): ReturnType<typeof offsetsOf> {
  if (length * size > MAX_OFFSET) throw tooLarge()
  return { first: start * size, offsets: new Int32Array(length + 1).map((_, slot) => slot * size) }
}

function listOf(field: ListField | MapField, type: ArrowType, span: Span): ListChunk {
  const base = { layout: 'list', ...withValidity(span.length, span.present) } as const
  const [array] = span.array.children
  const childOf = (elements: Span): ColumnChunk => chunkOf(entryOf(field), type.children[0].type, elements)
  if (type.typeId === TypeId.ListView || type.typeId === TypeId.LargeListView) {
    return { ...base, ...listViewsOf(span, childOf(whole(array))) }
  }
  const { first, offsets } = type.typeId === TypeId.FixedSizeList ? fixedOffsets(span, sizeOf(type)) : offsetsOf(span)
  const length = offsets[span.length]
  const present = base.validity && emptyBitmap(length)
  if (present) eachPresent(span, slot => setBits(present, offsets[slot], offsets[slot + 1]))
  return { ...base, offsets, child: childOf({ array, start: first, length, present }) }
}

export function chunkOf(field: Field, type: ArrowType, inParent: Span): ColumnChunk {
  if (field.type === 'null') return nullsOf(field, inParent.length)
  const span = { ...inParent, present: bothSet(inParent.present, validityOf(inParent)) }
  if (type.typeId === TypeId.Dictionary) return dictionaryOf(field, type, span)
  if (type.typeId === TypeId.RunEndEncoded) return runsOf(field, type, span)
  if (isPrimitive(field)) return primitiveOf(field, type, span)
  if (field.type !== 'struct') return listOf(field, type, span)
  const children = field.fields.map((child, index) =>
    chunkOf(child, type.children[index].type, { ...span, array: span.array.children[index] }),
  )
  return { layout: 'struct', ...withValidity(span.length, span.present), children }
}
