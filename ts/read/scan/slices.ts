// The work of a read. For each slice of a row group: find its rows, decode them, and reduce the batch.
import type { Chunk } from '../../format/footer.js'
import type { Lease } from '../../io/fetcher.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import type { Verdict } from '../../plan/prune.js'
import { intersectRuns, type Selection, selectAll, selectBetween, sliceSelection } from '../../plan/selection.js'
import { decodedBytes, type RowRange, rowsPerSlice } from '../../plan/slices.js'
import { ignore } from '../../support/promises.js'
import type { Meter } from '../chunk/budget.js'
import { TooLargeError } from '../chunk/faults.js'
import { RowGroupReader } from '../chunk/row-group-reader.js'
import type { ReadContext } from '../file/context.js'
import type { Filtering } from '../filter/filtering.js'
import { SelectionOrigin } from './origin.js'
import type { Part, Reducer } from './parts.js'
import type { Window } from './window.js'

/** A reduced batch, or a list of further reads: none if no row passed, and two halves if the rows proved too large. */
export type Outcome<T> = { rowCount: number; reduced: T } | (() => Promise<Outcome<T>>)[]

/** What the slices of one read have in common. */
export interface Slicing<T> {
  threadsPerRowGroup: number
  sliceBytes: number
  /** What a row takes at the least, with the columns that its file lacks. */
  rowBytes: number
  /** Of the table, by the footers. It refuses an honest file before the work is done. */
  estimate: Meter | undefined
  window: Window
  reduce: Reducer<T>
}

/** Charged for each job, so that a burst of tiny ones does not hold up the event loop. */
const JOB_BYTES = 2 ** 19

/** The slices of one row group. Its steps are methods, since V8 drops the optimised code of closures at each full collection. */
export class Slices<T> {
  /** How many rows each spans, but for the last. */
  readonly rowCount: number
  readonly #context: ReadContext
  readonly #part: Part
  readonly #plan: RowGroupPlan
  readonly #slicing: Slicing<T>
  readonly #reader: RowGroupReader
  /** Of the columns that are read or tested. */
  readonly #chunks: Chunk[]
  #verdict: Promise<Verdict> | undefined
  #isRead = false

  constructor(context: ReadContext, part: Part, plan: RowGroupPlan, slicing: Slicing<T>) {
    const { fields, plans, filtering } = part
    this.#context = context
    this.#part = part
    this.#plan = plan
    this.#slicing = slicing
    this.#reader = new RowGroupReader(context, plan.rowGroup, fields)
    this.#chunks = this.#reader.chunksWith(filtering?.leaves ?? [])
    // A filter that leaves one row group usually leaves few of its pages, which are not worth sharing out.
    const isSparse = context.isRandomAccess || (filtering && plans.length < context.file.footer.rowGroups.length)
    const threads = isSparse ? 1 : slicing.threadsPerRowGroup
    this.rowCount = rowsPerSlice(plan, this.#chunks, { sliceBytes: slicing.sliceBytes, threads })
    this.#reader.isSliced = this.rowCount < plan.end - plan.start
  }

  /** What a slice holds from its start until its outcome is taken. */
  bytesOf(range: RowRange): number {
    const leastBytes = Math.max(
      (range.end - range.start) * this.#slicing.rowBytes,
      (this.#chunks.length + 1) * JOB_BYTES,
    )
    return Math.max(decodedBytes(this.#chunks, range), leastBytes)
  }

  /** Slices are started in order. */
  read(range: RowRange): Promise<Outcome<T>> {
    const { filtering } = this.#part
    const { cuts } = this.#plan
    if (!filtering) return this.#decode(cuts ? selectBetween(cuts, range) : selectAll(range))
    // The lease keeps the pages that were tested until the columns are read.
    return this.#context.fetcher.withLease(async lease => {
      const rows = await this.#slicing.window.trim(this.#match(range, filtering, lease))
      return this.#decode(rows, filtering.leaves.length > 0 ? lease : undefined)
    })
  }

  async #prune(filtering: Filtering): Promise<Verdict> {
    const { cuts } = this.#plan
    const verdict = await filtering.prune(this.#context, this.#reader)
    if (verdict.skippedBy) this.#context.stats.rowGroupsSkipped++
    return cuts ? { ...verdict, rows: intersectRuns(verdict.rows, cuts) } : verdict
  }

  async #match(range: RowRange, filtering: Filtering, lease: Lease): Promise<Selection | undefined> {
    this.#verdict ??= this.#prune(filtering)
    const verdict = await this.#verdict
    const candidates = selectBetween(verdict.rows, range)
    if (!candidates) return undefined
    if (!this.#isRead) for (const { leaf } of this.#chunks) this.#reader.readerOf(leaf).countPages()
    this.#countAsRead()
    // Offset indexes that the columns will need are fetched now, to spare them a round trip of their own.
    if (this.#context.file.source.costs.isRemote)
      for (const { finder } of this.#reader.readers) finder.usableIndex(candidates)?.catch(ignore)
    return filtering.match(verdict, this.#reader, candidates, lease)
  }

  #countAsRead(): void {
    if (!this.#isRead) this.#context.stats.rowGroupsRead++
    this.#isRead = true
  }

  async #decode(rows: Selection | undefined, lease?: Lease, isHalf = false): Promise<Outcome<T>> {
    if (!rows) return []
    const { count: rowCount } = rows
    if (!isHalf) this.#slicing.estimate?.add(decodedBytes(this.#reader.chunksWith([]), { start: 0, end: rowCount }))
    try {
      const origin = new SelectionOrigin(this.#part.file.footer, this.#plan.rowGroup, rows)
      const batch = { rowCount, columns: await this.#reader.read(rows, lease), origin }
      this.#countAsRead()
      this.#part.check?.(batch)
      return { rowCount, reduced: await this.#slicing.reduce(this.#part.adapt ? await this.#part.adapt(batch) : batch) }
    } catch (error) {
      // No footer tells how far strings expand from a dictionary or from prefixes, so rows may prove too many.
      if (!(error instanceof TooLargeError) || rowCount === 1) throw error
      this.#reader.isSliced = true
      const half = Math.floor(rowCount / 2)
      const halves = [sliceSelection(rows, 0, half), sliceSelection(rows, half, rowCount)]
      return halves.map(part => () => this.#decode(part, undefined, true))
    }
  }
}
