// Jobs and their results as lists of buffers, which is how they reach the addon and WebAssembly.
//
// The first buffer of a message holds 32-bit words, in the order in which they are written or read. A word names another
// buffer by its position, and 0 stands for none.
import { bytesOf } from '../support/bytes.js'

/** Gives the buffers of the reply, each with an ArrayBuffer of its own, or rejects with a KernelFault. */
export type MessageCall = (request: Uint8Array[]) => Promise<Uint8Array[]>

const MAX_WORD = 2 ** 32 - 1

export class Request {
  readonly #words: number[] = []
  /** A dictionary that several pieces share is sent once. */
  readonly #positions = new Map<ArrayBufferView, number>()

  words(...words: (number | boolean)[]): this {
    for (const word of words) this.#words.push(Math.min(Number(word), MAX_WORD))
    return this
  }

  buffer(view: ArrayBufferView | null): this {
    if (view && !this.#positions.has(view)) this.#positions.set(view, this.#positions.size + 1)
    return this.words(view ? (this.#positions.get(view) as number) : 0)
  }

  list<T>(items: T[], write: (item: T) => unknown): this {
    this.words(items.length)
    for (const item of items) write(item)
    return this
  }

  finish(): Uint8Array[] {
    return [new Uint32Array(this.#words), ...this.#positions.keys()].map(bytesOf)
  }
}

export class Reply {
  readonly #buffers: Uint8Array[]
  readonly #words: Uint32Array
  #next = 0

  constructor(buffers: Uint8Array[]) {
    this.#buffers = buffers
    this.#words = new Uint32Array(buffers[0].buffer)
  }

  word(): number {
    return this.#words[this.#next++]
  }

  buffer<T>(View: new (buffer: ArrayBuffer) => T): T | null {
    const position = this.word()
    return position === 0 ? null : new View(this.#buffers[position].buffer as ArrayBuffer)
  }
}
