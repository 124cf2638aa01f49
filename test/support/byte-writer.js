/** Appends the primitives of Parquet's encodings. Every method but `finish` returns the writer. */
export class ByteWriter {
  #bytes = []
  #spareBits = 0

  get length() {
    return this.#bytes.length
  }

  byte(value) {
    this.#bytes.push(value & 0xff)
    this.#spareBits = 0
    return this
  }

  bytes(values) {
    for (let i = 0; i < values.length; i++) this.byte(values[i])
    return this
  }

  littleEndian(value, byteLength) {
    for (let i = 0; i < byteLength; i++) this.byte(Math.floor(value / 256 ** i))
    return this
  }

  bigEndian32(value) {
    return this.bytes([value >>> 24, value >>> 16, value >>> 8, value])
  }

  varint(value) {
    let rest = BigInt(value)
    for (; rest >= 128n; rest >>= 7n) this.byte(Number(rest & 127n) | 128)
    return this.byte(Number(rest))
  }

  zigzag(value) {
    const signed = BigInt(value)
    return this.varint(signed < 0n ? -2n * signed - 1n : 2n * signed)
  }

  /** Up to 32 bits, lowest first, straight after the bits before. */
  bits(value, width) {
    for (let done = 0; done < width; ) {
      if (this.#spareBits === 0) {
        this.#bytes.push(0)
        this.#spareBits = 8
      }
      const taken = Math.min(this.#spareBits, width - done)
      this.#bytes[this.length - 1] |= ((value >>> done) & ((1 << taken) - 1)) << (8 - this.#spareBits)
      this.#spareBits -= taken
      done += taken
    }
    return this
  }

  bigBits(value, width) {
    return this.bits(Number(value & 0xffffffffn), Math.min(width, 32)).bits(Number(value >> 32n), width - 32)
  }

  finish(byteLength = this.length) {
    return new Uint8Array(this.#bytes).slice(0, byteLength)
  }
}

export function concat(parts) {
  const joined = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0))
  let position = 0
  for (const part of parts) {
    joined.set(part, position)
    position += part.length
  }
  return joined
}

export function bitmap(flags) {
  const writer = new ByteWriter()
  for (const flag of flags) writer.bits(flag ? 1 : 0, 1)
  return writer.finish()
}

export const littleEndian32 = value => new ByteWriter().littleEndian(value, 4).finish()

export const lengthPrefixed = bytes => concat([littleEndian32(bytes.length), bytes])

/** How many bits hold the numbers up to `maximum`. */
export const bitWidth = maximum => 32 - Math.clz32(maximum)
