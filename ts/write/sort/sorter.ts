// Sorts a whole input: in memory while it fits, and otherwise in runs that are spilled as Parquet and then merged.

import { openScratchFile } from '#platform'
import { writeRun } from '#spill'
import type { QueryKernels } from '../../backend/query-contract.js'
import type { DecryptionOptions } from '../../encryption/options.js'
import type { ScratchFile } from '../../io/file-sink.js'
import { loadQueryKernels } from '../../platform/query-kernels.js'
import { inFileOrder } from '../../read/api/results.js'
import { open } from '../../read/file/open.js'
import { OPEN_RULES, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { scannableFile } from '../../read/scan/parts.js'
import { throwIfAborted } from '../../support/abort.js'
import { lazy } from '../../support/lazy.js'
import { sum } from '../../support/sum.js'
import type { Batch } from '../../table/chunk.js'
import { lastAtOrBelow } from '../../table/column.js'
import { type BatchConsumer, Batcher, batchBytes, sliceBatch, throwUnlessIntact } from '../batch.js'
import type { Engine } from '../file/engine.js'
import type { Layout } from '../file/layout.js'
import type { WriteOptions } from '../options.js'
import { firstRowsOf, gatherRows, rowCountOf, type SortKey, sortKeysOf, sortRows } from './sort-order.js'

const DEFAULT_SORT_BYTES = 2 ** 27
/** Row numbers and words of keys take memory too, however narrow the rows are. */
const MAX_RUN_ROWS = 2 ** 22
/** How many runs are merged at once; each has a few row groups in memory meanwhile. */
const FAN_IN = 16
/** Limits guard against the files of strangers, and a run holds only what has been in memory already. */
const RUN_LIMITS = Object.fromEntries(
  ['footerBytes', 'footerEntries', 'schemaDepth', 'pageBytes', 'listLength'].map(name => [
    name,
    Number.POSITIVE_INFINITY,
  ]),
)

interface Run {
  file: ScratchFile
  decryption: DecryptionOptions | undefined
  /** How many merges its rows have been through. */
  generation: number
}

interface Cursor {
  batch: Batch
  rest: AsyncIterator<Batch>
}

export class Sorter implements BatchConsumer {
  readonly #engine: Engine
  readonly #layout: Layout
  readonly #keys: SortKey[]
  readonly #loadKernels: () => Promise<QueryKernels>
  readonly #options: WriteOptions
  readonly #signal: AbortSignal
  readonly #batcher: Batcher
  /** What is gathered, or read from a run, at a time. */
  readonly #stepBytes: number
  /** In the order of their rows in the input, which keeps the sort stable. */
  readonly #runs: Run[] = []
  readonly #openFiles = new Set<ScratchFile>()
  #stepRows = 1

  constructor(engine: Engine, layout: Layout, options: WriteOptions, signal: AbortSignal, keys = sortKeysOf(layout)) {
    const { sortBytes = DEFAULT_SORT_BYTES } = options
    this.#engine = engine
    this.#layout = layout
    this.#keys = keys
    this.#loadKernels = lazy(() => loadQueryKernels(engine.backend.name, engine.onThread))
    this.#options = options
    this.#signal = signal
    this.#stepBytes = sortBytes / (4 * FAN_IN)
    const [maxRows, maxBytes] = openScratchFile
      ? [MAX_RUN_ROWS, sortBytes]
      : [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY]
    this.#batcher = new Batcher(maxRows, maxBytes, batches => this.#spill(batches))
  }

  add(batch: Batch): Promise<void> {
    return this.#batcher.add(batch)
  }

  /** Hands every row to `out`, in order. */
  async drain(out: BatchConsumer): Promise<void> {
    const rest = this.#batcher.takeRest()
    if (this.#runs.length > 0) {
      if (rest.length > 0) await this.#spill(rest)
      await this.#merge(this.#runs, out)
    } else if (rest.length > 0) {
      this.#measure(rest)
      await this.#emit(rest, await this.#sort(rest), out)
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#openFiles, file => file.close()))
  }

  #measure(batches: Batch[]): void {
    const bytes = sum(batches, batch => batchBytes(batch))
    this.#stepRows = Math.ceil((rowCountOf(batches) * this.#stepBytes) / bytes)
  }

  async #sort(batches: Batch[]): Promise<Uint32Array> {
    throwUnlessIntact(batches)
    return sortRows(await this.#loadKernels(), batches, this.#keys)
  }

  async #emit(batches: Batch[], order: Uint32Array, out: BatchConsumer): Promise<void> {
    for await (const batch of gatherRows(await this.#loadKernels(), batches, order, this.#stepRows)) {
      throwIfAborted(this.#signal)
      await out.add(batch)
    }
    throwUnlessIntact(batches)
  }

  async #spill(batches: Batch[]): Promise<void> {
    this.#measure(batches)
    const order = await this.#sort(batches)
    await this.#writeRun(0, out => this.#emit(batches, order, out))
    for (let generation = 0; this.#runs.at(-FAN_IN)?.generation === generation; generation++) {
      const merged = this.#runs.splice(-FAN_IN)
      await this.#writeRun(generation + 1, out => this.#merge(merged, out))
    }
  }

  async #writeRun(generation: number, fill: (out: BatchConsumer) => Promise<void>): Promise<void> {
    const file = await (openScratchFile as NonNullable<typeof openScratchFile>)(this.#options.tempFolder)
    this.#openFiles.add(file)
    if (this.#signal.aborted) await this.close()
    throwIfAborted(this.#signal)
    const decryption = await writeRun(file.sink, this.#engine, this.#layout, this.#stepRows, fill)
    this.#runs.push({ file, decryption, generation })
  }

  async *#readRun({ file, decryption }: Run): AsyncGenerator<Batch> {
    const given = { backend: this.#engine.backend.name, signal: this.#signal, string: 'bytes', decryption }
    const [options, stats] = [resolveOptions({ ...given, limits: RUN_LIMITS }, OPEN_RULES), emptyStats()]
    const opened = await open(file, options, stats)
    const { schema, rowGroups } = opened.footer
    let offset = 0
    // A row group at a time: a stream would read far ahead in each run.
    for (const { rowCount: limit } of rowGroups) {
      const request = { fields: schema.fields, options: { ...options, offset, limit }, stats, isStreaming: false }
      yield* inFileOrder(scannableFile(opened), request)
      offset += limit
    }
    this.#openFiles.delete(file)
    await file.close()
  }

  /** No row that is still on disk can come before the earliest of the last rows in memory, so all up to that may go. */
  async #merge(runs: Run[], out: BatchConsumer): Promise<void> {
    let cursors = runs.map((run): Cursor => ({ batch: { rowCount: 0, columns: [] }, rest: this.#readRun(run) }))
    while (true) {
      for (const cursor of cursors) {
        if (cursor.batch.rowCount === 0) cursor.batch = (await cursor.rest.next()).value ?? cursor.batch
      }
      cursors = cursors.filter(cursor => cursor.batch.rowCount > 0)
      if (cursors.length === 0) return

      const ends = cursors.flatMap(({ batch }) => [0, batch.rowCount - 1].map(row => sliceBatch(batch, row, row + 1)))
      const endOrder = await this.#sort(ends)
      const bounding = endOrder.findIndex(end => end % 2 === 1)
      const starting = new Set(endOrder.subarray(0, bounding))
      const involved = cursors.filter((_, index) => starting.has(2 * index))
      const batches = involved.map(cursor => cursor.batch)
      const starts = firstRowsOf(batches)
      const last = involved.indexOf(cursors[endOrder[bounding] >>> 1])

      const order = await this.#sort(batches)
      const going = order.subarray(0, order.indexOf(starts[last] + batches[last].rowCount - 1) + 1)
      await this.#emit(batches, going, out)
      const counts = new Uint32Array(batches.length)
      for (const row of going) counts[lastAtOrBelow(starts, row)]++
      for (const [index, cursor] of involved.entries())
        cursor.batch = sliceBatch(cursor.batch, counts[index], cursor.batch.rowCount)
    }
  }
}
