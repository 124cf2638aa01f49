// Deletes the files that no version within the retention needs.
import { throwIfAborted } from '../../../../support/abort.js'
import { limitConcurrency } from '../../../../support/concurrency.js'
import { ParquetError } from '../../../../support/errors.js'
import { settleAll } from '../../../../support/promises.js'
import { sum } from '../../../../support/sum.js'
import type { VacuumReport } from '../../../change/reports.js'
import { folderPart } from '../../../change/survey.js'
import { isHidden } from '../../../list/store.js'
import type { VacuumOptions } from '../../../options.js'
import { type AddFile, parseActions, type RemoveFile } from '../actions.js'
import { deletionVectorPath } from '../deletion-vector.js'
import { commitPath, LOG_FOLDER } from '../log-files.js'
import { advance } from '../replay.js'
import { CHANGE_DATA, checkWritable } from './features.js'
import { HOUR, retentionOf } from './retention.js'
import type { StoredObject } from './store/objects.js'
import { type OpenTable, withTable } from './table.js'

const CONCURRENT_REMOVALS = 16
const DATA_NAME = /\.parquet$|^deletion_vector_.*\.bin$/
/** Hadoop's checksum of a file, and our own file before it was finished. */
const COMPANION_NAME = /^\.(?:(.*)\.crc|(?:part-|probe).*\.tmp)$/

const nameOf = (path: string): string => path.slice(folderPart(path).length)
/** Some file systems take these for one name. */
const folded = (path: string): string => path.normalize().toLowerCase()

/** Without hidden folders, and without the files of tables inside this one. */
async function listFiles({ objects, storage }: OpenTable): Promise<StoredObject[]> {
  const innerTables = new Set<string>()
  const isEntered = (folder: string): boolean => {
    if ([LOG_FOLDER, '.hoodie'].includes(nameOf(folder)) && folderPart(folder)) innerTables.add(folderPart(folder))
    return folder === CHANGE_DATA || !isHidden(nameOf(folder))
  }
  const files: StoredObject[] = []
  for await (const file of objects.list(isEntered, storage.options.signal)) {
    const [, iceberg] = /^(.+\/)metadata\/[^/]*\.metadata\.json(\.gz)?$/.exec(file.path) ?? []
    if (iceberg) innerTables.add(iceberg)
    files.push(file)
  }
  const roots = [...innerTables]
  return files.filter(({ path }) => !roots.some(root => path.startsWith(root)))
}

/** Checkpoints drop tombstones after the table's own retention, so for a longer one the commits are read. */
async function removalsSince({ state, storage }: OpenTable, cutoff: number): Promise<RemoveFile[]> {
  const removals: RemoveFile[][] = []
  for (let version = state.checkpointVersion ?? -1; version >= 0; version--) {
    const file = await storage.readIfPresent(commitPath(version))
    if (!file || (file.modified ?? cutoff) < cutoff) break
    for (const actions of parseActions(file.bytes, storage, commitPath(version)))
      removals.push(actions.flatMap(({ remove }) => remove ?? []))
  }
  return removals.flat()
}

/** A file that was not listed may be here under another path, as by a link, so it keeps every file of its name. */
function neededTest(
  { state, storage }: OpenTable,
  listed: StoredObject[],
  actions: (AddFile | RemoveFile)[],
): (path: string) => boolean {
  const present = new Set(listed.map(({ path }) => path))
  const [paths, names] = [new Set<string>(), new Set<string>()]
  for (const action of actions) {
    const vector = action.deletionVector && deletionVectorPath(storage, action.deletionVector)
    for (const path of [state.keyOf(action), ...(vector ? [vector] : [])]) {
      paths.add(folded(path))
      if (!present.has(path)) names.add(folded(nameOf(path)))
    }
  }
  return path => paths.has(folded(path)) || names.has(folded(nameOf(path)))
}

function retentionFor(table: OpenTable, { retentionHours, force }: VacuumOptions): number {
  const own = retentionOf(table.state)
  if (retentionHours === undefined) return own
  if (force || retentionHours * HOUR >= own) return retentionHours * HOUR
  const reason = `The table keeps files for ${own / HOUR} hours. With less, a read or write that is under way may lose its files, and leave the table damaged. If you are sure that there is none, pass force.`
  throw new ParquetError('INVALID_ARGUMENT', reason)
}

export function vacuumTable(location: string, options: VacuumOptions): Promise<VacuumReport> {
  return withTable(location, options, async table => {
    const { state, storage, objects } = table
    const { dryRun = false, signal } = options
    const retention = retentionFor(table, options)
    const cutoff = Date.now() - retention
    const listed = await listFiles(table)
    // A file may have been committed, or restored, while the folder was listed.
    await advance(state, storage)
    checkWritable(state)
    const removals = [
      ...state.tombstones.values(),
      ...(retention > retentionOf(state) ? await removalsSince(table, cutoff) : []),
    ]
    const isNeeded = neededTest(table, listed, [
      ...state.files.values(),
      ...removals.filter(remove => (remove.deletionTimestamp ?? 0) > cutoff),
    ])
    const removed = new Set(removals.map(remove => state.keyOf(remove)))
    const isGarbage = (path: string): boolean => {
      const [companion, owner] = COMPANION_NAME.exec(nameOf(path)) ?? []
      if (companion) return !owner || isGarbage(folderPart(path) + owner)
      return !isNeeded(path) && (removed.has(path) || (DATA_NAME.test(nameOf(path)) && !isHidden(nameOf(path))))
    }
    const garbage = listed.filter(({ path, modified }) => modified <= cutoff && isGarbage(path))
    const inSlot = limitConcurrency(CONCURRENT_REMOVALS)
    const remove = async (path: string): Promise<void> => {
      throwIfAborted(signal)
      await objects.remove(path)
    }
    if (!dryRun) await settleAll(garbage.map(({ path }) => inSlot(() => remove(path))))
    const files = garbage.map(({ path }) => path).sort()
    return { files, bytes: sum(garbage, file => file.byteLength), retentionHours: retention / HOUR, dryRun }
  })
}
