// A change to a folder is staged in `_marquetry/ID/`, and takes effect when `commit.json` appears there. From then on
// readers count it as done, and whoever comes next finishes it. docs/contributing/stored-formats.md describes the format.
import { rmdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { asPrefix, versionOf } from '../../io/file.js'
import { syncFolder } from '../../io/file-sink.js'
import { mkdir, readdir, readFile, realpath, rename, rm, stat } from '../../io/shared-files.js'
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { checkInside, MARK_FOLDER, RECORD_FILE, type Removal, TYPES_FILE } from '../list/store.js'
import { unlessAbsent } from './absent.js'
import { logCommit } from './commit-log.js'
import { isHash } from './hash.js'

export const WORK_FOLDER = '_marquetry'
export const COMMIT_FILE = 'commit.json'
export const JOURNAL_FORMAT = 1

export interface Journal {
  format: number
  /** `staged` is a name in the change's own folder. */
  adds: { staged: string; path: string }[]
  /** A file of another version came later, and stays. */
  removes: Removal[]
}

/** The folders of all changes that have not been cleared away. */
export async function listChanges(root: string): Promise<string[]> {
  const names = await readdir(join(root, WORK_FOLDER)).catch(unlessAbsent)
  return (names ?? []).sort().map(name => join(root, WORK_FOLDER, name))
}

export async function readJournal(change: string): Promise<Journal | undefined> {
  const source = join(change, COMMIT_FILE)
  const text = await readFile(source, 'utf8').catch(unlessAbsent)
  if (text === undefined) return undefined
  let journal: Journal
  try {
    journal = JSON.parse(text)
    if (journal.format === JOURNAL_FORMAT) {
      for (const { staged } of journal.adds) checkInside(staged, source)
      for (const { path } of [...journal.adds, ...journal.removes]) checkInside(path, source)
      return journal
    }
  } catch (cause) {
    throw new ParquetError('CORRUPT_METADATA', 'The journal of an unfinished change is damaged.', { source, cause })
  }
  throw new ParquetError(
    'UNSUPPORTED',
    `A later version left an unfinished change of format ${journal.format}. Upgrade marquetry.`,
    { source },
  )
}

/** Undefined if there is no such file. */
export async function versionAt(root: string, path: string): Promise<string | undefined> {
  const stats = await stat(join(root, path)).catch(unlessAbsent)
  return stats?.isFile() ? versionOf(stats) : undefined
}

/** Makes the folder of `path`, and refuses one that a link or the letter case of a name turns into another. */
export async function prepareFolder(root: string, path: string): Promise<void> {
  const expected = dirname(join(root, path))
  await mkdir(expected, { recursive: true })
  const actual = await realpath(expected)
  if (actual === expected) return
  const why = asPrefix(actual).startsWith(asPrefix(root)) ? 'is another name for' : 'leads outside the dataset, to'
  throw new ParquetError('IO', `The folder ${why} ${actual}.`, { source: expected })
}

async function syncFoldersOf(root: string, files: { path: string }[]): Promise<void> {
  for (const folder of new Set(files.map(({ path }) => dirname(join(root, path))))) await syncFolder(folder)
}

/** Without a mark the next change reads every footer, so this need not succeed. */
async function moveMark(root: string, change: string): Promise<void> {
  const [staged, folder] = [join(change, MARK_FOLDER), join(root, MARK_FOLDER)]
  await stat(staged)
  await prepareFolder(root, `${MARK_FOLDER}/mark`)
  for (const name of (await readdir(folder)).filter(isHash)) await rm(join(folder, name))
  for (const name of await readdir(staged)) await rename(join(staged, name), join(folder, name))
}

/** Safe to repeat after a crash at any step. New files are on disk before any old one goes. */
export async function applyJournal(root: string, change: string, { adds, removes }: Journal): Promise<void> {
  for (const { staged, path } of adds) {
    await prepareFolder(root, path)
    // Absent only if it is in place already; else the old files must stay.
    await rename(join(change, staged), join(root, path)).catch(
      async error => unlessAbsent(error) ?? stat(join(root, path)),
    )
  }
  for (const name of [TYPES_FILE, RECORD_FILE]) await rename(join(change, name), join(root, name)).catch(unlessAbsent)
  await moveMark(root, change).catch(ignore)
  await syncFoldersOf(root, [...adds, { path: TYPES_FILE }])
  const gone: string[] = []
  for (const { path, version } of removes) {
    const found = await versionAt(root, path)
    if (found === undefined || found === version) gone.push(path)
    if (found === undefined || found !== version) continue
    await prepareFolder(root, path)
    // Hadoop's checksum of the file would keep its partition's folder, and with that its value.
    await rm(join(root, dirname(path), `.${basename(path)}.crc`), { force: true })
    await rm(join(root, path), { force: true })
  }
  await syncFoldersOf(root, removes)
  await logCommit(
    root,
    change,
    adds.map(({ path }) => path),
    gone,
  )
  await rm(join(change, COMMIT_FILE), { force: true })
  await syncFolder(change)
  for (const start of new Set(removes.map(({ path }) => dirname(join(root, path))))) {
    for (let folder = start; folder !== root; folder = dirname(folder)) await rmdir(folder).catch(ignore)
  }
}
