import { ParquetError } from '../errors.js'

/** Takes counted bytes from a stream, and holds no more than was asked for and one chunk. */
export class ByteReader {
  byteOffset = 0
  readonly #chunks: AsyncIterator<Uint8Array>
  #held: Buffer = Buffer.alloc(0)

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]()
  }

  /** Shorter only at the end of the stream. */
  async peek(byteLength: number): Promise<Buffer> {
    const parts: Uint8Array[] = [this.#held]
    for (let total = this.#held.length; total < byteLength; ) {
      const { done, value } = await this.#chunks.next()
      if (done) break
      parts.push(value)
      total += value.length
    }
    if (parts.length > 1) this.#held = Buffer.concat(parts)
    return this.#held.subarray(0, byteLength)
  }

  async take(byteLength: number): Promise<Buffer> {
    if (byteLength < 0) throw new ParquetError('CORRUPT_METADATA', 'The file is damaged: a length is negative.')
    const bytes = await this.peek(byteLength)
    if (bytes.length < byteLength) throw new ParquetError('TRUNCATED', 'The file ends early. Copy or write it again.')
    this.#held = this.#held.subarray(byteLength)
    this.byteOffset += byteLength
    return bytes
  }

  async isAtEnd(): Promise<boolean> {
    return (await this.peek(1)).length === 0
  }

  async close(): Promise<void> {
    await this.#chunks.return?.()
  }
}
