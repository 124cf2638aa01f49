import { throwIfAborted } from '../support/abort.js'
import type { InTurn } from '../support/turns.js'
import { type ByteSource, type Costs, countRequest, type Requester } from './source.js'

export interface ByteRange {
  byteOffset: number
  byteLength: number
}

export interface Allocator {
  allocate(byteLength: number): Uint8Array
  release(bytes: Uint8Array): void
}

interface RangeRequest extends ByteRange {
  /** Called when the lease that asked ends. */
  onRelease: (() => void)[]
  resolve(bytes: Uint8Array): void
  reject(error: unknown): void
}

export function mergeRanges<Range extends ByteRange>(
  ranges: Range[],
  costs: Pick<Costs, 'mergeGap' | 'mergeLimit'>,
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
  readonly #inTurn: InTurn
  #requests: RangeRequest[] = []

  constructor(source: ByteSource, requester: Requester, allocator: Allocator, inTurn: InTurn) {
    this.#source = source
    this.#requester = requester
    this.#allocator = allocator
    this.#inTurn = inTurn
  }

  /** What `work` fetches is freed when it settles, so by then nothing may be using it. */
  async withLease<T>(work: (lease: Lease) => Promise<T>): Promise<T> {
    const onRelease: (() => void)[] = []
    const fetch = (byteOffset: number, byteLength: number): Promise<Uint8Array> => {
      const { whole } = this.#source
      if (whole) {
        countRequest(this.#requester, byteLength)
        return Promise.resolve(whole.subarray(byteOffset, byteOffset + byteLength))
      }
      // Node's queueMicrotask costs several times as much.
      if (this.#requests.length === 0) void Promise.resolve().then(() => this.#flush())
      return new Promise((resolve, reject) =>
        this.#requests.push({ byteOffset, byteLength, onRelease, resolve, reject }),
      )
    }
    try {
      return await work({ fetch, notes: new Map() })
    } finally {
      for (const release of onRelease) release()
    }
  }

  #flush(): void {
    const ranges = mergeRanges(this.#requests, this.#source.costs)
    this.#requests = []
    for (const range of ranges) {
      const read = (): Promise<void> => this.#read(range, range.parts)
      // Bytes in memory or in the system's cache are copied on this thread. Remote requests all start at once.
      const reading = this.#source.costs.isRemote ? read() : this.#inTurn(read)
      reading.catch(error => {
        for (const request of range.parts) request.reject(error)
      })
    }
  }

  async #read({ byteOffset, byteLength }: ByteRange, requests: RangeRequest[]): Promise<void> {
    throwIfAborted(this.#requester.signal)
    const bytes = this.#allocator.allocate(byteLength)
    let users = requests.length + 1
    const release = (): void => {
      if (--users === 0) this.#allocator.release(bytes)
    }
    for (const request of requests) request.onRelease.push(release)
    try {
      await this.#source.read(byteOffset, bytes, this.#requester)
      for (const request of requests) {
        const start = request.byteOffset - byteOffset
        request.resolve(bytes.subarray(start, start + request.byteLength))
      }
    } finally {
      release()
    }
  }
}
