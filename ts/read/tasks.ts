// The work of a read: for each slice, find its rows, then decode them.
import { type ParquetError, placed } from '../errors.js'
import type { Lease } from '../io/fetcher.js'
import type { RowGroupPlan } from '../plan/plan.js'
import type { Verdict } from '../plan/prune.js'
import { type Selection, selectAll, selectBetween, sliceSelection } from '../plan/selection.js'
import { decodedBytes, type RowRange, rowsPerSlice } from '../plan/slices.js'
import { andThen, ignore, mending, type Soon } from '../promises.js'
import type { Batch } from '../table/chunk.js'
import type { Meter } from './budget.js'
import type { OpenFile, ReadContext } from './context.js'
import { TooLargeError } from './faults.js'
import type { Filtering } from './filtering.js'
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
function decode(reader: RowGroupReader, rows: Selection, lease?: Lease): Soon<Outcome> {
  return mending<Outcome>(
    () => andThen(reader.read(rows, lease), columns => ({ rowCount: rows.count, columns })),
    error => {
      if (!(error instanceof TooLargeError) || rows.count === 1) throw error
      reader.isCut = true
      const half = Math.floor(rows.count / 2)
      return [sliceSelection(rows, 0, half), sliceSelection(rows, half, rows.count)].map(
        part => async () => decode(reader, part as Selection),
      )
    },
  )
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

async function match(
  { file }: ReadContext,
  reader: RowGroupReader,
  filtering: Filtering,
  pruning: Promise<Verdict>,
  range: RowRange,
  lease: Lease,
): Promise<Selection | undefined> {
  const verdict = await pruning
  const candidates = selectBetween(verdict.rows, range)
  if (!candidates) return undefined
  reader.countAsRead()
  if (file.source.costs.isRemote) reader.prefetchIndexes(candidates)
  return filtering.match(verdict, reader, candidates, lease)
}

function readRows(work: Work, reader: RowGroupReader, rows: Selection | undefined, lease?: Lease): Soon<Outcome> {
  if (!rows) return []
  work.estimate?.add(decodedBytes(reader.chunks, { start: 0, end: rows.count }))
  return decode(reader, rows, lease)
}

type SliceReader = (range: RowRange) => Soon<Outcome>

/** The row group is pruned once, when its first slice starts. */
function filteredSlices(
  context: ReadContext,
  reader: RowGroupReader,
  filtering: Filtering,
  work: Work,
  window: Window,
): SliceReader {
  let pruning: Promise<Verdict> | undefined
  return range => {
    pruning ??= filtering.prune(context, reader).then(verdict => {
      if (verdict.skippedBy) context.stats.rowGroupsSkipped++
      return verdict
    })
    const verdict = pruning
    return context.fetcher.withLease(async lease =>
      readRows(work, reader, await window.trim(match(context, reader, filtering, verdict, range, lease)), lease),
    )
  }
}

/** Gives the next task, or undefined once there is none. */
export type Tasks = () => Task<SliceResult> | undefined

function tasksOfRowGroup(context: ReadContext, part: Part, plan: RowGroupPlan, work: Work, window: Window): Tasks {
  const { options, backend, file } = context
  const { fields, plans, filtering } = part
  const reader = new RowGroupReader(context, plan.rowGroup, fields)
  const chunks = filtering
    ? [...new Set([...reader.chunks, ...filtering.leaves.map(leaf => reader.chunkOf(leaf))])]
    : reader.chunks
  const readSlice: SliceReader = filtering
    ? filteredSlices(context, reader, filtering, work, window)
    : range => readRows(work, reader, plan.cuts ? selectBetween(plan.cuts, range) : selectAll(range))
  // A filter that leaves one row group usually leaves few of its pages, which are not worth sharing out.
  const isSparse = plan.cuts || (filtering && plans.length < file.footer.rowGroups.length)
  const threads = isSparse ? 1 : Math.min(options.threads ?? backend.threads, backend.threads) / work.rowGroupCount
  const sliceRows = rowsPerSlice(plan, chunks, { sliceBytes: work.sliceBytes, threads })
  reader.isCut = sliceRows < plan.end - plan.start
  let nextRow = plan.start
  return () => {
    if (nextRow >= plan.end) return undefined
    const range = { start: nextRow, end: Math.min(nextRow + sliceRows, plan.end) }
    nextRow = range.end
    const start = (): Soon<SliceResult> =>
      mending(
        () => andThen(readSlice(range), outcome => ({ part, coveredRows: range.end - range.start, outcome })),
        error => {
          throw blame(file, error)
        },
      )
    return { bytes: Math.max(decodedBytes(chunks, range), (chunks.length + 1) * JOB_BYTES), start }
  }
}

export function planTasks(parts: Part[], contextOf: (file: OpenFile) => ReadContext, work: Work): Tasks {
  const window = new Window(work.options.offset, work.options.limit)
  let [partIndex, planIndex] = [0, 0]
  let context: ReadContext | undefined
  let inRowGroup: Tasks | undefined
  return () => {
    let task = inRowGroup?.()
    while (!task && partIndex < parts.length) {
      const part = parts[partIndex]
      if (planIndex === part.plans.length) {
        partIndex++
        planIndex = 0
        continue
      }
      try {
        if (context?.file !== part.file) context = contextOf(part.file)
        inRowGroup = tasksOfRowGroup(context, part, part.plans[planIndex++], work, window)
      } catch (error) {
        throw blame(part.file, error)
      }
      task = inRowGroup()
    }
    return task
  }
}
