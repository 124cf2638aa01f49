// One commit: the next version by put-if-absent, again and again while others come first and do not conflict with it.
import { throwIfAborted } from '../../../../support/abort.js'
import { ParquetError } from '../../../../support/errors.js'
import { sum } from '../../../../support/sum.js'
import { VERSION } from '../../../../support/version.js'
import { type Action, type AddFile, type CommitInfo, parseActions, type RemoveFile } from '../actions.js'
import { readCommitInfo } from '../history.js'
import { commitPath, listLog } from '../log-files.js'
import { checkReadable } from '../protocol.js'
import type { TableState } from '../state.js'
import { recordCountOf } from '../statistics.js'
import { checkWritable, type Definition, isEnabled, supports } from './features.js'
import type { OpenTable } from './table.js'

const MAX_ATTEMPTS = 200
const MAX_PAUSE_MILLISECONDS = 500
const ROW_TRACKING = 'delta.rowTracking'

export interface Commit {
  operation: 'WRITE' | 'DELETE' | 'OPTIMIZE'
  /** A filter is never among them, since the log would keep the values that were to be erased. */
  parameters?: Record<string, string>
  /** The table as the new files need it. */
  definition: Definition
  adds: AddFile[]
  removes: AddFile[]
  /** For the change data feed. */
  changeFiles?: AddFile[]
  /** Whether files that another writer has added hold rows which this change would have removed. */
  isAffectedBy?(adds: AddFile[]): Promise<boolean>
  /** For a plain append: its `definition`, given that another writer has left the table so. Undefined if its files do not fit. */
  rebase?(current: Definition): Definition | undefined
}

const conflict = (what: string): ParquetError =>
  new ParquetError('CONFLICT', `Another writer ${what}. Nothing was changed; run this change again.`)

function removalOf(add: AddFile, dataChange: boolean, deletionTimestamp: number): RemoveFile {
  const { path, partitionValues, size, deletionVector, baseRowId, defaultRowCommitVersion } = add
  const optional = Object.entries({ deletionVector, baseRowId, defaultRowCommitVersion }).filter(
    ([, value]) => value !== null,
  )
  return {
    path,
    deletionTimestamp,
    dataChange,
    extendedFileMetadata: true,
    partitionValues,
    size,
    ...Object.fromEntries(optional),
  }
}

/** With fresh row ids, if the table tracks rows. */
function additionsOf(state: TableState, adds: AddFile[]): Action[] {
  if (!supports(state, 'rowTracking') || isEnabled(state, 'delta.rowTrackingSuspended') || adds.length === 0)
    return adds.map(add => ({ add }))
  let { rowIdHighWaterMark = -1 } = JSON.parse(state.domains.get(ROW_TRACKING)?.configuration ?? '{}')
  const actions: Action[] = adds.map(add => {
    const baseRowId = rowIdHighWaterMark + 1
    rowIdHighWaterMark += recordCountOf(add)
    return { add: { ...add, baseRowId, defaultRowCommitVersion: state.version + 1 } }
  })
  const configuration = JSON.stringify({ rowIdHighWaterMark })
  return [...actions, { domainMetadata: { domain: ROW_TRACKING, configuration, removed: false } }]
}

export class Committer {
  /** True from a put until it is known that the put had no effect. The new files must stay while it is. */
  mayHaveLanded = false
  readonly #table: OpenTable
  readonly #commit: Commit
  readonly #readVersion: number
  /** Tells our own commit from another's, when the answer to its put was lost. */
  readonly #id = crypto.randomUUID()
  #definition: Definition

  constructor(table: OpenTable, commit: Commit) {
    this.#table = table
    this.#commit = commit
    this.#definition = commit.definition
    this.#readVersion = table.state.version
  }

  /** Resolves to the commit's actions. The table's state is then that of the version before. */
  async run(): Promise<Action[]> {
    const { storage, objects, state } = this.#table
    const { signal } = storage.options
    await this.#checkLogIsStillThere()
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const landed = await this.#catchUp()
      if (landed) return landed
      throwIfAborted(signal)
      const actions = await this.#actions()
      const text = actions.map(action => `${JSON.stringify(action)}\n`).join('')
      this.mayHaveLanded = true
      try {
        if (await objects.putIfAbsent(commitPath(state.version + 1), text)) return actions
      } catch (error) {
        const next = await this.#readNext().catch(() => Promise.reject(error))
        if (this.#isOurs(next)) return actions
        this.mayHaveLanded = !next && objects.isRemote
        throw error
      }
      // Writers that lost together should not try again together.
      await new Promise(resolve => setTimeout(resolve, Math.random() * Math.min(5 * attempt, MAX_PAUSE_MILLISECONDS)))
    }
    throw conflict(`came first ${MAX_ATTEMPTS} times`)
  }

  /** In a table that was dropped, or whose log was cleaned past our version, the next version is free but leads nowhere. */
  async #checkLogIsStillThere(): Promise<void> {
    const { storage, state } = this.#table
    if (state.version < 0) return
    const { commits, checkpoints } = await listLog(storage, state.version)
    const isThere = commits.has(state.version) || checkpoints.some(({ version }) => version === state.version)
    const { path, commitInfo } = state.last
    const isReplaced = async (): Promise<boolean> =>
      path === commitPath(state.version) &&
      JSON.stringify(await readCommitInfo(storage, state.version)) !== JSON.stringify(commitInfo ?? {})
    if (!isThere || (await isReplaced())) throw conflict(`removed version ${state.version} from the log`)
  }

  #isOurs(actions: Action[] | undefined): boolean {
    return actions?.[0].commitInfo?.txnId === this.#id
  }

  /** Not stopped by an abort, since it tells whether the commit has landed. */
  async #readNext(): Promise<Action[] | undefined> {
    const { storage, state } = this.#table
    const path = commitPath(state.version + 1)
    const file = await storage.readIfPresent(path, { ...storage.requester, signal: undefined })
    return file && [...parseActions(file.bytes, storage, path)].flat()
  }

  /** Follows the commits of others. Gives our own if it is next. */
  async #catchUp(): Promise<Action[] | undefined> {
    const { state } = this.#table
    for (let actions = await this.#readNext(); actions; actions = await this.#readNext()) {
      if (this.#isOurs(actions)) return actions
      this.mayHaveLanded = false
      state.last = { path: commitPath(++state.version) }
      state.apply(actions)
      await this.#checkAgainst(actions)
    }
    return undefined
  }

  async #checkAgainst(actions: Action[]): Promise<void> {
    const { state, storage } = this.#table
    const { removes, rebase, isAffectedBy } = this.#commit
    const where = `in version ${state.version}`
    if (actions.some(({ protocol, metaData }) => protocol ?? metaData)) {
      checkReadable(state, storage)
      checkWritable(state)
      const rebased = rebase?.({ protocol: state.protocol, metadata: state.metadata })
      if (!rebased)
        throw conflict(
          `${state.version === 0 ? 'made the table' : "changed the table's metadata or protocol"} ${where}`,
        )
      this.#definition = rebased
    }
    const gone = new Set(actions.flatMap(({ remove }) => (remove ? state.keyOf(remove) : [])))
    if (gone.size > 0 && removes.some(file => gone.has(state.keyOf(file))))
      throw conflict(`removed a file ${where} that this change replaces`)
    const added = actions.flatMap(({ add }) => (add && add.dataChange !== false ? add : []))
    if (added.length > 0 && (await isAffectedBy?.(added)))
      throw conflict(`added rows ${where} that this change would have removed`)
  }

  async #commitInfo(timestamp: number): Promise<CommitInfo> {
    const { state, storage } = this.#table
    const { operation, parameters = {}, adds, removes, rebase } = this.#commit
    const isTimed = supports(state, 'inCommitTimestamp') && isEnabled(state, 'delta.enableInCommitTimestamps')
    const previous = isTimed && (state.last.commitInfo ?? (await readCommitInfo(storage, state.version)))
    const metrics = {
      numFiles: adds.length,
      numOutputRows: sum(adds, add => recordCountOf(add) ?? 0),
      numOutputBytes: sum(adds, add => add.size),
      numRemovedFiles: removes.length,
    }
    return {
      ...(previous && { inCommitTimestamp: Math.max(timestamp, Number(previous.inCommitTimestamp ?? 0) + 1) }),
      timestamp,
      operation,
      operationParameters: parameters,
      ...(this.#readVersion >= 0 && { readVersion: this.#readVersion }),
      isolationLevel: 'Serializable',
      isBlindAppend: !!rebase,
      operationMetrics: Object.fromEntries(Object.entries(metrics).map(([name, count]) => [name, String(count)])),
      ...(supports(state, 'rowTracking') && { tags: { 'delta.rowTracking.preserved': String(removes.length === 0) } }),
      engineInfo: `marquetry/${VERSION}`,
      txnId: this.#id,
    }
  }

  async #actions(): Promise<Action[]> {
    const { state } = this.#table
    const { operation, adds, removes, changeFiles = [] } = this.#commit
    const { protocol, metadata } = this.#definition
    const [now, dataChange, isNew] = [Date.now(), operation !== 'OPTIMIZE', state.version < 0]
    return [
      { commitInfo: await this.#commitInfo(now) },
      ...(isNew || protocol !== state.protocol ? [{ protocol }] : []),
      ...(isNew || metadata !== state.metadata ? [{ metaData: metadata }] : []),
      ...removes.map(add => ({ remove: removalOf(add, dataChange, now) })),
      ...changeFiles.map(({ path, partitionValues, size }) => ({
        cdc: { path, partitionValues, size, dataChange: false },
      })),
      ...additionsOf(
        state,
        adds.map(add => ({ ...add, dataChange })),
      ),
    ]
  }
}
