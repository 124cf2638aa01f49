// A column is a list of chunks, each in Arrow's memory layout.
import type { Values } from '../backend/contract.js'
import { byteWidthOf, type PrimitiveField } from '../format/fields.js'
import type { RowOrigin } from './origin.js'

export type NumericArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array

export interface ChunkBase {
  length: number
  nullCount: number
  /** A set bit for each slot that is not null, lowest bit first. Null when no slot is null. */
  validity: Uint8Array | null
}

/** One item for each slot, or `stride` bytes for INT96 and fixed-length byte arrays. */
export interface FixedChunk extends ChunkBase {
  layout: 'fixed'
  values: NumericArray
  stride: number
}

export interface BooleanChunk extends ChunkBase {
  layout: 'boolean'
  /** A bitmap. */
  values: Uint8Array
}

/** Slot `i` is `values[offsets[i]..offsets[i + 1])`. */
export interface BinaryChunk extends ChunkBase {
  layout: 'binary'
  offsets: Int32Array
  values: Uint8Array
}

export interface DictionaryChunk extends ChunkBase {
  layout: 'dictionary'
  indices: Uint8Array | Uint16Array | Uint32Array
  dictionary: BinaryChunk
}

/** Slot `i` is `child[offsets[i]..offsets[i + 1])`. A map is a list of structs of key and value. */
export interface ListChunk extends ChunkBase {
  layout: 'list'
  offsets: Int32Array
  child: ColumnChunk
}

export interface StructChunk extends ChunkBase {
  layout: 'struct'
  children: ColumnChunk[]
}

export type ColumnChunk = FixedChunk | BooleanChunk | BinaryChunk | DictionaryChunk | ListChunk | StructChunk

export interface NumericArrayConstructor {
  readonly BYTES_PER_ELEMENT: number
  new (lengthOrValues: number | ArrayLike<number>): NumericArray
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): NumericArray
}

const ARRAY_BY_TYPE: Record<string, unknown> = {
  int8: Int8Array,
  int16: Int16Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  INT32: Int32Array,
  INT64: BigInt64Array,
  FLOAT: Float32Array,
  DOUBLE: Float64Array,
}

/** The class of a fixed chunk's `values`. */
export function arrayClassOf(field: PrimitiveField): NumericArrayConstructor {
  return (ARRAY_BY_TYPE[field.type] ?? ARRAY_BY_TYPE[field.physicalType] ?? Uint8Array) as NumericArrayConstructor
}

/** Some rows, as one chunk for each field. */
export interface Batch {
  rowCount: number
  columns: ColumnChunk[]
  /** Of a batch that was read from a file. */
  origin?: RowOrigin
}

export const withoutNulls = (length: number): ChunkBase => ({ length, nullCount: 0, validity: null })

/** `values` as a chunk of `field`. */
export function primitiveChunk(
  field: PrimitiveField,
  { count, bytes, offsets }: Values,
  base = withoutNulls(count),
): ColumnChunk {
  if (offsets) return { layout: 'binary', ...base, offsets, values: bytes }
  const width = byteWidthOf(field)
  if (width === undefined) return { layout: 'boolean', ...base, values: bytes }
  const Items = arrayClassOf(field)
  // Parquet stores 8 and 16 bits in 32.
  if (field.physicalType === 'INT32' && Items.BYTES_PER_ELEMENT < width) {
    return {
      layout: 'fixed',
      ...base,
      values: new Items(new Int32Array(bytes.buffer, bytes.byteOffset, count)),
      stride: 1,
    }
  }
  const stride = width / Items.BYTES_PER_ELEMENT
  return { layout: 'fixed', ...base, values: new Items(bytes.buffer, bytes.byteOffset, count * stride), stride }
}
