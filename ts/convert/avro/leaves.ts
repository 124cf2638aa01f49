// The buffers into which the values of one primitive type are decoded.
import { isUtf8 } from 'node:buffer'
import { Decoder } from '../../avro/decoder.js'
import type { AvroType } from '../../avro/schema.js'
import { packFlags } from '../../format/bitmap.js'
import { ByteWriter } from '../../format/byte-writer.js'
import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import { int32At, signedBigEndian } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import { type ChunkBase, type ColumnChunk, primitiveChunk } from '../../table/chunk.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit } from '../../table/misfit.js'
import { formatTime, NANOSECONDS_PER } from '../../table/timestamp.js'
import { bytesStorer, numberStorer } from '../../write/input/stored-values.js'

export interface Store {
  /** Of a union of several types, `member` is the one that follows. */
  read(decoder: Decoder, member: number): void
  addEmpty(): void
  finish(base: ChunkBase): ColumnChunk
}

/** Up to here, a loop copies faster than a call. */
const SHORT_BYTES = 48
const halves = new Int32Array(2)
const UUID_DIGITS = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34]
const NIBBLES = Int8Array.from({ length: 256 }, (_, code) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(code).toLowerCase()),
)

/** Numbers of 32 bits. A long or a double is two of them. */
export class Words {
  length = 0
  array = new Int32Array(16)

  /** Appends zeros, and returns the position of the first. */
  reserve(count: number): number {
    const start = this.length
    this.length = start + count
    if (start + count > this.array.length) this.#grow()
    return start
  }

  push(word: number): void {
    const at = this.reserve(1)
    this.array[at] = word
  }

  #grow(): void {
    const larger = new Int32Array(4 * this.array.length)
    larger.set(this.array)
    this.array = larger
  }

  finish(): Int32Array {
    return this.array.subarray(0, this.length)
  }
}

/** Returns all the bytes joined by `|`, whose top bit tells whether they are ASCII, or 128 if they are too many to look at. */
export function copyBytes(from: Uint8Array, start: number, end: number, out: ByteWriter): number {
  let at = out.reserve(end - start)
  const { buffer } = out
  if (end - start > SHORT_BYTES) {
    buffer.set(from.subarray(start, end), at)
    return 128
  }
  let all = 0
  for (let i = start; i < end; i++) all |= buffer[at++] = from[i]
  return all
}

const notUtf8 = (): ParquetError => new ParquetError('INVALID_UTF8', 'An Avro string is not UTF-8.')

/** The writer's own check, for the few values that a quick one does not pass. */
function checker<Stored>(store: (value: unknown) => Stored, path: string[]): (value: unknown) => Stored {
  return value => {
    try {
      return store(value)
    } catch (error) {
      throw error instanceof Misfit ? new Misfit(error.message, path) : error
    }
  }
}

function numberStore({ kind }: AvroType, field: PrimitiveField, path: string[]): Store {
  const words = new Words()
  const isWide = byteWidthOf(field) === 8
  const check = checker(numberStorer(field.type === 'date' ? { ...field, type: 'int32' } : field), path)
  const readFloat = (decoder: Decoder): void => {
    const at = decoder.skip(isWide ? 8 : 4)
    words.push(int32At(decoder.input, at))
    if (isWide) words.push(int32At(decoder.input, at + 4))
  }
  const readInt = (decoder: Decoder): void => {
    const start = decoder.position
    decoder.longInto(halves, 0)
    if (halves[1] !== halves[0] >> 31) check(new Decoder(decoder.input, start).long())
    words.push(halves[0])
  }
  const readLong = (decoder: Decoder): void => {
    const at = words.reserve(2)
    decoder.longInto(words.array, at)
  }
  const timeReader = (unit: 'ms' | 'us' | 'ns'): Store['read'] => {
    const day = Number(NANOSECONDS_PER.day / NANOSECONDS_PER[unit])
    return decoder => {
      const ticks = decoder.long() as number
      if (ticks < 0 || ticks > day) check(formatTime(BigInt(ticks), unit))
      words.push(ticks)
      if (isWide) words.push(ticks / 2 ** 32)
    }
  }
  return {
    read:
      field.type === 'time'
        ? timeReader(field.unit)
        : kind === 'int'
          ? readInt
          : kind === 'long'
            ? readLong
            : readFloat,
    addEmpty: () => void words.reserve(isWide ? 2 : 1),
    finish: base =>
      primitiveChunk(field, { count: base.length, bytes: new Uint8Array(words.array.buffer), offsets: null }, base),
  }
}

function decimalReader(
  size: number | undefined,
  field: PrimitiveField & { type: 'decimal' },
  path: string[],
  out: ByteWriter,
): Store['read'] {
  const check = checker(bytesStorer(field), path)
  const [width, surelyFits] = [byteWidthOf(field) as number, 0.999 * 10 ** field.precision]
  const isBigEndian = field.typeLength !== undefined
  return decoder => {
    const start = decoder.skip(size ?? decoder.int())
    const { input, position: end } = decoder
    const sign = start < end && input[start] > 127 ? -1 : 0
    let near = sign
    for (let at = start; at < end; at++) near = 256 * near + input[at]
    if (!(Math.abs(near) < surelyFits)) check(new Decimal(signedBigEndian(input, start, end), field.scale))
    const at = out.reserve(width)
    for (let i = 0; i < width; i++)
      out.buffer[at + (isBigEndian ? width - 1 - i : i)] = i < end - start ? input[end - 1 - i] : sign
  }
}

function uuidReader(field: PrimitiveField, path: string[], out: ByteWriter): Store['read'] {
  const parse = checker(bytesStorer(field), path)
  return decoder => {
    const start = decoder.skip(decoder.int())
    const { input, position: end } = decoder
    const at = out.reserve(16)
    // Negative unless it has the usual spelling.
    let all = end - start === 36 ? 0 : -1
    for (let dash = 8; dash < 24; dash += 5) if (input[start + dash] !== 45) all = -1
    for (let i = 0; i < 16; i++)
      all |= out.buffer[at + i] =
        (NIBBLES[input[start + UUID_DIGITS[i]]] << 4) | NIBBLES[input[start + UUID_DIGITS[i] + 1]]
    if (all >= 0) return
    if (!isUtf8(input.subarray(start, end))) throw notUtf8()
    out.buffer.set(parse(new TextDecoder().decode(input.subarray(start, end))), at)
  }
}

function fixedStore(type: AvroType, field: PrimitiveField, path: string[]): Store {
  const out = new ByteWriter()
  const size = type.kind === 'fixed' ? type.size : undefined
  const width = byteWidthOf(field) ?? 1
  const copy = (decoder: Decoder): unknown => copyBytes(decoder.input, decoder.skip(width), decoder.position, out)
  const readBoolean = (decoder: Decoder): void => out.byte(+decoder.boolean())
  const readOther = type.kind === 'string' ? uuidReader(field, path, out) : type.kind === 'boolean' ? readBoolean : copy
  return {
    read: field.type === 'decimal' ? decimalReader(size, field, path, out) : readOther,
    // A new buffer holds zeros.
    addEmpty: () => void out.reserve(width),
    finish(base) {
      const bytes = field.type === 'boolean' ? packFlags(out.finish()) : out.finish()
      return primitiveChunk(field, { count: base.length, bytes, offsets: null }, base)
    },
  }
}

function bytesStore(isText: boolean): Store {
  const [out, ends] = [new ByteWriter(), new Words()]
  ends.push(0)
  let mayBeWide = false
  return {
    read(decoder) {
      const start = decoder.skip(decoder.int())
      const { input, position: end } = decoder
      if (copyBytes(input, start, end, out) > 127 && isText) {
        // Values that are UTF-8 together, and of which none starts within a character, are each UTF-8.
        if ((input[start] & 0xc0) === 0x80) throw notUtf8()
        mayBeWide = true
      }
      ends.push(out.length)
    },
    addEmpty: () => ends.push(out.length),
    finish(base) {
      if (mayBeWide && !isUtf8(out.finish())) throw notUtf8()
      return { layout: 'binary', ...base, offsets: ends.finish(), values: out.finish() }
    },
  }
}

function enumStore(symbols: string[]): Store {
  const [indices, ends] = [new Words(), new Words()]
  ends.push(0)
  for (const symbol of symbols) ends.push(ends.array[ends.length - 1] + Buffer.byteLength(symbol))
  const values = new TextEncoder().encode(symbols.join(''))
  return {
    read(decoder) {
      const index = decoder.int()
      if (index < 0 || index >= symbols.length) throw new Error(`an enum has no symbol ${index}`)
      indices.push(index)
    },
    addEmpty: () => indices.push(0),
    finish: base => ({
      layout: 'dictionary',
      ...base,
      indices: new Uint32Array(indices.array.buffer, 0, base.length),
      dictionary: {
        layout: 'binary',
        length: symbols.length,
        nullCount: 0,
        validity: null,
        offsets: ends.finish(),
        values,
      },
    }),
  }
}

export function leafStore(type: AvroType, field: PrimitiveField, path: string[]): Store {
  if (type.kind === 'enum') return enumStore(type.symbols)
  if (field.physicalType === 'BYTE_ARRAY') return bytesStore(type.kind === 'string')
  return (['int', 'long', 'float', 'double'].includes(type.kind) ? numberStore : fixedStore)(type, field, path)
}
