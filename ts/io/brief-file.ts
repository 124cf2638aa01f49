import { ParquetError } from '../errors.js'
import { limitConcurrency, type Soon } from '../promises.js'
import { type CachedAccess, fileChanged, openFile, versionOf } from './file.js'
import { type ByteSource, countRequest, LOCAL_COSTS, type Requester, TAIL_BYTES } from './source.js'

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

/** A file that holds a descriptor until `rest()`, and afterwards only during each read. It may move along `paths`. */
class BriefFile implements ByteSource {
  readonly name: string | undefined
  readonly byteLength: number
  readonly version: string | undefined
  readonly costs = LOCAL_COSTS
  whole: Uint8Array | undefined
  readonly #paths: string[]
  readonly #cached: CachedAccess
  #held: ByteSource | undefined

  constructor(paths: string[], cached: CachedAccess, opened: ByteSource | [bytes: Uint8Array, mtimeMs: number]) {
    this.#paths = paths
    this.#cached = cached
    if (Array.isArray(opened)) {
      this.name = paths[0]
      this.whole = opened[0]
      this.byteLength = opened[0].length
      this.version = versionOf({ size: this.byteLength, mtimeMs: opened[1] })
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

  withDescriptor<T>(use: (descriptor: number) => Soon<T>): Soon<T> {
    return this.#whileOpen(source => (source as Required<ByteSource>).withDescriptor(use))
  }

  async rest(dropsWhole: boolean): Promise<void> {
    const source = this.#held
    this.#held = undefined
    if (dropsWhole) this.whole = undefined
    await source?.close()
  }

  close(): Promise<void> {
    return this.rest(true)
  }

  #whileOpen<T>(use: (source: ByteSource) => Soon<T>): Soon<T> {
    return this.#held ? use(this.#held) : inSlot(() => this.#openAgain(use))
  }

  async #openAgain<T>(use: (source: ByteSource) => Soon<T>): Promise<T> {
    const source = await openFirst(this.#paths, this.#cached).catch(error => {
      if (error.code !== 'NOT_FOUND') throw error
      throw new ParquetError('SOURCE_CHANGED', 'The file has gone, perhaps by a compaction. Open the dataset again.')
    })
    try {
      if (source.version !== this.version) throw fileChanged()
      const result = await use(source)
      source.checkUnchanged?.()
      return result
    } finally {
      await source.close()
    }
  }
}

export async function openBriefly(paths: string[], cached: CachedAccess): Promise<ByteSource> {
  return new BriefFile(paths, cached, cached.readFile(paths[0], TAIL_BYTES) ?? (await openFirst(paths, cached)))
}
