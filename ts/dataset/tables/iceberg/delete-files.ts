// What the two kinds of Parquet delete files share.
import type { Long } from '../../../avro/decoder.js'
import type { Requester } from '../../../io/source.js'
import { limitConcurrency } from '../../../support/concurrency.js'
import { settleAll } from '../../../support/promises.js'
import type { TableFile } from '../format.js'
import type { Entry } from './manifests.js'
import type { PathResolver } from './metadata.js'

const CONCURRENT_FILES = 16

export const plainFile = ({ file }: Entry, resolve: PathResolver): TableFile => ({
  path: resolve(file.file_path),
  byteLength: file.file_size_in_bytes,
})

/**
 * Delete files that apply to the same data files. They are read into one index, so that the work grows with the sum of
 * data files and delete files, and not with their product.
 */
export abstract class DeleteFiles<Index> {
  /** The highest sequence number among them. */
  newest: Long = -1
  readonly #entries: Entry[] = []
  /** An index lasts as long as the read that needed it, and no read waits for one that another may abort. */
  readonly #indexes = new WeakMap<Requester, Promise<Index>>()

  add(entry: Entry): void {
    this.#entries.push(entry)
    if (entry.sequenceNumber > this.newest) this.newest = entry.sequenceNumber
  }

  protected abstract emptyIndex(): Index
  protected abstract addToIndex(index: Index, entry: Entry, requester: Requester): Promise<void>

  protected indexFor(requester: Requester): Promise<Index> {
    const index = this.#indexes.get(requester) ?? this.#load(requester)
    this.#indexes.set(requester, index)
    return index
  }

  async #load(requester: Requester): Promise<Index> {
    const [index, inSlot] = [this.emptyIndex(), limitConcurrency(CONCURRENT_FILES)]
    await settleAll(this.#entries.map(entry => inSlot(() => this.addToIndex(index, entry, requester))))
    return index
  }
}
