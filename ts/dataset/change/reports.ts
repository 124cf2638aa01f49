// What the changes to a dataset resolve to.
import type { WriteSummary } from '../../write/options.js'

interface Committed {
  /** Of a Delta table: the version that the change made, or the one that it found if it committed nothing. */
  version?: bigint
}

export interface DatasetSummary extends WriteSummary, Committed {
  /** From the dataset's root. */
  files: string[]
  /** With `replaceWhere`. */
  rowsDeleted?: number
}

export interface DeleteReport extends Committed {
  rows: number
  /** How many held such rows. Each is written again without them, or removed if it has no others. */
  files: number
  dryRun: boolean
}

export interface DatasetSize {
  files: number
  bytes: number
  rows: number
}

export interface CompactReport extends Committed {
  before: DatasetSize
  /** In a dry run an estimate, which takes the bytes to stay as they are. */
  after: DatasetSize
  /** The folders whose files were merged, from the dataset's root. */
  partitions: { folder: string; before: DatasetSize; after: DatasetSize }[]
  dryRun: boolean
}

export interface VacuumReport {
  /** Those that were deleted, from the table's folder. */
  files: string[]
  bytes: number
  retentionHours: number
  dryRun: boolean
}
