import type { ReadOptions } from '../read/file/options.js'
import type { PeriodKey } from '../table/truncate.js'

/** Each names a column. All pass over nulls, and `{ $count: '*' }` counts rows. */
export type AggregateValue =
  | { $count: string }
  | { $countDistinct: string }
  | { $sum: string }
  | { $avg: string }
  | { $min: string }
  | { $max: string }

/** `orderBy`, `offset` and `limit` apply to the result, and `filter` to the rows. */
export interface AggregateOptions extends Omit<ReadOptions, 'columns' | 'sortBytes' | 'tempFolder'> {
  /** Without it, the result has one row. */
  groupBy?: readonly (string | PeriodKey)[]
  /** By the names that they get in the result. */
  values?: Record<string, AggregateValue>
}
