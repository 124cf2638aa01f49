// The buffers of a primitive Arrow array as Parquet stores them. Those that already agree are shared.
import { MAX_OFFSET } from '../../backend/contract.js'
import { checkUtf8 } from '../../codecs/utf8.js'
import { isPresent } from '../../format/bitmap.js'
import { byteWidthOf, isText, type PrimitiveField } from '../../format/fields.js'
import { arrayClassOf, type BinaryChunk, type ColumnChunk, type NumericArray } from '../../table/chunk.js'
import { withValidity } from '../../table/slice.js'
import {
  type ArrowType,
  bitsOf,
  bytesOf,
  compacted,
  eachPresent,
  invalidValue,
  offsetsOf,
  type Span,
  TypeId,
  tooLarge,
  viewOf,
} from './source.js'

type Bytes = Pick<BinaryChunk, 'offsets' | 'values'>

// Arrow's numbers for units.
const SECOND = 0
const DAY = 0
const YEAR_MONTH = 0
const DAY_TIME = 1

const MILLISECONDS_PER_DAY = 86_400_000n
const VIEW_BYTES = 16
const MAX_INLINE_BYTES = 12

function joinViews(span: Span): Bytes {
  const views = viewOf(span, VIEW_BYTES)
  const inline = bytesOf(span, VIEW_BYTES)
  const buffers = span.array.variadicBuffers ?? span.array.data
  const word = (slot: number, index: number): number => views.getInt32(slot * VIEW_BYTES + 4 * index, true)
  const offsets = new Int32Array(span.length + 1)
  for (let slot = 0; slot < span.length; slot++) {
    const end = offsets[slot] + (isPresent(span.present, slot) ? word(slot, 0) : 0)
    if (end > MAX_OFFSET) throw tooLarge()
    offsets[slot + 1] = end
  }
  const values = new Uint8Array(offsets[span.length])
  eachPresent(span, slot => {
    const length = word(slot, 0)
    const isInline = length <= MAX_INLINE_BYTES
    const start = isInline ? slot * VIEW_BYTES + 4 : word(slot, 3)
    values.set((isInline ? inline : buffers[word(slot, 2)]).subarray(start, start + length), offsets[slot])
  })
  return { offsets, values }
}

function byteArrays({ typeId }: ArrowType, span: Span): Bytes {
  if (typeId === TypeId.BinaryView || typeId === TypeId.Utf8View) return joinViews(span)
  const { first, offsets } = offsetsOf(span)
  return { offsets, values: bytesOf({ ...span, start: first, length: offsets[span.length] }, 1) }
}

function isUtf8({ length, values, offsets }: BinaryChunk): boolean {
  try {
    checkUtf8({ count: length, bytes: values, offsets })
    return true
  } catch {
    return false
  }
}

function checkedText(chunk: BinaryChunk): BinaryChunk {
  if (isUtf8(chunk)) return chunk
  // The bad bytes may all be in null slots.
  const copy = compacted(chunk)
  if (isUtf8(copy)) return copy
  throw invalidValue('A string is not valid UTF-8. Give the column a binary type.')
}

function signedLittleEndian(view: DataView, at: number, width: number): bigint {
  if (width === 4) return BigInt(view.getInt32(at, true))
  let value = view.getBigInt64(at + width - 8, true)
  for (let word = at + width - 16; word >= at; word -= 8) value = (value << 64n) | view.getBigUint64(word, true)
  return value
}

function decimals(field: PrimitiveField & { type: 'decimal' }, { bitWidth }: ArrowType, span: Span): Uint8Array {
  const [from, to] = [bitWidth / 8, byteWidthOf(field) as number]
  const view = viewOf(span, from)
  const limit = 10n ** BigInt(field.precision)
  const isBigEndian = field.physicalType === 'FIXED_LEN_BYTE_ARRAY'
  const out = new Uint8Array(span.length * to)
  eachPresent(span, slot => {
    const unscaled = signedLittleEndian(view, slot * from, from)
    if (unscaled >= limit || unscaled <= -limit) {
      throw invalidValue(`The unscaled decimal ${unscaled} has more than the ${field.precision} digits of its type.`)
    }
    const sign = unscaled < 0n ? 0xff : 0
    for (let i = 0; i < to; i++) {
      out[slot * to + (isBigEndian ? to - 1 - i : i)] = i < from ? view.getUint8(slot * from + i) : sign
    }
  })
  return out
}

function secondsAsMilliseconds(field: PrimitiveField, span: Span): NumericArray {
  const width = byteWidthOf(field) as number
  const view = viewOf(span, width)
  const out = width === 4 ? new Int32Array(span.length) : new BigInt64Array(span.length)
  eachPresent(span, slot => {
    const seconds = signedLittleEndian(view, slot * width, width)
    const ticks = seconds * 1000n
    if (BigInt.asIntN(8 * width, ticks) !== ticks) {
      throw invalidValue(`${seconds} seconds do not fit in ${8 * width} bits as milliseconds, Parquet's coarsest unit.`)
    }
    out[slot] = width === 4 ? Number(ticks) : ticks
  })
  return out
}

function millisecondsAsDays(span: Span): Int32Array {
  const view = viewOf(span, 8)
  const out = new Int32Array(span.length)
  eachPresent(span, slot => {
    const milliseconds = view.getBigInt64(8 * slot, true)
    out[slot] = Number(milliseconds / MILLISECONDS_PER_DAY)
    if (BigInt(out[slot]) * MILLISECONDS_PER_DAY !== milliseconds) {
      throw invalidValue(
        `The date of ${milliseconds} ms is not a whole day of 32 bits. Give the column a timestamp type.`,
      )
    }
  })
  return out
}

/** Months, days and milliseconds. The last is NaN for a fraction. */
function intervalAt(view: DataView, at: number, unit: number): number[] {
  const word = (index: number): number => view.getInt32(at + 4 * index, true)
  if (unit === YEAR_MONTH) return [word(0), 0, 0]
  if (unit === DAY_TIME) return [0, word(0), word(1)]
  const nanoseconds = view.getBigInt64(at + 8, true)
  return [word(0), word(1), nanoseconds % 1_000_000n ? Number.NaN : Number(nanoseconds / 1_000_000n)]
}

function intervals({ unit }: ArrowType, span: Span): Uint32Array {
  const width = 4 << unit
  const view = viewOf(span, width)
  const out = new Uint32Array(3 * span.length)
  eachPresent(span, slot => {
    const parts = intervalAt(view, slot * width, unit)
    if (parts.some(part => part >>> 0 !== part)) {
      throw invalidValue(
        'An interval does not fit: Parquet has whole months, days and milliseconds, from 0 to 2^32 - 1.',
      )
    }
    out.set(parts, 3 * slot)
  })
  return out
}

function fixedValues(field: PrimitiveField, type: ArrowType, span: Span, width: number): ArrayBufferView {
  if (field.type === 'decimal') return decimals(field, type, span)
  if (field.type === 'interval') return intervals(type, span)
  if (field.type === 'date' && type.unit !== DAY) return millisecondsAsDays(span)
  if ('unit' in field && type.unit === SECOND) return secondsAsMilliseconds(field, span)
  return bytesOf(span, width)
}

export function primitiveOf(field: PrimitiveField, type: ArrowType, span: Span): ColumnChunk {
  const { length, array } = span
  const base = withValidity(length, span.present)
  if (field.type === 'boolean') return { layout: 'boolean', ...base, values: bitsOf(span, array.values as Uint8Array) }
  if (field.physicalType === 'BYTE_ARRAY') {
    const chunk: BinaryChunk = { layout: 'binary', ...base, ...byteArrays(type, span) }
    return isText(field) ? checkedText(chunk) : chunk
  }
  const Values = arrayClassOf(field)
  const stride = (field.typeLength ?? Values.BYTES_PER_ELEMENT) / Values.BYTES_PER_ELEMENT
  const { buffer, byteOffset } = fixedValues(field, type, span, stride * Values.BYTES_PER_ELEMENT)
  return { layout: 'fixed', ...base, stride, values: new Values(buffer, byteOffset, length * stride) }
}
