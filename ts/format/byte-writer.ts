/** Bytes that grow at their end. */
export class ByteWriter {
  /** Replaced as it grows. */
  buffer = new Uint8Array(256)
  length = 0

  /** Appends `byteLength` bytes with any content, and returns the position of the first. */
  reserve(byteLength: number): number {
    const start = this.length
    this.length += byteLength
    if (this.length > this.buffer.length) {
      const larger = new Uint8Array(Math.max(this.length, Math.min(2 * this.buffer.length, 2 ** 31 - 1)))
      larger.set(this.buffer.subarray(0, start))
      this.buffer = larger
    }
    return start
  }

  byte(value: number): void {
    const at = this.reserve(1)
    this.buffer[at] = value
  }

  bytes(values: Uint8Array): void {
    const at = this.reserve(values.length)
    this.buffer.set(values, at)
  }

  /** Little-endian, up to four bytes. */
  uint(value: number, byteLength: number): void {
    const at = this.reserve(byteLength)
    for (let i = 0; i < byteLength; i++) this.buffer[at + i] = value >>> (8 * i)
  }

  varint(value: number): void {
    for (; value >= 128; value = Math.floor(value / 128)) this.byte((value % 128) | 128)
    this.byte(value)
  }

  zigzag(value: bigint): void {
    let rest = value < 0n ? -2n * value - 1n : 2n * value
    for (; rest >= 128n; rest >>= 7n) this.byte(Number(rest & 127n) | 128)
    this.byte(Number(rest))
  }

  /** A view of what has been written. */
  finish(): Uint8Array {
    return this.buffer.subarray(0, this.length)
  }
}
