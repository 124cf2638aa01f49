// A table as an Arrow IPC stream: its record batches and its nesting.
import * as arrow from '@uwdata/flechette'
import { bothSet } from '../../format/bitmap.js'
import { childrenOf, type Field, isPrimitive, type ListField, type MapField } from '../../format/fields.js'
import { atPlace } from '../../support/errors.js'
import { checkOptions, flag } from '../../support/validate.js'
import { type ColumnChunk, type ListChunk, type StructChunk, withoutNulls } from '../chunk.js'
import { Column } from '../column.js'
import type { TableOptions } from '../footprint.js'
import type { ValueOptions } from '../scalars.js'
import { sliceChunk } from '../slice.js'
import { checkSpelledOut } from '../spelled-out.js'
import { Dictionaries, isCategorical } from './dictionaries.js'
import { type ArrowArray, batchesOf, exportLeaf, nullArray, type Piece } from './leaves.js'

/** One field, and its share of each record batch. */
interface Exported {
  field: arrow.Field
  batches: arrow.Batch<unknown>[]
}

interface Context {
  options: ValueOptions
  dictionaries: Dictionaries
}

const EXTENSIONS: Partial<Record<Field['type'], string>> = { uuid: 'arrow.uuid', json: 'arrow.json' }

/** A record batch ends wherever a chunk of any column does. */
function batchEnds(columns: Column[]): number[] {
  const ends = new Set<number>()
  for (const { chunks } of columns) {
    let end = 0
    for (const { length } of chunks) {
      end += length
      if (length > 0) ends.add(end)
    }
  }
  return [...ends].sort((a, b) => a - b)
}

function cutAt(chunks: readonly ColumnChunk[], ends: number[]): Piece[] {
  const pieces: Piece[] = []
  let first = 0
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const end = ends[pieces.length] - first
      pieces.push({ chunk: sliceChunk(chunk, start, end), present: null })
      start = end
    }
    first += chunk.length
  }
  return pieces
}

function exportChildren(fields: Field[], pieces: Piece[], context: Context): Exported[] {
  return fields.map((field, index) => {
    const below = pieces.map(({ chunk, present }) => ({ chunk: (chunk as StructChunk).children[index], present }))
    return exportField(field, below, context)
  })
}

function structArray(children: Exported[], pieces: Piece[]): ArrowArray {
  return {
    type: arrow.struct(children.map(child => child.field)),
    buffers: pieces.map((_, index) => ({ children: children.map(child => child.batches[index]) })),
  }
}

function listArray(field: ListField | MapField, pieces: Piece[], context: Context): ArrowArray {
  const lists = pieces.map(({ chunk }) => chunk as ListChunk)
  const items = lists.map(({ child, offsets, length }) => ({
    chunk: sliceChunk(child, offsets[0], offsets[length]),
    present: null,
  }))
  const around = (type: arrow.DataType, batches: Exported['batches']): ArrowArray => ({
    type,
    buffers: lists.map(({ offsets }, index) => ({
      offsets: offsets[0] === 0 ? offsets : offsets.map(offset => offset - offsets[0]),
      children: [batches[index]],
    })),
  })
  if (field.type === 'list') {
    const element = exportField(field.element, items, context)
    return around(arrow.list(element.field), element.batches)
  }
  const [key, value] = exportChildren(childrenOf(field), items, context)
  const entries = structArray([key, value], items)
  // Arrow's maps cannot have a null key.
  const type = key.batches.some(batch => batch.nullCount > 0)
    ? arrow.list(arrow.field('entries', entries.type, false))
    : arrow.map({ ...key.field, nullable: false }, value.field)
  return around(type, batchesOf(entries, items))
}

function fieldMetadata({ type, fieldId }: Field, { options }: Context): Map<string, string> {
  const metadata = new Map<string, string>()
  const extension = type === 'json' && options.string === 'bytes' ? undefined : EXTENSIONS[type]
  if (extension) metadata.set('ARROW:extension:name', extension).set('ARROW:extension:metadata', '')
  if (fieldId !== undefined) metadata.set('PARQUET:field_id', String(fieldId))
  return metadata
}

function arrayOf(field: Field, pieces: Piece[], context: Context): ArrowArray {
  const { options, dictionaries } = context
  if (isCategorical(field)) return dictionaries.arrayOf(field, pieces, options)
  if (isPrimitive(field)) return exportLeaf(field, pieces, options)
  if (field.type !== 'struct') return listArray(field, pieces, context)
  const inner = field.annotation === 'variant' ? { ...context, options: {} } : context
  return structArray(exportChildren(field.fields, pieces, inner), pieces)
}

function exportField(field: Field, inParent: Piece[], context: Context): Exported {
  const pieces = inParent.map(({ chunk, present }) => ({ chunk, present: bothSet(present, chunk.validity) }))
  const array = arrayOf(field, pieces, context)
  return {
    field: arrow.field(field.name, array.type, field.nullable || field.type === 'null', fieldMetadata(field, context)),
    batches: batchesOf(array, pieces),
  }
}

/** flechette takes a record batch's length from its first column, so one that has no buffers stands in, unnamed. */
function rowsWithoutColumns(rowCount: number): arrow.Column<unknown>[] {
  const pieces: Piece[] = [{ chunk: { layout: 'struct', ...withoutNulls(rowCount), children: [] }, present: null }]
  return rowCount === 0 ? [] : [new arrow.Column(batchesOf(nullArray(pieces), pieces))]
}

export function exportColumns(columns: Column[], dictionaries: Dictionaries): Exported[] {
  const ends = batchEnds(columns)
  return columns.map(({ name, field, chunks, valueOptions }) =>
    atPlace({ column: name }, () => exportField(field, cutAt(chunks, ends), { options: valueOptions, dictionaries })),
  )
}

/** `metadata` is that of the Arrow schema. */
export function toArrowIPC(
  columns: Column[],
  rowCount: number,
  metadata?: Map<string, string>,
  dictionaries = new Dictionaries(),
): Uint8Array {
  const exported = exportColumns(columns, dictionaries)
  const schema = { fields: exported.map(({ field }) => field), metadata }
  const data = exported.map(({ field, batches }) => new arrow.Column(batches, field.type))
  return atPlace({}, () => {
    const table = new arrow.Table(schema, data.length > 0 ? data : rowsWithoutColumns(rowCount))
    return arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array
  })
}

/** `Table.toArrowIPC`. A dictionary is kept by exporting its column as a categorical one. */
export function exportTable(columns: Column[], rowCount: number, options: TableOptions, given: unknown): Uint8Array {
  const { dictionaries } = checkOptions<{ dictionaries?: boolean }>(given, { dictionaries: flag })
  const isKept = ({ field, chunks }: Column): boolean =>
    !!dictionaries &&
    field.type === 'string' &&
    !field.categorical &&
    chunks.every(chunk => chunk.layout === 'dictionary')
  checkSpelledOut(
    columns.flatMap(column => (isKept(column) ? [] : column.chunks)),
    options,
  )
  const exported = columns.map(column =>
    isKept(column)
      ? new Column({ ...column.field, categorical: 'unordered' } as Field, column.chunks, options)
      : column,
  )
  return atPlace({}, () => toArrowIPC(exported, rowCount))
}
