// The latest commits of a folder. A commit may begin and end while a reader walks the folder, which then sees a part of it.
// From this log the reader learns the rest. docs/contributing/stored-formats.md describes the format.

import { join } from 'node:path'
import { writeTextFile } from '../../io/file-sink.js'
import { readFile, rename } from '../../io/shared-files.js'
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
  /** Of all commits so far. */
  count: number
  latest: Commit[]
}

/** No row depends on the log, so a damaged one counts as none. */
export async function readLog(root: string): Promise<CommitLog> {
  const text = await readFile(join(root, LOG_FILE), 'utf8').catch(unlessAbsent)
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

/** Only while no other commit can run. */
export async function logCommit(root: string, change: string, adds: string[], removes: string[]): Promise<void> {
  const log = await readLog(root)
  const removed = new Set(removes)
  const time = Date.now()
  const latest = [{ time, adds, removes: removes.map(hashOf) }]
  let pathCount = adds.length + removes.length
  for (const commit of log.latest.toReversed()) {
    pathCount += commit.adds.length + commit.removes.length
    if (pathCount > KEPT.paths || !(time - commit.time < KEPT.milliseconds)) break
    latest.push({ ...commit, adds: commit.adds.filter(path => !removed.has(path)) })
  }
  const text = JSON.stringify({ format: LOG_FORMAT, count: log.count + 1, latest: latest.reverse() })
  // By way of the change's own folder, so that a killed process leaves nothing half-written beside the data.
  await writeTextFile(join(change, LOG_FILE), text)
  await rename(join(change, LOG_FILE), join(root, LOG_FILE))
}
