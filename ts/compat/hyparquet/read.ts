import { ParquetError } from '../../support/errors.js'
import type { Row } from '../../table/table.js'
import { parquetMetadataAsync } from './metadata.js'
import { batchesOf, OpenedFile, rowRangeOf } from './open.js'
import { decodedArray, markRow, RowReader, select } from './rows.js'
import {
  type BaseParquetReadOptions,
  type DecodedArray,
  type ParquetReadOptions,
  type ParquetRow,
  type ParquetRowRange,
  type ParquetScan,
  type ParquetScanOptions,
  rowIndex,
} from './types.js'
import { flatten } from './utilities.js'

const ALL_ROWS = { rowStart: 0, rowEnd: Number.POSITIVE_INFINITY }

async function readObjects(
  file: OpenedFile,
  options: BaseParquetReadOptions,
  range: ParquetRowRange,
): Promise<ParquetRow[]> {
  const reader = new RowReader(file, options)
  const rows: Row[] = []
  for await (const batch of reader.batches(range)) reader.appendObjects(batch, rows)
  return rows
}

/**
 * A read fetches far ahead, so each is given only a few row groups: one, or a quarter as many as were read before it.
 * That fetches at most a quarter more than was needed.
 */
async function firstMatches(file: OpenedFile, options: BaseParquetReadOptions, count: number): Promise<ParquetRow[]> {
  const reader = new RowReader(file, options)
  const groups = await file.candidates(select(file, options.filter, options.filterStrict).pushed)
  const rows: Row[] = []
  for (let done = 0; done < groups.length && rows.length < count; ) {
    const { rowStart } = groups[done]
    done = Math.min(done + Math.max(Math.floor(done / 4), 1), groups.length)
    for await (const batch of reader.batches({ rowStart, rowEnd: groups[done - 1].rowEnd })) {
      reader.appendObjects(batch, rows)
      if (rows.length >= count) break
    }
  }
  return rows
}

/** Gives its results to callbacks. Rows are made only for `onComplete`. */
export async function parquetRead(options: ParquetReadOptions): Promise<void> {
  if (options.rowFormat !== 'object' && (options.filter || options.includeRowIndex)) {
    throw new ParquetError('INVALID_ARGUMENT', "filter and includeRowIndex need rowFormat: 'object'.")
  }
  const reader = new RowReader(await OpenedFile.open(options), options)
  const rows: never[] = []
  for await (const batch of reader.batches(rowRangeOf(options))) {
    if (options.onComplete) reader[options.rowFormat === 'object' ? 'appendObjects' : 'appendArrays'](batch, rows)
  }
  options.onComplete?.(rows)
}

/** `rowStart` and `rowEnd` count the file's rows, before the filter. */
export async function parquetReadObjects(options: Omit<ParquetReadOptions, 'onComplete'>): Promise<ParquetRow[]> {
  return readObjects(await OpenedFile.open(options), options, rowRangeOf(options))
}

/** Nulls come first and NaN last, as `<` alone gives them no place. */
function compare(a: Row[string], b: Row[string]): number {
  const rank = (value: unknown): number => (value === null ? -1 : Number(Number.isNaN(value)))
  return rank(a) - rank(b) || (a < b ? -1 : Number(a > b))
}

/** `rowStart` and `rowEnd` count the rows that passed the filter, in their order. */
export async function parquetQuery(options: BaseParquetReadOptions & { orderBy?: string }): Promise<ParquetRow[]> {
  const { filter, orderBy, columns } = options
  const range = rowRangeOf(options)
  const file = await OpenedFile.open(options)
  if (!orderBy) {
    if (!filter) return readObjects(file, options, range)
    const mayEndEarly = range.rowEnd < file.footer.rowCount
    const rows = await (mayEndEarly ? firstMatches(file, options, range.rowEnd) : readObjects(file, options, ALL_ROWS))
    return rows.slice(range.rowStart, range.rowEnd)
  }
  const reader = new RowReader(file, { file: options.file, columns })
  const keys = await readObjects(file, { ...options, columns: [orderBy], includeRowIndex: true }, ALL_ROWS)
  keys.sort((a, b) => compare(a[orderBy], b[orderBy]))
  const positions = keys.slice(range.rowStart, range.rowEnd).map(row => row[rowIndex] as number)
  const table = await file.take(positions, file.fields(columns))
  const rows: Row[] = []
  for (const batch of batchesOf(table, 0)) reader.appendObjects(batch, rows)
  if (options.includeRowIndex) for (const [index, row] of rows.entries()) markRow(row, positions[index])
  return rows
}

/** The ranges of rows that may match, whose columns are read on demand. */
export async function parquetScan(options: ParquetScanOptions): Promise<ParquetScan> {
  const metadata = options.metadata ?? (await parquetMetadataAsync(options.file, options))
  const file = await OpenedFile.open({ ...options, metadata })
  const selection = select(file, options.pruningFilter ?? {}, options.filterStrict)
  const available = new Set([...file.fields(options.columns), ...selection.fields])
  const ranges = await file.ranges(rowRangeOf(options), selection.pushed)
  return {
    metadata,
    ranges,
    async readColumn({ column, ...rows }) {
      const field = file.field(column)
      const { rowStart, rowEnd } = rowRangeOf(rows)
      if (!available.has(field))
        throw new ParquetError('UNKNOWN_COLUMN', "It is not among the scan's columns.", { column })
      if (!ranges.some(range => range.rowStart <= rowStart && rowEnd <= range.rowEnd)) {
        throw new ParquetError(
          'INVALID_ARGUMENT',
          `Rows ${rowStart} to ${rowEnd} are not within one of the scan's ranges.`,
        )
      }
      const parts: DecodedArray[] = []
      for await (const { chunks } of file.batches([field], { rowStart, rowEnd }))
        parts.push(decodedArray(field, file.reader(field), chunks[0]))
      return flatten(parts)
    },
  }
}
