// The work of a read: for each slice, find its rows, then decode them.
import { type ParquetError, placed } from '../errors.js'
import type { Lease } from '../io/fetcher.js'
import type { Verdict } from '../plan/prune.js'
import { type Selection, selectAll, selectBetween, sliceSelection } from '../plan/selection.js'
import { cutRange, decodedBytes, type RowRange } from '../plan/slices.js'
import { ignore } from '../promises.js'
import type { Batch } from '../table/chunk.js'
import type { Meter } from './budget.js'
import type { OpenFile, ReadContext } from './context.js'
import { TooLargeError } from './faults.js'
import type { ResolvedOptions } from './options.js'
import type { Part } from './parts.js'
import type { Task } from './pipeline.js'
import { RowGroupReader } from './row-group-reader.js'

/** A batch, or else the ways to get its rows in parts, of which there may be none. */
export type Outcome = Batch | (() => Promise<Outcome>)[]

export interface SliceResult {
  part: Part
  /** How many rows the slice spans, wanted or not. */
  coveredRows: number
  outcome: Outcome
}

export interface Work {
  options: ResolvedOptions
  /** Of all the parts. */
  rowGroupCount: number
  sliceBytes: number
  /** Of the table, by the footers. It refuses an honest file before the work is done. */
  estimate: Meter | undefined
}

/** Charged for each job, so that a burst of tiny ones does not hold up the event loop. */
const JOB_BYTES = 2 ** 19

/** No footer tells how far strings expand from a dictionary or from prefixes, so rows may prove too many. */
async function decode(reader: RowGroupReader, rows: Selection, lease?: Lease): Promise<Outcome> {
  try {
    return { rowCount: rows.count, columns: await reader.read(rows, lease) }
  } catch (error) {
    if (!(error instanceof TooLargeError) || rows.count === 1) throw error
    reader.isCut = true
    const half = Math.floor(rows.count / 2)
    return [sliceSelection(rows, 0, half), sliceSelection(rows, half, rows.count)].map(
      part => () => decode(reader, part as Selection),
    )
  }
}

/** Applies `offset` and `limit` to rows that passed a filter, which arrive out of order. */
class Window {
  readonly #offset: number
  readonly #limit: number
  /** Of the rows that passed in all the slices that have entered. */
  #passedCount = Promise.resolve(0)

  constructor(offset = 0, limit = Number.POSITIVE_INFINITY) {
    this.#offset = offset
    this.#limit = limit
  }

  /** Slices enter in file order. */
  async trim(matching: Promise<Selection | undefined>): Promise<Selection | undefined> {
    if (this.#offset === 0 && this.#limit === Number.POSITIVE_INFINITY) return matching
    const before = this.#passedCount
    this.#passedCount = matching.then(async rows => (await before) + (rows?.count ?? 0))
    this.#passedCount.catch(ignore)
    const rows = await matching
    const from = this.#offset - (await before)
    return rows && sliceSelection(rows, Math.max(from, 0), from + this.#limit)
  }
}

/** A file that was rewritten looks damaged, but the change is the cause. */
export function blame({ source }: OpenFile, error: unknown): ParquetError {
  try {
    source.checkUnchanged?.()
    return placed(error, { source: source.name })
  } catch (change) {
    return placed(change, { source: source.name })
  }
}

function* tasksOfPart(context: ReadContext, part: Part, work: Work, window: Window): Generator<Task<SliceResult>> {
  const { options, backend, stats, fetcher, file } = context
  const { fields, plans, filtering } = part
  const { sliceBytes } = work
  const threads = Math.min(options.threads ?? backend.threads, backend.threads) / work.rowGroupCount

  const readRows = (reader: RowGroupReader, rows: Selection | undefined, lease?: Lease): Promise<Outcome> | Outcome => {
    if (!rows) return []
    work.estimate?.add(decodedBytes(reader.chunks, { start: 0, end: rows.count }))
    reader.countAsRead()
    return decode(reader, rows, lease)
  }

  const match = async (
    reader: RowGroupReader,
    pruning: Promise<Verdict>,
    range: RowRange,
    lease: Lease,
  ): Promise<Selection | undefined> => {
    const verdict = await pruning
    const candidates = selectBetween(verdict.rows, range)
    if (!candidates) return undefined
    reader.countAsRead()
    if (file.source.costs.isRemote) reader.prefetchIndexes(candidates)
    return filtering?.match(verdict, reader, candidates, lease)
  }

  for (const plan of plans) {
    const reader = new RowGroupReader(context, plan.rowGroup, fields)
    const chunks = [
      ...new Set([...reader.chunks, ...(filtering?.leaves ?? []).map(leaf => reader.chunkReader(leaf).chunk)]),
    ]
    let pruning: Promise<Verdict> | undefined
    const readSlice = async (range: RowRange): Promise<Outcome> => {
      if (!filtering) return readRows(reader, plan.cuts ? selectBetween(plan.cuts, range) : selectAll(range))
      pruning ??= filtering.prune(context, reader).then(verdict => {
        if (verdict.skippedBy) stats.rowGroupsSkipped++
        return verdict
      })
      const verdict = pruning
      return fetcher.withLease(async lease =>
        readRows(reader, await window.trim(match(reader, verdict, range, lease)), lease),
      )
    }
    // A filter that leaves one row group usually leaves few of its pages, which are not worth sharing out.
    for (const range of cutRange(plan, chunks, {
      sliceBytes,
      threads: plan.cuts || (filtering && plans.length < file.footer.rowGroups.length) ? 1 : threads,
    })) {
      reader.isCut ||= range.end < plan.end
      const start = (): Promise<SliceResult> =>
        readSlice(range).then(
          outcome => ({ part, coveredRows: range.end - range.start, outcome }),
          error => Promise.reject(blame(file, error)),
        )
      yield { bytes: Math.max(decodedBytes(chunks, range), (chunks.length + 1) * JOB_BYTES), start }
    }
  }
}

export function* planTasks(
  parts: Part[],
  contextOf: (file: OpenFile) => ReadContext,
  work: Work,
): Generator<Task<SliceResult>> {
  const window = new Window(work.options.offset, work.options.limit)
  for (const part of parts) {
    try {
      if (part.plans.length > 0) yield* tasksOfPart(contextOf(part.file), part, work, window)
    } catch (error) {
      throw blame(part.file, error)
    }
  }
}
