// The names in `_delta_log`, and what they tell without being read.
import { isWhole } from '../../../support/validate.js'
import type { FolderEntry, TableStorage } from '../storage/storage.js'

export const LOG_FOLDER = '_delta_log'
export const LAST_CHECKPOINT = `${LOG_FOLDER}/_last_checkpoint`

const LOG_NAME =
  /^(\d{20})\.(?:(json)|(\d{20})\.compacted\.json|checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[^./]+\.(?:json|parquet)))$/

const padded = (value: number, digits = 20): string => String(value).padStart(digits, '0')

export const commitPath = (version: number): string => `${LOG_FOLDER}/${padded(version)}.json`
export const checkpointPath = (version: number): string => `${LOG_FOLDER}/${padded(version)}.checkpoint.parquet`
export const compactionPath = (start: number, end: number): string =>
  `${LOG_FOLDER}/${padded(start)}.${padded(end)}.compacted.json`

const partPaths = (version: number, count: number): string[] =>
  Array.from(
    { length: count },
    (_, part) => `${LOG_FOLDER}/${padded(version)}.checkpoint.${padded(part + 1, 10)}.${padded(count, 10)}.parquet`,
  )

export interface Checkpoint {
  version: number
  paths: string[]
}

export interface LogListing {
  /** -1 if the log is empty. */
  newest: number
  commits: Map<number, FolderEntry>
  /** The complete ones, newest first. */
  checkpoints: Checkpoint[]
  /** By the first version of a compacted file, the last versions of all that start there. */
  compactions: Map<number, number[]>
}

/** From version `from` on. */
export async function listLog(storage: TableStorage, from = 0): Promise<LogListing> {
  const listing: LogListing = { newest: -1, commits: new Map(), checkpoints: [], compactions: new Map() }
  const partCounts = new Map<string, number>()
  for (const entry of await storage.list(LOG_FOLDER, from > 0 ? padded(from) : '')) {
    const [, digits, isCommit, end, parts] = LOG_NAME.exec(entry.name) ?? []
    if (!digits || entry.isFolder) continue
    const version = Number(digits)
    if (!isWhole(version) || !isWhole(Number(end ?? 0))) throw storage.damaged(`${entry.name} is out of range`)
    if (isCommit) listing.commits.set(version, entry)
    else if (end) {
      if (!listing.compactions.get(version)?.push(Number(end))) listing.compactions.set(version, [Number(end)])
    } else if (!parts) listing.checkpoints.push({ version, paths: [`${LOG_FOLDER}/${entry.name}`] })
    else {
      const count = (partCounts.get(digits + parts) ?? 0) + 1
      partCounts.set(digits + parts, count)
      if (count === Number(parts)) listing.checkpoints.push({ version, paths: partPaths(version, count) })
    }
    listing.newest = Math.max(listing.newest, Number(end ?? version))
  }
  listing.checkpoints.sort((a, b) => b.version - a.version)
  return listing
}

function parseHint(bytes: Uint8Array): { version?: unknown; parts?: unknown; v2Checkpoint?: { path?: unknown } } {
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)))
  } catch {
    return {}
  }
}

/** What `_last_checkpoint` names. It is only a hint, so one that is damaged counts as none. */
export async function hintedCheckpoint(storage: TableStorage): Promise<Checkpoint | undefined> {
  const file = await storage.readIfPresent(LAST_CHECKPOINT)
  const { version, parts, v2Checkpoint } = file ? parseHint(file.bytes) : {}
  if (!isWhole(version)) return undefined
  const name = String(v2Checkpoint?.path).replace(/.*\//s, '')
  if (LOG_NAME.test(name) && name.startsWith(`${padded(version)}.checkpoint.`))
    return { version, paths: [`${LOG_FOLDER}/${name}`] }
  if (!isWhole(parts) || parts < 2) return { version, paths: [checkpointPath(version)] }
  storage.checkEntries(parts)
  return { version, paths: partPaths(version, parts) }
}
