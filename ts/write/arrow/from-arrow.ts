// An Arrow table as fields and chunks: its record batches, with nulls where a file has them.

import { bothSet, countBits, isPresent } from '../../format/bitmap.js'
import { childrenOf, type Field, type ListField, type MapField } from '../../format/fields.js'
import { invalidArgument, placed, quote } from '../../support/errors.js'
import type { ColumnChunk, ListChunk } from '../../table/chunk.js'
import { withValidity } from '../../table/slice.js'
import { chunkOf, entryOf } from './chunks.js'
import { fieldOf } from './fields.js'
import { type ArrowArray, type ArrowField, compacted, invalidValue, type Span } from './source.js'

interface ArrowTable {
  schema?: { fields?: ArrowField[] }
  /** apache-arrow: a struct for each record batch. */
  data?: ArrowArray | ArrowArray[]
  /** flechette: the columns. */
  children?: { data: ArrowArray[] }[]
}

interface Batch {
  rowCount: number
  columns: ColumnChunk[]
}

function withEmptyNulls(list: ListChunk): ListChunk {
  const { offsets, validity, length } = list
  for (let slot = 0; validity && slot < length; slot++) {
    if (!isPresent(validity, slot) && offsets[slot] < offsets[slot + 1]) return compacted(list)
  }
  return list
}

/** Nulls as a file has them: everywhere below a null struct, and never in a required field. */
function withParquetNulls(field: Field, chunk: ColumnChunk, inParent: Uint8Array | null): ColumnChunk {
  const { length } = chunk
  const present = withValidity(length, bothSet(inParent, chunk.validity))
  if (!field.nullable && length - present.nullCount < (inParent ? countBits(inParent) : length)) {
    throw invalidValue(`The Arrow field ${quote(field.name)} holds a null, but is a map's key or is not nullable.`)
  }
  const base = field.nullable ? present : withValidity(length, null)
  if (chunk.layout === 'struct') {
    const children = childrenOf(field).map((child, i) => withParquetNulls(child, chunk.children[i], present.validity))
    return { ...chunk, ...base, children }
  }
  if (chunk.layout !== 'list') return { ...chunk, ...base }
  const list = withEmptyNulls({ ...chunk, ...present })
  return { ...list, ...base, child: withParquetNulls(entryOf(field as ListField | MapField), list.child, null) }
}

function inColumn<Result>(column: string, work: () => Result): Result {
  try {
    return work()
  } catch (error) {
    throw placed(error, { column })
  }
}

/** The spans of each batch. A batch ends wherever an array of any column does. */
function* batchSpans(columns: ArrowArray[][]): Generator<Span[]> {
  const cursors = columns.map(arrays => ({ arrays: arrays.filter(array => array.length > 0), index: 0, start: 0 }))
  while (cursors.some(({ arrays, index }) => index < arrays.length)) {
    if (cursors.some(({ arrays, index }) => index === arrays.length)) {
      throw invalidValue('The columns of the Arrow table differ in length.')
    }
    const length = cursors.reduce(
      (least, { arrays, index, start }) => Math.min(least, arrays[index].length - start),
      Infinity,
    )
    yield cursors.map(({ arrays, index, start }) => ({ array: arrays[index], start, length, present: null }))
    for (const cursor of cursors) {
      cursor.start += length
      if (cursor.start === cursor.arrays[cursor.index].length)
        Object.assign(cursor, { index: cursor.index + 1, start: 0 })
    }
  }
}

/** Of a Table or RecordBatch of apache-arrow, or a Table of flechette. */
export function fromArrow(table: unknown): { fields: Field[]; batches: Batch[] } {
  const { schema, data, children } = (table ?? {}) as ArrowTable
  const sources = schema?.fields
  const structs = data && [data].flat()
  const columns = sources?.map((_, index) => structs?.map(struct => struct.children[index]) ?? children?.[index]?.data)
  if (!sources || !columns?.every(arrays => arrays !== undefined))
    throw invalidArgument('data', 'an Arrow table', table)
  const fields = sources.map(source => inColumn(source.name, () => fieldOf(source)))
  const columnOf = (span: Span, index: number): ColumnChunk => {
    const field = fields[index]
    return inColumn(field.name, () => withParquetNulls(field, chunkOf(field, sources[index].type, span), null))
  }
  const batches = Array.from(batchSpans(columns), spans => ({
    rowCount: spans[0].length,
    columns: spans.map(columnOf),
  }))
  return { fields, batches }
}
