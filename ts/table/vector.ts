// Between the chunks of a column and the vectors of the query kernels. Only booleans are copied.
import type { Vector } from '../backend/query-contract.js'
import { bitAt, bothSet, emptyBitmap, packFlags } from '../format/bitmap.js'
import type { PrimitiveField } from '../format/fields.js'
import { Order, orderingOf } from '../format/order.js'
import {
  type ColumnChunk,
  type NumericArrayConstructor,
  primitiveChunk,
  type StructChunk,
  withoutNulls,
} from './chunk.js'
import { withValidity } from './slice.js'

const NO_BYTES = new Uint8Array(0)

/** Slots without values, which is all that a count needs. */
export const slotsOf = (count: number, validity: Uint8Array | null = null): Vector => ({
  count,
  order: Order.BYTES,
  width: 0,
  bytes: NO_BYTES,
  offsets: null,
  indices: null,
  validity,
})

/** With values that order as bytes do, whatever they are. Of a list or a struct it has only the slots. */
export function rawVectorOf(chunk: ColumnChunk): Vector {
  const slots = slotsOf(chunk.length, chunk.validity)
  switch (chunk.layout) {
    case 'fixed': {
      const { buffer, byteOffset, byteLength, BYTES_PER_ELEMENT } = chunk.values
      const bytes = byteLength > 0 ? new Uint8Array(buffer, byteOffset, byteLength) : NO_BYTES
      return { ...slots, width: chunk.stride * BYTES_PER_ELEMENT, bytes }
    }
    case 'boolean': {
      const bytes = new Uint8Array(chunk.length)
      for (let slot = 0; slot < bytes.length; slot++) bytes[slot] = bitAt(chunk.values, slot)
      return { ...slots, width: 1, bytes }
    }
    case 'binary': {
      const { values, offsets, length } = chunk
      const isWhole = offsets[0] === 0 && offsets[length] === values.length
      return { ...slots, bytes: isWhole ? values : values.subarray(offsets[0], offsets[length]), offsets }
    }
    case 'dictionary':
      return { ...rawVectorOf(chunk.dictionary), count: chunk.length, indices: chunk.indices, validity: chunk.validity }
    default:
      return slots
  }
}

export function vectorOf(field: PrimitiveField, chunk: ColumnChunk): Vector {
  const vector = { ...rawVectorOf(chunk), order: orderingOf(field).order }
  return field.type === 'null' ? { ...vector, validity: emptyBitmap(chunk.length) } : vector
}

/** A kernel's result as a chunk of the same type as `model`. */
export function chunkLike(model: ColumnChunk, { count, bytes, offsets, indices, validity }: Vector): ColumnChunk {
  const base = withValidity(count, validity)
  if (offsets && indices) {
    const dictionary = { layout: 'binary', ...withoutNulls(offsets.length - 1), offsets, values: bytes } as const
    return { layout: 'dictionary', ...base, indices, dictionary }
  }
  if (offsets) return { layout: 'binary', ...base, offsets, values: bytes }
  if (model.layout !== 'fixed') return { layout: 'boolean', ...base, values: packFlags(bytes) }
  const Items = model.values.constructor as NumericArrayConstructor
  return { ...model, ...base, values: new Items(bytes.buffer, bytes.byteOffset, count * model.stride) }
}

export const emptyChunk = (field: PrimitiveField): ColumnChunk =>
  primitiveChunk(field, {
    count: 0,
    bytes: NO_BYTES,
    offsets: field.physicalType === 'BYTE_ARRAY' ? new Int32Array(1) : null,
  })

/** The chunk that `positions` lead to through structs. It is null wherever a struct around it is. */
export const memberAt = (chunk: ColumnChunk, positions: number[]): ColumnChunk =>
  positions.reduce((group, position) => {
    const member = (group as StructChunk).children[position]
    return { ...member, ...withValidity(member.length, bothSet(group.validity, member.validity)) }
  }, chunk)
