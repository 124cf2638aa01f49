import { closeSync, constants, fstatSync, open, openSync, read, type Stats } from 'node:fs'
import { sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { messageOf, ParquetError } from '../support/errors.js'
import type { TailReader } from './file-tails.js'
import { retrying } from './in-use.js'
import { type ByteSource, countRequest, type Descriptor, LOCAL_COSTS, type Requester } from './source.js'

/** The addon's ways to a file. The first two give what the system's caches can answer without waiting for a disk. */
export interface CachedAccess {
  /** Whether the path can be opened so. */
  hasPath(path: string): boolean
  /** Returns how much it could read. */
  read(descriptor: Descriptor, target: Uint8Array, byteOffset: number): number
  readTail: TailReader
}

/** Tells two files of one name apart. */
export const versionOf = ({ size, mtimeMs }: Pick<Stats, 'size' | 'mtimeMs'>): string => `${size} ${mtimeMs}`

/** One system call reads less than 2 GiB. */
const MAX_READ = 2 ** 30
/** Up to here, a copy costs the event loop less than waking another thread and being woken by it. */
const MAX_CACHED_READ = 2 ** 20

/** A drive, a server, or the `\\?\` of a long path. */
const WINDOWS_ROOT = /^([a-z]:[\\/]|\\\\)/i

const openAsync = retrying(promisify(open))
const readAsync = promisify(read)

export function fileError(cause: unknown, source: string): ParquetError {
  if (cause instanceof ParquetError) return cause
  const { code } = cause as NodeJS.ErrnoException
  // A URL without its scheme ends up here, and its password or query must not reach a log.
  const withoutSecrets = source.replace(/^[^/:@]+:[^/@]*@/, '').replace(/\?.*=.*/s, '')
  if (withoutSecrets !== source && !WINDOWS_ROOT.test(source)) {
    return new ParquetError('NOT_FOUND', 'No such file can be read. If this is a URL, start it with https://.', {
      source: withoutSecrets,
    })
  }
  if (code === 'ENOENT' || code === 'ENOTDIR')
    return new ParquetError('NOT_FOUND', 'There is no such file.', { source, cause })
  const reason = code === 'EBUSY' ? 'Another program has the file open' : 'The file could not be read'
  return new ParquetError('IO', `${reason}: ${messageOf(cause)}`, { source, cause })
}

export const fileChanged = (): ParquetError =>
  new ParquetError('SOURCE_CHANGED', 'The file changed while it was open. Open it again.')

class FileSource implements ByteSource {
  readonly name: string
  readonly byteLength: number
  readonly version: string
  /** In milliseconds since 1970. */
  readonly modified: number
  readonly costs = LOCAL_COSTS
  readonly #descriptor: Descriptor
  readonly #cached: CachedAccess
  /** The descriptor's number may be given to another file once it is closed, so it outlives every read. */
  #readCount = 0
  #closing: Promise<void> | undefined
  #onIdle: (() => void) | undefined

  constructor(name: string, descriptor: number, opened: Stats, cached: CachedAccess) {
    this.name = name
    this.byteLength = opened.size
    this.#descriptor = { number: descriptor, device: opened.dev, inode: opened.ino }
    this.modified = opened.mtimeMs
    this.#cached = cached
    this.version = versionOf(opened)
  }

  async read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void> {
    this.#beginRead()
    try {
      const { length } = target
      let filled = length <= MAX_CACHED_READ ? this.#cached.read(this.#descriptor, target, byteOffset) : 0
      while (filled < length) {
        const { bytesRead } = await readAsync(
          this.#descriptor.number,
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
      this.#endRead()
    }
  }

  async withDescriptor<T>(use: (descriptor: Descriptor) => Promise<T>): Promise<T> {
    this.#beginRead()
    try {
      return await use(this.#descriptor)
    } finally {
      this.#endRead()
    }
  }

  #beginRead(): void {
    if (this.#closing) throw new ParquetError('CLOSED', 'The file has been closed.')
    this.#readCount++
  }

  #endRead(): void {
    if (--this.#readCount === 0) this.#onIdle?.()
  }

  /** A file that is renamed over stays whole behind our descriptor; one that is rewritten in place does not. */
  checkUnchanged(): void {
    if (this.#closing) return
    const { size, mtimeMs } = fstatSync(this.#descriptor.number)
    if (size !== this.byteLength || mtimeMs !== this.modified) throw fileChanged()
  }

  close(): Promise<void> {
    this.#closing ??= new Promise<void>(resolve => {
      this.#onIdle = resolve
      if (this.#readCount === 0) resolve()
    }).then(() => closeSync(this.#descriptor.number))
    return this.#closing
  }
}

/** With one separator at its end, which the root of a drive has already. */
export const asPrefix = (folder: string): string => (folder.endsWith(sep) ? folder : folder + sep)

export function toPath(location: string | URL): string {
  try {
    return typeof location === 'string' ? location : fileURLToPath(location)
  } catch (cause) {
    throw new ParquetError('INVALID_ARGUMENT', `The URL names no file here: ${messageOf(cause)}.`, { cause })
  }
}

export async function openFile(
  location: string | URL,
  cached: CachedAccess,
): Promise<ByteSource & { modified: number }> {
  let descriptor: number | undefined
  try {
    const path = toPath(location)
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    const flags = constants.O_RDONLY | constants.O_NONBLOCK
    descriptor = cached.hasPath(path) ? openSync(path, flags) : await openAsync(path, flags)
    const stats = fstatSync(descriptor)
    if (stats.isFile()) return new FileSource(path, descriptor, stats, cached)
    const reason = stats.isDirectory()
      ? 'This is a folder. Open it with openDataset, or name a Parquet file in it.'
      : 'This is a pipe or a device, and Parquet is read from its end. Save it to a file, or pass its bytes.'
    throw new ParquetError('INVALID_ARGUMENT', reason, { source: path })
  } catch (error) {
    if (descriptor !== undefined) closeSync(descriptor)
    throw fileError(error, String(location))
  }
}
