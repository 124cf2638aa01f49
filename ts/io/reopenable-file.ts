import { limitConcurrency } from '../support/concurrency.js'
import { ParquetError } from '../support/errors.js'
import { type CachedAccess, fileChanged, openFile, versionOf } from './file.js'
import { type ByteSource, countRequest, type Descriptor, LOCAL_COSTS, type Requester, TAIL_BYTES } from './source.js'

/** For all datasets together; well under the 256 descriptors that macOS gives a process. */
const inSlot = limitConcurrency(64)

async function openFirst([path, ...others]: string[], cached: CachedAccess): Promise<ByteSource> {
  try {
    return await openFile(path, cached)
  } catch (error) {
    if (others.length === 0 || (error as ParquetError).code !== 'NOT_FOUND') throw error
    return openFirst(others, cached)
  }
}

type Use = (source: ByteSource) => Promise<unknown>

interface SmallFile {
  bytes: Uint8Array
  mtimeMs: number
}

/** A file that holds a descriptor until `suspend()`, and afterwards only during each read. It may move along `paths`. */
class ReopenableFile implements ByteSource {
  readonly name: string | undefined
  readonly byteLength: number
  readonly version: string | undefined
  readonly costs = LOCAL_COSTS
  whole: Uint8Array | undefined
  readonly #paths: string[]
  readonly #cached: CachedAccess
  #held: ByteSource | undefined
  /** The reads that wait for the file to be opened again. */
  #next: { uses: Use[]; results: Promise<Promise<unknown>[]> } | undefined

  constructor(paths: string[], cached: CachedAccess, opened: ByteSource | SmallFile) {
    this.#paths = paths
    this.#cached = cached
    if ('bytes' in opened) {
      this.name = paths[0]
      this.whole = opened.bytes
      this.byteLength = opened.bytes.length
      this.version = versionOf({ size: this.byteLength, mtimeMs: opened.mtimeMs })
    } else {
      this.name = opened.name
      this.#held = opened
      this.byteLength = opened.byteLength
      this.version = opened.version
    }
  }

  async read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void> {
    if (!this.whole) return this.#whileOpen(source => source.read(byteOffset, target, requester))
    if (byteOffset + target.length > this.byteLength) throw fileChanged()
    target.set(this.whole.subarray(byteOffset, byteOffset + target.length))
    countRequest(requester, target.length)
  }

  withDescriptor<T>(use: (descriptor: Descriptor) => Promise<T>): Promise<T> {
    return this.#whileOpen(source => (source as Required<ByteSource>).withDescriptor(use))
  }

  async suspend(): Promise<void> {
    const source = this.#held
    this.#held = undefined
    this.whole = undefined
    await source?.close()
  }

  close(): Promise<void> {
    return this.suspend()
  }

  /** Reads that are asked for together, such as those of a row group's columns, share one opening. */
  #whileOpen<T>(use: (source: ByteSource) => Promise<T>): Promise<T> {
    if (this.#held) return use(this.#held)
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

/** Small files share buffers, since the collector pays for each. */
const SLAB_BYTES = 8 * TAIL_BYTES
let slab: Uint8Array = new Uint8Array(0)

function readSmallFile(path: string, cached: CachedAccess, followsLinks = true): SmallFile | undefined {
  if (slab.length < TAIL_BYTES) slab = new Uint8Array(Buffer.allocUnsafeSlow(SLAB_BYTES).buffer)
  const found = cached.readFile(path, slab.subarray(0, TAIL_BYTES), followsLinks)
  if (!found) return undefined
  const bytes = slab.subarray(0, found[0])
  slab = slab.subarray(bytes.length)
  return { bytes, mtimeMs: found[1] }
}

/** Only if the file is small, in the system's cache, and reached by no link. */
export function openIfPlain(path: string, cached: CachedAccess): ByteSource | undefined {
  const small = readSmallFile(path, cached, false)
  return small && new ReopenableFile([path], cached, small)
}

export async function openReopenable(paths: string[], cached: CachedAccess): Promise<ByteSource> {
  return new ReopenableFile(paths, cached, readSmallFile(paths[0], cached) ?? (await openFirst(paths, cached)))
}
