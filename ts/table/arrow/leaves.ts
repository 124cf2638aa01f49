// The Arrow type and buffers of a primitive field. Buffers that already have Arrow's layout are passed on as they are.

import * as arrow from '@uwdata/flechette'
import { isPresent } from '../../format/bitmap.js'
import type { PrimitiveField, TimeUnit } from '../../format/fields.js'
import { int96ToNanoseconds } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import {
  arrayClassOf,
  type BinaryChunk,
  type ColumnChunk,
  type DictionaryChunk,
  type FixedChunk,
  type NumericArray,
} from '../chunk.js'
import { invalidUtf8, isReadAsString, type ValueOptions } from '../scalars.js'
import { withValidity } from '../slice.js'
import { utf8 } from '../strings.js'
import { NANOSECONDS_PER } from '../timestamp.js'
import { readValues } from '../values.js'

/** A field's share of one record batch. */
export interface Piece {
  chunk: ColumnChunk
  /** The slots that are neither null nor below a null struct. Null when that is all of them. */
  present: Uint8Array | null
}

interface Buffers {
  values?: NumericArray
  offsets?: Int32Array
  children?: arrow.Batch<unknown>[]
  /** In place of the chunk's. */
  nullCount?: number
}

export interface ArrowArray {
  type: arrow.DataType
  /** One for each piece. */
  buffers: Buffers[]
  dictionary?: arrow.Column<unknown>
}

type Bytes = Pick<BinaryChunk, 'offsets' | 'values'>

const NO_NULLS = new Uint8Array(0)
const UNITS = {
  s: arrow.TimeUnit.SECOND,
  ms: arrow.TimeUnit.MILLISECOND,
  us: arrow.TimeUnit.MICROSECOND,
  ns: arrow.TimeUnit.NANOSECOND,
}
const MAX_INT32 = 2 ** 31 - 1
const MAX_DIGITS = { decimal128: 38, decimal256: 76 }

const outOfRange = (reason: string): ParquetError => new ParquetError('OUT_OF_RANGE', reason)

export function batchesOf({ type, buffers, dictionary }: ArrowArray, pieces: Piece[]): arrow.Batch<unknown>[] {
  return pieces.map(({ chunk: { length, nullCount, validity } }, index) => {
    const batch = new arrow.Batch({ type, length, nullCount, validity: validity ?? NO_NULLS, ...buffers[index] })
    return Object.assign(batch, { dictionary })
  })
}

function eachPresent({ chunk, present }: Piece, visit: (slot: number) => void): void {
  for (let slot = 0; slot < chunk.length; slot++) if (isPresent(present, slot)) visit(slot)
}

/** An Arrow column is dictionary-encoded throughout or not at all, while each of our chunks has its own way. */
function expandDictionary({ indices, dictionary, length }: DictionaryChunk, present: Piece['present']): Bytes {
  const { offsets: starts, values: entries } = dictionary
  const offsets = new Int32Array(length + 1)
  let byteLength = 0
  for (let slot = 0; slot < length; slot++) {
    if (isPresent(present, slot)) byteLength += starts[indices[slot] + 1] - starts[indices[slot]]
    offsets[slot + 1] = byteLength
  }
  if (byteLength > MAX_INT32) {
    throw outOfRange('The values of one Arrow batch would pass 2 GiB. Export batches() with a smaller batchRows.')
  }
  const values = new Uint8Array(byteLength)
  for (let slot = 0, to = 0; slot < length; slot++) {
    for (let from = starts[indices[slot]], end = offsets[slot + 1]; to < end; ) values[to++] = entries[from++]
  }
  return { offsets, values }
}

/** Any chunk of bytes as offsets from 0, and only the bytes that they cover. */
function bytesOf({ chunk, present }: Piece): Bytes {
  if (chunk.layout === 'dictionary') return expandDictionary(chunk, present)
  if (chunk.layout === 'fixed') {
    const offsets = new Int32Array(chunk.length + 1).map((_, slot) => slot * chunk.stride)
    return { offsets, values: chunk.values as Uint8Array }
  }
  const { offsets, values, length } = chunk as BinaryChunk
  const first = offsets[0]
  return {
    offsets: first === 0 ? offsets : offsets.map(offset => offset - first),
    values: values.subarray(first, offsets[length]),
  }
}

/** The kernels check the encoding of variable-length values only. */
function textOf(field: PrimitiveField, piece: Piece): Bytes {
  const { offsets, values } = bytesOf(piece)
  if (piece.chunk.layout !== 'fixed') return { offsets, values }
  try {
    eachPresent(piece, slot => utf8.decode(values.subarray(offsets[slot], offsets[slot + 1])))
  } catch {
    throw invalidUtf8(field)
  }
  return { offsets, values }
}

/** From little-endian integers of one or two 32-bit words. */
function widenIntegers({ values, length }: FixedChunk, byteWidth: number): Int32Array {
  const [from, to] = [values.BYTES_PER_ELEMENT / 4, byteWidth / 4]
  const words = new Int32Array(values.buffer, values.byteOffset, length * from)
  const out = new Int32Array(length * to)
  for (let slot = 0; slot < length; slot++) {
    const sign = words[(slot + 1) * from - 1] >> 31
    for (let i = 0; i < to; i++) out[slot * to + i] = i < from ? words[slot * from + i] : sign
  }
  return out
}

function widenBigEndian(piece: Piece, byteWidth: number): Uint8Array {
  const { offsets, values } = bytesOf(piece)
  const out = new Uint8Array(piece.chunk.length * byteWidth)
  eachPresent(piece, slot => {
    const end = offsets[slot + 1]
    const start = Math.max(offsets[slot], end - byteWidth)
    const sign = start < end && values[start] >= 0x80 ? 0xff : 0
    for (let at = offsets[slot]; at < start; at++) {
      if (values[at] !== sign) throw outOfRange('A decimal has more digits than its column declares.')
    }
    for (let i = 0; i < byteWidth; i++) out[slot * byteWidth + i] = i < end - start ? values[end - 1 - i] : sign
  })
  return out
}

function decimalArray(field: PrimitiveField & { type: 'decimal' }, pieces: Piece[]): ArrowArray {
  const { precision, scale, physicalType } = field
  if (precision < 1 || precision > MAX_DIGITS.decimal256) {
    const reason = `Arrow has no decimal of ${precision} digits. Leave the column out with the columns option.`
    throw new ParquetError('UNSUPPORTED', reason)
  }
  const bitWidth = precision > MAX_DIGITS.decimal128 ? 256 : 128
  const isInteger = physicalType === 'INT32' || physicalType === 'INT64'
  return {
    type: arrow.decimal(precision, scale, bitWidth),
    buffers: pieces.map(piece => ({
      values: isInteger ? widenIntegers(piece.chunk as FixedChunk, bitWidth / 8) : widenBigEndian(piece, bitWidth / 8),
    })),
  }
}

function nearestDoubles(field: PrimitiveField, pieces: Piece[]): ArrowArray {
  const numbersOf = ({ chunk, present }: Piece): ArrayLike<unknown> =>
    readValues(field, { ...chunk, ...withValidity(chunk.length, present) }, { decimal: 'number' }, 0, chunk.length)
  return {
    type: arrow.float64(),
    buffers: pieces.map(piece => ({ values: new Float64Array(numbersOf(piece) as number[]) })),
  }
}

/** Undefined if a value would overflow or lose digits. */
function int96Ticks(piece: Piece, unit: TimeUnit): BigInt64Array | undefined {
  const { values, stride, length } = piece.chunk as FixedChunk
  const scale = NANOSECONDS_PER[unit]
  const ticks = new BigInt64Array(length)
  let isExact = true
  eachPresent(piece, slot => {
    const nanoseconds = int96ToNanoseconds(values as Uint8Array, slot * stride)
    ticks[slot] = nanoseconds / scale
    isExact &&= ticks[slot] * scale === nanoseconds
  })
  return isExact ? ticks : undefined
}

/** Microseconds come first, as they reach every year and Spark refuses nanoseconds. */
function int96Array({ timeZone }: PrimitiveField, pieces: Piece[]): ArrowArray {
  for (const unit of ['us', 'ns', 'ms'] as const) {
    const buffers = pieces.map(piece => ({ values: int96Ticks(piece, unit) }))
    if (buffers.every(({ values }) => values)) return { type: arrow.timestamp(UNITS[unit], timeZone), buffers }
  }
  throw outOfRange(
    'No unit of Arrow has both the range and the digits of these INT96 timestamps. Leave the column out with the columns option.',
  )
}

function monthsDaysNanoseconds(piece: Piece): Buffers {
  const { values, stride, length } = piece.chunk as FixedChunk
  const stored = new DataView(values.buffer, values.byteOffset, values.byteLength)
  const out = new BigUint64Array(2 * length)
  const words = new Int32Array(out.buffer)
  eachPresent(piece, slot => {
    for (let i = 0; i < 2; i++) {
      const count = stored.getUint32(slot * stride + 4 * i, true)
      if (count > MAX_INT32) throw outOfRange('An interval has too many months or days for Arrow.')
      words[4 * slot + i] = count
    }
    out[2 * slot + 1] = BigInt(stored.getUint32(slot * stride + 8, true)) * NANOSECONDS_PER.ms
  })
  return { values: out }
}

export const nullArray = (pieces: Piece[]): ArrowArray => ({
  type: arrow.nullType(),
  buffers: pieces.map(({ chunk }) => ({ nullCount: chunk.length })),
})

/** For the fields whose chunks hold Arrow's own values. */
function fixedType(field: PrimitiveField): arrow.DataType {
  if (field.duration) return arrow.duration(UNITS[field.duration])
  switch (field.type) {
    case 'boolean':
      return arrow.bool()
    case 'float16':
      return arrow.float16()
    case 'float':
      return arrow.float32()
    case 'double':
      return arrow.float64()
    case 'date':
      return arrow.dateDay()
    case 'time':
      return arrow.time(UNITS[field.unit])
    case 'timestamp':
      return arrow.timestamp(UNITS[field.unit], field.utc ? (field.timeZone ?? 'UTC') : null)
    case 'int8':
    case 'int16':
    case 'int32':
    case 'int64':
    case 'uint8':
    case 'uint16':
    case 'uint32':
    case 'uint64':
      return arrow.int((8 * arrayClassOf(field).BYTES_PER_ELEMENT) as arrow.IntBitWidth, !field.type.startsWith('u'))
    default:
      return arrow.fixedSizeBinary(field.typeLength as number)
  }
}

export function exportLeaf(field: PrimitiveField, pieces: Piece[], options: ValueOptions): ArrowArray {
  if (field.type === 'null') return nullArray(pieces)
  if (field.type === 'decimal') return (options.decimal === 'number' ? nearestDoubles : decimalArray)(field, pieces)
  if (field.type === 'int96') return int96Array(field, pieces)
  if (field.type === 'interval') return { type: arrow.interval(), buffers: pieces.map(monthsDaysNanoseconds) }
  if (isReadAsString(field, options)) return { type: arrow.utf8(), buffers: pieces.map(piece => textOf(field, piece)) }
  if (field.physicalType === 'BYTE_ARRAY') return { type: arrow.binary(), buffers: pieces.map(bytesOf) }
  return { type: fixedType(field), buffers: pieces.map(({ chunk }) => ({ values: (chunk as FixedChunk).values })) }
}
