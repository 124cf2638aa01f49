// Query jobs and their results as messages.
import { type MessageCall, Reply, Request } from './messages.js'
import type { Groups, Pieces, QueryKernels, Vector } from './query-contract.js'

const Kernel = { GATHER: 0, GROUP: 1, SORT: 2, SEARCH: 3 } as const

class QueryRequest extends Request {
  vector({ count, order, width, bytes, offsets, indices, validity }: Vector): this {
    this.words(count, order, width, indices?.BYTES_PER_ELEMENT ?? 0)
    return this.buffer(bytes).buffer(offsets).buffer(indices).buffer(validity)
  }

  pieces(pieces: Pieces): this {
    return this.list(pieces, piece => this.vector(piece))
  }
}

class QueryReply extends Reply {
  vector(): Vector {
    const [count, order, width] = [this.word(), this.word(), this.word()]
    const [bytes, offsets] = [this.buffer(Uint8Array) as Uint8Array, this.buffer(Int32Array)]
    return { count, order, width, bytes, offsets, indices: this.buffer(Uint32Array), validity: this.buffer(Uint8Array) }
  }
}

export function kernelsBehind(call: MessageCall): QueryKernels {
  const send = async (request: Request): Promise<QueryReply> => new QueryReply(await call(request.finish()))
  return {
    async gather({ pieces, rows }) {
      return (await send(new QueryRequest().words(Kernel.GATHER).pieces(pieces).buffer(rows))).vector()
    },
    async group({ rowCounts, keys, values, mostUnsplit }) {
      const request = new QueryRequest().words(Kernel.GROUP, mostUnsplit)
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
      const request = new QueryRequest().words(Kernel.SORT, rowCount, limit)
      request.list(keys, ({ descending, nullsFirst, pieces }) => request.words(descending, nullsFirst).pieces(pieces))
      return (await send(request)).buffer(Uint32Array) as Uint32Array
    },
    async search({ vector, part, isAtEnd }) {
      const request = new QueryRequest().words(Kernel.SEARCH, isAtEnd).vector(vector).buffer(part)
      return (await send(request)).buffer(Uint8Array) as Uint8Array
    },
  }
}
