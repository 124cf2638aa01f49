// The rows of a read, a block at a time.
import { type Field, isPrimitive, primitivesOf } from '../../format/fields.js'
import type { Filter } from '../../plan/filter.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { BLOCK_ROWS } from '../../table/column.js'
import { objectBuilder } from '../../table/objects.js'
import type { Row } from '../../table/table.js'
import { compileFilter } from './filter.js'
import type { Batch, OpenedFile } from './open.js'
import { pushDown } from './pushdown.js'
import { type BaseParquetReadOptions, type DecodedArray, type ParquetRowRange, rowIndex } from './types.js'
import { leafReader, type Reader } from './values.js'

export interface Selection {
  fields: Field[]
  test(row: Row): boolean
  pushed: Filter | undefined
}

export function select(file: OpenedFile, filter: unknown, isStrict = true): Selection {
  const names: string[] = []
  const test = compileFilter(filter, isStrict, key => {
    const path = file.fieldsByName.has(key) ? [key] : key.split('.')
    names.push(path[0])
    return path
  })
  return { test, fields: file.fields(names), pushed: pushDown(filter as Row, file.fieldsByName, file.manner) }
}

/** A whole chunk for users to keep: a typed array for a required column of numbers, with 32 bits or more. */
export function decodedArray(field: Field, read: Reader, chunk: ColumnChunk): DecodedArray {
  const values = read(chunk, 0, chunk.length)
  if (Array.isArray(values)) return values
  if (field.nullable || !isPrimitive(field)) return Array.from(values)
  const numbers = values as Int32Array
  return numbers.BYTES_PER_ELEMENT < 4 ? Int32Array.from(numbers) : numbers.slice()
}

function report(
  file: OpenedFile,
  fields: Field[],
  { chunks, rowStart, rowCount }: Batch,
  { onChunk, onPage }: BaseParquetReadOptions,
): void {
  const rows = { rowStart, rowEnd: rowStart + rowCount }
  for (const [index, field] of fields.entries()) {
    for (const leaf of onPage ? primitivesOf(field) : []) {
      const columnData = decodedArray(field, leafReader(field, leaf, file.manner), chunks[index])
      onPage?.({ pathInSchema: [...file.footer.leafOf(leaf).storedPath], columnData, ...rows })
    }
    onChunk?.({ columnName: field.name, columnData: decodedArray(field, file.reader(field), chunks[index]), ...rows })
  }
}

function joinAdjacent(ranges: ParquetRowRange[]): ParquetRowRange[] {
  const joined: { rowStart: number; rowEnd: number }[] = []
  for (const range of ranges) {
    const last = joined.at(-1)
    if (last?.rowEnd === range.rowStart) last.rowEnd = range.rowEnd
    else joined.push({ ...range })
  }
  return joined
}

export function markRow(row: Row, position: number): void {
  Object.defineProperty(row, rowIndex, { value: position })
}

/** One read: which columns it decodes, and how their batches become rows. */
export class RowReader {
  readonly #file: OpenedFile
  readonly #options: BaseParquetReadOptions
  readonly #selection: Selection | undefined
  readonly #shown: Field[]
  /** Those shown, and those that only the filter needs. */
  readonly #fields: Field[]
  readonly #columns: Map<Field, { index: number; read: Reader }>

  constructor(file: OpenedFile, options: BaseParquetReadOptions) {
    this.#file = file
    this.#options = options
    this.#selection = options.filter ? select(file, options.filter, options.filterStrict) : undefined
    this.#shown = file.fields(options.columns)
    this.#fields = [...new Set([...this.#shown, ...(this.#selection?.fields ?? [])])]
    this.#columns = new Map(this.#fields.map((field, index) => [field, { index, read: file.reader(field) }]))
  }

  /** Calls `onChunk` and `onPage` on the way. */
  async *batches(range: ParquetRowRange): AsyncGenerator<Batch> {
    const { includeRowIndex, onChunk, onPage } = this.#options
    const pushed = this.#selection?.pushed
    // The planner's rows have no positions, so where those matter it rules out only whole row groups.
    if (pushed && !includeRowIndex && !onChunk && !onPage) {
      yield* this.#file.batches(this.#fields, range, pushed)
      return
    }
    for (const part of joinAdjacent(await this.#file.ranges(range, pushed))) {
      for await (const batch of this.#file.batches(this.#fields, part)) {
        report(this.#file, this.#fields, batch, this.#options)
        yield batch
      }
    }
  }

  appendObjects(batch: Batch, rows: Row[]): void {
    const selection = this.#selection
    for (let start = 0; start < batch.rowCount; start += BLOCK_ROWS) {
      const end = Math.min(start + BLOCK_ROWS, batch.rowCount)
      const keeps = selection && this.#objects(selection.fields, batch, start, end).map(selection.test)
      if (keeps && !keeps.includes(true)) continue
      const block = this.#objects(this.#shown, batch, start, end)
      if (this.#options.includeRowIndex)
        for (const [i, row] of block.entries()) markRow(row, batch.rowStart + start + i)
      rows.push(...(keeps ? block.filter((_, i) => keeps[i]) : block))
    }
  }

  /** Values come in the order of `columns`, where an object's keys come in the file's. */
  appendArrays(batch: Batch, rows: unknown[][]): void {
    const fields = this.#options.columns?.map(column => this.#file.field(column)) ?? this.#shown
    const columns = this.#values(fields, batch, 0, batch.rowCount)
    for (let row = 0; row < batch.rowCount; row++) rows.push(columns.map(values => values[row]))
  }

  #objects(fields: Field[], batch: Batch, start: number, end: number): Row[] {
    const objects = new Array<Row>(end - start)
    objectBuilder(fields)(this.#values(fields, batch, start, end), end - start, objects, 0)
    return objects
  }

  #values(fields: Field[], { chunks }: Batch, start: number, end: number): ArrayLike<unknown>[] {
    return fields.map(field => {
      const { index, read } = this.#columns.get(field) as { index: number; read: Reader }
      return read(chunks[index], start, end)
    })
  }
}
