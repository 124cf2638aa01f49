import { findStructs } from '#positions'
import { isAt } from '../../support/bytes.js'
import { type Member, type Shape, Wire } from './shape.js'
import { cutShort, skipValue, ThriftError } from './skip.js'

const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

/** A byte of a list can become an object of a hundred, so the bytes alone are no bound. */
const MAX_ENTRIES = 2 ** 24
const MAX_OPTIONAL_ENTRIES = 2 ** 21
const POSITIONS_PER_ENTRY = 16

export class TooManyEntries extends ThriftError {}

/** Writers differ on the width of an integer and on the type of a list of booleans, and the bytes are the same. */
function matches(wire: number, expected: number): boolean {
  if (expected === Wire.TRUE) return wire === Wire.TRUE || wire === Wire.FALSE
  if (expected >= Wire.I16 && expected <= Wire.I64) return wire >= Wire.I16 && wire <= Wire.I64
  return wire === expected
}

/** For some members, the last value that was read. The same bytes give that very value again, without parsing. */
export type MemberMemo = Map<Member, { bytes: Uint8Array; value: unknown } | undefined>

/** Thrift's compact protocol. Fields of an unknown number or an unexpected type are passed over, as Thrift asks. */
export class ThriftReader {
  readonly #bytes: Uint8Array
  readonly #memo: MemberMemo | undefined
  #entriesLeft: number
  position: number

  constructor(bytes: Uint8Array, position = 0, memo?: MemberMemo, maxEntries = MAX_ENTRIES) {
    this.#entriesLeft = maxEntries
    this.#memo = memo
    this.#bytes = bytes
    this.position = position
  }

  read<T>(shape: Shape<T>): T {
    return this.#value(shape) as T
  }

  #value(shape: Shape<unknown>): unknown {
    switch (shape.kind) {
      case 'integer':
        return this.#zigzag()
      case 'struct':
        return this.#struct(shape)
      case 'list':
        return this.#list(shape.element)
      case 'binary':
        return this.#take(this.#varint())
      case 'string':
        return decoder.decode(this.#take(this.#varint()))
      case 'bool':
        return this.#byte() === Wire.TRUE
      case 'i8':
        return (this.#byte() << 24) >> 24
      case 'double':
        return new DataView(this.#take(8).slice().buffer).getFloat64(0, true)
      case 'position':
        return this.#fail('a struct is passed over outside a list')
    }
  }

  #struct(shape: Shape<unknown> & { kind: 'struct' }): object {
    const value: Record<string, unknown> = {}
    let id = 0
    for (let header = this.#byte(); header !== Wire.STOP; header = this.#byte()) {
      const wire = header & 15
      id = header >> 4 === 0 ? this.#zigzag() : id + (header >> 4)
      const member = shape.members[id]
      // A boolean field has its value in its header.
      const isBoolean = wire === Wire.TRUE || wire === Wire.FALSE
      if (member && matches(wire, member.shape.wire))
        value[member.name] = isBoolean ? wire === Wire.TRUE : this.#member(member)
      else if (!isBoolean) this.#skip(wire)
    }
    for (const name of shape.required) if (value[name] === undefined) this.#fail(`a ${shape.name} has no ${name}`)
    return value
  }

  #list(element: Shape<unknown>): unknown[] | undefined {
    const header = this.#byte()
    const length = this.#listLength(header)
    if (length > 0 && !matches(header & 15, element.wire)) {
      for (let i = 0; i < length; i++) this.#skip(header & 15)
      return undefined
    }
    this.#entriesLeft -= element.kind === 'position' ? length / POSITIONS_PER_ENTRY : length
    if (this.#entriesLeft < 0) throw new TooManyEntries('its lists are too long', this.position, false)
    const values = new Array<unknown>(length)
    if (element.kind === 'position') this.position = findStructs(this.#bytes, this.position, values)
    else for (let i = 0; i < length; i++) values[i] = this.#value(element)
    return values
  }

  #member(member: Member): unknown {
    const memo = this.#memo
    if (!memo?.has(member)) return this.#value(member.shape)
    const start = this.position
    const last = memo.get(member)
    if (last && isAt(last.bytes, this.#bytes, start)) {
      this.position += last.bytes.length
      return last.value
    }
    const value = this.#value(member.shape)
    memo.set(member, { bytes: this.#bytes.subarray(start, this.position), value })
    return value
  }

  #listLength(header: number): number {
    const length = header >> 4 === 15 ? this.#varint() : header >> 4
    this.#need(length)
    return length
  }

  #skip(wire: number): void {
    this.position = skipValue(this.#bytes, this.position, wire, 0)
  }

  #varint(): number {
    let value = 0
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.#byte()
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
    this.#fail('a number is too long')
  }

  #zigzag(): number {
    const value = this.#varint()
    if (value < 2 ** 31) return (value >> 1) ^ -(value & 1)
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2
  }

  #byte(): number {
    if (this.position >= this.#bytes.length) this.#need(1)
    return this.#bytes[this.position++]
  }

  #take(byteLength: number): Uint8Array {
    this.#advance(byteLength)
    return this.#bytes.subarray(this.position - byteLength, this.position)
  }

  #advance(byteLength: number): void {
    this.#need(byteLength)
    this.position += byteLength
  }

  #need(byteLength: number): void {
    if (byteLength > this.#bytes.length - this.position) throw cutShort(this.position)
  }

  #fail(message: string): never {
    throw new ThriftError(message, this.position, false)
  }
}

/** For what a reader can do without: undefined if it is damaged or huge. */
export function tryRead<T>(shape: Shape<T>, bytes: Uint8Array): { value: T; end: number } | undefined {
  const reader = new ThriftReader(bytes, 0, undefined, MAX_OPTIONAL_ENTRIES)
  try {
    return { value: reader.read(shape), end: reader.position }
  } catch (error) {
    if (error instanceof ThriftError) return undefined
    throw error
  }
}
