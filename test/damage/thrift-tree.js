// Thrift's compact protocol as a tree that keeps every wire type, so that any part can be changed and written back.
// A node is `{ wire, value }`. The value of a list is its nodes, and that of a struct its nodes, each with an `id`.
import { ByteWriter } from '../support/byte-writer.js'
import { writeFieldHeader } from '../support/thrift.js'

export const Wire = { TRUE: 1, FALSE: 2, I8: 3, I16: 4, I32: 5, I64: 6, DOUBLE: 7, BINARY: 8, LIST: 9, STRUCT: 12 }
export const isInteger = ({ wire }) => wire >= Wire.I16 && wire <= Wire.I64
export const isBoolean = ({ wire }) => wire <= Wire.FALSE
export const fieldOf = (struct, id) => struct?.value.find(field => field.id === id)

/** For bytes that are sound. */
export function parseStruct(bytes, start) {
  let at = start
  const varint = () => {
    let value = 0n
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift
      if (bytes[at++] < 128) return value
    }
  }
  const zigzag = (value = varint()) => (value >> 1n) ^ -(value & 1n)
  const take = length => {
    at += length
    return bytes.slice(at - length, at)
  }
  const list = (header = bytes[at++]) => {
    const length = header >> 4 === 15 ? Number(varint()) : header >> 4
    return Array.from({ length }, () => ((header & 15) <= Wire.FALSE ? { wire: bytes[at++] || 2 } : node(header & 15)))
  }
  const struct = () => {
    const fields = []
    for (let id = 0, header = bytes[at++]; header !== 0; header = bytes[at++]) {
      id = header >> 4 ? id + (header >> 4) : Number(zigzag())
      fields.push({ id, ...node(header & 15) })
    }
    return fields
  }
  const node = wire => {
    if (isBoolean({ wire })) return { wire }
    if (isInteger({ wire })) return { wire, value: zigzag() }
    if (wire === Wire.LIST) return { wire, value: list() }
    if (wire === Wire.STRUCT) return { wire, value: struct() }
    return { wire, value: take(wire === Wire.BINARY ? Number(varint()) : wire === Wire.DOUBLE ? 8 : 1) }
  }
  return { tree: node(Wire.STRUCT), end: at }
}

/** A list or binary with a `claimed` length states that in place of its own. */
function write(out, node) {
  const { wire, value, claimed } = node
  if (isBoolean(node)) out.byte(wire)
  else if (isInteger(node)) out.zigzag(value)
  else if (wire === Wire.BINARY) out.varint(claimed ?? value.length).bytes(value)
  else if (wire === Wire.LIST) {
    out.byte(0xf0 | (value[0]?.wire ?? Wire.STRUCT)).varint(claimed ?? value.length)
    for (const element of value) write(out, element)
  } else if (wire === Wire.STRUCT) {
    for (const [index, field] of value.entries()) {
      writeFieldHeader(out, field.wire, field.id, value[index - 1]?.id ?? 0)
      if (!isBoolean(field)) write(out, field)
    }
    out.byte(0)
  } else out.bytes(value)
  return out
}

export const serialize = tree => write(new ByteWriter(), tree).finish()

/** Every node below `parent`, each with the list or struct that holds it. */
export function descendants(parent, found = []) {
  for (const node of Array.isArray(parent.value) ? parent.value : []) {
    found.push({ node, parent })
    descendants(node, found)
  }
  return found
}
