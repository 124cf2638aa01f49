// From the engine's chunks to the JavaScript values that hyparquet gives.
import { bitAt } from '../../format/bitmap.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField, primitivesOf } from '../../format/fields.js'
import { int96ToNanoseconds } from '../../format/numbers.js'
import type { ColumnChunk, ListChunk, StructChunk } from '../../table/chunk.js'
import { objectBuilder } from '../../table/objects.js'
import { readValues } from '../../table/values.js'
import { DEFAULT_PARSERS, parserOf } from './parsers.js'
import type { ParquetParsers } from './types.js'
import { variantConverter } from './variant.js'

/** The values of slots `start` to `end`, which may be a view of the chunk. */
export type Reader = (chunk: ColumnChunk, start: number, end: number) => ArrayLike<unknown>

export interface Manner {
  parsers?: Partial<ParquetParsers>
  utf8?: boolean
  /** What the schema says of a field beyond the engine's type for it. */
  annotations?: Map<Field, 'geometry' | 'geography'>
}

const ENTRY = [{ name: 'key' }, { name: 'value' }]
const TIMESTAMP_PARSERS = {
  ms: 'timestampFromMilliseconds',
  us: 'timestampFromMicroseconds',
  ns: 'timestampFromNanoseconds',
} as const

function converted(read: Reader, convert: (stored: never) => unknown): Reader {
  return (chunk, start, end) => {
    const stored = read(chunk, start, end)
    const values = new Array(end - start)
    for (let i = 0; i < values.length; i++) values[i] = stored[i] === null ? null : convert(stored[i] as never)
    return values
  }
}

function readerAs(field: PrimitiveField, type: Field['type']): Reader {
  const retyped = { ...field, type } as Field
  return (chunk, start, end) => readValues(retyped, chunk, { decimal: 'number' }, start, end)
}

function textReader(field: PrimitiveField, parse: ParquetParsers['stringFromBytes']): Reader {
  const oneByOne = converted(readerAs(field, 'binary'), parse)
  if (parse !== DEFAULT_PARSERS.stringFromBytes) return oneByOne
  const inBulk = readerAs(field, 'string')
  return (chunk, start, end) => {
    try {
      return inBulk(chunk, start, end)
    } catch {
      // The engine refuses bad UTF-8, where hyparquet puts U+FFFD.
      return oneByOne(chunk, start, end)
    }
  }
}

export function primitiveReader(field: PrimitiveField, { parsers, utf8 = true, annotations }: Manner): Reader {
  const type = annotations?.get(field) ?? field.type
  if (field.type === 'timestamp')
    return converted(readerAs(field, 'int64'), parserOf(TIMESTAMP_PARSERS[field.unit], parsers))
  switch (type) {
    case 'date':
      return converted(readerAs(field, 'int32'), parserOf('dateFromDays', parsers))
    case 'time':
      return readerAs(field, field.physicalType === 'INT32' ? 'int32' : 'int64')
    case 'int96': {
      const parse = parserOf('timestampFromNanoseconds', parsers)
      return converted(readerAs({ ...field, typeLength: 12 }, 'binary'), bytes => parse(int96ToNanoseconds(bytes, 0)))
    }
    case 'json':
    case 'uuid':
    case 'geometry':
    case 'geography':
      return converted(readerAs(field, 'binary'), parserOf(`${type}FromBytes`, parsers))
    case 'string':
    case 'enum':
    case 'binary': {
      const isText = type === 'string' || (utf8 && field.physicalType === 'BYTE_ARRAY')
      return isText ? textReader(field, parserOf('stringFromBytes', parsers)) : readerAs(field, 'binary')
    }
    default:
      return readerAs(field, field.type)
  }
}

function withNulls(read: (chunk: never, start: number, end: number) => unknown[]): Reader {
  return (chunk, start, end) => {
    const values = read(chunk as never, start, end)
    if (chunk.validity)
      for (let slot = start; slot < end; slot++) if (!bitAt(chunk.validity, slot)) values[slot - start] = null
    return values
  }
}

function listReader(readElements: Reader): Reader {
  return withNulls(({ offsets, child }: ListChunk, start, end) => {
    const first = offsets[start]
    const read = readElements(child, first, offsets[end])
    const elements = Array.isArray(read) ? read : Array.from(read)
    const lists = new Array(end - start)
    for (let slot = start; slot < end; slot++)
      lists[slot - start] = elements.slice(offsets[slot] - first, offsets[slot + 1] - first)
    return lists
  })
}

function structReader(fields: Field[], manner: Manner, keys: { name: string }[] = fields): Reader {
  const readers = fields.map(field => fieldReader(field, manner))
  return withNulls(({ children }: StructChunk, start, end) => {
    const objects = new Array(end - start)
    objectBuilder(keys)(
      readers.map((read, index) => read(children[index], start, end)),
      end - start,
      objects,
      0,
    )
    return objects
  })
}

export function fieldReader(field: Field, manner: Manner): Reader {
  if (isPrimitive(field)) return primitiveReader(field, manner)
  if (field.type === 'list') return listReader(fieldReader(field.element, manner))
  if (field.type === 'map') {
    const entries = listReader(structReader(childrenOf(field), manner, ENTRY))
    return converted(entries, (pairs: { key: string; value: unknown }[]) =>
      Object.fromEntries(pairs.map(({ key, value }) => [key, value])),
    )
  }
  if (field.annotation !== 'variant') return structReader(field.fields, manner)
  return converted(structReader(field.fields, { ...manner, utf8: false }), variantConverter(field, manner.parsers))
}

/** The values of one leaf, in their lists but without their structs. */
export function leafReader(field: Field, leaf: PrimitiveField, manner: Manner): Reader {
  if (isPrimitive(field)) return primitiveReader(field, manner)
  const children = childrenOf(field)
  const index = children.findIndex(child => primitivesOf(child).includes(leaf))
  const read = leafReader(children[index], leaf, manner)
  if (field.type === 'list') return listReader(read)
  const readChild = withNulls((chunk: StructChunk, start, end) => Array.from(read(chunk.children[index], start, end)))
  return field.type === 'map' ? listReader(readChild) : readChild
}
