import { lstatSync } from 'node:fs'
import { cachedAccess } from '../../../backend/native.js'
import { asPrefix, fileError, openFile } from '../../../io/file.js'
import { openIfPlain, openReopenable } from '../../../io/reopenable-file.js'
import { lstat, readdir, realpath, stat } from '../../../io/shared-files.js'
import type { Requester } from '../../../io/source.js'
import { limitConcurrency } from '../../../support/concurrency.js'
import { ParquetError } from '../../../support/errors.js'
import { lazy } from '../../../support/lazy.js'
import type { FolderEntry, Place, SmallFile } from './place.js'

/** Callers may ask for a whole log at once, and descriptors are scarce. */
const inSlot = limitConcurrency(16)

function unlessMissing(error: unknown, path: string): undefined {
  const failure = fileError(error, path)
  if (failure.code !== 'NOT_FOUND') throw failure
}

/** What the system has in its cache is read on the calling thread, which costs a fraction of the way through others. */
async function readWhole(path: string, requester: Requester, admit: (byteLength: number) => void): Promise<SmallFile> {
  const source = await openFile(path, cachedAccess)
  try {
    admit(source.byteLength)
    const bytes = new Uint8Array(source.byteLength)
    await source.read(0, bytes, requester)
    return { bytes, modified: Math.floor(source.modified) }
  } finally {
    await source.close()
  }
}

/** Links are followed only as far as they stay within the `allowed` folders, of which `root` is one. */
export function localPlace(root: string, allowed: string[]): Place {
  const loadRealRoots = lazy(() => Promise.all(allowed.map(folder => realpath(folder).catch(() => folder))))
  const checkedFolders = new Map<string, Promise<void>>()
  const locationOf = (path: string): string => `${root}/${path}`

  async function checkTarget(path: string): Promise<void> {
    const real = asPrefix(await realpath(path))
    if ((await loadRealRoots()).some(folder => real.startsWith(asPrefix(folder)))) return
    const reason =
      'This is a link to a place outside the table. If you trust the table, name that place in allowedLocations.'
    throw new ParquetError('CORRUPT_METADATA', reason, { source: path })
  }

  /** Each folder is resolved once, so that a file costs one system call. */
  async function checked(path: string): Promise<string> {
    const location = locationOf(path)
    const folder = location.slice(0, location.lastIndexOf('/') + 1)
    const stats = cachedAccess.hasPath(location) ? lstatSync(location) : await lstat(location)
    if (!checkedFolders.has(folder)) checkedFolders.set(folder, checkTarget(folder))
    await (stats.isSymbolicLink() ? checkTarget(location) : checkedFolders.get(folder))
    return location
  }

  async function entriesOf(folder: string): Promise<FolderEntry[]> {
    await checkTarget(folder)
    const entries: FolderEntry[] = []
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const target = entry.isSymbolicLink() ? await stat(`${folder}/${entry.name}`).catch(() => entry) : entry
      entries.push({ name: entry.name, isFolder: target.isDirectory() })
    }
    return entries
  }

  return {
    locationOf,
    async open(path) {
      const location = locationOf(path)
      const plain = await openIfPlain(location, cachedAccess)
      if (plain) return plain
      await checked(path).catch(error => Promise.reject(fileError(error, location)))
      return openReopenable([location], cachedAccess)
    },
    read: (path, requester, admit) =>
      inSlot(async () => readWhole(await checked(path), requester, admit)).catch(error =>
        unlessMissing(error, locationOf(path)),
      ),
    stat: path =>
      checked(path)
        .then(async location => ({ modified: Math.floor((await stat(location)).mtimeMs) }))
        .catch(error => unlessMissing(error, locationOf(path))),
    async *list(folder) {
      yield (await entriesOf(locationOf(folder)).catch(error => unlessMissing(error, locationOf(folder)))) ?? []
    },
  }
}
