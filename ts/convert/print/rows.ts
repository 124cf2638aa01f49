// Rows as text in TypeScript, which defines what the addon must print.
import type { CsvCells } from '../../display/csv.js'
import { toJson } from '../../display/values.js'
import type { Field } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { Column } from '../../table/column.js'
import { storedBytes } from '../../table/footprint.js'
import { sliceChunk } from '../../table/slice.js'

/** How a row is put together. */
export interface Layout {
  /** What comes before each of its values. */
  prefixes: string[]
  suffix: string
  /** Without this, the values are JSON. */
  csv?: CsvCells
}

/** The slots from `start` to `end` of one chunk of each column. */
export interface RowRange {
  columns: Column[]
  chunks: ColumnChunk[]
  start: number
  end: number
}

const PART_LENGTH = 2 ** 16
/** No string is longer. */
const MAX_ROW_BYTES = 2 ** 29

export const rowTooLong = (): ParquetError =>
  new ParquetError('LIMIT_EXCEEDED', 'A row is too long to be written as text. Leave out its largest column.')

export const cellOf = ({ csv }: Layout, value: unknown, field: Field): string =>
  csv ? csv.cell(value, field) : toJson(value, field)

function expandedBytes(chunk: ColumnChunk, start: number, end: number): number {
  if (chunk.layout === 'list') return expandedBytes(chunk.child, chunk.offsets[start], chunk.offsets[end])
  if (chunk.layout !== 'struct') return storedBytes(chunk, start, end)
  return chunk.children.reduce((sum, child) => sum + expandedBytes(child, start, end), 0)
}

/** Values share the entries of a dictionary, but their text does not, and could fill the heap. */
function checkRows(chunks: ColumnChunk[], start: number, end: number): void {
  if (chunks.reduce((sum, chunk) => sum + expandedBytes(chunk, start, end), 0) < MAX_ROW_BYTES) return
  if (end - start === 1) throw rowTooLong()
  const middle = (start + end) >>> 1
  checkRows(chunks, start, middle)
  checkRows(chunks, middle, end)
}

export function valuesOf({ columns, chunks, start, end }: RowRange): Iterator<unknown>[] {
  checkRows(chunks, start, end)
  return columns.map(({ field, valueOptions }, index) =>
    new Column(field, [sliceChunk(chunks[index], start, end)], valueOptions)[Symbol.iterator](),
  )
}

export function* spellRows(range: RowRange, layout: Layout): Generator<Uint8Array> {
  const values = valuesOf(range)
  for (let row = range.start; row < range.end; ) {
    let text = ''
    try {
      for (; row < range.end && text.length < PART_LENGTH; row++) {
        for (let index = 0; index < values.length; index++)
          text += layout.prefixes[index] + cellOf(layout, values[index].next().value, range.columns[index].field)
        text += layout.suffix
      }
    } catch (error) {
      throw error instanceof RangeError ? rowTooLong() : error
    }
    yield Buffer.from(text)
  }
}
