// What a scan goes through: one file, or many that are read as one.
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { planRange, planRows, type RowGroupPlan } from '../../plan/plan.js'
import type { Columns } from '../../plan/projection.js'
import { lazy } from '../../support/lazy.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import type { ReadStats } from '../../table/table.js'
import type { OpenFile } from '../file/context.js'
import type { ResolvedOptions } from '../file/options.js'
import type { Filtering } from '../filter/filtering.js'

export interface ScanRequest {
  fields: Field[]
  options: ResolvedOptions
  stats: ReadStats
  /** Whether the consumer lets go of each batch before it takes many more. */
  isStreaming: boolean
  /** Ascending row numbers without repeats, in place of `filter`, `offset` and `limit`. */
  rows?: Float64Array
  /** Cuts row groups as for so many threads, however many there are. */
  sliceThreads?: number
}

/** Runs as soon as a batch is decoded, in any order, so that only its result waits for the consumer. */
export type Reducer<T> = (batch: Batch) => T | Promise<T>

/** One file's share of a scan. */
export interface Part {
  file: OpenFile
  /** The file's own. */
  fields: Field[]
  filtering: Filtering | undefined
  plans: RowGroupPlan[]
  /** From those fields to the ones that the scan is for. */
  adapt?(batch: Batch): Promise<Batch>
  /** For one of those: the file's own field, or one slot with the value of every row. Without it, they are `fields`. */
  sourceOf?(position: number): Field | ColumnChunk
  /** Throws if a batch does not fit the schema that the read was given. */
  check?(batch: Batch): void
}

export interface Scannable {
  name: string | undefined
  columns: Columns
  /** Of a single file. */
  footer?: Footer
  /** Of a dataset. */
  members?: readonly { file?: { footer: Footer } }[]
  /** Of the files whose footers are known. */
  rowGroupCount: number
  closed: AbortSignal
  plan(request: ScanRequest, signal: AbortSignal): Promise<Part[]>
}

const loadExpected = lazy(() => import('../../plan/expected-schema.js'))
const loadFiltering = lazy(() => import('../filter/filtering.js'))

/** With a filter, `offset` and `limit` cannot be planned for, as they count the rows that pass. */
export function planFiltered({ footer }: OpenFile, filtering: Filtering, { limit }: ResolvedOptions): RowGroupPlan[] {
  return limit === 0 ? [] : planRange(footer).filter(({ rowGroup }) => filtering.passesStatistics(rowGroup))
}

export function scannableFile(file: OpenFile): Scannable {
  const { footer, source, closed } = file
  return {
    name: source.name,
    columns: footer,
    footer,
    rowGroupCount: footer.rowGroups.length,
    closed,
    async plan({ fields, options, rows }) {
      const check =
        options.schema && (await loadExpected()).expectSchema(options.schema.fields, footer.schema.fields, fields)
      const filtering = options.filter && (await (await loadFiltering()).filteringOf(footer, options))
      const unfiltered = (): RowGroupPlan[] =>
        rows ? planRows(footer, rows) : planRange(footer, options.offset, options.limit)
      return [
        { file, fields, filtering, check, plans: filtering ? planFiltered(file, filtering, options) : unfiltered() },
      ]
    },
  }
}
