import { basename, dirname, join, resolve, sep } from 'node:path'
import { asPrefix, type CachedAccess, fileError } from '../../io/file.js'
import { openReopenable } from '../../io/reopenable-file.js'
import { readdir, readFile, realpath, stat } from '../../io/shared-files.js'
import { throwIfAborted } from '../../support/abort.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import { unlessAbsent } from '../journal/absent.js'
import { commitsSince, readLog } from '../journal/commit-log.js'
import { hashOf } from '../journal/hash.js'
import { type Journal, listChanges, readJournal, versionAt } from '../journal/journal.js'
import {
  isHidden,
  isHudiPartitionMark,
  refuseHudiPartition,
  refuseTableFormat,
  type Store,
  type StoredFile,
} from './store.js'

const loadTransaction = lazy(() => import('../journal/folder-transaction.js'))

const LISTING_ATTEMPTS = 50
const CONCURRENT_FOLDERS = 16
const TABLE_MARKERS = ['_delta_log', '.hoodie', 'metadata/version-hint.text']

/** The files of a table can be reached through its `data` folder, a partition, or one of Delta's random prefixes too. */
async function refusePartOfTable(folder: string): Promise<void> {
  if (!/=|^data$|^\w\w$/.test(basename(folder))) return
  const above = dirname(folder)
  const inMetadata = (await readdir(join(above, 'metadata')).catch(() => [])).map(name => `metadata/${name}`)
  for (const path of [...(await readdir(above).catch(() => [])), ...inMetadata]) refuseTableFormat(path, above, false)
  await refusePartOfTable(above)
}

/** A failure names the link. Put down to the folder, it would say that a folder which is there is not. */
const followLink = (path: string) => stat(path).catch(error => Promise.reject(fileError(error, path)))

async function walk(root: string, signal: AbortSignal | undefined, most: number): Promise<string[]> {
  const paths: string[] = []
  const inSlot = limitConcurrency(CONCURRENT_FOLDERS)
  let isHudiPartition = false
  const visit = async (prefix: string, above: string[]): Promise<void> => {
    throwIfAborted(signal)
    const list = async () => (paths.length >= most ? [] : readdir(join(root, prefix), { withFileTypes: true }))
    // A partition may be removed while we are on our way to it.
    const entries = await inSlot(list).catch(error => (prefix ? (unlessAbsent(error) ?? []) : Promise.reject(error)))
    const folders: [string, string[]][] = []
    for (const entry of entries) {
      const path = prefix + entry.name
      refuseTableFormat(path, root)
      if (isHidden(entry.name)) {
        isHudiPartition ||= isHudiPartitionMark(path)
        continue
      }
      const isLink = entry.isSymbolicLink()
      if (!(isLink ? await followLink(join(root, path)) : entry).isDirectory()) paths.push(path)
      else {
        const real = isLink ? await realpath(join(root, path)) : join(above[above.length - 1], entry.name)
        // A link to a folder above would give its rows for ever.
        if (!above.some(folder => asPrefix(folder).startsWith(asPrefix(real))))
          folders.push([`${path}/`, [...above, real]])
      }
    }
    // An Iceberg table is told before its data files are listed.
    const first = prefix ? -1 : folders.findIndex(([path]) => path === 'metadata/')
    if (first >= 0) await visit(...folders.splice(first, 1)[0])
    await settleAll(folders.map(folder => visit(...folder)))
  }
  await visit('', [await realpath(root)])
  if (isHudiPartition) refuseHudiPartition(root)
  return paths
}

async function readJournals(root: string): Promise<[change: string, journal: Journal][]> {
  const changes = await listChanges(root)
  const journals = await settleAll(changes.map(readJournal))
  return changes.flatMap((change, index): [string, Journal][] => (journals[index] ? [[change, journals[index]]] : []))
}

/** A commit that is not finished may still hold the new file in its own folder. */
async function readCommitted(root: string, name: string): Promise<string | undefined> {
  for (const folder of [...(await readJournals(root)).map(([change]) => change), root]) {
    const text = await readFile(join(folder, name), 'utf8').catch(unlessAbsent)
    if (text !== undefined) return text
  }
  return undefined
}

export function folderStore(folder: string, cached: CachedAccess): Store {
  const root = resolve(folder)
  const prefix = asPrefix(root)
  const listed = (path: string): StoredFile => {
    const location = prefix + (sep === '/' ? path : path.replaceAll('/', sep))
    return { path, location, open: () => openReopenable([location], cached) }
  }

  /** The folder as it is, or will be, at the end of the last commit that has begun. */
  const list = async (signal: AbortSignal | undefined, most: number, attempt = 1): Promise<StoredFile[]> => {
    const logBefore = await readLog(root)
    const files = new Map((await walk(root, signal, most)).map(path => [path, listed(path)]))
    // A commit is logged before its journal goes, so in this order none is missed.
    const journals = await readJournals(root)
    const commits = commitsSince(logBefore, await readLog(root))
    if (!commits && attempt < LISTING_ATTEMPTS) return list(signal, most, attempt + 1)
    if (!commits)
      throw new ParquetError('SOURCE_CHANGED', 'The folder kept changing while it was listed. Open it again.')

    for (const path of commits.flatMap(commit => commit.adds)) files.set(path, listed(path))
    for (const [change, { adds }] of journals) {
      for (const { staged, path } of adds) {
        const places = [join(change, staged), listed(path).location]
        if (!files.has(path)) files.set(path, { path, location: places[0], open: () => openReopenable(places, cached) })
      }
    }
    const removed = new Set(commits.flatMap(commit => commit.removes))
    if (removed.size > 0) for (const path of files.keys()) if (removed.has(hashOf(path))) files.delete(path)
    for (const { path, version } of journals.flatMap(([, journal]) => journal.removes))
      if (((await versionAt(root, path)) ?? version) === version) files.delete(path)
    return [...files.values()]
  }

  const listOutsideTables = async (signal: AbortSignal | undefined, most: number): Promise<StoredFile[]> => {
    const files = await list(signal, most).catch(async error => {
      // A write would make the folder.
      if (error.code === 'ENOENT') await refusePartOfTable(root)
      throw error
    })
    await refusePartOfTable(root)
    return files
  }

  const inFolder = <T>(work: Promise<T>): Promise<T> => work.catch(error => Promise.reject(fileError(error, root)))
  return {
    name: root,
    list: (signal, most = Number.POSITIVE_INFINITY) => inFolder(listOutsideTables(signal, most)),
    async refuseTableAbove() {
      for (const { index } of root.matchAll(/[\\/]/g)) {
        const above = root.slice(0, index + 1)
        for (const marker of TABLE_MARKERS)
          if (await kindOfPath(above + marker)) refuseTableFormat(marker, above, false)
      }
    },
    file: path => ({
      ...listed(path),
      async open(requester) {
        const [realRoot, real] = await Promise.all([realpath(root), realpath(join(root, path))]).catch(error =>
          Promise.reject(fileError(error, join(root, path))),
        )
        if (real.startsWith(asPrefix(realRoot))) return listed(path).open(requester)
        throw new ParquetError('CORRUPT_METADATA', 'This file is a link to a place outside the dataset.', {
          source: join(root, path),
        })
      },
    }),
    readText: name => inFolder(readCommitted(root, name)),
    begin: async (isExclusive, signal) =>
      inFolder((await loadTransaction()).beginInFolder(root, cached, isExclusive, signal)),
    versionOf: path => versionAt(root, path),
  }
}

/** Whether `path` names a folder, a file, or nothing. */
export async function kindOfPath(path: string): Promise<'folder' | 'file' | undefined> {
  const stats = await stat(path).catch(() => undefined)
  return stats && (stats.isDirectory() ? 'folder' : 'file')
}
