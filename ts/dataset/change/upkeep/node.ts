// What `#upkeep` provides in Node: the changes that only replace or delete a dataset's files.
import type { Filter } from '../../../plan/filter.js'
import { lazy } from '../../../support/lazy.js'
import type { CompactOptions, DeleteOptions, VacuumOptions } from '../../options.js'
import type { CompactReport, DeleteReport, VacuumReport } from '../reports.js'

const loadCompaction = lazy(() => import('../compact.js'))
const loadDeletion = lazy(() => import('../delete.js'))
const loadVacuum = lazy(() => import('../vacuum.js'))

/** Removes the rows that pass the filter from a folder or a Delta table, in one commit. */
export async function deleteRows(folder: string | URL, filter: Filter, options?: DeleteOptions): Promise<DeleteReport> {
  return (await loadDeletion()).deleteRows(folder, filter, options)
}

/** Merges the small files of each partition of a folder or a Delta table into large ones. Safe to kill at any moment. */
export async function compact(folder: string | URL, options?: CompactOptions): Promise<CompactReport> {
  return (await loadCompaction()).compact(folder, options)
}

/** Deletes the files of a Delta table that no version within its retention needs. */
export async function vacuum(folder: string | URL, options?: VacuumOptions): Promise<VacuumReport> {
  return (await loadVacuum()).vacuum(folder, options)
}
