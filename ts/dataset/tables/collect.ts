// From a list of files to something that can be scanned.
import type { Field } from '../../format/fields.js'
import type { Leaf } from '../../format/schema.js'
import { bytesSource } from '../../io/memory.js'
import type { ByteSource, Requester } from '../../io/source.js'
import type { Summary } from '../../plan/bounds.js'
import type { Test } from '../../plan/condition.js'
import type { Filter } from '../../plan/filter.js'
import { collectTable, streamBatches } from '../../read/api/results.js'
import type { OpenFile } from '../../read/file/context.js'
import { loadFooter } from '../../read/file/load-footer.js'
import { withFooter } from '../../read/file/open.js'
import type { BatchOptions, ReadOptions, ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { scannableFile } from '../../read/scan/parts.js'
import { placed } from '../../support/errors.js'
import type { Table } from '../../table/table.js'
import { type Member, shareAmongFiles } from '../list/member.js'
import type { PartitionText } from '../list/partitions.js'
import { Collection } from '../scan/collection.js'
import type { FileList, TableFile } from './format.js'
import type { TableStorage } from './storage/storage.js'

const NO_FOLDERS: PartitionText = []

/** A class, so that a file which is ruled out costs one small object. */
class TableMember implements Member {
  readonly partition = NO_FOLDERS
  readonly stated: TableFile
  readonly loadDeletedRows: Member['loadDeletedRows']
  readonly #storage: TableStorage

  constructor(storage: TableStorage, file: TableFile) {
    this.#storage = storage
    this.stated = file
    this.loadDeletedRows = file.loadDeletedRows?.bind(file)
  }

  get name(): string {
    return this.#storage.nameOf(this.stated.path)
  }

  get location(): string | undefined {
    return this.stated.loadBytes ? undefined : this.#storage.addressOf(this.stated.path).location
  }

  get isForeign(): boolean {
    return !this.stated.loadBytes && this.#storage.addressOf(this.stated.path).isForeign
  }

  get constants(): Member['constants'] {
    return this.stated.constants
  }

  open(requester: Requester): Promise<ByteSource> {
    const { stated } = this
    return (
      stated.loadBytes?.(requester).then(bytesSource) ?? this.#storage.open(stated.path, stated.byteLength, requester)
    )
  }

  boundsOf(leaf: Leaf): Summary | undefined {
    return this.stated.boundsOf?.(leaf)
  }

  checkStored(fields: Field[]): void {
    this.stated.checkStored?.(fields)
  }

  mayPass(test: Test): boolean {
    return this.stated.mayPass?.(test) ?? true
  }
}

export function collectionOf(storage: TableStorage, list: FileList, closed: AbortSignal, filter?: Filter): Collection {
  const { fields, files, matchBy, nameMapping, defaults, storedFields } = list
  const { limits, decryption } = storage.options
  storage.checkEntries(files.length)
  return new Collection(
    storage.name,
    files.map(file => new TableMember(storage, file)),
    { fields, keys: [], clashes: new Map(), matchBy, nameMapping, defaults, storedFields },
    shareAmongFiles(limits, closed, decryption),
    filter,
  )
}

/** How the user wants work done, and nothing of which rows or which forms of values. */
function readingOptions({ options }: TableStorage, own: ReadOptions, { signal }: Requester): ResolvedOptions {
  const { backend, threads, limits, decryption } = options
  return { backend, threads, decryption, signal, ...own, limits: { ...limits, ...own.limits } }
}

/** For a format's own use: the rows of some files, in order, with columns of its choice, such as the keys of a delete. */
export function readFiles(
  storage: TableStorage,
  list: FileList,
  options: ReadOptions = {},
  requester = storage.requester,
): Promise<Table> {
  const collection = collectionOf(storage, list, new AbortController().signal)
  return collectTable(collection, readingOptions(storage, options, requester), emptyStats())
}

/** For a format's own use: one Parquet file as it is stored, such as a checkpoint. `choose` sees its footer first. */
export async function* readBatches(
  storage: TableStorage,
  { path, byteLength }: Pick<TableFile, 'path' | 'byteLength'>,
  choose: (footer: OpenFile['footer']) => BatchOptions = () => ({}),
  requester = storage.requester,
): AsyncGenerator<Table> {
  const source = await storage.open(path, byteLength, requester)
  try {
    const footer = await loadFooter(source, requester, storage.options)
    const options = readingOptions(storage, choose(footer), requester)
    yield* streamBatches(scannableFile(withFooter(source, footer, options)), options)
  } catch (error) {
    throw placed(error, { source: storage.nameOf(path) })
  } finally {
    await source.close()
  }
}
