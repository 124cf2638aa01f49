// From chunks to JavaScript values, a range of slots at a time.

import { bitAt } from '../format/bitmap.js'
import { type Field, hasAnnotation, type ListField, type MapField, type PrimitiveField } from '../format/fields.js'
import { lazy } from '../support/lazy.js'
import type { ColumnChunk, FixedChunk, ListChunk, StructChunk } from './chunk.js'
import { objectBuilder } from './objects.js'
import { bytesConverter, invalidUtf8, isReadAsString, numberConverter, type ValueOptions } from './scalars.js'
import { readDictionaryStrings, readStrings, utf8 } from './strings.js'
import type { variantReader } from './variant/read.js'

const loadVariant = lazy(() => import('./variant/read.js'))
let readVariants: ReturnType<typeof variantReader>

/** Loads the code that the values of `fields` need. To be awaited before any is read. */
export async function prepareValues(fields: Field[]): Promise<void> {
  if (fields.some(field => hasAnnotation(field, 'variant')))
    readVariants = (await loadVariant()).variantReader(readValues)
}

function mapRange(start: number, end: number, valueAt: (slot: number) => unknown): unknown[] {
  const out = new Array(end - start)
  for (let slot = start; slot < end; slot++) out[slot - start] = valueAt(slot)
  return out
}

const SMALL_BIGINTS = mapRange(0, 1024, BigInt)

/** Each bigint is an object for the collector to move, so rows share the small ones, which counts and codes are. */
function readBigInts(values: BigInt64Array): unknown[] {
  const halves = new Uint32Array(values.buffer, values.byteOffset, 2 * values.length)
  const out = new Array(values.length)
  for (let i = 0; i < out.length; i++)
    out[i] = halves[2 * i + 1] === 0 && halves[2 * i] < SMALL_BIGINTS.length ? SMALL_BIGINTS[halves[2 * i]] : values[i]
  return out
}

function readFixed(
  field: PrimitiveField,
  chunk: FixedChunk,
  options: ValueOptions,
  start: number,
  end: number,
): ArrayLike<unknown> {
  const { values, stride } = chunk
  if (field.type === 'float16' || (field.typeLength === undefined && field.type !== 'int96')) {
    const convert = numberConverter(field, options)
    if (convert) return mapRange(start, end, slot => convert(values[slot] as never))
    return values instanceof BigInt64Array ? readBigInts(values.subarray(start, end)) : values.subarray(start, end)
  }
  const bytes = values as Uint8Array
  if (isReadAsString(field, options)) {
    try {
      return mapRange(start, end, slot => utf8.decode(bytes.subarray(slot * stride, (slot + 1) * stride)))
    } catch {
      throw invalidUtf8(field)
    }
  }
  const convert = bytesConverter(field, options)
  return mapRange(start, end, slot => convert(bytes, slot * stride, (slot + 1) * stride))
}

function readLists(
  field: ListField | MapField,
  chunk: ListChunk,
  options: ValueOptions,
  start: number,
  end: number,
): unknown[] {
  const { offsets, child } = chunk
  const [first, last] = [offsets[start], offsets[end]]
  if (field.type === 'list') {
    const elements = readValues(field.element, child, options, first, last)
    return mapRange(start, end, slot => {
      const from = offsets[slot] - first
      const list = new Array(offsets[slot + 1] - offsets[slot])
      for (let i = 0; i < list.length; i++) list[i] = elements[from + i]
      return list
    })
  }
  const { children } = child as StructChunk
  const keys = readValues(field.key, children[0], options, first, last)
  const values = readValues(field.value, children[1], options, first, last)
  return mapRange(start, end, slot => {
    const map = new Map()
    for (let i = offsets[slot] - first; i < offsets[slot + 1] - first; i++) map.set(keys[i], values[i])
    return map
  })
}

/** Null slots come out as whatever their zeros stand for. */
function readSlots(
  field: Field,
  chunk: ColumnChunk,
  options: ValueOptions,
  start: number,
  end: number,
): ArrayLike<unknown> {
  if (field.type === 'null') return new Array(end - start).fill(null)
  if (field.type === 'list' || field.type === 'map') return readLists(field, chunk as ListChunk, options, start, end)
  if (field.type === 'struct') {
    if (field.annotation === 'variant') return readVariants(field, chunk, options, start, end)
    const { children, validity } = chunk as StructChunk
    const columns = field.fields.map((child, index) => {
      // Under a null, the slot of a required variant holds nothing that could be decoded.
      const inherits = validity && child.type === 'struct' && !child.nullable
      return readValues(child, inherits ? { ...children[index], validity } : children[index], options, start, end)
    })
    const out = new Array(end - start)
    objectBuilder(field.fields)(columns, end - start, out, 0)
    return out
  }
  if (chunk.layout === 'fixed') return readFixed(field, chunk, options, start, end)
  if (chunk.layout === 'boolean') return mapRange(start, end, slot => bitAt(chunk.values, slot) === 1)
  if (chunk.layout === 'binary') {
    if (isReadAsString(field, options)) return readStrings(chunk, start, end)
    const convert = bytesConverter(field, options)
    return mapRange(start, end, slot =>
      chunk.validity && !bitAt(chunk.validity, slot)
        ? null
        : convert(chunk.values, chunk.offsets[slot], chunk.offsets[slot + 1]),
    )
  }
  if (chunk.layout !== 'dictionary' || chunk.dictionary.length === 0) return new Array(end - start).fill(null)
  if (isReadAsString(field, options)) return readDictionaryStrings(chunk, start, end)
  const { indices, validity } = chunk
  const { values, offsets } = chunk.dictionary
  const convert = bytesConverter(field, options)
  return mapRange(start, end, slot =>
    validity && !bitAt(validity, slot) ? null : convert(values, offsets[indices[slot]], offsets[indices[slot] + 1]),
  )
}

/** The values of slots `start` to `end`. May be a view of the chunk, so it is not for handing to users. */
export function readValues(
  field: Field,
  chunk: ColumnChunk,
  options: ValueOptions,
  start: number,
  end: number,
): ArrayLike<unknown> {
  const slots = readSlots(field, chunk, options, start, end)
  const { validity } = chunk
  if (!validity) return slots
  const out = Array.isArray(slots) ? slots : new Array(end - start)
  for (let i = 0; i < end - start; i++) out[i] = bitAt(validity, start + i) ? slots[i] : null
  return out
}
