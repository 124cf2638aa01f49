import type { Field, Schema } from '../format/fields.js'
import { invalidArgument, ParquetError, quote } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { suggest } from '../support/suggest.js'
import type { ColumnChunk } from './chunk.js'
import { BLOCK_ROWS, Column } from './column.js'
import { Footprint, fitBlock, type TableOptions } from './footprint.js'
import { ITEM_FIELD, toJsonValues } from './json.js'
import { objectBuilder } from './objects.js'
import type { RowOrigin } from './origin.js'
import type { Row } from './row.js'
import { loadGeoJson } from './scalars.js'
import { prepareValues } from './values.js'

/** What a read really did. */
export interface ReadStats {
  bytesRead: number
  requests: number
  rowGroupsRead: number
  rowGroupsSkipped: number
  /** Data pages that were decoded. */
  pagesRead: number
  /** Data pages that were passed over, in the row groups that were read. */
  pagesSkipped: number
}

export type { Row }

const loadArrow = lazy(() => import('./arrow/export.js'))

const AMBIGUOUS = -1

/** A table as plain data, which `postMessage` and `structuredClone` copy whole. */
export interface TableMessage {
  fields: Field[]
  chunks: ColumnChunk[][]
  numRows: number
  options: TableOptions
  stats: ReadStats
}

const hasItsArrays = (chunk: ColumnChunk): boolean =>
  chunk.layout === 'struct' ? chunk.children.every(hasItsArrays) : Object.values(chunk).some(ArrayBuffer.isView)

export class Table<T = Row> implements Iterable<T> {
  readonly numRows: number
  readonly schema: Schema
  readonly columnNames: string[]
  readonly stats: ReadStats
  readonly #origins: RowOrigin[]
  readonly #fields: Field[]
  readonly #columns: Column[]
  readonly #options: TableOptions
  #positions: Map<string, number> | undefined

  /** @internal */
  constructor(
    fields: Field[],
    chunks: ColumnChunk[][],
    numRows: number,
    options: TableOptions,
    stats: ReadStats,
    origins: RowOrigin[] = [],
  ) {
    this.#origins = origins
    this.numRows = numRows
    // Copies, so that sorting what users see cannot mix the columns up.
    this.schema = { fields: [...fields] }
    this.#fields = fields
    this.columnNames = fields.map(field => field.name)
    this.stats = stats
    this.#options = options
    this.#columns = fields.map((field, index) => new Column(field, chunks[index], options))
  }

  /** By name, or by position from 0. */
  column<Name extends keyof T & string>(name: Name): Column<T[Name]>
  column(nameOrPosition: string | number): Column
  column(key: string | number): Column {
    if (typeof key === 'string') return this.#columns[this.#positionOf(key)]
    if (Number.isInteger(key) && this.#columns[key]) return this.#columns[key]
    throw invalidArgument('the column', `a name, or a position below ${this.#columns.length}`, key)
  }

  toRows(): T[] {
    this.addRowsTo(new Footprint(this.#options)).check(this.numRows)
    const out = new Array<T>(this.numRows)
    for (let row = 0; row < this.numRows; ) row = this.writeRows(row, out, row)
    return out
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let row = 0; row < this.numRows; ) {
      const block: T[] = []
      row = this.writeRows(row, block, 0)
      yield* block
    }
  }

  /** The rows, spelt as `stringify` spells them. An integer that a number cannot hold becomes text. */
  toJSON(): unknown[] {
    return toJsonValues(this, this[ITEM_FIELD])
  }

  /** @internal */
  get [ITEM_FIELD](): Field {
    return { name: '', nullable: false, type: 'struct', fields: this.#fields }
  }

  /** What to post to a worker or from one, for `Table.fromMessage`. */
  toMessage(): TableMessage {
    const { int64, decimal, timestamp, binary, string, geometry, limits } = this.#options
    const options = { int64, decimal, timestamp, binary, string, geometry, limits }
    const chunks = this.#columns.map(column => [...column.chunks])
    return { fields: this.#fields, chunks, numRows: this.numRows, options, stats: this.stats }
  }

  static async fromMessage<T = Row>(message: TableMessage): Promise<Table<T>> {
    const { fields, chunks, numRows, options, stats } = message ?? {}
    // JSON has no typed arrays, so a message that went through it has lost its values.
    if (!Array.isArray(fields) || chunks?.length !== fields.length || !options || !chunks.flat().every(hasItsArrays))
      throw invalidArgument('the message', 'the result of toMessage(), or a structured clone of it', message)
    await Promise.all([prepareValues(fields), options.geometry === 'geojson' && loadGeoJson()])
    return new Table(fields, chunks, numRows, options, stats)
  }

  /**
   * The table in Arrow's IPC stream format. The Arrow library is loaded on the first call. With `dictionaries`, top-level
   * text that the file stores as a dictionary stays one.
   */
  async toArrowIPC(options?: { dictionaries?: boolean }): Promise<Uint8Array> {
    return (await loadArrow()).exportTable(this.#columns, this.numRows, this.#options, options)
  }

  /** @internal In the order of the rows. */
  get origins(): RowOrigin[] {
    return this.#origins
  }

  /** @internal The same rows, from the same files. */
  withColumns(columns: Pick<Column, 'field' | 'chunks'>[]): Table<T> {
    const [fields, chunks] = [columns.map(column => column.field), columns.map(column => [...column.chunks])]
    return new Table(fields, chunks, this.numRows, this.#options, this.stats, this.#origins)
  }

  /** @internal */
  addRowsTo(footprint: Footprint): Footprint {
    return this.#columns.reduce(
      (sum, column) => column.addAllTo(sum),
      footprint.addRows(this.numRows, this.#columns.length),
    )
  }

  /** @internal Writes a block of rows from `start` to `out`, and returns the row after it. */
  writeRows(start: number, out: T[], at: number): number {
    const build = objectBuilder(this.#fields)
    let furthest = Math.min(start + BLOCK_ROWS, this.numRows)
    for (const column of this.#columns) furthest = Math.min(furthest, column.blockEnd(start))
    const end = fitBlock(start, furthest, to => {
      const rows = new Footprint(this.#options).addRows(to - start, this.#columns.length)
      return this.#columns.reduce((sum, column) => column.addBlockTo(sum, start, to), rows)
    })
    build(
      this.#columns.map(column => column.readBlock(start, end)),
      end - start,
      out,
      at,
    )
    return end
  }

  #positionOf(name: string): number {
    this.#positions ??= this.#fields.reduce(
      (positions, { name: known }, index) => positions.set(known, positions.has(known) ? AMBIGUOUS : index),
      new Map<string, number>(),
    )
    const position = this.#positions.get(name)
    if (position === undefined) {
      throw new ParquetError('UNKNOWN_COLUMN', `The table has no such column. ${suggest(name, this.columnNames)}`, {
        column: name,
      })
    }
    if (position === AMBIGUOUS) {
      throw new ParquetError(
        'AMBIGUOUS_COLUMN',
        `Several columns are named ${quote(name)}. Ask for one by its position.`,
      )
    }
    return position
  }
}
