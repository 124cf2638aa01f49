// VARIANT values, by VariantEncoding.md and VariantShredding.md.
import { ParquetError } from '../../errors.js'
import type { Field, StructField } from '../../format/fields.js'
import { signedBigEndian } from '../../format/numbers.js'
import { nearestNumber } from '../../table/decimal.js'
import type { Row } from '../../table/table.js'
import { DEFAULT_PARSERS, parserOf } from './parsers.js'
import type { ParquetParsers } from './types.js'

type Parsers = Partial<ParquetParsers> | undefined

const text = DEFAULT_PARSERS.stringFromBytes

function cut(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (start > end || end > bytes.length) throw new RangeError('A part lies outside the value')
  return bytes.subarray(start, end)
}

const uintAt = (bytes: Uint8Array, at: number, width: number): number =>
  cut(bytes, at, at + width).reduceRight((sum, byte) => sum * 256 + byte, 0)

function uintsAt(bytes: Uint8Array, at: number, width: number, count: number): number[] {
  const all = cut(bytes, at, at + width * count)
  return Array.from({ length: count }, (_, index) => uintAt(all, index * width, width))
}

function readKeys(metadata: Uint8Array): string[] {
  const width = (metadata[0] >> 6) + 1
  const offsets = uintsAt(metadata, 1 + width, width, uintAt(metadata, 1, width) + 1)
  const strings = metadata.subarray(1 + width * (offsets.length + 1))
  return offsets.slice(1).map((end, index) => text(cut(strings, offsets[index], end)))
}

function readPrimitive(type: number, bytes: Uint8Array, parsers: Parsers): unknown {
  const signed = (width: number, at = 0): bigint => signedBigEndian(cut(bytes, at, at + width).toReversed(), 0, width)
  const sized = (): Uint8Array => cut(bytes, 4, 4 + uintAt(bytes, 0, 4))
  if (type <= 2) return [null, true, false][type]
  if (type <= 5) return Number(signed(2 ** (type - 3)))
  if (type >= 8 && type <= 10) return nearestNumber(signed(2 ** (type - 6), 1), bytes[0])
  switch (type) {
    case 6:
    case 17:
      return signed(8)
    case 7:
      return new Float64Array(cut(bytes, 0, 8).slice().buffer)[0]
    case 11:
      return parserOf('dateFromDays', parsers)(Number(signed(4)))
    case 12:
    case 13:
      return parserOf('timestampFromMicroseconds', parsers)(signed(8))
    case 14:
      return new Float32Array(cut(bytes, 0, 4).slice().buffer)[0]
    case 15:
      return sized().slice()
    case 16:
      return text(sized())
    case 18:
    case 19:
      return parserOf('timestampFromNanoseconds', parsers)(signed(8))
    case 20:
      return parserOf('uuidFromBytes', parsers)(cut(bytes, 0, 16))
    default:
      throw new RangeError(`No primitive has the type ${type}`)
  }
}

function readValue(bytes: Uint8Array, keys: string[], parsers: Parsers): unknown {
  const [kind, header] = [uintAt(bytes, 0, 1) & 3, bytes[0] >> 2]
  if (kind === 0) return readPrimitive(header, bytes.subarray(1), parsers)
  if (kind === 1) return text(cut(bytes, 1, 1 + header))
  const isObject = kind === 2
  const countWidth = header & (isObject ? 16 : 4) ? 4 : 1
  const [idWidth, offsetWidth] = [isObject ? ((header >> 2) & 3) + 1 : 0, (header & 3) + 1]
  const count = uintAt(bytes, 1, countWidth)
  const offsetsAt = 1 + countWidth + count * idWidth
  const offsets = uintsAt(bytes, offsetsAt, offsetWidth, count + 1)
  const body = bytes.subarray(offsetsAt + offsets.length * offsetWidth)
  // Each value ends where the next begins. Values that shared bytes could expand without bound.
  const sorted = offsets.toSorted((a, b) => a - b)
  const ends = new Map(sorted.map((offset, index) => [offset, sorted[index + 1] ?? offset]))
  if (ends.size <= count) throw new RangeError('Two values overlap')
  const values = offsets
    .slice(0, -1)
    .map(offset => readValue(cut(body, offset, ends.get(offset) as number), keys, parsers))
  return isObject
    ? Object.fromEntries(uintsAt(bytes, 1 + countWidth, idWidth, count).map((id, index) => [keys[id], values[index]]))
    : values
}

/** Undefined for a field that the object lacks. */
function unshred(group: Field, stored: Row | null, decode: (bytes: Uint8Array) => unknown): unknown {
  const rest = stored?.value ? decode(stored.value) : undefined
  const typed = stored?.typed_value ?? null
  if (typed === null) return rest
  const field = (group as StructField).fields.find(({ name }) => name === 'typed_value') as Field
  if (field.type === 'list') return typed.map((item: Row) => unshred(field.element, item, decode) ?? null)
  if (field.type !== 'struct') return typed
  const entries = field.fields.map(child => [child.name, unshred(child, typed[child.name], decode)])
  return { ...Object.fromEntries(entries.filter(([, value]) => value !== undefined)), ...(rest as object) }
}

export function variantAssembler(field: StructField, parsers: Parsers): (stored: Row) => unknown {
  return stored => {
    try {
      const keys = readKeys(stored.metadata)
      return unshred(field, stored, bytes => readValue(bytes, keys, parsers)) ?? null
    } catch (cause) {
      throw new ParquetError('INVALID_VALUE', 'A VARIANT value is damaged.', { column: field.name, cause })
    }
  }
}
