// From the files in a table's folders to the file slices of one commit.
import { ParquetError, quote } from '../../../support/errors.js'
import type { TableStorage } from '../storage/storage.js'
import { type Commit, inFolder, mapConcurrently, readCleaned } from './commits.js'
import { type TableConfig, unsupported } from './properties.js'
import { compareText, readArchivedCompletions, type Timeline } from './timeline.js'

export interface DataFile {
  path: string
  folder: string
  /** The folder and the file id. */
  group: string
  time: string
  /** Of a log file. */
  logVersion?: number
  /** How many bytes commits say that they wrote to it, at least. */
  committedBytes: number
}

/** One version of a file group. */
export interface FileSlice {
  folder: string
  base: DataFile | undefined
  /** In the order in which they apply. */
  logs: DataFile[]
}

/** The table at one commit. */
export interface View {
  config: TableConfig
  timeline: Timeline
  /** Those of the active timeline up to that commit. */
  commits: Commit[]
  /** Whether what an instant wrote is part of it. */
  includes(time: string): boolean
}

const BASE_FILE = /^([^._][^_]*)_[\d-]+_(\d+)\.(parquet|orc|hfile|lance)$/
const LOG_FILE = /^\.([^._]+)_(\d+)\.log\.(\d+)(?:_[\d-]+)?$/

function parsePath(path: string): DataFile | undefined {
  const slash = path.lastIndexOf('/')
  const [folder, name] = [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)]
  const log = LOG_FILE.exec(name)
  const [, id, time] = log ?? BASE_FILE.exec(name) ?? []
  if (!id) return undefined
  return {
    path,
    folder,
    group: inFolder(folder, id),
    time,
    logVersion: log ? Number(log[3]) : undefined,
    committedBytes: 0,
  }
}

/** The files of every folder that is marked as a partition. */
async function listPaths(storage: TableStorage): Promise<Set<string>> {
  const paths = new Set<string>()
  let entryCount = 0
  const visit = async (folder: string): Promise<string[]> => {
    const entries = await storage.list(folder)
    entryCount += entries.length
    storage.checkEntries(entryCount)
    const isOtherTable = folder !== '' && entries.some(({ name }) => name === '.hoodie')
    if (isOtherTable) return []
    if (folder === '' || entries.some(({ name }) => name.startsWith('.hoodie_partition_metadata')))
      for (const { name, isFolder } of entries) if (!isFolder) paths.add(inFolder(folder, name))
    return entries
      .filter(({ name, isFolder }) => isFolder && name !== '.hoodie')
      .map(({ name }) => inFolder(folder, name))
  }
  for (let level = ['']; level.length > 0; ) level = (await mapConcurrently(level, visit)).flat()
  return paths
}

/**
 * The files that are there, and those that the timeline says were there. So the loss of a file that is needed becomes an
 * error, where a listing alone would give an older version of its rows.
 */
async function knownFiles(
  storage: TableStorage,
  { timeline, commits }: View,
  listed: Set<string>,
): Promise<DataFile[]> {
  const laterCleans = commits.length < timeline.commits.length ? timeline.cleans : []
  const cleaned = await mapConcurrently(laterCleans, clean => readCleaned(storage, clean))
  const writtenAt = new Map(commits.map(({ time, written }) => [time, written]))
  const files = new Map<string, DataFile>()
  for (const path of [...listed, ...cleaned.flat()]) {
    const file = parsePath(path)
    const written = file?.logVersion === undefined ? writtenAt.get(file?.time ?? '') : undefined
    // A task that was tried twice leaves a base file that its commit does not name.
    const isStray = written && written.size > 0 && !written.has(path)
    if (file && !isStray) files.set(path, file)
  }
  for (const { written } of commits) {
    for (const [path, byteLength] of written) {
      if (byteLength <= 0 || path.endsWith('.cdc')) continue
      const file = files.get(path) ?? parsePath(path)
      if (!file) throw unsupported(`a data file that is not named as Hudi names them, ${quote(path)}`)
      file.committedBytes = Math.max(file.committedBytes, byteLength)
      files.set(path, file)
    }
    storage.checkEntries(files.size)
  }
  return [...files.values()]
}

const inWriteOrder = (a: DataFile, b: DataFile): number =>
  compareText(a.time, b.time) || (a.logVersion ?? 0) - (b.logVersion ?? 0) || compareText(a.path, b.path)

/** Whether a log file has changes that the base file lacks. That includes those behind a pending compaction. */
async function logTest(
  storage: TableStorage,
  { config, timeline, includes }: View,
  slices: FileSlice[],
): Promise<(log: DataFile, baseTime: string) => boolean> {
  // Before table version 8, a log file is named for its base file, and only its blocks tell who wrote them.
  if (!config.hasCompletionTimes) return (log, baseTime) => log.time >= baseTime
  // A commit that began before a compaction and completed after its start was not compacted.
  const older = slices.flatMap(({ base, logs }) => logs.map(log => log.time).filter(time => base && time < base.time))
  const archived = new Set(older.filter(time => includes(time) && !timeline.completionTimeOf(time)))
  const completions = await readArchivedCompletions(storage, config.archiveFolder, archived)
  return ({ time }, baseTime) =>
    includes(time) && (timeline.completionTimeOf(time) ?? completions.get(time) ?? time) >= baseTime
}

function checkReadable(storage: TableStorage, { path, logVersion }: DataFile, listed: Set<string>): void {
  if (logVersion === undefined && !path.endsWith('.parquet'))
    throw unsupported(`the base file format ${quote(path.slice(path.lastIndexOf('.') + 1).toUpperCase())}`)
  if (listed.has(path)) return
  const reason = 'This version of the table needs a file that is missing. Old versions lose their files to cleaning.'
  throw new ParquetError('NOT_FOUND', reason, { source: storage.nameOf(path) })
}

export async function readSlices(storage: TableStorage, view: View): Promise<FileSlice[]> {
  const listed = await listPaths(storage)
  const replaced = new Set(view.commits.flatMap(commit => commit.replaced))
  const groups = new Map<string, FileSlice>()
  for (const file of (await knownFiles(storage, view, listed)).sort(inWriteOrder)) {
    if (replaced.has(file.group)) continue
    const slice = groups.get(file.group) ?? { folder: file.folder, base: undefined, logs: [] }
    groups.set(file.group, slice)
    if (file.logVersion !== undefined) slice.logs.push(file)
    else if (view.includes(file.time)) slice.base = file
  }
  const slices = [...groups].sort(([a], [b]) => compareText(a, b)).map(([, slice]) => slice)
  const isLive = await logTest(storage, view, slices)
  const lastTime = view.commits.at(-1)?.time ?? ''
  for (const slice of slices) {
    slice.logs = slice.logs.filter(log => log.time <= lastTime && isLive(log, slice.base?.time ?? ''))
    for (const file of [slice.base ?? [], slice.logs].flat()) checkReadable(storage, file, listed)
  }
  return slices.filter(({ base, logs }) => base || logs.length > 0)
}
