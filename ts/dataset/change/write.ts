import { isText } from '../../format/fields.js'
import type { Filter } from '../../plan/filter.js'
import { invalidArgument } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { checkWriteOptions } from '../../write/options.js'
import type { StoredFile } from '../list/store.js'
import { DATASET_WRITE_RULES, type DatasetWriteOptions } from '../options.js'
import { finderIn } from '../schema/names.js'
import { Change, checkRewritable, openForChange } from './change.js'
import { type Contents, checkLayout, columnsOf, writableColumns } from './contents.js'
import { folderIdOf } from './folder-id.js'
import { removalOf } from './inputs.js'
import { keyNameOf } from './keys.js'
import { newNames } from './names.js'
import { countMatches, type RowRemoval, refuseStrays, removeRows } from './remove-rows.js'
import type { DatasetSummary } from './reports.js'
import { isDeltaTable } from './table.js'
import { type Staged, summaryOf, writeFiles } from './write-files.js'

const loadDelta = lazy(() => import('../tables/delta/write/write.js'))

async function stage(change: Change, old: Contents, data: unknown): Promise<Staged> {
  const { options, transaction } = change
  const staging = { transaction, names: newNames() }
  if (old.schemas.length === 0) return writeFiles(staging, data, options)
  const { partitionBy = [], overwrite, replaceWhere } = options
  const isAppend = !overwrite && !replaceWhere
  if (isAppend) checkLayout(old, partitionBy.map(keyNameOf))
  const columns = columnsOf(old, await change.recordedKeys())
  // The files that clash may be among those that go, which only the commit can tell.
  const existing = { ...writableColumns(old, columns), allowsClashes: !isAppend }
  const givenKeys = partitionBy.flatMap(key => (typeof key === 'string' ? [{ name: key }] : []))
  const isGiven = finderIn(givenKeys, columns.keys)
  const expected = [
    ...existing.fields.filter(field => !existing.storedKeys.includes(field.name)),
    ...columns.keys.filter(key => isGiven(key.name)),
  ]
  return writeFiles({ ...staging, existing }, data, options, expected)
}

async function inPartitionsOf(change: Change, old: Contents, staged: Staged): Promise<StoredFile[]> {
  const recorded = await change.keysWith(old, staged.keys)
  // Where no type is recorded, a number that is written tells that `03` and `1.50` are numbers too.
  const types = recorded.length > 0 ? recorded : staged.keys.filter(key => !isText(key))
  const { keys } = columnsOf(change.with(old, staged), types)
  const written = new Set(staged.files.map(({ path }) => folderIdOf(path, keys)))
  return old.files.filter(({ path }) => written.has(folderIdOf(path, keys)))
}

async function removeWhere(change: Change, old: Contents, staged: Staged, filter: Filter): Promise<RowRemoval> {
  const all = change.with(old, staged)
  if (all.files.length === 0) return { rows: 0, removed: [], rewritten: [] }
  const columns = columnsOf(all, await change.keysWith(old, staged.keys))
  refuseStrays(await countMatches(change, all.files.slice(old.files.length), columns, { $not: filter }))
  return removeRows(change, old.files, columns, filter)
}

async function write(change: Change, data: unknown): Promise<DatasetSummary> {
  const { overwrite, replaceWhere, signal } = change.options
  const listed = await change.store.list(signal)
  const old = await change.survey(overwrite === true ? [] : listed)
  const staged = await stage(change, old, data)
  const removal = replaceWhere && (await removeWhere(change, old, staged, replaceWhere))
  const replaced =
    overwrite === true ? listed : overwrite && staged.files.length > 0 ? await inPartitionsOf(change, old, staged) : []
  const files = await change.commit(
    staged,
    removal?.removed ?? (await change.loadAll(replaced)).map(removalOf),
    removal?.rewritten,
  )
  return { ...summaryOf(files), ...(removal && { rowsDeleted: removal.rows }) }
}

export async function writeDataset(folder: string | URL, data: unknown, given?: unknown): Promise<DatasetSummary> {
  const options = checkWriteOptions<DatasetWriteOptions>(given, DATASET_WRITE_RULES)
  const { overwrite, replaceWhere, signal } = options
  if (overwrite && replaceWhere) throw invalidArgument('overwrite beside replaceWhere', 'false', overwrite)
  const store = await openForChange(folder, options)
  const isDelta = await isDeltaTable(store, signal).catch(error => error.code !== 'NOT_FOUND' && Promise.reject(error))
  if (isDelta || options.format) return (await loadDelta()).writeTable(store.name, data, options)
  if (replaceWhere) await checkRewritable(store, 'replaceWhere')
  return Change.run(store, options, overwrite || replaceWhere ? 'exclusive' : 'append', change => write(change, data))
}
