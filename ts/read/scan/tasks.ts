// The work of a read: for each slice, find its rows, then decode them.
// Its steps are methods, since V8 drops the optimised code of closures at each full collection.

import type { Chunk } from '../../format/footer.js'
import type { Lease } from '../../io/fetcher.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import type { Verdict } from '../../plan/prune.js'
import { type Selection, selectAll, selectBetween, sliceSelection } from '../../plan/selection.js'
import { decodedBytes, type RowRange, rowsPerSlice } from '../../plan/slices.js'
import { type ParquetError, placed } from '../../support/errors.js'
import { ignore, type Soon } from '../../support/promises.js'
import type { Batch } from '../../table/chunk.js'
import type { Meter } from '../chunk/budget.js'
import { TooLargeError } from '../chunk/faults.js'
import { RowGroupReader } from '../chunk/row-group-reader.js'
import type { OpenFile, ReadContext } from '../file/context.js'
import type { ResolvedOptions } from '../file/options.js'
import type { Filtering } from '../filter/filtering.js'
import type { Part } from './parts.js'
import type { Tasks } from './pipeline.js'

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
function inHalves(error: unknown, reader: RowGroupReader, rows: Selection): Outcome {
  if (!(error instanceof TooLargeError) || rows.count === 1) throw error
  reader.isCut = true
  const half = Math.floor(rows.count / 2)
  return [sliceSelection(rows, 0, half), sliceSelection(rows, half, rows.count)].map(
    part => async () => decode(reader, part as Selection),
  )
}

function decode(reader: RowGroupReader, rows: Selection, lease?: Lease): Soon<Outcome> {
  const rowCount = rows.count
  const origin = reader.originOf(rows)
  const columns = reader.read(rows, lease)
  if (!(columns instanceof Promise)) return { rowCount, columns, origin }
  return columns.then(
    columns => ({ rowCount, columns, origin }),
    error => inHalves(error, reader, rows),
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

/** The slices of one row group, from the first. */
class Slices {
  readonly #context: ReadContext
  readonly #part: Part
  readonly #plan: RowGroupPlan
  readonly #work: Work
  readonly #window: Window
  readonly #reader: RowGroupReader
  readonly #chunks: Chunk[]
  readonly #sliceRows: number
  #nextRow: number
  #pruning: Promise<Verdict> | undefined

  constructor(context: ReadContext, part: Part, plan: RowGroupPlan, work: Work, window: Window) {
    const { options, backend, file } = context
    const { fields, plans, filtering } = part
    const reader = new RowGroupReader(context, plan.rowGroup, fields)
    this.#context = context
    this.#part = part
    this.#plan = plan
    this.#work = work
    this.#window = window
    this.#reader = reader
    this.#chunks = filtering
      ? [...new Set([...reader.chunks, ...filtering.leaves.map(leaf => reader.chunkOf(leaf))])]
      : reader.chunks
    // A filter that leaves one row group usually leaves few of its pages, which are not worth sharing out.
    const isSparse = plan.cuts || (filtering && plans.length < file.footer.rowGroups.length)
    const threads = isSparse ? 1 : Math.min(options.threads ?? backend.threads, backend.threads) / work.rowGroupCount
    this.#sliceRows = rowsPerSlice(plan, this.#chunks, { sliceBytes: work.sliceBytes, threads })
    this.#nextRow = plan.start
    reader.isCut = this.#sliceRows < plan.end - plan.start
  }

  get #nextRange(): RowRange {
    return { start: this.#nextRow, end: Math.min(this.#nextRow + this.#sliceRows, this.#plan.end) }
  }

  nextBytes(): number | undefined {
    if (this.#nextRow >= this.#plan.end) return undefined
    return Math.max(decodedBytes(this.#chunks, this.#nextRange), (this.#chunks.length + 1) * JOB_BYTES)
  }

  startNext(): Soon<SliceResult> {
    const part = this.#part
    const range = this.#nextRange
    const coveredRows = range.end - range.start
    this.#nextRow = range.end
    try {
      const { cuts } = this.#plan
      const outcome = part.filtering
        ? this.#readFiltered(range, part.filtering)
        : this.#readRows(cuts ? selectBetween(cuts, range) : selectAll(range))
      if (!(outcome instanceof Promise)) return { part, coveredRows, outcome }
      return outcome.then(
        outcome => ({ part, coveredRows, outcome }),
        error => Promise.reject(blame(part.file, error)),
      )
    } catch (error) {
      return Promise.reject(blame(part.file, error))
    }
  }

  #readRows(rows: Selection | undefined, lease?: Lease): Soon<Outcome> {
    if (!rows) return []
    this.#work.estimate?.add(decodedBytes(this.#reader.chunks, { start: 0, end: rows.count }))
    return decode(this.#reader, rows, lease)
  }

  #readFiltered(range: RowRange, filtering: Filtering): Promise<Outcome> {
    return this.#context.fetcher.withLease(async lease =>
      this.#readRows(await this.#window.trim(this.#match(range, filtering, lease)), lease),
    )
  }

  async #match(range: RowRange, filtering: Filtering, lease: Lease): Promise<Selection | undefined> {
    const { file, stats } = this.#context
    const reader = this.#reader
    const isFirst = !this.#pruning
    this.#pruning ??= filtering.prune(this.#context, reader)
    const verdict = await this.#pruning
    if (isFirst && verdict.skippedBy) stats.rowGroupsSkipped++
    const candidates = selectBetween(verdict.rows, range)
    if (!candidates) return undefined
    reader.countAsRead()
    if (file.source.costs.isRemote) reader.prefetchIndexes(candidates)
    return filtering.match(verdict, reader, candidates, lease)
  }
}

/** The slices of all the parts, in order. A row group is planned only when its turn comes. */
export class SliceTasks implements Tasks<SliceResult> {
  readonly #parts: Part[]
  readonly #contextOf: (file: OpenFile) => ReadContext
  readonly #work: Work
  readonly #window: Window
  #partIndex = 0
  #planIndex = 0
  #context: ReadContext | undefined
  #slices: Slices | undefined

  constructor(parts: Part[], contextOf: (file: OpenFile) => ReadContext, work: Work) {
    this.#parts = parts
    this.#contextOf = contextOf
    this.#work = work
    this.#window = new Window(work.options.offset, work.options.limit)
  }

  nextBytes(): number | undefined {
    let bytes = this.#slices?.nextBytes()
    while (bytes === undefined && this.#partIndex < this.#parts.length) {
      const part = this.#parts[this.#partIndex]
      if (this.#planIndex < part.plans.length) bytes = this.#enter(part, part.plans[this.#planIndex++]).nextBytes()
      else {
        this.#partIndex++
        this.#planIndex = 0
      }
    }
    return bytes
  }

  startNext(): Soon<SliceResult> {
    return (this.#slices as Slices).startNext()
  }

  #enter(part: Part, plan: RowGroupPlan): Slices {
    try {
      if (this.#context?.file !== part.file) this.#context = this.#contextOf(part.file)
      this.#slices = new Slices(this.#context, part, plan, this.#work, this.#window)
      return this.#slices
    } catch (error) {
      throw blame(part.file, error)
    }
  }
}
