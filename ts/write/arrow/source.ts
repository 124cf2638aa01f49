// Arrow tables as apache-arrow and flechette hold them in memory, known by their shape alone.

import { isPresent, sliceBits } from '../../format/bitmap.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { gatherChunks, type Picks } from '../../table/gather.js'

/** The numbers of Arrow's Schema.fbs, and the one that both libraries give to dictionaries. */
export const TypeId = {
  Dictionary: -1,
  Null: 1,
  Int: 2,
  Float: 3,
  Binary: 4,
  Utf8: 5,
  Bool: 6,
  Decimal: 7,
  Date: 8,
  Time: 9,
  Timestamp: 10,
  Interval: 11,
  List: 12,
  Struct: 13,
  Union: 14,
  FixedSizeBinary: 15,
  FixedSizeList: 16,
  Map: 17,
  Duration: 18,
  LargeBinary: 19,
  LargeUtf8: 20,
  LargeList: 21,
  RunEndEncoded: 22,
  BinaryView: 23,
  Utf8View: 24,
  ListView: 25,
  LargeListView: 26,
} as const

/** Each type has only its own parameters. Of two names for one thing, apache-arrow's comes first. */
export interface ArrowType {
  typeId: number
  bitWidth: number
  isSigned?: boolean
  signed?: boolean
  precision: number
  scale: number
  unit: number
  timezone?: string | null
  byteWidth?: number
  listSize?: number
  stride: number
  children: ArrowField[]
  dictionary: ArrowType
  indices: ArrowType
  isOrdered?: boolean
  ordered?: boolean
}

export interface ArrowField {
  name: string
  type: ArrowType
  nullable: boolean
  metadata?: Map<string, string> | null
}

export type Integers = Int32Array | BigInt64Array

/** A `Data` of apache-arrow or a `Batch` of flechette. */
export interface ArrowArray {
  length: number
  nullCount: number
  /** Of a slice's bitmaps. Its other buffers are already cut. */
  offset?: number
  nullBitmap?: Uint8Array
  validity?: Uint8Array
  valueOffsets?: Integers
  offsets: Integers
  variadicBuffers?: Uint8Array[]
  data: Uint8Array[]
  values: ArrayBufferView
  sizes: Integers
  children: ArrowArray[]
  dictionary: { data: ArrowArray[] }
}

/** Some consecutive slots of an array. */
export interface Span {
  array: ArrowArray
  start: number
  length: number
  /** The slots that hold a value. The others may hold anything, and are not checked. Null when all do. */
  present: Uint8Array | null
}

export const invalidValue = (reason: string): ParquetError => new ParquetError('INVALID_VALUE', reason)

export const sizeOf = (type: ArrowType): number => type.byteWidth ?? type.listSize ?? type.stride

export function eachPresent(
  { length, present }: Pick<Span, 'length' | 'present'>,
  visit: (slot: number) => void,
): void {
  for (let slot = 0; slot < length; slot++) if (isPresent(present, slot)) visit(slot)
}

export function bitsOf({ array, start, length }: Omit<Span, 'present'>, bitmap: Uint8Array): Uint8Array {
  const first = (array.offset ?? 0) + start
  return sliceBits(bitmap, first, first + length)
}

export function validityOf(span: Omit<Span, 'present'>): Uint8Array | null {
  const bitmap = span.array.nullBitmap ?? span.array.validity
  return span.array.nullCount > 0 && bitmap?.length ? bitsOf(span, bitmap) : null
}

/** The span's values, of `width` bytes each, in the array's own memory. */
export function bytesOf({ array: { values }, start, length }: Span, width: number): Uint8Array {
  if (length === 0) return new Uint8Array(0)
  if (values.byteLength < (start + length) * width) throw invalidValue('An Arrow buffer is shorter than its array.')
  return new Uint8Array(values.buffer, values.byteOffset + start * width, length * width)
}

export function viewOf(span: Span, width: number): DataView {
  const { buffer, byteOffset, byteLength } = bytesOf(span, width)
  return new DataView(buffer, byteOffset, byteLength)
}

export const fromOneChunk = (slots: Uint32Array): Picks => ({
  chunks: new Uint32Array(slots.length),
  slots,
  keepsDictionary: true,
})

/** A copy whose null slots have no bytes or elements. Arrow lets them have any. */
export const compacted = <Chunk extends ColumnChunk>(chunk: Chunk): Chunk =>
  gatherChunks([chunk], fromOneChunk(new Uint32Array(chunk.length).map((_, slot) => slot))) as Chunk

export const tooLarge = (): ParquetError =>
  new ParquetError('LIMIT_EXCEEDED', 'One Arrow batch passes 2 GiB in a column. Pass smaller record batches.')

/** The span's offsets counted from 0, and what they counted from before. */
export function offsetsOf({ array, start, length }: Span): { first: number; offsets: Int32Array } {
  if (length === 0) return { first: 0, offsets: new Int32Array(1) }
  const stored = (array.valueOffsets ?? array.offsets).subarray(start, start + length + 1)
  const first = Number(stored[0])
  if (first === 0 && stored instanceof Int32Array) return { first, offsets: stored }
  if (Number(stored[length]) - first >= 2 ** 31) throw tooLarge()
  return { first, offsets: new Int32Array(length + 1).map((_, slot) => Number(stored[slot]) - first) }
}
