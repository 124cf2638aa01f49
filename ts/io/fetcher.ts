import { throwIfAborted } from '../support/abort.js'
import { type ByteSource, type Costs, countRequest, type Requester } from './source.js'

export interface ByteRange {
  byteOffset: number
  byteLength: number
}

export interface Allocator {
  allocate(byteLength: number): Uint8Array
  release(bytes: Uint8Array): void
}

interface Wish extends ByteRange {
  /** What the lease that asked has to do when it ends. */
  duties: (() => void)[]
  resolve(bytes: Uint8Array): void
  reject(error: unknown): void
}

export function mergeRanges<Range extends ByteRange>(
  ranges: Range[],
  costs: Costs,
): (ByteRange & { parts: Range[] })[] {
  const merged: (ByteRange & { parts: Range[] })[] = []
  for (const range of ranges.toSorted((a, b) => a.byteOffset - b.byteOffset)) {
    const last = merged.at(-1)
    const spanned = last ? range.byteOffset + range.byteLength - last.byteOffset : 0
    const isNear = last && range.byteOffset - last.byteOffset <= last.byteLength + costs.mergeGap
    if (last && isNear && spanned <= Math.max(costs.mergeLimit, last.byteLength)) {
      last.byteLength = Math.max(last.byteLength, spanned)
      last.parts.push(range)
    } else merged.push({ byteOffset: range.byteOffset, byteLength: range.byteLength, parts: [range] })
  }
  return merged
}

/** Fetches for one piece of work, whose memory is freed together. */
export interface Lease {
  fetch(byteOffset: number, byteLength: number): Promise<Uint8Array>
  /** What each user has made of its bytes. A WeakMap with each user would slow every collection. */
  notes: Map<object, unknown>
}

/** Reads byte ranges. Those that are asked for together are merged into few requests. */
export class Fetcher {
  readonly #source: ByteSource
  readonly #requester: Requester
  readonly #allocator: Allocator
  #wishes: Wish[] = []

  constructor(source: ByteSource, requester: Requester, allocator: Allocator) {
    this.#source = source
    this.#requester = requester
    this.#allocator = allocator
  }

  /** The bytes at once, if the source has them in memory that nothing else writes to. */
  peek(byteOffset: number, byteLength: number): Uint8Array | undefined {
    const bytes = this.#source.whole?.subarray(byteOffset, byteOffset + byteLength)
    if (bytes) countRequest(this.#requester, byteLength)
    return bytes
  }

  /** What `work` fetches is freed when it settles, so by then nothing may be using it. */
  async withLease<T>(work: (lease: Lease) => Promise<T>): Promise<T> {
    const duties: (() => void)[] = []
    const fetch = (byteOffset: number, byteLength: number): Promise<Uint8Array> => {
      // Node's queueMicrotask costs several times as much.
      if (this.#wishes.length === 0) void Promise.resolve().then(() => this.#flush())
      return new Promise((resolve, reject) => this.#wishes.push({ byteOffset, byteLength, duties, resolve, reject }))
    }
    try {
      return await work({ fetch, notes: new Map() })
    } finally {
      for (const duty of duties) duty()
    }
  }

  #flush(): void {
    const ranges = mergeRanges(this.#wishes, this.#source.costs)
    this.#wishes = []
    for (const range of ranges) {
      this.#grant(range, range.parts).catch(error => {
        for (const wish of range.parts) wish.reject(error)
      })
    }
  }

  async #grant({ byteOffset, byteLength }: ByteRange, wishes: Wish[]): Promise<void> {
    throwIfAborted(this.#requester.signal)
    const bytes = this.#allocator.allocate(byteLength)
    let users = wishes.length + 1
    const leave = (): void => {
      if (--users === 0) this.#allocator.release(bytes)
    }
    for (const wish of wishes) wish.duties.push(leave)
    try {
      await this.#source.read(byteOffset, bytes, this.#requester)
      for (const wish of wishes) {
        const start = wish.byteOffset - byteOffset
        wish.resolve(bytes.subarray(start, start + wish.byteLength))
      }
    } finally {
      leave()
    }
  }
}
