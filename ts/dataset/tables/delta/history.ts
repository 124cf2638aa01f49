// When each version was committed, and what it did.
import { limitConcurrency } from '../../../support/concurrency.js'
import { ParquetError } from '../../../support/errors.js'
import { settleAll } from '../../../support/promises.js'
import { isPlainObject } from '../../../support/validate.js'
import type { TableVersion } from '../format.js'
import type { TableStorage } from '../storage/storage.js'
import { type CommitInfo, parseActions } from './actions.js'
import { commitPath, listLog } from './log-files.js'
import type { TableState } from './state.js'

const CONCURRENT_COMMITS = 32

export const dateOf = (milliseconds: unknown): Date | undefined =>
  typeof milliseconds === 'number' && Math.abs(milliseconds) <= 8.64e15 ? new Date(milliseconds) : undefined

/** The first version whose time stands in its commit. That of an earlier one is when its file was stored. */
export function firstTimedVersion({ metadata: { configuration }, protocol }: TableState): number {
  const isSupported = [protocol.writerFeatures].flat().some(name => name?.startsWith?.('inCommitTimestamp'))
  const property = (name: string): string | undefined => configuration[name] ?? configuration[`${name}-preview`]
  if (!isSupported || String(property('delta.enableInCommitTimestamps')).toLowerCase() !== 'true')
    return Number.POSITIVE_INFINITY
  return Number(property('delta.inCommitTimestampEnablementVersion') ?? 0)
}

export async function readCommitInfo(storage: TableStorage, version: number): Promise<CommitInfo> {
  const path = commitPath(version)
  const file = await storage.readIfPresent(path)
  for (const actions of file ? parseActions(file.bytes, storage, path) : []) {
    const found = actions.find(({ commitInfo }) => isPlainObject(commitInfo))
    if (found?.commitInfo) return found.commitInfo
  }
  return {}
}

interface Commit {
  version: number
  /** When it was stored, or just after the commit before it if that is later. */
  modified: number | undefined
}

/** The unbroken run of commits that ends at `newest`, oldest first. */
async function commitsUpTo(storage: TableStorage, newest: number): Promise<Commit[]> {
  const listed = storage.canList ? (await listLog(storage)).commits : undefined
  const find = async (version: number): Promise<{ modified?: number } | undefined> => {
    const entry = listed?.get(version)
    return entry?.modified === undefined && (entry || !listed) ? storage.stat(commitPath(version)) : entry
  }
  const commits: Commit[] = []
  for (let next = newest; next >= 0 && commits.length === newest - next; next -= CONCURRENT_COMMITS) {
    storage.checkEntries(commits.length)
    const versions = Array.from({ length: Math.min(CONCURRENT_COMMITS, next + 1) }, (_, back) => next - back)
    for (const [index, file] of (await settleAll(versions.map(find))).entries()) {
      if (!file) break
      commits.push({ version: versions[index], modified: file.modified })
    }
  }
  let latest = Number.NEGATIVE_INFINITY
  return commits.reverse().map(({ version, modified }) => {
    if (modified !== undefined) latest = Math.max(modified, latest + 1)
    return { version, modified: modified === undefined ? undefined : latest }
  })
}

const timeOf = ({ version, modified }: Commit, info: CommitInfo, firstTimed: number): Date | undefined =>
  dateOf(version >= firstTimed ? info.inCommitTimestamp : (modified ?? info.timestamp))

export async function historyOf(storage: TableStorage, newest: TableState, limit: number): Promise<TableVersion[]> {
  const commits = (await commitsUpTo(storage, newest.version)).reverse().slice(0, limit)
  const inSlot = limitConcurrency(CONCURRENT_COMMITS)
  const describe = async (commit: Commit): Promise<TableVersion> => {
    const info = await inSlot(() => readCommitInfo(storage, commit.version))
    const { operation, ...details } = info
    const timestamp = timeOf(commit, info, firstTimedVersion(newest))
    return { version: BigInt(commit.version), timestamp, operation: operation && String(operation), details }
  }
  return settleAll(commits.map(describe))
}

/** The last commit at or before `asOf`. */
export async function commitAt(
  storage: TableStorage,
  newest: TableState,
  asOf: Date,
): Promise<{ version: number; timestamp: Date }> {
  const firstTimed = firstTimedVersion(newest)
  const all = await commitsUpTo(storage, newest.version)
  const timeAt = async (commit: Commit): Promise<Date> => {
    const isInCommit = commit.version >= firstTimed || commit.modified === undefined
    const time = timeOf(commit, isInCommit ? await readCommitInfo(storage, commit.version) : {}, firstTimed)
    if (!time) throw storage.damaged(`the commit of version ${commit.version} has no time`)
    return time
  }
  // Times ascend within each kind, but a copy of a table has stored its old commits after its new ones were made.
  const timed = all.filter(({ version }) => version >= firstTimed)
  const isAmongTimed = timed.length > 0 && (timed.length === all.length || (await timeAt(timed[0])) <= asOf)
  const commits = isAmongTimed ? timed : all.slice(0, all.length - timed.length)
  let found: { version: number; timestamp: Date } | undefined
  for (let [low, high] = [0, commits.length]; low < high; ) {
    const middle = (low + high) >>> 1
    const timestamp = await timeAt(commits[middle])
    if (timestamp > asOf) high = middle
    else [low, found] = [middle + 1, { version: commits[middle].version, timestamp }]
  }
  if (found) return found
  const oldest = commits[0] ? ` Its oldest is of ${(await timeAt(commits[0])).toISOString()}.` : ''
  throw new ParquetError('NOT_FOUND', `The table has no commit at or before ${asOf.toISOString()}.${oldest}`)
}
