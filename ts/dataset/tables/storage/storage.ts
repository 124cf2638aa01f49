// Where a table's files are, and the guard on the paths that its log names.
import { folders } from '#folders'
import { isUrl } from '../../../io/location.js'
import { isS3 } from '../../../io/s3/options.js'
import type { ByteSource, Requester } from '../../../io/source.js'
import type { ResolvedOptions } from '../../../read/file/options.js'
import { emptyStats } from '../../../read/file/stats.js'
import { throwIfAborted } from '../../../support/abort.js'
import { ParquetError, placed, quote } from '../../../support/errors.js'
import { checkLimit, overLimit } from '../../../support/limits.js'
import { pathOf } from '../../list/discover.js'
import { below, canonical, isAbsolute, isPlainPath, unescapePath } from './paths.js'
import type { FolderEntry, Place, SmallFile } from './place.js'

export type { FolderEntry, SmallFile }

export type StorageOptions = ResolvedOptions & { allowedLocations?: readonly (string | URL)[] }

/** The table's folder, or one that `allowedLocations` names. */
interface Root {
  /** Canonical, and without secrets. */
  name: string
  place: Place
  /** Whether it is on another server than the table, and so gets no headers. */
  isForeign: boolean
}

/** As the user wrote it, to an absolute path, an `s3://` text or a web address. */
async function addressOf(location: string | URL): Promise<string | URL> {
  const text = await pathOf(location)
  if (isS3(text)) return text.trimStart()
  if (folders && !isUrl(text)) return (await folders()).absolutePath(text)
  const base = globalThis.document?.baseURI ?? globalThis.location?.href
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined
  if (url && /^https?:$/.test(url.protocol)) return url
  throw new ParquetError('UNSUPPORTED', 'A table must be in a local folder, or at an s3://, https:// or http:// URL.')
}

const nameOf = (address: string | URL): string =>
  canonical(typeof address === 'string' ? address : address.origin + unescapePath(address.pathname))

function parentOf(address: string | URL): string | URL {
  if (typeof address === 'string') return address.slice(0, address.lastIndexOf('/'))
  return Object.assign(new URL(address), { pathname: parentOf(address.pathname) })
}

const serverOf = (address: string | URL): string =>
  typeof address === 'string' ? (isS3(address) ? 's3' : '') : address.origin

async function placeAt(address: string | URL, options: StorageOptions, localRoots: string[]): Promise<Place> {
  if (typeof address !== 'string') return (await import('./web.js')).webPlace(address, options)
  if (isS3(address) || !folders) return (await import('./s3.js')).s3Place(address, options)
  return (await (await folders()).loadLocalPlace()).localPlace(address, localRoots)
}

/**
 * Every `path` is unescaped, and starts at the table's folder or is what `resolve` gave. Each method checks it again.
 * Where `requester` is left out, the work is for the call that opened the table. `loadDeletedRows` must pass its own.
 */
export class TableStorage {
  /** The table's location, without secrets. */
  readonly name: string
  /** False over HTTP. */
  readonly canList: boolean
  readonly options: StorageOptions
  readonly requester: Requester
  readonly #roots: Root[]
  readonly #bytesRead = new WeakMap<Requester, number>()

  private constructor(roots: Root[], options: StorageOptions) {
    this.name = roots[0].name
    this.canList = !!roots[0].place.list
    this.options = options
    this.requester = { signal: options.signal, traffic: emptyStats() }
    this.#roots = roots
  }

  /** The table is at `location`, or so many folders above it. Makes no request. */
  static async at(location: string | URL, options: StorageOptions, stepsUp = 0): Promise<TableStorage> {
    const addresses = await Promise.all([location, ...(options.allowedLocations ?? [])].map(addressOf))
    for (let step = 0; step < stepsUp; step++) addresses[0] = parentOf(addresses[0])
    const localRoots = addresses.filter(address => serverOf(address) === '') as string[]
    const roots = addresses.map(async address => {
      const isForeign = serverOf(address) !== serverOf(addresses[0])
      const own = isForeign ? { ...options, headers: undefined } : options
      return { name: nameOf(address), place: await placeAt(address, own, localRoots), isForeign }
    })
    return new TableStorage(await Promise.all(roots), options)
  }

  /** The same places for another call, which has its own signal and its own count of bytes. */
  withSignal(signal: AbortSignal | undefined): TableStorage {
    return new TableStorage(this.#roots, { ...this.options, signal })
  }

  /**
   * From a path or location in a log to a path from the table's folder, or to a location in a place that is allowed.
   * All else is refused. What lies under `recordedRoot`, where the log says that the table is, is read from where it is now.
   */
  resolve(path: unknown, recordedRoot?: string): string {
    if (typeof path !== 'string') throw this.damaged('a path is not text')
    if (isPlainPath(path)) return path
    const location = canonical(isAbsolute(path) ? path : `${this.name}/${path}`)
    const moved = recordedRoot === undefined ? undefined : below(canonical(recordedRoot), location)
    for (const [index, { name }] of this.#roots.entries()) {
      const rest = moved ?? below(name, location)
      if (rest !== undefined && isPlainPath(rest)) return index === 0 ? rest : location
    }
    const shown = quote(path.replace(/(?<=:\/\/)[^/]*@(?=[^/]*\/)|\?.*/gs, ''))
    const reason = `The path ${shown} leads outside the table. If you trust the table, name that place in allowedLocations.`
    throw new ParquetError('CORRUPT_METADATA', reason, { source: this.name })
  }

  #find(path: string): [root: Root, rest: string] {
    const resolved = this.resolve(path)
    if (!isAbsolute(resolved)) return [this.#roots[0], resolved]
    const root = this.#roots.find(({ name }) => below(name, resolved) !== undefined) as Root
    return [root, below(root.name, resolved) as string]
  }

  /** For messages. `path` is resolved. */
  nameOf(path: string): string {
    return isAbsolute(path) ? path : `${this.name}/${path}`
  }

  /** How another process opens the file. */
  addressOf(path: string): { location: string; isForeign: boolean } {
    const [{ place, isForeign }, rest] = this.#find(path)
    return { location: place.locationOf(rest), isForeign }
  }

  /** For reading by ranges. Close it after use. A `byteLength` from the log may save a request. */
  async open(path: string, byteLength?: number, requester = this.requester): Promise<ByteSource> {
    const [{ place }, rest] = this.#find(path)
    return place.open(rest, requester, byteLength)
  }

  /** The whole of a file of the log, or undefined if it is absent. All that one requester reads counts toward `limits.logBytes`. */
  async readIfPresent(path: string, requester = this.requester): Promise<SmallFile | undefined> {
    const [{ place }, rest] = this.#find(path)
    throwIfAborted(requester.signal)
    return place
      .read(rest, requester, byteLength => this.countBytes(byteLength, requester))
      .catch(error => Promise.reject(placed(error, { source: this.nameOf(path) })))
  }

  /** Likewise, for a file that must exist. */
  async read(path: string, requester = this.requester): Promise<Uint8Array> {
    const file = await this.readIfPresent(path, requester)
    if (file) return file.bytes
    throw new ParquetError('NOT_FOUND', 'The table needs this file, but it is missing.', { source: this.nameOf(path) })
  }

  /** When a file was last changed, or undefined if it is absent. */
  async stat(path: string, requester = this.requester): ReturnType<Place['stat']> {
    const [{ place }, rest] = this.#find(path)
    throwIfAborted(requester.signal)
    return place.stat(rest, requester)
  }

  /**
   * What lies directly in a folder, hidden names too, in any order. `''` is the table's own, and one that does not exist
   * is empty. With `after`, only the names that sort after it. Refused unless `canList`.
   */
  async list(folder: string, after = '', requester = this.requester): Promise<FolderEntry[]> {
    const [{ place }, rest] = folder === '' ? [this.#roots[0], ''] : this.#find(folder)
    if (!place.list) {
      const reason = 'This table can be read only where folders can be listed, which HTTP cannot do.'
      throw new ParquetError('UNSUPPORTED', reason, { source: this.name })
    }
    const entries: FolderEntry[] = []
    for await (const page of place.list(rest, requester, after)) {
      throwIfAborted(requester.signal)
      for (const entry of page) if (entry.name > after) entries.push(entry)
      this.checkEntries(entries.length)
    }
    return entries
  }

  /** Adds to what counts toward `limits.logBytes`. Call it for what a compressed file of the log grows by. */
  countBytes(byteLength: number, requester = this.requester): void {
    const total = (this.#bytesRead.get(requester) ?? 0) + byteLength
    this.#bytesRead.set(requester, total)
    checkLimit(this.options.limits, 'logBytes', total, "The table's log has at least")
  }

  /** Call it with the number of files, commits or manifests that were met so far. */
  checkEntries(count: number): void {
    const { limits } = this.options
    if (count <= limits.logEntries) return
    const reason = overLimit(limits, 'logEntries', `The table's log has at least ${count} entries`)
    throw new ParquetError('LIMIT_EXCEEDED', reason, { source: this.name })
  }

  /** The error for a log that breaks its format. `what` completes "The table's log is damaged:". */
  damaged(what: string, path?: string): ParquetError {
    const source = path === undefined ? this.name : this.nameOf(path)
    return new ParquetError('CORRUPT_METADATA', `The table's log is damaged: ${what}.`, { source })
  }
}
