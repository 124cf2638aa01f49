import { ByteWriter } from '../byte-writer.js'
import { type Shape, Wire } from './shape.js'

const encoder = new TextEncoder()

function writeInteger(out: ByteWriter, value: number): void {
  out.varint(value < 0 ? -2 * value - 1 : 2 * value)
}

function writeBinary(out: ByteWriter, bytes: Uint8Array): void {
  out.varint(bytes.length)
  out.bytes(bytes)
}

function writeStruct(
  out: ByteWriter,
  shape: Shape<unknown> & { kind: 'struct' },
  struct: Record<string, unknown>,
): void {
  let lastId = 0
  shape.members.forEach((member, id) => {
    const value = member && struct[member.name]
    if (!member || value === undefined) return
    const wire = value === false ? Wire.FALSE : member.shape.wire
    if (id - lastId <= 15) out.byte(((id - lastId) << 4) | wire)
    else {
      out.byte(wire)
      writeInteger(out, id)
    }
    lastId = id
    if (member.shape.kind !== 'bool') writeValue(out, member.shape, value)
  })
  out.byte(Wire.STOP)
}

function writeList(out: ByteWriter, element: Shape<unknown>, values: unknown[]): void {
  out.byte((Math.min(values.length, 15) << 4) | element.wire)
  if (values.length >= 15) out.varint(values.length)
  for (const value of values) writeValue(out, element, value)
}

function writeValue(out: ByteWriter, shape: Shape<unknown>, value: unknown): void {
  if (shape.kind === 'integer') writeInteger(out, value as number)
  else if (shape.kind === 'struct') writeStruct(out, shape, value as Record<string, unknown>)
  else if (shape.kind === 'list') writeList(out, shape.element, value as unknown[])
  else if (shape.kind === 'binary') writeBinary(out, value as Uint8Array)
  else if (shape.kind === 'string') writeBinary(out, encoder.encode(value as string))
  else if (shape.kind === 'bool') out.byte(value ? Wire.TRUE : Wire.FALSE)
  else if (shape.kind === 'i8') out.byte(value as number)
  else if (shape.kind === 'double') out.bytes(new Uint8Array(Float64Array.of(value as number).buffer))
  else out.bytes(value as Uint8Array)
}

/** Thrift's compact protocol. */
export function writeThrift<T>(shape: Shape<T>, value: T): Uint8Array {
  const out = new ByteWriter()
  writeValue(out, shape, value)
  return out.finish()
}
