import { mkdir, readFile, realpath, rm, rmdir, stat, utimes } from 'node:fs/promises'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ParquetError } from '../errors.js'
import { versionOf } from '../io/file.js'
import { openFileSink, syncFolder, writeTextFile } from '../io/file-sink.js'
import { ignore } from '../promises.js'
import {
  applyJournal,
  COMMIT_FILE,
  JOURNAL_FORMAT,
  type Journal,
  listChanges,
  prepareFolder,
  readJournal,
  unlessAbsent,
  WORK_FOLDER,
} from './journal.js'
import { SUMMARY_FILE, type Transaction } from './store.js'

const OWNER_FILE = 'owner.json'
const HEARTBEAT_MILLISECONDS = 10_000
/** For an owner on another machine, or whose process id may have gone to another process. */
const SILENCE_MILLISECONDS = 600_000
const LOCK_ATTEMPTS = 4
const LOOKS_FOR_RIVALS = 25

interface Owner {
  host: string
  pid: number
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** A folder is named `KIND-PID-ID`, so that its owner is known from the moment that it exists. */
const isExclusive = (change: string): boolean => /[\\/]exclusive-[^\\/]*$/.test(change)

async function isAlive(change: string): Promise<boolean> {
  const stats = await stat(change).catch(unlessAbsent)
  if (!stats || Date.now() - stats.mtimeMs > SILENCE_MILLISECONDS) return false
  const text = await readFile(join(change, OWNER_FILE), 'utf8').catch(unlessAbsent)
  const { host, pid }: Owner = text
    ? JSON.parse(text)
    : { host: hostname(), pid: Number(/-(\d+)-[^\\/]*$/.exec(change)?.[1]) }
  return host !== hostname() || isRunning(pid)
}

async function clearAway(change: string): Promise<void> {
  await rm(change, { recursive: true, force: true })
  await rmdir(dirname(change)).catch(ignore)
}

async function announce(root: string, kind: string): Promise<string> {
  const change = join(root, WORK_FOLDER, `${kind}-${process.pid}-${crypto.randomUUID()}`)
  // Another change may remove the empty work folder in between.
  await mkdir(change, { recursive: true }).catch(() => mkdir(change, { recursive: true }))
  await writeTextFile(join(change, OWNER_FILE), JSON.stringify({ host: hostname(), pid: process.pid }))
  return change
}

/** The one whose name sorts first waits for the others to withdraw, or else all might withdraw together. */
async function outlastsRivals(root: string, change: string): Promise<boolean> {
  for (let look = 0; look < LOOKS_FOR_RIVALS; look++) {
    const others = (await listChanges(root)).filter(other => other !== change && isExclusive(other))
    const areAlive = await Promise.all(others.map(isAlive))
    const rivals = others.filter((_, index) => areAlive[index])
    if (rivals.length === 0) return true
    if (rivals.some(rival => rival < change)) return false
    await sleep(10)
  }
  return false
}

/** Each announces itself and then looks for others, so of two that start together neither misses the other. */
async function lock(root: string): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const change = await announce(root, 'exclusive')
    if (await outlastsRivals(root, change)) return change
    await clearAway(change)
    if (attempt === LOCK_ATTEMPTS)
      throw new ParquetError(
        'LOCKED',
        'Another compaction or overwrite is at work here. Try again when it has ended.',
        { source: root },
      )
    await sleep(Math.random() * 20)
  }
}

/** Finishes what dead processes committed, and drops what they did not. A live append is left to finish first. */
async function recover(root: string, own: string): Promise<void> {
  for (const change of await listChanges(root)) {
    if (change === own || (await isAlive(change))) continue
    const journal = await readJournal(change)
    if (journal) await applyJournal(root, change, journal)
    await clearAway(change)
  }
}

export async function beginInFolder(folder: string, wantsLock: boolean): Promise<Transaction> {
  await mkdir(folder, { recursive: true })
  const root = await realpath(folder)
  const change = await (wantsLock ? lock(root) : announce(root, 'append'))
  const heartbeat = setInterval(
    () => utimes(change, new Date(), new Date()).catch(ignore),
    HEARTBEAT_MILLISECONDS,
  ).unref()
  const adds: Journal['adds'] = []
  let stagedCount = 0
  const transaction: Transaction = {
    create(path) {
      const staged = `${stagedCount++}.staged`
      adds.push({ staged, path })
      return openFileSink(join(change, staged))
    },
    async commit(replaced) {
      const summary = replaced.length > 0 ? await stat(join(root, SUMMARY_FILE)).catch(unlessAbsent) : undefined
      const removes = summary?.isFile() ? [{ path: SUMMARY_FILE, version: versionOf(summary) }, ...replaced] : replaced
      const journal: Journal = { format: JOURNAL_FORMAT, adds: adds.splice(0), removes }
      // Whatever can be foreseen to fail must fail before the point of no return.
      for (const { path } of [...journal.adds, ...removes]) await prepareFolder(root, path)
      for (const above of [dirname(change), root]) await syncFolder(above)
      await writeTextFile(join(change, COMMIT_FILE), JSON.stringify(journal))
      await applyJournal(root, change, journal)
    },
    async end() {
      clearInterval(heartbeat)
      // A commit that could not be finished stays, marked as having no owner.
      const isCommitted = await stat(join(change, COMMIT_FILE)).catch(ignore)
      await (isCommitted ? utimes(change, 0, 0) : clearAway(change)).catch(ignore)
    },
  }
  if (wantsLock) await recover(root, change).catch(error => transaction.end().then(() => Promise.reject(error)))
  return transaction
}
