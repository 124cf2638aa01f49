// Tables from parsed rows, where the addon has not made them.
import type { Field } from '../../format/fields.js'
import { emptyStats } from '../../read/file/stats.js'
import type { ColumnChunk, StructChunk } from '../../table/chunk.js'
import { Misfit } from '../../table/misfit.js'
import { Table } from '../../table/table.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import { BadRow, type JsonObject } from './parse.js'
import { type ParsedRow, refusal } from './pass.js'
import { rowConverter } from './values.js'

const BATCH_BYTES = 2 ** 24

export const tableOf = (fields: Field[], chunks: ColumnChunk[]): Table =>
  new Table(
    fields,
    chunks.map(chunk => [chunk]),
    chunks[0].length,
    {},
    emptyStats(),
  )

export class RowBuilder {
  readonly #fields: Field[]
  readonly #convert: (row: JsonObject) => unknown
  #meter = { bytes: 0 }
  #builder: ChunkBuilder | undefined

  constructor(fields: Field[], given: ReadonlySet<string>) {
    this.#fields = fields
    this.#convert = rowConverter(fields, given)
  }

  /** Throws a BadRow, and drops the rows before it. */
  add(row: JsonObject): void {
    this.#builder ??= new ChunkBuilder(
      { name: '', nullable: false, type: 'struct', fields: this.#fields },
      [],
      this.#meter,
    )
    try {
      this.#builder.add(this.#convert(row))
    } catch (error) {
      this.#clear()
      if (!(error instanceof Misfit)) throw error
      throw new BadRow(`does not fit the schema. ${error.message}`, 'INVALID_VALUE', error.path?.join('.') || undefined)
    }
  }

  /** Throws as `add` does, and keeps nothing for long. */
  check(row: JsonObject): void {
    this.add(row)
    if (this.#meter.bytes >= BATCH_BYTES) this.#clear()
  }

  *tablesOf(rows: ParsedRow[]): Generator<Table> {
    this.#clear()
    for (const [index, { row, line }] of rows.entries()) {
      try {
        this.add(row)
      } catch (error) {
        throw error instanceof BadRow ? refusal(error, line) : error
      }
      if (this.#meter.bytes < BATCH_BYTES && index < rows.length - 1) continue
      const { children } = (this.#builder as ChunkBuilder).finish() as StructChunk
      this.#clear()
      yield tableOf(this.#fields, children)
    }
  }

  #clear(): void {
    this.#builder = undefined
    this.#meter = { bytes: 0 }
  }
}
