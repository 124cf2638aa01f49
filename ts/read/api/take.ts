// Rows by their numbers: each is decoded once, in file order, and then put where it was asked for.

import { type Field, primitivesOf } from '../../format/fields.js'
import { invalidArgument } from '../../support/errors.js'
import { Categories } from '../../table/categories.js'
import type { BinaryChunk, ColumnChunk } from '../../table/chunk.js'
import { lastAtOrBelow } from '../../table/column.js'
import { checkSpelledOut } from '../../table/footprint.js'
import { gatherChunks } from '../../table/gather.js'
import { mapLeafChunks } from '../../table/leaves.js'
import { Table } from '../../table/table.js'
import type { OpenFile } from '../file/context.js'
import type { ResolvedOptions } from '../file/options.js'
import { emptyStats } from '../file/stats.js'
import { collectTable, scannableFile } from './results.js'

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

/** Gathering spells the values out, which would lose the order of categories. */
function withCategories(field: Field, sources: readonly ColumnChunk[], gathered: ColumnChunk): ColumnChunk {
  const orders = primitivesOf(field).map(leaf => leaf.categorical && new Categories())
  if (!orders.some(Boolean)) return gathered
  const encode = (chunk: ColumnChunk): ColumnChunk =>
    mapLeafChunks(field, chunk, (leaf, index) => orders[index]?.encode(leaf as BinaryChunk) ?? leaf)
  sources.forEach(encode)
  return encode(gathered)
}

export async function take<T>(file: OpenFile, rowNumbers: unknown, given: ResolvedOptions): Promise<Table<T>> {
  const options = { ...given, filter: undefined, offset: undefined, limit: undefined }
  const asked = checkRowNumbers(rowNumbers, file.footer.rowCount)
  const rows = asked.toSorted().filter((row, index, sorted) => row !== sorted[index - 1])
  const table = await collectTable<T>(scannableFile(file), options, emptyStats(), rows)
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
    columns.map((chunks, index) => [withCategories(table.schema.fields[index], chunks, gatherChunks(chunks, picks))]),
    asked.length,
    options,
    table.stats,
    [{ footer: file.footer, rowCount: asked.length, rowNumbers: (start, end) => asked.subarray(start, end) }],
  )
}
