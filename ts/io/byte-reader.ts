import { joinBytes } from '../support/bytes.js'
import { ParquetError } from '../support/errors.js'

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>

/** Takes counted bytes from a stream, and holds no more than was asked for and one chunk. */
export class ByteReader {
  byteOffset = 0
  readonly #chunks: AsyncIterator<Uint8Array> | Iterator<Uint8Array>
  #held: Uint8Array = new Uint8Array(0)

  constructor(chunks: Chunks) {
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]()
  }

  /** Shorter only at the end of the stream. */
  async peek(byteLength: number): Promise<Uint8Array> {
    const parts = this.#held.length > 0 ? [this.#held] : []
    for (let total = this.#held.length; total < byteLength; ) {
      const { done, value } = await this.#chunks.next()
      if (done) break
      parts.push(value)
      total += value.length
    }
    this.#held = parts.length === 1 ? parts[0] : joinBytes(parts)
    return this.#held.subarray(0, byteLength)
  }

  async take(byteLength: number): Promise<Uint8Array> {
    if (byteLength < 0) throw new ParquetError('CORRUPT_METADATA', 'The file is damaged: a length is negative.')
    const bytes = await this.peek(byteLength)
    if (bytes.length < byteLength) throw new ParquetError('TRUNCATED', 'The file ends early. Copy or write it again.')
    this.#held = this.#held.subarray(byteLength)
    this.byteOffset += byteLength
    return bytes
  }

  async skip(byteLength: number): Promise<void> {
    const end = this.byteOffset + byteLength
    while (this.byteOffset !== end) await this.take(Math.min(end - this.byteOffset, this.#held.length || 1))
  }

  async isAtEnd(): Promise<boolean> {
    return (await this.peek(1)).length === 0
  }

  async close(): Promise<void> {
    await this.#chunks.return?.()
  }
}
