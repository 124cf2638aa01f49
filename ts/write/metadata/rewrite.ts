// Rows that were read from Parquet, on their way into a new file. `writeParquet`, `convert` and `compact` all go through
// here, so that the metadata which they carry over is true of that file.
import { childrenOf, type Field, isPrimitive } from '../../format/fields.js'
import { type Footer, PANDAS_KEY } from '../../format/footer.js'
import { inTurn } from '../../support/turns.js'
import type { FixedChunk } from '../../table/chunk.js'
import { footersOf } from '../../table/origin.js'
import type { Table } from '../../table/table.js'
import { fieldsOfTable } from '../batch.js'
import { retype } from '../input/retype.js'
import { fitsAsItIs } from '../schema/fields.js'
import type { FieldDescription } from '../schema/schema-builder.js'
import { GEO_KEY, geoMetadataFor, geoOfAnyRows } from './geoparquet.js'
import { indexField, labelsOf, planIndex } from './index-column.js'
import { hasInt96, withoutInt96 } from './int96.js'
import { type Metadata, metadataOf, type NewColumns } from './keys.js'
import { type CategoryFacts, type NewLevel, pandasMetadataFor, pandasMetadataOf } from './pandas.js'
import { toPythonJson } from './python-json.js'
import { SPARK_SCHEMA_KEY, SPARK_VERSION_KEY, sparkSchemaFor } from './spark.js'

/** Schemas of other programs that we cannot edit, so they stay only if no column changes. */
export const OPAQUE_SCHEMA_KEYS = [
  'parquet.avro.schema',
  'avro.schema',
  'parquet.proto.class',
  'parquet.proto.descriptor',
  'thrift.class',
  'thrift.descriptor',
  'iceberg.schema',
  'huggingface',
]
/** They say nothing of the columns, but the writer's own program needs them. */
const PROGRAM_KEYS = [SPARK_VERSION_KEY, 'PANDAS_ATTRS']

export interface StoredRows {
  fields: Field[]
  /** At least one. */
  footers: Footer[]
  /** With these of the fields, or with all. May be called twice, and gives a table even if there are no rows. */
  tables(columns?: number[]): AsyncIterable<Table> | Table[]
  /** Given if the new file gets just these consecutive rows of one file, in their order. */
  run?: { firstRow: number; rowCount: number }
  /** Whether metadata of which we know nothing is carried too. It is true only of all the rows and columns. */
  keepsUnknownKeys?: boolean
  /** For formats that hold a time as text. */
  keepsInt96?: boolean
}

/** Whether `after` holds the values of `before` in the same type, for the program that wrote it. */
function isSameType(before: Field, after: Field): boolean {
  if (isPrimitive(before)) {
    if (before.type === 'int96') return after.type === 'int96' || after.type === 'timestamp'
    const [a, b]: FieldDescription[] = [before, after]
    const isDecimal = a.type === 'decimal' && b.type === 'decimal'
    const fits = isDecimal
      ? a.precision === b.precision && a.scale === b.scale
      : fitsAsItIs(before, { ...after, nullable: true })
    return fits && a.timeZone === b.timeZone && a.duration === b.duration && !a.categorical === !b.categorical
  }
  const [from, to] = [childrenOf(before), childrenOf(after)]
  const isAlike = (child: Field, index: number): boolean =>
    (before.type !== 'struct' || child.name === to[index].name) && isSameType(child, to[index])
  return before.type === after.type && from.length === to.length && from.every(isAlike)
}

export class Rewrite implements AsyncIterable<Table> {
  /** As they are to be written. */
  readonly fields: Field[]
  /** The columns that hold an index which the source kept only in its metadata. They come last. */
  readonly indexColumns: string[]
  /** The file whose metadata is carried over. */
  readonly footer: Footer
  readonly #rows: StoredRows
  readonly #withInt96: Field[]
  readonly #levels: NewLevel[]

  private constructor(rows: StoredRows, fields: Field[]) {
    this.#levels = planIndex(rows.footers, rows.run)
    this.indexColumns = this.#levels.flatMap(({ column }) => column ?? [])
    this.fields = [
      ...fields.filter(({ name }) => !this.indexColumns.includes(name)),
      ...this.indexColumns.map(indexField),
    ]
    this.footer = rows.footers[0]
    this.#rows = rows
    this.#withInt96 = rows.fields.filter(hasInt96)
  }

  /** Goes through the INT96 columns, if there are any. */
  static async plan(rows: StoredRows): Promise<Rewrite> {
    const { fields, footers, keepsInt96 } = rows
    return new Rewrite(rows, keepsInt96 ? fields : await withoutInt96(fields, footers, columns => rows.tables(columns)))
  }

  /** For a field of a given schema that is one of the source's own, with INT96 in it. */
  replacementFor(given: FieldDescription): Field | undefined {
    const source = this.#withInt96.find(field => JSON.stringify(field) === JSON.stringify(given))
    return source && this.fields.find(field => field.name === source.name)
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Table> {
    for await (const table of this.#rows.tables())
      yield await inTurn(() => this.#withTimestamps(this.withIndex(table, this.fields)))
  }

  /** Any table that was read, with those of the index columns that `fields` has. */
  withIndex(table: Table, fields: Field[]): Table {
    const { origins, columnNames } = table
    const levels = this.#levels.filter(
      ({ column }) => column !== undefined && fields.some(({ name }) => name === column),
    )
    if (levels.length === 0 || origins.length === 0) return table
    const data = columnNames.flatMap((name, index) =>
      levels.some(({ column }) => column === name) ? [] : [table.column(index)],
    )
    const labels = levels.map(({ level, column = '' }) => {
      const stored = columnNames.includes(column) ? (table.column(column).chunks as FixedChunk[]) : []
      const chunks = table.numRows === 0 ? [] : origins.map((origin, index) => labelsOf(origin, level, stored[index]))
      return { field: indexField(column), chunks }
    })
    return table.withColumns([...data, ...labels])
  }

  #withTimestamps(table: Table): Table {
    if (this.#withInt96.length === 0) return table
    return table.withColumns(
      this.fields.map((field, index) => {
        const column = table.column(index)
        const place = { column: field.name, firstRow: Number.NaN }
        return {
          field,
          chunks: column.chunks.map(chunk => retype(column.field, chunk, { ...field, nullable: true }, place)[1]),
        }
      }),
    )
  }

  compare(fields: Field[]): NewColumns {
    const source = this.footer.schema.fields
    const before = new Map(source.map(field => [field.name, field]))
    for (const name of this.indexColumns) before.set(name, indexField(name))
    const unchanged = new Set<unknown>()
    for (const field of fields)
      if (before.has(field.name) && isSameType(before.get(field.name) as Field, field)) unchanged.add(field.name)
    const areAllUnchanged =
      fields.length === source.length &&
      source.every(({ name }, index) => name === fields[index].name && unchanged.has(name))
    return { fields, isUnchanged: name => unchanged.has(name), areAllUnchanged }
  }

  /** All that is carried over but the Arrow schema. */
  metadataFor(columns: NewColumns, categoriesOf: (column: string) => CategoryFacts | undefined): Metadata {
    const { footers, run, keepsUnknownKeys } = this.#rows
    const [first, ...others] = footers.map(metadataOf)
    const isWholeFile = run?.rowCount === this.footer.rowCount
    const carry = (key: string, value: Metadata[string]): Metadata[string] | undefined => {
      if (key === PANDAS_KEY) return this.#pandasFor(columns, categoriesOf)
      if (key === SPARK_SCHEMA_KEY) return sparkSchemaFor(value, columns)
      if (key === GEO_KEY) return geoMetadataFor(isWholeFile ? value : (geoOfAnyRows(value) ?? null), columns)
      if (OPAQUE_SCHEMA_KEYS.includes(key))
        return columns.areAllUnchanged && this.#withInt96.length === 0 ? value : undefined
      const isShared = others.every(other => String(other[key]) === String(value))
      return key === SPARK_VERSION_KEY || (isShared && (keepsUnknownKeys || PROGRAM_KEYS.includes(key)))
        ? value
        : undefined
    }
    const entries = Object.entries(first).map(([key, value]) => [key, carry(key, value)])
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
  }

  #pandasFor(columns: NewColumns, categoriesOf: (column: string) => CategoryFacts | undefined): string | undefined {
    const stored = pandasMetadataOf(this.footer)
    return stored && toPythonJson(pandasMetadataFor(stored, columns, this.#levels, categoriesOf))
  }
}

/** With `isAllInOrder`, the new file gets the rows of this table alone, as they stand. */
export function rewriteOfTable(table: Table, isAllInOrder: boolean): Promise<Rewrite> {
  const { origins, numRows } = table
  const footers = footersOf(origins)
  const runOf = (): StoredRows['run'] => {
    const [firstRow = 0] = origins[0].rowNumbers(0, 1)
    let next = firstRow
    const areConsecutive = origins.every(origin => origin.rowNumbers(0, origin.rowCount).every(row => row === next++))
    return areConsecutive ? { firstRow, rowCount: numRows } : undefined
  }
  // Row numbers cost time, and only these keys depend on them.
  const needsRun =
    isAllInOrder && footers.length === 1 && [PANDAS_KEY, GEO_KEY].some(key => footers[0].storedValue(key))
  return Rewrite.plan({
    fields: fieldsOfTable(table),
    footers,
    tables: columns => [columns ? table.withColumns(columns.map(column => table.column(column))) : table],
    run: needsRun ? runOf() : undefined,
  })
}
