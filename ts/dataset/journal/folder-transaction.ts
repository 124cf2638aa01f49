import { utimes } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { CachedAccess } from '../../io/file.js'
import { openFileSink, syncFolder, writeTextFile } from '../../io/file-sink.js'
import { openReopenable } from '../../io/reopenable-file.js'
import { mkdir, realpath, rename, stat, writeFile } from '../../io/shared-files.js'
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { MARK_FOLDER, type Removal, SUMMARY_FILE, type Transaction } from '../list/store.js'
import { unlessAbsent } from './absent.js'
import {
  applyJournal,
  COMMIT_FILE,
  JOURNAL_FORMAT,
  type Journal,
  listChanges,
  prepareFolder,
  readJournal,
  versionAt,
} from './journal.js'
import { announceExclusive, whileCommitting } from './locks.js'
import { announce, changeFolder, clearAway, isAlive } from './owners.js'

async function finish(root: string, change: string): Promise<void> {
  const journal = await readJournal(change)
  if (journal) await applyJournal(root, change, journal)
}

/** Finishes what others committed, and drops what dead ones did not. Only while no other commit can run. */
async function recover(root: string, own: string): Promise<void> {
  for (const change of await listChanges(root)) {
    if (change === own) continue
    await finish(root, change)
    if (await isAlive(change)) continue
    // Should its owner live after all, its commit now fails whole, or is one that we see.
    const taken = changeFolder(root, 'abandoned')
    await rename(change, taken).catch(unlessAbsent)
    await finish(root, taken)
    await clearAway(taken)
  }
}

async function checkUnchanged(root: string, removes: Removal[]): Promise<void> {
  for (const { path, version } of removes) {
    if ((await versionAt(root, path)) === version) continue
    const reason = 'Another program changed or removed this file while it was being replaced. Nothing was committed.'
    throw new ParquetError('SOURCE_CHANGED', reason, { source: join(root, path) })
  }
}

async function commit(root: string, change: string, adds: Journal['adds'], replaced: Removal[]): Promise<void> {
  if (adds.length + replaced.length === 0) return
  await checkUnchanged(root, replaced)
  const summary = { path: SUMMARY_FILE, version: await versionAt(root, SUMMARY_FILE) }
  const journal: Journal = {
    format: JOURNAL_FORMAT,
    adds,
    removes: summary.version ? [summary, ...replaced] : replaced,
  }
  // Whatever can be foreseen to fail must fail before the point of no return.
  for (const { path } of [...adds, ...journal.removes]) await prepareFolder(root, path)
  for (const above of [dirname(change), root]) await syncFolder(above)
  await writeTextFile(join(change, COMMIT_FILE), JSON.stringify(journal))
  await applyJournal(root, change, journal)
}

export async function beginInFolder(
  folder: string,
  cached: CachedAccess,
  isExclusive: boolean,
  signal: AbortSignal | undefined,
): Promise<Transaction> {
  await mkdir(folder, { recursive: true })
  const root = await realpath(folder)
  const { folder: change, leave } = await (isExclusive ? announceExclusive(root) : announce(root, 'append'))
  const stagedNames = new Map<string, string>()
  let stagedCount = 0
  const alone = (work: () => Promise<void>): Promise<void> =>
    whileCommitting(root, change, signal, () => recover(root, change).then(work))
  const transaction: Transaction = {
    create(path) {
      const staged = `${stagedCount++}.staged`
      stagedNames.set(path, staged)
      return openFileSink(join(change, staged))
    },
    created(path) {
      const location = join(change, stagedNames.get(path) as string)
      return { path, location, open: () => openReopenable([location], cached) }
    },
    writeText: (name, text) => writeTextFile(join(change, name), text),
    async writeMark(name) {
      await mkdir(join(change, MARK_FOLDER), { recursive: true })
      await writeFile(join(change, MARK_FOLDER, name), '')
    },
    commit: decide =>
      alone(async () => {
        const replaced = await decide()
        const adds = Array.from(stagedNames, ([path, staged]) => ({ staged, path }))
        stagedNames.clear()
        await commit(root, change, adds, replaced)
      }),
    async end() {
      // A commit that could not be finished stays, marked as having no owner.
      const isCommitted = await stat(join(change, COMMIT_FILE)).catch(ignore)
      await (isCommitted ? utimes(change, 0, 0) : clearAway(change)).catch(ignore)
      leave()
    },
  }
  try {
    // Even a write that then fails or has nothing to commit clears up after a killed one.
    const areAlive = await Promise.all((await listChanges(root)).map(other => isAlive(other)))
    if (areAlive.includes(false)) await alone(async () => {})
  } catch (error) {
    await transaction.end()
    throw error
  }
  return transaction
}
