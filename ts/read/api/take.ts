// Rows by their numbers: each is decoded once, in file order, and then put where it was asked for.

import type { Field } from '../../format/fields.js'
import { invalidArgument } from '../../support/errors.js'
import { categoryEncoder } from '../../table/categories.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { lastAtOrBelow } from '../../table/column.js'
import { gatherChunks, type Picks } from '../../table/gather.js'
import { checkSpelledOut } from '../../table/spelled-out.js'
import { Table } from '../../table/table.js'
import type { OpenFile } from '../file/context.js'
import type { ResolvedOptions } from '../file/options.js'
import { emptyStats } from '../file/stats.js'
import { scannableFile } from '../scan/parts.js'
import { collectTable, inFileOrder } from './results.js'

function checkRowNumbers(rowNumbers: unknown, rowCount: number): Float64Array {
  if (typeof rowNumbers !== 'object' || rowNumbers === null || !(Symbol.iterator in rowNumbers)) {
    throw invalidArgument('the row numbers', 'an array', rowNumbers)
  }
  return Float64Array.from(rowNumbers as Iterable<unknown>, (row, index) => {
    const number = typeof row === 'bigint' ? Number(row) : (row as number)
    if (Number.isInteger(number) && number >= 0 && number < rowCount) return number
    throw invalidArgument(`row number ${index}`, `a whole number below ${rowCount}`, row)
  })
}

function gatherColumn(field: Field, chunks: readonly ColumnChunk[], picks: Picks): ColumnChunk {
  const encode = categoryEncoder(field)
  chunks.forEach(encode)
  return encode(gatherChunks(chunks, picks))
}

export async function take<T>(file: OpenFile, rowNumbers: unknown, given: ResolvedOptions): Promise<Table<T>> {
  const options = { ...given, filter: undefined, offset: undefined, limit: undefined }
  const asked = checkRowNumbers(rowNumbers, file.footer.rowCount)
  const rows = asked.toSorted().filter((row, index, sorted) => row !== sorted[index - 1])
  const table = await collectTable<T>(scannableFile(file), options, emptyStats(), (source, request) =>
    inFileOrder(source, { ...request, rows }),
  )
  if (asked.every((row, index) => row === rows[index])) return table

  const columns = table.schema.fields.map((_, index): readonly ColumnChunk[] => table.column(index).chunks)
  checkSpelledOut(columns.flat(), options)
  const starts = [0]
  for (const chunk of columns[0]?.slice(0, -1) ?? []) starts.push(starts[starts.length - 1] + chunk.length)
  const picks = { chunks: new Uint32Array(asked.length), slots: new Uint32Array(asked.length) }
  asked.forEach((row, index) => {
    const position = lastAtOrBelow(rows, row)
    picks.chunks[index] = lastAtOrBelow(starts, position)
    picks.slots[index] = position - starts[picks.chunks[index]]
  })
  return new Table(
    table.schema.fields,
    columns.map((chunks, index) => [gatherColumn(table.schema.fields[index], chunks, picks)]),
    asked.length,
    options,
    table.stats,
    [{ footer: file.footer, rowCount: asked.length, rowNumbers: (start, end) => asked.subarray(start, end) }],
  )
}
