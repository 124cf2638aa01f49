// Query jobs and their results as lists of buffers, which is how they reach the addon and WebAssembly.
//
// The first buffer of a message holds 32-bit words, in the order in which the functions below write or read them. A word
// names another buffer by its position, and 0 stands for none.
import type { Groups, Pieces, QueryKernels, Vector } from './query-contract.js'

/** Gives the buffers of the reply, each with an ArrayBuffer of its own, or rejects with a KernelFault. */
export type QueryCall = (request: Uint8Array[]) => Promise<Uint8Array[]>

const Kernel = { GATHER: 0, GROUP: 1, SORT: 2, SEARCH: 3 } as const
const MAX_WORD = 2 ** 32 - 1

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength)

class Request {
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

  vector({ count, order, width, bytes, offsets, indices, validity }: Vector): this {
    this.words(count, order, width, indices?.BYTES_PER_ELEMENT ?? 0)
    return this.buffer(bytes).buffer(offsets).buffer(indices).buffer(validity)
  }

  list<T>(items: T[], write: (item: T) => unknown): this {
    this.words(items.length)
    for (const item of items) write(item)
    return this
  }

  pieces(pieces: Pieces): this {
    return this.list(pieces, piece => this.vector(piece))
  }

  finish(): Uint8Array[] {
    return [new Uint32Array(this.#words), ...this.#positions.keys()].map(bytesOf)
  }
}

class Reply {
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

  vector(): Vector {
    const [count, order, width] = [this.word(), this.word(), this.word()]
    const [bytes, offsets] = [this.buffer(Uint8Array) as Uint8Array, this.buffer(Int32Array)]
    return { count, order, width, bytes, offsets, indices: this.buffer(Uint32Array), validity: this.buffer(Uint8Array) }
  }
}

export function kernelsBehind(call: QueryCall): QueryKernels {
  const send = async (request: Request): Promise<Reply> => new Reply(await call(request.finish()))
  return {
    async gather({ pieces, rows }) {
      return (await send(new Request().words(Kernel.GATHER).pieces(pieces).buffer(rows))).vector()
    },
    async group({ rowCounts, keys, values, mostUnsplit }) {
      const request = new Request().words(Kernel.GROUP, mostUnsplit)
      request.list(rowCounts, count => request.words(count))
      request.list(keys, pieces => request.pieces(pieces))
      request.list(values, ({ reduction, pieces }) => request.words(reduction).pieces(pieces))
      const reply = await send(request)
      const vectors = (columns: unknown[]): Vector[] => columns.map(() => reply.vector())
      return Array.from(
        { length: reply.word() },
        (): Groups => ({ count: reply.word(), keys: vectors(keys), values: vectors(values) }),
      )
    },
    async sort({ rowCount, keys, limit }) {
      const request = new Request().words(Kernel.SORT, rowCount, limit)
      request.list(keys, ({ descending, nullsFirst, pieces }) => request.words(descending, nullsFirst).pieces(pieces))
      return (await send(request)).buffer(Uint32Array) as Uint32Array
    },
    async search({ vector, part, isAtEnd }) {
      const request = new Request().words(Kernel.SEARCH, isAtEnd).vector(vector).buffer(part)
      return (await send(request)).buffer(Uint8Array) as Uint8Array
    },
  }
}
