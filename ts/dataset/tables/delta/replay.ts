// From a log to the state at one version: a checkpoint if there is one, and then the commits after it.
import { ParquetError } from '../../../support/errors.js'
import { settleAll } from '../../../support/promises.js'
import { inTurn } from '../../../support/turns.js'
import type { SmallFile, TableStorage } from '../storage/storage.js'
import { parseActions } from './actions.js'
import { applyCheckpoint } from './checkpoint.js'
import {
  type Checkpoint,
  checkpointPath,
  commitPath,
  compactionPath,
  hintedCheckpoint,
  type LogListing,
  listLog,
} from './log-files.js'
import { checkReadable } from './protocol.js'
import { TableState } from './state.js'

const CONCURRENT_COMMITS = 32
/** How many commits are asked for at first where the last is not known. */
const FIRST_PROBES = 4
/** How far back a checkpoint is looked for without a listing. Writers make one every 10 or 100 commits. */
const PROBED_VERSIONS = 100
/** Without a listing, the commits that are looked for past the first absent one, by their distance from it. */
const GAP_PROBES = [1, 2, 4, 8, 16, 32]
/** A checkpoint that fails so is passed over, as a writer may have left half of it. */
const DAMAGE = ['NOT_FOUND', 'NOT_PARQUET', 'TRUNCATED', 'CORRUPT_METADATA', 'CORRUPT_PAGE', 'CRC_MISMATCH']
const MAX_CHECKPOINTS_TRIED = 4

async function applyFile(state: TableState, storage: TableStorage, path: string, file: SmallFile): Promise<void> {
  state.last = { path, modified: file.modified }
  for (const actions of parseActions(file.bytes, storage, path)) await inTurn(() => state.apply(actions))
}

/**
 * Applies the commits after `state.version`, up to `end` or the first that is absent. One that is absent before another
 * that exists is damage.
 */
export async function advance(state: TableState, storage: TableStorage, end = Number.POSITIVE_INFINITY): Promise<void> {
  let width = Number.isFinite(end) ? CONCURRENT_COMMITS : FIRST_PROBES
  for (; state.version < end; width = Math.min(2 * width, CONCURRENT_COMMITS)) {
    storage.checkEntries(state.version - (state.checkpointVersion ?? 0))
    const paths = Array.from({ length: Math.min(width, end - state.version) }, (_, at) =>
      commitPath(state.version + 1 + at),
    )
    const files = await settleAll(paths.map(path => storage.readIfPresent(path)))
    for (const [index, path] of paths.entries()) {
      if (!files.slice(index).some(Boolean)) return
      // It may have been written between the two requests.
      const file = files[index] ?? (await storage.readIfPresent(path))
      if (!file) throw storage.damaged(`the commit of version ${state.version + 1} is missing`)
      await applyFile(state, storage, path, file)
      state.version++
    }
  }
}

/** Some writers leave superseded actions in a compacted file, in no order. Its commits are read in that case. */
async function applyCompaction(state: TableState, storage: TableStorage, end: number): Promise<void> {
  const path = compactionPath(state.version + 1, end)
  const file = await storage.readIfPresent(path)
  if (!file) return
  const actions = [...parseActions(file.bytes, storage, path)].flat()
  const keys = actions.flatMap(({ add, remove, protocol, metaData }) => {
    if (remove) return state.logicalKeyOf(remove)
    return add ? [state.keyOf(add), state.logicalKeyOf(add)] : protocol ? '\0protocol' : metaData ? '\0metaData' : []
  })
  if (new Set(keys).size < keys.length) return
  state.last = { path }
  state.apply(actions)
  state.version = end
}

async function advanceByListing(
  state: TableState,
  storage: TableStorage,
  listing: LogListing,
  end: number,
): Promise<void> {
  for (const [start, ends] of [...listing.compactions].sort(([a], [b]) => a - b)) {
    const last = ends.reduce((most, each) => (each <= end ? Math.max(most, each) : most), start)
    if (start <= state.version || last === start) continue
    await advance(state, storage, start - 1)
    if (state.version === start - 1) await applyCompaction(state, storage, last)
  }
  await advance(state, storage, end)
}

const noSuchVersion = (version: number, newest: number): ParquetError =>
  new ParquetError('NOT_FOUND', `The table has no version ${version}. Its newest is ${newest}.`)

const cleanedUp = (version: number): ParquetError =>
  new ParquetError(
    'NOT_FOUND',
    `Version ${version} can no longer be read: the log has lost the commits that lead to it.`,
  )

/** From the first of the checkpoints that is whole, or else from nothing. `failure` is that of the first. */
async function startFrom(
  storage: TableStorage,
  checkpoints: Checkpoint[],
): Promise<{ state: TableState; failure?: ParquetError }> {
  let failure: ParquetError | undefined
  for (const checkpoint of checkpoints.slice(0, MAX_CHECKPOINTS_TRIED)) {
    const state = new TableState(storage)
    try {
      await applyCheckpoint(state, storage, checkpoint)
      return { state, failure }
    } catch (error) {
      if (!DAMAGE.includes((error as ParquetError).code)) throw error
      failure ??= error as ParquetError
    }
  }
  return { state: new TableState(storage), failure }
}

async function replayListed(
  storage: TableStorage,
  version: number | undefined,
  from: number,
): Promise<TableState | undefined> {
  const listing = await listLog(storage, from)
  const end = version ?? listing.newest
  const checkpoints = listing.checkpoints.filter(checkpoint => checkpoint.version <= end)
  if (from > 0 && checkpoints.length === 0) return replayListed(storage, version, 0)
  if (listing.newest < 0) return undefined
  if (end > listing.newest || end < 0) throw noSuchVersion(end, listing.newest)
  const { state, failure } = await startFrom(storage, checkpoints)
  if (state.version < 0 && from > 0) return replayListed(storage, version, 0)
  if (state.version < 0 && !listing.commits.has(0) && !listing.compactions.has(0)) throw failure ?? cleanedUp(end)
  await advanceByListing(state, storage, listing, end)
  if (state.version === end) return state
  throw failure ?? storage.damaged(`the commit of version ${state.version + 1} is missing`)
}

async function probeCheckpoints(storage: TableStorage, version: number): Promise<Checkpoint[]> {
  const versions = Array.from({ length: Math.min(PROBED_VERSIONS, version + 1) }, (_, back) => version - back)
  const found = await settleAll(versions.map(each => storage.stat(checkpointPath(each))))
  return versions.filter((_, index) => found[index]).map(each => ({ version: each, paths: [checkpointPath(each)] }))
}

/** An absent commit is the end of the log only if none comes after it. */
async function checkEnd(state: TableState, storage: TableStorage): Promise<void> {
  const absent = state.version + 1
  const later = await settleAll(GAP_PROBES.map(distance => storage.stat(commitPath(absent + distance))))
  // Writers may have gone on since the log was read.
  if (later.some(Boolean) && !(await storage.stat(commitPath(absent))))
    throw storage.damaged(`the commit of version ${absent} is missing`)
}

async function replayUnlisted(
  storage: TableStorage,
  version: number | undefined,
  hinted: Checkpoint | undefined,
): Promise<TableState | undefined> {
  const needsProbes = version !== undefined && !hinted && !(await storage.stat(commitPath(0)))
  const checkpoints = needsProbes ? await probeCheckpoints(storage, version) : hinted ? [hinted] : []
  const { state, failure } = await startFrom(storage, checkpoints)
  await advance(state, storage, version).catch(error => Promise.reject((state.version < 0 && failure) || error))
  if (failure && state.version < (checkpoints[0]?.version ?? 0)) throw failure
  if (state.version >= 0 && state.version < (version ?? Number.POSITIVE_INFINITY)) await checkEnd(state, storage)
  if (version === undefined) return state.version < 0 ? undefined : state
  if (state.version < 0) throw cleanedUp(version)
  if (state.version < version) throw noSuchVersion(version, state.version)
  return state
}

/** At `version`, or the newest. Undefined if nothing was committed. A table that we cannot read is refused. */
export async function loadState(storage: TableStorage, version?: number): Promise<TableState | undefined> {
  const hint = await hintedCheckpoint(storage)
  const hinted = hint && hint.version <= (version ?? hint.version) ? hint : undefined
  const state = await (storage.canList
    ? replayListed(storage, version, hinted?.version ?? 0)
    : replayUnlisted(storage, version, hinted))
  if (!state) return undefined
  if (!state.protocol) throw storage.damaged('it has no protocol action')
  if (!state.metadata) throw storage.damaged('it has no metaData action')
  checkReadable(state, storage)
  return state
}
