// From the streams of a stripe to chunks. Streams hold nothing for a null or for what is below it, where a chunk has a slot.

import { DAYS } from '../../calendar/rebase.js'
import { checkUtf8 } from '../../codecs/utf8.js'
import { bitAt, packFlags } from '../../format/bitmap.js'
import { childrenOf, type Field, type PrimitiveField } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { overLimit } from '../../support/limits.js'
import { arrayClassOf, type BinaryChunk, type ChunkBase, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { withValidity } from '../../table/slice.js'
import { type Budget, badMetadata, badStream } from './bounds.js'
import { byteWidthOf, type DecimalField, readDecimals } from './decimals.js'
import { BooleanRuns, ByteRuns, ByteStream, IntegerRuns, type Words } from './runs.js'
import { Stream, type Stripe, type StripeColumn } from './stripe.js'
import type { OrcFile } from './tail.js'
import { type Offsets, toTicks, UTC } from './times.js'
import type { OrcType } from './types.js'

export interface StripeContext {
  file: OrcFile
  stripe: Stripe
  /** Of the writer's time zone. */
  offsets(): Offsets
  /** For what is kept while the stripe is read. */
  dictionaries: Budget
}

/** Reads the next slots. Those that are null in `parent` are not stored. */
export type ColumnReader = (parent: ChunkBase, budget: Budget) => ColumnChunk

/** Reads the values of the slots that are not null. */
type ValueReader = (slots: ChunkBase, budget: Budget) => ColumnChunk

/** A value as decoded, and again in its slot. */
export const SLOT_BYTES = 16

const valueCountOf = ({ length, nullCount }: ChunkBase): number => length - nullCount

/** Gives each value its slot. A value takes `stride` items. */
function spread<Items extends Uint8Array | Int32Array>(
  values: Items,
  { length, validity }: ChunkBase,
  stride = 1,
): Items {
  if (!validity) return values
  const out = new (values.constructor as new (length: number) => Items)(length * stride)
  for (let slot = 0, next = 0; slot < length; slot++) {
    if (bitAt(validity, slot)) for (let k = 0; k < stride; k++) out[slot * stride + k] = values[next++]
  }
  return out
}

function narrow(words: Words, min: number, max: number, what: string): Int32Array {
  const out = new Int32Array(words.length / 2)
  for (let i = 0; i < out.length; i++) {
    const value = words[2 * i]
    if (value < min || value > max || words[2 * i + 1] !== value >> 31) throw badStream(`${what} is out of range`)
    out[i] = value
  }
  return out
}

function offsetsOf(lengths: Words, { length, validity }: ChunkBase): Int32Array {
  const offsets = new Int32Array(length + 1)
  // Any length or sum that passes 31 bits leaves a bit here.
  let excess = 0
  for (let slot = 0, next = 0, end = 0; slot < length; slot++) {
    if (!validity || bitAt(validity, slot)) {
      end = (end + lengths[next]) | 0
      excess |= ((end | lengths[next]) >> 31) | lengths[next + 1]
      next += 2
    }
    offsets[slot + 1] = end
  }
  if (excess !== 0) throw badStream('a length is out of range')
  return offsets
}

function binaryReader(
  field: Field,
  column: StripeColumn,
  kind: number,
): (slots: ChunkBase, budget: Budget) => BinaryChunk {
  const [data, lengths] = [new ByteStream(column.stream(kind)), column.integers(Stream.LENGTH, false)]
  return (slots, budget) => {
    const offsets = offsetsOf(lengths.read(valueCountOf(slots)), slots)
    const values = data.take(offsets[slots.length])
    budget.spend(values.length)
    try {
      if (field.type === 'string') checkUtf8({ count: slots.length, bytes: values, offsets })
    } catch {
      throw new ParquetError('INVALID_UTF8', 'A string is not UTF-8. Give its column the type binary in schema.')
    }
    return { ...slots, layout: 'binary', offsets, values }
  }
}

function dictionaryReader(field: Field, column: StripeColumn, size: number, budget: Budget): ValueReader {
  budget.spend(size * SLOT_BYTES)
  const dictionary = binaryReader(field, column, Stream.DICTIONARY_DATA)(withoutNulls(size), budget)
  const data = column.integers(Stream.DATA, false)
  return slots => {
    const { buffer } = spread(narrow(data.read(valueCountOf(slots)), 0, size - 1, 'a dictionary index'), slots)
    return { ...slots, layout: 'dictionary', dictionary, indices: new Uint32Array(buffer) }
  }
}

/** `read` gives values of `byteWidth` side by side, at the start of a buffer of their own. */
function fixedReader(field: Field, byteWidth: number, read: (count: number) => ArrayBufferView): ValueReader {
  const Items = arrayClassOf(field as PrimitiveField)
  const Units = byteWidth % 4 === 0 ? Int32Array : Uint8Array
  const [stride, unitCount] = [byteWidth / Items.BYTES_PER_ELEMENT, byteWidth / Units.BYTES_PER_ELEMENT]
  return slots => {
    const count = valueCountOf(slots)
    const { buffer } = spread(new Units(read(count).buffer as ArrayBuffer, 0, count * unitCount), slots, unitCount)
    return { ...slots, layout: 'fixed', stride, values: new Items(buffer, 0, slots.length * stride) }
  }
}

function integerReader({ kind }: OrcType, field: Field, column: StripeColumn, file: OrcFile): ValueReader {
  // Short decimals are in version 2, although their encoding says DIRECT.
  const data =
    kind === 'decimal' ? new IntegerRuns(column.stream(Stream.DATA), true, true) : column.integers(Stream.DATA, true)
  if ((field as PrimitiveField).physicalType === 'INT64') return fixedReader(field, 8, count => data.read(count))
  const max = kind === 'smallint' ? 2 ** 15 - 1 : 2 ** 31 - 1
  return fixedReader(field, kind === 'smallint' ? 2 : 4, count => {
    const values = narrow(data.read(count), ~max, max, 'an integer')
    if (kind === 'date' && file.isJulian) for (let i = 0; i < count; i++) values[i] += DAYS.shiftAt(values[i])
    return kind === 'smallint' ? new Int16Array(values) : values
  })
}

function timestampReader({ kind }: OrcType, field: Field, column: StripeColumn, context: StripeContext): ValueReader {
  const [seconds, fractions] = [column.integers(Stream.DATA, true), column.integers(Stream.SECONDARY, false)]
  const perSecond = field.type === 'timestamp' && field.unit === 'ns' ? 1e9 : 1e6
  const offsets = kind === 'instant' ? UTC : context.offsets()
  return fixedReader(field, 8, count => {
    const words = seconds.read(count)
    toTicks(words, fractions.read(count), perSecond, offsets, context.file.isJulian)
    return words
  })
}

function leafReader(type: OrcType, field: Field, column: StripeColumn, context: StripeContext): ValueReader {
  const { dictionarySize } = column
  const bytes = column.stream(Stream.DATA)
  if ((field as PrimitiveField).physicalType === 'BYTE_ARRAY') {
    if (dictionarySize === undefined) return binaryReader(field, column, Stream.DATA)
    return dictionaryReader(field, column, dictionarySize, context.dictionaries)
  }
  if (dictionarySize !== undefined) throw badMetadata(`a column of type ${type.kind} has a dictionary`)
  switch (type.kind) {
    case 'boolean': {
      const data = new BooleanRuns(bytes)
      return slots => ({
        ...slots,
        layout: 'boolean',
        values: packFlags(spread(data.read(valueCountOf(slots)), slots)),
      })
    }
    case 'tinyint': {
      const data = new ByteRuns(bytes)
      return fixedReader(field, 1, count => data.read(count))
    }
    case 'float':
    case 'double': {
      const [data, width] = [new ByteStream(bytes), type.kind === 'float' ? 4 : 8]
      return fixedReader(field, width, count => data.take(count * width).slice())
    }
    case 'timestamp':
    case 'instant':
      return timestampReader(type, field, column, context)
    case 'decimal': {
      const decimal = field as DecimalField
      if (context.file.hasDecimal64 && decimal.precision <= 18) break
      const [data, scales] = [new ByteStream(bytes), column.integers(Stream.SECONDARY, true)]
      return fixedReader(field, byteWidthOf(decimal), count => readDecimals(data, scales.read(count), decimal))
    }
  }
  return integerReader(type, field, column, context.file)
}

function listReader(children: ColumnReader[], column: StripeColumn, { limits }: OrcFile): ValueReader {
  const lengths = column.integers(Stream.LENGTH, false)
  return (slots, budget) => {
    const offsets = offsetsOf(lengths.read(valueCountOf(slots)), slots)
    for (let slot = 0; slot < slots.length; slot++) {
      const length = offsets[slot + 1] - offsets[slot]
      if (length > limits.listLength)
        throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'listLength', `A list has ${length} elements`))
    }
    const elements = withoutNulls(offsets[slots.length])
    const chunks = children.map(read => read(elements, budget))
    if (chunks.length === 1) return { ...slots, layout: 'list', offsets, child: chunks[0] }
    if (chunks[0].nullCount > 0)
      throw new ParquetError('INVALID_VALUE', 'A map has a null key, which Parquet does not allow.')
    return { ...slots, layout: 'list', offsets, child: { ...elements, layout: 'struct', children: chunks } }
  }
}

function unionReader(branches: ColumnReader[], column: StripeColumn): ValueReader {
  const data = new ByteRuns(column.stream(Stream.DATA))
  return (slots, budget) => {
    const tags = data.read(valueCountOf(slots))
    if (tags.some(tag => tag >= branches.length)) throw badStream('a union has no such branch')
    const children = branches.map((read, branch) => {
      const isChosen = tags.map(tag => (tag === branch ? 1 : 0))
      return read(withValidity(slots.length, packFlags(spread(isChosen, slots))), budget)
    })
    return { ...slots, layout: 'struct', children }
  }
}

/** Which slots of a column are null, by those of its parent. */
export function presenceReader(column: StripeColumn): (parent: ChunkBase) => ChunkBase {
  const bytes = column.stream(Stream.PRESENT)
  if (bytes.length === 0) return parent => parent
  const present = new BooleanRuns(bytes)
  return parent => withValidity(parent.length, packFlags(spread(present.read(valueCountOf(parent)), parent)))
}

function valueReader(type: OrcType, field: Field, column: StripeColumn, context: StripeContext): ValueReader {
  if (type.children.length === 0) return leafReader(type, field, column, context)
  const children = childrenOf(field).map((child, index) => columnReader(type.children[index], child, context))
  if (type.kind === 'union') return unionReader(children, column)
  if (type.kind !== 'struct') return listReader(children, column, context.file)
  return (slots, budget) => ({ ...slots, layout: 'struct', children: children.map(read => read(slots, budget)) })
}

export function columnReader(type: OrcType, field: Field, context: StripeContext): ColumnReader {
  const column = context.stripe.column(type.id)
  const [readPresence, readValues] = [presenceReader(column), valueReader(type, field, column, context)]
  return (parent, budget) => {
    budget.spend(parent.length * SLOT_BYTES)
    return readValues(readPresence(parent), budget)
  }
}
