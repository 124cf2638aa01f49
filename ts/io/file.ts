import { closeSync, constants, fstatSync, open, read, type Stats } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { messageOf, ParquetError } from '../errors.js'
import { inTurn } from '../turns.js'
import { type ByteSource, countRequest, LOCAL_COSTS, type Requester } from './source.js'

/** Reads what the system's cache holds, on the calling thread and without waiting. Returns how much that was. */
export type CachedRead = (descriptor: number, target: Uint8Array, byteOffset: number) => number

/** One system call reads less than 2 GiB. */
const MAX_READ = 2 ** 30
/** Up to here, a copy costs the event loop less than waking another thread and being woken by it. */
const MAX_CACHED_READ = 2 ** 20
const MAX_READ_OUT_OF_TURN = 2 ** 16

const openAsync = promisify(open)
const readAsync = promisify(read)

function fileError(cause: unknown, source: string): ParquetError {
  if (cause instanceof ParquetError) return cause
  const { code } = cause as NodeJS.ErrnoException
  // A URL without its scheme ends up here, and its password or query must not reach a log.
  const withoutSecrets = source.replace(/^[^/:@]+:[^/@]*@/, '').replace(/\?.*=.*/s, '')
  if (withoutSecrets !== source) {
    return new ParquetError('NOT_FOUND', 'No such file can be read. If this is a URL, start it with https://.', {
      source: withoutSecrets,
    })
  }
  if (code === 'ENOENT' || code === 'ENOTDIR')
    return new ParquetError('NOT_FOUND', 'There is no such file.', { source, cause })
  return new ParquetError('IO', `The file could not be read: ${messageOf(cause)}`, { source, cause })
}

const fileChanged = (): ParquetError =>
  new ParquetError('SOURCE_CHANGED', 'The file changed while it was open. Open it again.')

class FileSource implements ByteSource {
  readonly name: string
  readonly byteLength: number
  readonly costs = LOCAL_COSTS
  readonly #descriptor: number
  readonly #modified: number
  readonly #readCached: CachedRead
  /** The descriptor's number may be given to another file once it is closed, so it outlives every read. */
  #readCount = 0
  #closing: Promise<void> | undefined
  #onIdle: (() => void) | undefined

  constructor(name: string, descriptor: number, opened: Stats, readCached: CachedRead) {
    this.name = name
    this.byteLength = opened.size
    this.#descriptor = descriptor
    this.#modified = opened.mtimeMs
    this.#readCached = readCached
  }

  async read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void> {
    if (this.#closing) throw new ParquetError('CLOSED', 'The file has been closed.')
    this.#readCount++
    try {
      const { length } = target
      const readCached = (): number => this.#readCached(this.#descriptor, target, byteOffset)
      let filled =
        length <= MAX_READ_OUT_OF_TURN ? readCached() : length <= MAX_CACHED_READ ? await inTurn(readCached) : 0
      while (filled < length) {
        const { bytesRead } = await readAsync(
          this.#descriptor,
          target,
          filled,
          Math.min(length - filled, MAX_READ),
          byteOffset + filled,
        )
        if (bytesRead === 0) throw fileChanged()
        filled += bytesRead
      }
      countRequest(requester, length)
    } catch (error) {
      throw fileError(error, this.name)
    } finally {
      if (--this.#readCount === 0) this.#onIdle?.()
    }
  }

  /** A file that is renamed over stays whole behind our descriptor; one that is rewritten in place does not. */
  checkUnchanged(): void {
    if (this.#closing) return
    const { size, mtimeMs } = fstatSync(this.#descriptor)
    if (size !== this.byteLength || mtimeMs !== this.#modified) throw fileChanged()
  }

  close(): Promise<void> {
    this.#closing ??= new Promise<void>(resolve => {
      this.#onIdle = resolve
      if (this.#readCount === 0) resolve()
    }).then(() => closeSync(this.#descriptor))
    return this.#closing
  }
}

export function toPath(location: string | URL): string {
  try {
    return typeof location === 'string' ? location : fileURLToPath(location)
  } catch (cause) {
    throw new ParquetError('INVALID_ARGUMENT', `The URL names no file here: ${messageOf(cause)}.`, { cause })
  }
}

export async function openFile(location: string | URL, readCached: CachedRead): Promise<ByteSource> {
  let descriptor: number | undefined
  try {
    const path = toPath(location)
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    descriptor = await openAsync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    const stats = fstatSync(descriptor)
    if (stats.isFile()) return new FileSource(path, descriptor, stats, readCached)
    const reason = stats.isDirectory()
      ? 'This is a folder. Name a Parquet file in it.'
      : 'This is a pipe or a device, and Parquet is read from its end. Save it to a file, or pass its bytes.'
    throw new ParquetError('INVALID_ARGUMENT', reason, { source: path })
  } catch (error) {
    if (descriptor !== undefined) closeSync(descriptor)
    throw fileError(error, String(location))
  }
}
