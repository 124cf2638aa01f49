// A table at one version: what is left of its actions once they are reconciled.
import { isPlainObject } from '../../../support/validate.js'
import { below, canonical, isAbsolute, isPlainPath, unescapePath } from '../storage/paths.js'
import type { TableStorage } from '../storage/storage.js'
import type {
  Action,
  AddFile,
  CommitInfo,
  DomainMetadata,
  Metadata,
  Protocol,
  RemoveFile,
  SetTransaction,
} from './actions.js'

export function deletionVectorId({ deletionVector: vector }: AddFile | RemoveFile): string {
  return vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : ''
}

export class TableState {
  /** -1 before the first commit. */
  version = -1
  /** `loadState` sees to it that both are set. */
  protocol!: Protocol
  metadata!: Metadata
  /** The live files by `keyOf`, in the order in which they were added. */
  readonly files = new Map<string, AddFile>()
  /** By `logicalKeyOf`. Expired ones too. */
  readonly tombstones = new Map<string, RemoveFile>()
  readonly transactions = new Map<string, SetTransaction>()
  /** Without those that were removed. */
  readonly domains = new Map<string, DomainMetadata>()
  /** Of the checkpoint that the replay began with. */
  checkpointVersion: number | undefined
  /** The last file of the log that was applied, and of a commit what it says of itself and when it was stored. */
  last: { path: string; commitInfo?: CommitInfo; modified?: number } = { path: '' }
  readonly #storage: TableStorage

  constructor(storage: TableStorage) {
    this.#storage = storage
  }

  /** The same for every spelling of a file's path. It is unescaped, and not checked. */
  keyOf({ path }: { path: string }): string {
    if (typeof path !== 'string') throw this.#storage.damaged('an action on a file has no path', this.last.path)
    const plain = path.includes('%') ? unescapePath(path) : path
    if (isPlainPath(plain)) return plain
    const { name } = this.#storage
    const location = canonical(isAbsolute(plain) ? plain : `${name}/${plain}`)
    return below(name, location) ?? location
  }

  logicalKeyOf(action: AddFile | RemoveFile): string {
    return `${this.keyOf(action)}\0${deletionVectorId(action)}`
  }

  /** In a checkpoint, a `remove` is only a tombstone. The caller sets `version`. */
  apply(actions: Iterable<Action>, isCheckpoint = false): void {
    for (const action of actions) {
      const { add, remove, protocol, metaData, txn, domainMetadata, commitInfo } = action
      if (add) this.#add(add)
      if (remove) this.#remove(remove, isCheckpoint)
      if (protocol) this.protocol = protocol
      if (metaData) this.metadata = { ...metaData, configuration: metaData.configuration ?? {} }
      if (txn) this.transactions.set(txn.appId, txn)
      if (domainMetadata?.removed) this.domains.delete(domainMetadata.domain)
      else if (domainMetadata) this.domains.set(domainMetadata.domain, domainMetadata)
      if (isPlainObject(commitInfo)) this.last.commitInfo = commitInfo
    }
    this.#storage.checkEntries(this.files.size + this.tombstones.size + this.transactions.size + this.domains.size)
  }

  #add(add: AddFile): void {
    this.files.set(this.keyOf(add), add)
    if (this.tombstones.size > 0) this.tombstones.delete(this.logicalKeyOf(add))
  }

  #remove(remove: RemoveFile, isCheckpoint: boolean): void {
    const key = this.keyOf(remove)
    const live = this.files.get(key)
    // The same commit may have added the file again, with another deletion vector.
    const isLive = live && deletionVectorId(live) === deletionVectorId(remove)
    if (isLive && isCheckpoint) return
    if (isLive) this.files.delete(key)
    this.tombstones.set(this.logicalKeyOf(remove), remove)
  }
}
