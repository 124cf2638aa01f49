// The latest commits of a folder. A commit may begin and end while a reader walks the folder, which then sees a part of it.
// From this log the reader learns the rest. docs/contributing/stored-formats.md describes the format.

import { utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { writeTextFile } from '../../io/file-sink.js'
import { readFile, rename, stat } from '../../io/shared-files.js'
import { ignore } from '../../support/promises.js'
import { checkInside, LOG_FILE } from '../list/store.js'
import { unlessAbsent } from './absent.js'
import { hashOf } from './hash.js'

const LOG_FORMAT = 1
/** A reader whose walk outlasts the log starts again. */
const KEPT = { milliseconds: 60_000, paths: 4096 }

interface Commit {
  time: number
  adds: string[]
  /** By their hashes, since a path may hold a value that was to be erased. */
  removes: string[]
}

export interface CommitLog {
  /** Grows by at least one with each commit, and by exactly one with each of `latest`. */
  count: number
  latest: Commit[]
}

/** An empty log lists no commit, and has its count as its time of change. */
const countOfEmpty = ({ mtimeMs }: { mtimeMs: number }): number => Math.round(mtimeMs)

/** No row depends on the log, so a damaged one counts as none. */
export async function readLog(root: string): Promise<CommitLog> {
  const path = join(root, LOG_FILE)
  const stats = await stat(path).catch(unlessAbsent)
  if (stats?.isFile() && stats.size === 0) return { count: countOfEmpty(stats), latest: [] }
  const text = stats && (await readFile(path, 'utf8').catch(unlessAbsent))
  // It has been emptied since the look at its size.
  if (text === '' && stats?.isFile()) return readLog(root)
  try {
    const { format, count, latest } = JSON.parse(text ?? '{}')
    const isSound = ({ adds, removes }: Commit): boolean =>
      adds.every(path => checkInside(path, root)) && Array.isArray(removes)
    if (format === LOG_FORMAT && Number.isSafeInteger(count) && latest.every(isSound)) return { count, latest }
  } catch {
    // As above.
  }
  return { count: 0, latest: [] }
}

/** Undefined if the log no longer reaches back to `before`. */
export function commitsSince(before: CommitLog, { count, latest }: CommitLog): Commit[] | undefined {
  const newCount = count - before.count
  return newCount >= 0 && newCount <= latest.length ? latest.slice(latest.length - newCount) : undefined
}

/** False if the file system keeps times too coarsely to hold the count. */
async function writeEmptyLog(path: string, { count }: CommitLog): Promise<boolean> {
  const time = new Date(Math.max(Date.now(), count + 1))
  await writeTextFile(path, '')
  await utimes(path, time, time).catch(ignore)
  return countOfEmpty(await stat(path)) > count
}

function textWith(log: CommitLog, adds: string[], removes: string[]): string {
  const removed = new Set(removes)
  const time = Date.now()
  const latest = [{ time, adds, removes: removes.map(hashOf) }]
  let pathCount = adds.length + removes.length
  for (const commit of log.latest.toReversed()) {
    pathCount += commit.adds.length + commit.removes.length
    if (pathCount > KEPT.paths || !(time - commit.time < KEPT.milliseconds)) break
    latest.push({ ...commit, adds: commit.adds.filter(path => !removed.has(path)) })
  }
  return JSON.stringify({ format: LOG_FORMAT, count: log.count + 1, latest: latest.reverse() })
}

/**
 * Only while no other commit can run. Polars refuses a folder in which any file but an empty one is not Parquet. So a
 * commit to a folder without partitions leaves the log empty, and a reader lists that one folder again.
 */
export async function logCommit(root: string, change: string, adds: string[], removes: string[]): Promise<void> {
  const log = await readLog(root)
  // By way of the change's own folder, so that a killed process leaves nothing half-written beside the data.
  const staged = join(change, LOG_FILE)
  const isFlat = [...adds, ...removes].every(path => !path.includes('/'))
  if (!(isFlat && (await writeEmptyLog(staged, log)))) await writeTextFile(staged, textWith(log, adds, removes))
  await rename(staged, join(root, LOG_FILE))
}
