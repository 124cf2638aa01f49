const MAX_KEPT_BYTES = 2 ** 22

/** Memory that is used again and again, since fresh memory costs as much as decoding. Jobs never overlap. */
export class Scratch {
  #buffer = new ArrayBuffer(0)

  /** With any content, and good until the next call. */
  bytes(count: number): Uint8Array {
    if (count > MAX_KEPT_BYTES) return new Uint8Array(count)
    if (count > this.#buffer.byteLength) this.#buffer = new ArrayBuffer(Math.min(2 * count, MAX_KEPT_BYTES))
    return new Uint8Array(this.#buffer, 0, count)
  }

  words(count: number): Uint32Array {
    return new Uint32Array(this.bytes(4 * count).buffer, 0, count)
  }
}
