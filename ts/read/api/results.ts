// The shapes in which a scan reaches users: one table, rows, or a stream of either.

import type { Field } from '../../format/fields.js'
import { selectBackend } from '../../platform/select-backend.js'
import { throwIfAborted } from '../../support/abort.js'
import { atPlace } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { Footprint } from '../../table/footprint.js'
import { objectBuilder } from '../../table/objects.js'
import { type RowOrigin, sliceOrigin } from '../../table/origin.js'
import { sliceChunk } from '../../table/slice.js'
import { type ReadStats, Table } from '../../table/table.js'
import { type BatchOptions, loadProjection, type ResolvedOptions } from '../file/options.js'
import { emptyStats } from '../file/stats.js'
import type { Scannable, ScanRequest } from '../scan/parts.js'
import { scan } from '../scan/scan.js'
import type { RowBlock } from './row-iterator.js'

const inSource = <T>(source: Scannable, work: () => T): T => atPlace({ source: source.name }, work)

export function throwIfStopped(source: Scannable, { signal }: ResolvedOptions): void {
  if (signal?.aborted) inSource(source, () => throwIfAborted(signal))
  if (source.closed.aborted) inSource(source, () => throwIfAborted(source.closed))
}

async function fieldsOf(source: Scannable, { columns, backend }: ResolvedOptions): Promise<Field[]> {
  if (!columns) return source.columns.schema.fields
  // The scan needs it next, and a page downloads the two side by side.
  selectBackend(backend).catch(ignore)
  const { project } = await loadProjection()
  return inSource(source, () => project(source.columns, columns))
}

export type BatchReader = (source: Scannable, request: ScanRequest) => AsyncGenerator<Batch>

/** One function for all reads, since V8 drops the optimised code that called a closure once that is collected. */
const whole = (batch: Batch): Batch => batch

export const inFileOrder: BatchReader = (source, request) => scan(source, request, whole)

export async function collectTable<T>(
  source: Scannable,
  options: ResolvedOptions,
  stats: ReadStats,
  batchesOf = inFileOrder,
): Promise<Table<T>> {
  const fields = await fieldsOf(source, options)
  const columns = fields.map((): ColumnChunk[] => [])
  const origins: RowOrigin[] = []
  let rowCount = 0
  for await (const batch of batchesOf(source, { fields, options, stats, isStreaming: false })) {
    if (batch.origin) origins.push(batch.origin)
    rowCount += batch.rowCount
    for (let index = 0; index < columns.length; index++) columns[index].push(batch.columns[index])
  }
  const { footer } = source
  if (footer && rowCount === 0) origins.push({ footer, rowCount, rowNumbers: () => new Float64Array(0) })
  return new Table(fields, columns, rowCount, options, { ...stats }, origins)
}

/** Rows are made while later batches are decoded, and in turns, so that a server goes on answering. */
export async function collectRows<T>(
  source: Scannable,
  options: ResolvedOptions,
  batchesOf: BatchReader,
): Promise<T[]> {
  const fields = await fieldsOf(source, options)
  inSource(source, () => objectBuilder(fields))
  const stats = emptyStats()
  const rows: T[] = []
  const footprint = new Footprint(options)
  for await (const { columns, rowCount } of batchesOf(source, { fields, options, stats, isStreaming: false })) {
    const table = new Table<T>(
      fields,
      columns.map(chunk => [chunk]),
      rowCount,
      options,
      stats,
    )
    inSource(source, () => table.addRowsTo(footprint).check(rows.length + rowCount))
    for (let row = 0; row < rowCount; ) {
      throwIfStopped(source, options)
      row = await inTurn(() => inSource(source, () => table.writeRows(row, rows, rows.length)))
    }
  }
  return rows
}

export async function* streamBatches<T>(
  source: Scannable,
  options: ResolvedOptions & BatchOptions,
  batchesOf = inFileOrder,
): AsyncGenerator<Table<T>> {
  const fields = await fieldsOf(source, options)
  const stats = emptyStats()
  for await (const { columns, rowCount, origin } of batchesOf(source, { fields, options, stats, isStreaming: true })) {
    const { batchRows = rowCount } = options
    for (let start = 0; start < rowCount; start += batchRows) {
      throwIfStopped(source, options)
      const end = Math.min(start + batchRows, rowCount)
      yield new Table(
        fields,
        columns.map(chunk => [sliceChunk(chunk, start, end)]),
        end - start,
        options,
        { ...stats },
        origin ? [sliceOrigin(origin, start, end)] : [],
      )
    }
  }
}

export async function* streamRowBlocks<T>(
  source: Scannable,
  options: ResolvedOptions,
  batchesOf: BatchReader,
): AsyncGenerator<RowBlock<T>> {
  const { signal } = options
  const { closed } = source
  const stops = {
    isStopped: () => signal?.aborted || closed.aborted,
    throwIfStopped: () => throwIfStopped(source, options),
  }
  for await (const table of streamBatches<T>(source, options, batchesOf)) {
    for (let row = 0; row < table.numRows; ) {
      const rows: T[] = []
      row = await inTurn(() => inSource(source, () => table.writeRows(row, rows, 0)))
      yield { rows, ...stops }
    }
  }
}
