import { limitConcurrency } from '../support/concurrency.js'
import { ParquetError } from '../support/errors.js'
import { type CachedAccess, fileChanged, openFile, versionOf } from './file.js'
import type { FileTail } from './file-tails.js'
import { type ByteSource, countRequest, type Descriptor, LOCAL_COSTS, type Requester, TAIL_BYTES } from './source.js'

/** For all datasets together; well under the 256 descriptors that macOS gives a process. */
const inSlot = limitConcurrency(64)

async function openFirst([path, ...others]: string[], cached: CachedAccess): ReturnType<typeof openFile> {
  try {
    return await openFile(path, cached)
  } catch (error) {
    if (others.length === 0 || (error as ParquetError).code !== 'NOT_FOUND') throw error
    return openFirst(others, cached)
  }
}

type Use = (source: ByteSource) => Promise<unknown>

/** A file that holds its tail until `suspend()`, and a descriptor only during each other read. It may move along `paths`. */
class ReopenableFile implements ByteSource {
  readonly name: string | undefined
  readonly byteLength: number
  readonly costs = LOCAL_COSTS
  whole: Uint8Array | undefined
  readonly #paths: string[]
  readonly #mtimeMs: number
  readonly #cached: CachedAccess
  #tail: FileTail | undefined
  /** The reads that wait for the file to be opened again. */
  #next: { uses: Use[]; results: Promise<Promise<unknown>[]> } | undefined

  constructor(paths: string[], cached: CachedAccess, tail: FileTail, name = paths[0]) {
    this.name = name
    this.byteLength = tail.size
    if (tail.bytes.length === tail.size) this.whole = tail.bytes
    this.#paths = paths
    this.#mtimeMs = tail.mtimeMs
    this.#cached = cached
    this.#tail = tail
  }

  get version(): string {
    return versionOf({ size: this.byteLength, mtimeMs: this.#mtimeMs })
  }

  async read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void> {
    const tail = this.#tail?.bytes
    const start = tail ? byteOffset - (this.byteLength - tail.length) : -1
    if (!tail || start < 0) return this.#whileOpen(source => source.read(byteOffset, target, requester))
    if (start + target.length > tail.length) throw fileChanged()
    target.set(tail.subarray(start, start + target.length))
    countRequest(requester, target.length)
  }

  withDescriptor<T>(use: (descriptor: Descriptor) => Promise<T>): Promise<T> {
    return this.#whileOpen(source => (source as Required<ByteSource>).withDescriptor(use))
  }

  suspend(): Promise<void> {
    this.#tail?.release?.()
    return this.close()
  }

  /** It leaves the tail to the garbage collector, since a footer may point into it. */
  async close(): Promise<void> {
    this.#tail = undefined
    this.whole = undefined
  }

  /** Reads that are asked for together, such as those of a row group's columns, share one opening. */
  #whileOpen<T>(use: (source: ByteSource) => Promise<T>): Promise<T> {
    if (!this.#next) {
      const uses: Use[] = []
      this.#next = { uses, results: inSlot(() => this.#openAgain(uses)) }
    }
    const index = this.#next.uses.push(use) - 1
    return this.#next.results.then(results => results[index] as Promise<T>)
  }

  /** Resolves once all of `uses` have settled. */
  async #openAgain(uses: Use[]): Promise<Promise<unknown>[]> {
    const source = await openFirst(this.#paths, this.#cached)
      .catch(error => {
        if (error.code !== 'NOT_FOUND') throw error
        throw new ParquetError('SOURCE_CHANGED', 'The file has gone, perhaps by a compaction. Open the dataset again.')
      })
      .finally(() => {
        this.#next = undefined
      })
    try {
      if (source.version !== this.version) throw fileChanged()
      const results = uses.map(async use => use(source))
      await Promise.allSettled(results)
      source.checkUnchanged?.()
      return results
    } finally {
      await source.close()
    }
  }
}

/** Only if the file is reached by no link, and the addon can tell. */
export async function openIfPlain(path: string, cached: CachedAccess): Promise<ByteSource | undefined> {
  const tail = await cached.readTail(path, false)
  return tail && new ReopenableFile([path], cached, tail)
}

/** Without the addon, or for a file that it did not read. */
async function openByDescriptor(paths: string[], cached: CachedAccess): Promise<ByteSource> {
  const source = await openFirst(paths, cached)
  try {
    const { byteLength: size, modified: mtimeMs, name } = source
    const bytes = new Uint8Array(Math.min(size, TAIL_BYTES))
    // The tail is counted when it is used.
    await source.read(size - bytes.length, bytes, { signal: undefined, traffic: { bytesRead: 0, requests: 0 } })
    source.checkUnchanged?.()
    return new ReopenableFile(paths, cached, { bytes, size, mtimeMs, release: undefined }, name)
  } finally {
    await source.close()
  }
}

export async function openReopenable(paths: string[], cached: CachedAccess): Promise<ByteSource> {
  const tail = await cached.readTail(paths[0], true)
  return tail ? new ReopenableFile(paths, cached, tail) : inSlot(() => openByDescriptor(paths, cached))
}
