// Thrift's compact protocol by field number, apart from the library's own tables. A struct is `{ id: value }`:
// a number is an i32, a bigint an i64, text and bytes are binary, and an array is a list.
import { ByteWriter } from './byte-writer.js'

function wireOf(value) {
  if (typeof value === 'boolean') return value ? 1 : 2
  if (typeof value === 'number') return 5
  if (typeof value === 'bigint') return 6
  if (typeof value === 'string' || value instanceof Uint8Array) return 8
  if (value instanceof Int8Array) return 3
  return Array.isArray(value) ? 9 : 12
}

/** In one byte where it can be, as writers do. The addon leaves other page headers to TypeScript. */
export function writeFieldHeader(writer, wire, id, lastId) {
  const step = id - lastId
  if (step > 0 && step < 16) writer.byte((step << 4) | wire)
  else writer.byte(wire).zigzag(id)
}

function writeValue(writer, value) {
  const wire = wireOf(value)
  if (wire <= 2) writer.byte(wire)
  else if (wire === 3) writer.byte(value[0])
  else if (wire <= 6) writer.zigzag(value)
  else if (wire === 8) writer.varint(Buffer.from(value).length).bytes(Buffer.from(value))
  else if (wire === 9) {
    writer.byte(0xf0 | wireOf(value[0] ?? {})).varint(value.length)
    for (const element of value) writeValue(writer, element)
  } else {
    let lastId = 0
    for (const [id, field] of Object.entries(value)) {
      if (field === undefined) continue
      writeFieldHeader(writer, wireOf(field), id, lastId)
      lastId = id
      if (typeof field !== 'boolean') writeValue(writer, field)
    }
    writer.byte(0)
  }
  return writer
}

export const thrift = struct => writeValue(new ByteWriter(), struct).finish()
