// Values in Avro's binary encoding, straight from the buffers of columns.
import { toJson } from '../../display/values.js'
import { bitAt } from '../../format/bitmap.js'
import { ByteWriter } from '../../format/byte-writer.js'
import { childrenOf, type Field, groupAnnotationOf, type PrimitiveField } from '../../format/fields.js'
import { halfToNumber, int96ToNanoseconds } from '../../format/numbers.js'
import { bytesOf, viewOf } from '../../support/bytes.js'
import type { BinaryChunk, ColumnChunk, FixedChunk, ListChunk } from '../../table/chunk.js'
import { childChunks } from '../../table/leaves.js'
import { readValues } from '../../table/values.js'
import { copyBytes } from './leaves.js'

export type SlotWriter = (slot: number) => void

const VARIANT_BLOCK = 256
const SHORT_BYTES = 128
const HEX = Buffer.from('0123456789abcdef')

export class Encoder extends ByteWriter {
  #viewed = this.buffer
  #view = viewOf(this.buffer)

  /** Four bytes at a time, and so up to three too many, which later values overwrite. */
  copy(bytes: Uint8Array, from: DataView, start: number, end: number): void {
    if (end - start > SHORT_BYTES || end + 3 > bytes.length) return void copyBytes(bytes, start, end, this)
    let at = this.reserve(end - start + 3)
    this.length -= 3
    if (this.#viewed !== this.buffer) [this.#viewed, this.#view] = [this.buffer, viewOf(this.buffer)]
    const view = this.#view
    for (let i = start; i < end; i += 4, at += 4) view.setInt32(at, from.getInt32(i, true), true)
  }

  /** From the two halves of its two's complement. */
  long(low: number, high = low >> 31): void {
    const sign = high >> 31
    let upper = ((high << 1) | (low >>> 31)) ^ sign
    let lower = (low << 1) ^ sign
    let at = this.reserve(10)
    const { buffer } = this
    while (upper !== 0 || (lower & ~127) !== 0) {
      buffer[at++] = lower | 128
      lower = (lower >>> 7) | (upper << 25)
      upper >>>= 7
    }
    buffer[at] = lower
    this.length = at + 1
  }

  sized(bytes: Uint8Array, start = 0, end = bytes.length): void {
    this.long(end - start)
    copyBytes(bytes, start, end, this)
  }

  /** A big-endian integer, without the bytes that only repeat its sign. */
  decimal(bytes: Uint8Array, start: number, end: number): void {
    while (end - start > 1 && bytes[start] === (bytes[start + 1] > 127 ? 255 : 0)) start++
    this.sized(bytes, start, end)
  }
}

function uuidWriter(bytes: Uint8Array, out: Encoder): SlotWriter {
  return slot => {
    out.long(36)
    let at = out.reserve(36)
    for (let i = 0; i < 16; i++) {
      if (i >= 4 && i <= 10 && i % 2 === 0) out.buffer[at++] = 45
      out.buffer[at++] = HEX[bytes[16 * slot + i] >> 4]
      out.buffer[at++] = HEX[bytes[16 * slot + i] & 15]
    }
  }
}

function fixedWriter(field: PrimitiveField, { values, stride }: FixedChunk, out: Encoder): SlotWriter {
  const { type, physicalType } = field
  const bytes = bytesOf(values)
  const width = stride * values.BYTES_PER_ELEMENT
  const scratch = new Uint8Array(9)
  const view = new DataView(scratch.buffer)
  if (type === 'uuid') return uuidWriter(bytes, out)
  if (type === 'int96') return slot => out.zigzag(int96ToNanoseconds(bytes, 12 * slot))
  if (type === 'decimal' && field.typeLength) return slot => out.decimal(bytes, slot * width, (slot + 1) * width)
  if (type === 'decimal' || type === 'uint64') {
    // A uint64 needs a byte of zeros in front.
    const end = type === 'uint64' ? 9 : width
    return slot => {
      for (let i = 0; i < width; i++) scratch[end - 1 - i] = bytes[slot * width + i]
      out.decimal(scratch, 0, end)
    }
  }
  if (type === 'float16') {
    return slot => {
      view.setFloat32(0, halfToNumber(values[slot] as number), true)
      copyBytes(scratch, 0, 4, out)
    }
  }
  const from = viewOf(bytes)
  if (!physicalType.startsWith('INT')) return slot => out.copy(bytes, from, slot * width, (slot + 1) * width)
  const words =
    width < 4 ? new Int32Array(values as Int16Array) : new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
  if (width === 8) return slot => out.long(words[2 * slot], words[2 * slot + 1])
  return type === 'uint32' ? slot => out.long(words[slot], 0) : slot => out.long(words[slot])
}

function bytesWriter({ type }: Field, { values, offsets }: BinaryChunk, out: Encoder): SlotWriter {
  if (type === 'decimal') return slot => out.decimal(values, offsets[slot], offsets[slot + 1])
  const from = viewOf(values)
  return slot => {
    const start = offsets[slot]
    const end = offsets[slot + 1]
    out.long(end - start)
    out.copy(values, from, start, end)
  }
}

function variantWriter(field: Field, chunk: ColumnChunk, out: Encoder): SlotWriter {
  let [start, values]: [number, ArrayLike<unknown>] = [0, []]
  return slot => {
    if (slot >= start + values.length)
      [start, values] = [slot, readValues(field, chunk, {}, slot, Math.min(slot + VARIANT_BLOCK, chunk.length))]
    const value = values[slot - start]
    if (field.nullable) out.long(value === null ? 0 : 1)
    if (value !== null || !field.nullable) out.sized(Buffer.from(toJson(value)))
  }
}

/** A map has the bytes of a list of pairs. */
function groupWriter(field: Field, chunk: ColumnChunk, out: Encoder): SlotWriter {
  const chunks = childChunks(field, chunk)
  const members = childrenOf(field).map((child, index) => slotWriter(child, chunks[index], out))
  const writeMembers: SlotWriter = slot => {
    for (let i = 0; i < members.length; i++) members[i](slot)
  }
  if (field.type === 'struct') return writeMembers
  const { offsets } = chunk as ListChunk
  return slot => {
    if (offsets[slot + 1] > offsets[slot]) out.long(offsets[slot + 1] - offsets[slot])
    for (let item = offsets[slot]; item < offsets[slot + 1]; item++) writeMembers(item)
    out.byte(0)
  }
}

function presentWriter(field: Field, chunk: ColumnChunk, out: Encoder): SlotWriter {
  switch (chunk.layout) {
    case 'boolean':
      return slot => out.byte(bitAt(chunk.values, slot))
    case 'fixed':
      return fixedWriter(field as PrimitiveField, chunk, out)
    case 'binary':
      return bytesWriter(field, chunk, out)
    case 'dictionary': {
      const { indices, dictionary } = chunk
      const writeEntry = presentWriter(field, dictionary, out)
      return slot => writeEntry(indices[slot])
    }
    default:
      return groupWriter(field, chunk, out)
  }
}

/** Writes values in the schema that `toAvro` gives the field. Slots must come in their order. */
export function slotWriter(field: Field, chunk: ColumnChunk, out: Encoder): SlotWriter {
  if (field.type === 'null') return () => {}
  if (groupAnnotationOf(field) === 'variant') return variantWriter(field, chunk, out)
  const write = presentWriter(field, chunk, out)
  if (!field.nullable) return write
  const { validity } = chunk
  return slot => {
    const branch = validity ? bitAt(validity, slot) : 1
    out.byte(2 * branch)
    if (branch) write(slot)
  }
}
