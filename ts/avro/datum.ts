// Readers of whole values, made of closures so that they run under a Content Security Policy.
import type { Decoder } from './decoder.js'
import type { AvroField, AvroRecord, AvroType } from './schema.js'

export type Reader<Value = unknown> = (decoder: Decoder) => Value

/** The property that a field becomes, and how it is read. Undefined skips the field. */
export type Projection = (field: AvroField) => { key: string; read: Reader } | undefined

function chosen<Choice>(choices: Choice[], decoder: Decoder): Choice {
  const index = decoder.int()
  if (index < 0 || index >= choices.length) throw new Error(`a union or an enum has no choice ${index}`)
  return choices[index]
}

/** Makes the reader when it is first called, since a record may hold itself. */
function deferred(make: () => Reader): Reader {
  let read: Reader | undefined
  return decoder => {
    read ??= make()
    decoder.enter()
    const value = read(decoder)
    decoder.leave()
    return value
  }
}

function oncePerType(make: (type: AvroType) => Reader): (type: AvroType) => Reader {
  const made = new WeakMap<AvroType, Reader>()
  return type => {
    const read = made.get(type) ?? ('fields' in type || 'items' in type ? deferred(() => make(type)) : make(type))
    made.set(type, read)
    return read
  }
}

export function unionReader(branches: Reader[]): Reader {
  return decoder => chosen(branches, decoder)(decoder)
}

export function arrayReader<Item>(readItem: Reader<Item>): Reader<Item[]> {
  return decoder => {
    const items: Item[] = []
    for (let count = decoder.itemCount(); count > 0; count = decoder.itemCount())
      while (count-- > 0) items.push(readItem(decoder))
    return items
  }
}

export function mapReader<Value>(readValue: Reader<Value>): Reader<Map<string, Value>> {
  const readEntries = arrayReader((decoder): [string, Value] => [decoder.string(), readValue(decoder)])
  return decoder => new Map(readEntries(decoder))
}

export function recordReader({ fields }: AvroRecord, project: Projection): Reader<Record<string, unknown>> {
  const steps = fields.map(field => project(field) ?? { key: undefined, read: skipperOf(field.type) })
  const hasProtoKey = steps.some(step => step.key === '__proto__')
  return decoder => {
    decoder.expect(steps.length)
    const record: Record<string, unknown> = hasProtoKey ? Object.create(null) : {}
    for (let index = 0; index < steps.length; index++) {
      const { key, read } = steps[index]
      const value = read(decoder)
      if (key !== undefined) record[key] = value
    }
    return record
  }
}

/**
 * A record is an object, a map a Map, an enum its symbol, a union the value of its branch, and a long a `Long`. Bytes
 * are views of the input. Logical types are left to the caller.
 */
export const readerOf: (type: AvroType) => Reader = oncePerType(type => {
  switch (type.kind) {
    case 'null':
      return () => null
    case 'fixed':
      return decoder => decoder.fixed(type.size)
    case 'enum':
      return decoder => chosen(type.symbols, decoder)
    case 'array':
      return arrayReader(readerOf(type.items))
    case 'map':
      return mapReader(readerOf(type.items))
    case 'union':
      return unionReader(type.branches.map(readerOf))
    case 'record':
      return recordReader(type, field => ({ key: field.name, read: readerOf(field.type) }))
    default: {
      const { kind } = type
      return decoder => decoder[kind]()
    }
  }
})

const skipLong: Reader = decoder => decoder.skipLong()
const skipBytes: Reader = decoder => decoder.skip(decoder.int())

function itemsSkipper(parts: Reader[]): Reader {
  return decoder => {
    for (let count = decoder.int(); count !== 0; count = decoder.int()) {
      // A negative count is followed by a size in bytes.
      if (count < 0) skipBytes(decoder)
      else decoder.expect(count * Math.max(parts.length, 1))
      for (; count > 0; count--) for (let index = 0; index < parts.length; index++) parts[index](decoder)
    }
  }
}

/** Moves past a value without building it. */
export const skipperOf: (type: AvroType) => Reader = oncePerType(type => {
  switch (type.kind) {
    case 'int':
    case 'long':
      return skipLong
    case 'bytes':
    case 'string':
      return skipBytes
    case 'array':
      return itemsSkipper(
        'fields' in type.items ? type.items.fields.map(field => skipperOf(field.type)) : [skipperOf(type.items)],
      )
    case 'map':
      return itemsSkipper([skipBytes, skipperOf(type.items)])
    case 'union':
      return unionReader(type.branches.map(skipperOf))
    case 'record':
      return recordReader(type, () => undefined)
    default:
      return readerOf(type)
  }
})
