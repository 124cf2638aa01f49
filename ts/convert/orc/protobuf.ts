// The wire format of Protocol Buffers. A message is walked for each field that is asked for, so the rest take no memory.
import { badMetadata } from './bounds.js'

const VARINT = 0
const LENGTH_DELIMITED = 2
/** By wire type. */
const FIXED_LENGTHS: Record<number, number> = { 1: 8, 5: 4 }

const decoder = new TextDecoder()
const malformed = (): Error => badMetadata('a footer does not parse')

/** Exact up to 2^53, which is past any size or count that is accepted. */
function varint(bytes: Uint8Array, cursor: { at: number }): number {
  let value = 0
  for (let scale = 1; cursor.at < bytes.length && scale < 2 ** 64; scale *= 128) {
    const byte = bytes[cursor.at++]
    value += (byte & 127) * scale
    if (byte < 128) return value
  }
  throw malformed()
}

export class Message {
  readonly #bytes: Uint8Array

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes
  }

  number(id: number): number | undefined {
    let last: number | undefined
    for (last of this.numbers(id));
    return last
  }

  /** Packed or not. */
  *numbers(id: number): Generator<number> {
    for (const value of this.#values(id)) {
      if (typeof value === 'number') yield value
      else for (const cursor = { at: 0 }; cursor.at < value.length; ) yield varint(value, cursor)
    }
  }

  text(id: number): string | undefined {
    const [first] = this.texts(id)
    return first
  }

  *texts(id: number): Generator<string> {
    for (const message of this.messages(id)) yield decoder.decode(message.#bytes)
  }

  *messages(id: number): Generator<Message> {
    for (const value of this.#values(id)) {
      if (typeof value === 'number') throw malformed()
      yield new Message(value)
    }
  }

  *#values(id: number): Generator<number | Uint8Array> {
    const bytes = this.#bytes
    for (const cursor = { at: 0 }; cursor.at < bytes.length; ) {
      const key = varint(bytes, cursor)
      const [isWanted, wireType] = [Math.floor(key / 8) === id, key % 8]
      if (wireType === VARINT) {
        const value = varint(bytes, cursor)
        if (isWanted) yield value
        continue
      }
      const length = wireType === LENGTH_DELIMITED ? varint(bytes, cursor) : FIXED_LENGTHS[wireType]
      if (!(length <= bytes.length - cursor.at)) throw malformed()
      cursor.at += length
      if (isWanted) yield bytes.subarray(cursor.at - length, cursor.at)
    }
  }
}
