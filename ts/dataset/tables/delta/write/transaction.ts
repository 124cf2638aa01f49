// New files lie in their final places from the start, since only the log makes them part of the table.
import type { Sink } from '../../../../io/sink.js'
import { loadFooter } from '../../../../read/file/load-footer.js'
import { limitConcurrency } from '../../../../support/concurrency.js'
import { ParquetError, placed } from '../../../../support/errors.js'
import { ignore, settleAll } from '../../../../support/promises.js'
import type { WrittenFile } from '../../../change/file-series.js'
import { isHidden, type Transaction } from '../../../list/store.js'
import type { AddFile } from '../actions.js'
import { LOG_FOLDER, listLog } from '../log-files.js'
import { isCheckpointDue, writeCheckpoint } from './checkpoint.js'
import { type Commit, Committer } from './commit.js'
import type { Definition } from './features.js'
import { uriOf } from './partitions.js'
import { statisticsWriter } from './statistics.js'
import { put } from './store/objects.js'
import type { OpenTable } from './table.js'

const CONCURRENT_FILES = 16
/** Until the first commit, a file with such a name tells everyone that the data files are a table's. */
const START_MARK = '.start.'

async function checkMayStart({ storage, objects }: OpenTable): Promise<void> {
  const isVisible = (path: string): boolean => !path.split('/').some(isHidden)
  for await (const { path } of objects.list(isVisible, storage.options.signal)) {
    if (!isVisible(path)) continue
    // A writer commits before it removes its mark, so in this order one of the two is seen.
    const isMarked = (await storage.list(LOG_FOLDER)).some(({ name }) => name.startsWith(START_MARK))
    if (isMarked || (await listLog(storage)).newest >= 0) return
    const reason =
      'This folder has files that are no part of a Delta table. Start the table in a new folder, and write these rows to it.'
    throw new ParquetError('UNSUPPORTED', reason)
  }
}

export class DeltaTransaction implements Pick<Transaction, 'create' | 'end'> {
  readonly #table: OpenTable
  readonly #inSlot = limitConcurrency(CONCURRENT_FILES)
  #uncommitted: string[] = []
  #mark: string | undefined

  private constructor(table: OpenTable) {
    this.#table = table
  }

  static async run<Result>(
    table: OpenTable,
    work: (transaction: DeltaTransaction) => Promise<Result>,
  ): Promise<Result> {
    const transaction = new DeltaTransaction(table)
    try {
      await transaction.#begin()
      return await work(transaction)
    } finally {
      await transaction.end()
    }
  }

  async #begin(): Promise<void> {
    const { objects, state, storage } = this.#table
    if (state.version < 0) await checkMayStart(this.#table)
    await objects.checkExclusive(storage.options.signal)
    if (state.version >= 0) return
    this.#mark = `${LOG_FOLDER}/${START_MARK}${crypto.randomUUID()}.tmp`
    await put(objects, this.#mark, '')
  }

  create(path: string): Promise<Sink> {
    this.#uncommitted.push(path)
    return this.#table.objects.create(path)
  }

  /** The actions that would add files which were created and closed. */
  describe(
    definition: Definition,
    files: WrittenFile[],
    valuesOf: (path: string) => AddFile['partitionValues'],
  ): Promise<AddFile[]> {
    const { storage } = this.#table
    const statisticsOf = statisticsWriter(definition)
    const describe = async ({ path, bytes }: WrittenFile): Promise<AddFile> => {
      const source = await storage.open(path, bytes)
      const footer = await loadFooter(source, storage.requester, storage.options).finally(() => source.close())
      const stats = statisticsOf(footer)
      return {
        path: uriOf(path),
        partitionValues: valuesOf(path),
        size: bytes,
        modificationTime: Date.now(),
        dataChange: true,
        stats,
      }
    }
    return settleAll(files.map(file => this.#inSlot(() => describe(file))))
  }

  /** Resolves to the table's version. Commits nothing that would change nothing. */
  async commit(commit: Commit): Promise<bigint> {
    const { storage, objects, state, definition } = this.#table
    if (commit.adds.length + commit.removes.length === 0 && commit.definition === definition)
      return BigInt(state.version)
    const committer = new Committer(this.#table, commit)
    const actions = await committer.run().catch(cause => {
      if (!committer.mayHaveLanded) throw cause
      this.#uncommitted = []
      this.#mark = undefined
      const failure = placed(cause, {})
      const reason = `It is not known whether version ${state.version + 1} was committed. Look at the table's history before you repeat this change. ${failure.reason}`
      throw new ParquetError(failure.code === 'CONFLICT' ? 'IO' : failure.code, reason, { cause })
    })
    this.#uncommitted = []
    state.version++
    const { backend, threads, signal } = storage.options
    const checkpoint = async (): Promise<void> => {
      state.apply(actions)
      if (isCheckpointDue(state)) await writeCheckpoint(state, storage, objects, { backend, threads, signal })
    }
    // The commit stands either way, and an error would have the caller repeat it.
    await checkpoint().catch(ignore)
    return BigInt(state.version)
  }

  async end(): Promise<void> {
    const { objects } = this.#table
    const removals = await Promise.allSettled(this.#uncommitted.map(path => this.#inSlot(() => objects.remove(path))))
    if (this.#mark && removals.every(({ status }) => status === 'fulfilled'))
      await objects.remove(this.#mark).catch(ignore)
  }
}
