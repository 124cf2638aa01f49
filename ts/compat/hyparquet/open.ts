// A file opened with hyparquet's options.

import { ParquetFile } from '../../file/parquet-file.js'
import { childrenOf, type Field } from '../../format/fields.js'
import { Footer } from '../../format/footer.js'
import type { Filter } from '../../plan/filter.js'
import { openSource } from '../../platform/open-source.js'
import { withCorrections } from '../../read/file/correction.js'
import { withFooter } from '../../read/file/open.js'
import { READ_RULES, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { invalidArgument, ParquetError, placed } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import type { ColumnChunk } from '../../table/chunk.js'
import type { Table } from '../../table/table.js'
import { fetchFooter, footerBytesOf, TRAILER_BYTES } from './metadata.js'
import type { FileMetaData, SchemaTree } from './metadata-types.js'
import { markGeoColumns, parquetSchema } from './schema.js'
import { FILE_SCHEMA, readStruct } from './structs.js'
import type { ParquetRowRange, SourceOptions } from './types.js'
import { fieldReader, type Manner, type Reader } from './values.js'

/** Rows that are decoded: one chunk for each field that was asked for. */
export interface Batch {
  chunks: ColumnChunk[]
  rowCount: number
  /** Its place in the file, unless the planner filtered it. */
  rowStart: number
}

function annotate(footer: Footer, root: SchemaTree): Manner['annotations'] {
  const annotations: Manner['annotations'] = new Map()
  const types = new Map<string, string>()
  const collect = ({ element, path, children }: SchemaTree): void => {
    if (element.logical_type) types.set(JSON.stringify(path), element.logical_type.type)
    children.forEach(collect)
  }
  const visit = (field: Field): void => {
    for (const child of childrenOf(field)) visit(child)
    if (field.type !== 'binary') return
    const own = types.get(JSON.stringify(footer.leafOf(field).storedPath))
    if (own === 'GEOMETRY' || own === 'GEOGRAPHY') annotations.set(field, own === 'GEOMETRY' ? 'geometry' : 'geography')
  }
  collect(root)
  for (const field of footer.schema.fields) visit(field)
  return annotations
}

export function rowRangeOf({
  rowStart = 0,
  rowEnd = Number.POSITIVE_INFINITY,
}: Partial<ParquetRowRange>): ParquetRowRange {
  for (const [name, row] of Object.entries({ rowStart, rowEnd })) {
    if (typeof row !== 'number' || Math.floor(row) !== row) throw invalidArgument(name, 'a whole number', row)
  }
  return { rowStart: Math.max(rowStart, 0), rowEnd: Math.max(rowEnd, rowStart, 0) }
}

export function* batchesOf(table: Table, rowStart: number): Generator<Batch> {
  const columns = table.columnNames.map((_, index) => table.column(index).chunks)
  let start = rowStart
  for (const [index, { length }] of (columns[0] ?? [{ length: table.numRows }]).entries()) {
    yield { chunks: columns.map(chunks => chunks[index]), rowCount: length, rowStart: start }
    start += length
  }
}

/** It holds no descriptor, so it needs no closing. */
export class OpenedFile {
  readonly fieldsByName: Map<string, Field>
  readonly #positions: Map<Field, number>

  private constructor(
    readonly engine: ParquetFile,
    readonly footer: Footer,
    readonly manner: Manner,
  ) {
    this.fieldsByName = new Map(footer.schema.fields.map(field => [field.name, field]))
    this.#positions = new Map(footer.schema.fields.map((field, position) => [field, position]))
  }

  static async open({ file, metadata, parsers, utf8, geoparquet = true }: SourceOptions): Promise<OpenedFile> {
    const bytes = (metadata && footerBytesOf.get(metadata)) ?? (await fetchFooter(file))
    const options = resolveOptions({}, READ_RULES)
    const source = await openSource(file, {}, { signal: undefined, traffic: emptyStats() })
    const footer = new Footer(bytes, source.byteLength - TRAILER_BYTES - bytes.length, options.limits)
    await withCorrections(footer)
    if (metadata && metadata.row_groups.length !== footer.rowGroups.length) {
      throw new ParquetError(
        'UNSUPPORTED',
        'The metadata lists other row groups than the file. Choose rows with rowStart and rowEnd.',
      )
    }
    const described = metadata ?? readStruct<FileMetaData>(FILE_SCHEMA, bytes)
    if (!metadata && geoparquet) markGeoColumns(described)
    const manner = { parsers, utf8, annotations: annotate(footer, parquetSchema(described)) }
    return new OpenedFile(new ParquetFile(withFooter(source, footer, options), options), footer, manner)
  }

  field(column: string): Field {
    const field = this.fieldsByName.get(column)
    if (field) return field
    throw new ParquetError(
      'UNKNOWN_COLUMN',
      `The file has no such column. ${suggest(String(column), [...this.fieldsByName.keys()])}`,
      { column },
    )
  }

  /** In the file's order. */
  fields(columns?: string[]): Field[] {
    if (columns && !Array.isArray(columns)) throw invalidArgument('columns', 'an array of names', columns)
    const wanted = columns && new Set(columns.map(column => this.field(column)))
    return this.footer.schema.fields.filter(field => wanted?.has(field) ?? true)
  }

  positionsOf(fields: Field[]): number[] {
    return fields.map(field => this.#positions.get(field) as number)
  }

  reader(field: Field): Reader {
    const read = fieldReader(field, this.manner)
    return (chunk, start, end) => {
      try {
        return read(chunk, start, end)
      } catch (error) {
        throw error instanceof ParquetError ? placed(error, { column: field.name }) : error
      }
    }
  }

  /** The part within `range` of each row group that may hold a match. */
  async ranges(range: ParquetRowRange, filter: Filter | undefined): Promise<ParquetRowRange[]> {
    const plan = filter && (await this.engine.explain({ filter, columns: [] }))
    let end = 0
    return this.footer.rowGroups.flatMap(({ rowCount }, index) => {
      end += rowCount
      const [rowStart, rowEnd] = [Math.max(end - rowCount, range.rowStart), Math.min(end, range.rowEnd)]
      return rowStart < rowEnd && !plan?.rowGroups[index].skippedBy ? [{ rowStart, rowEnd }] : []
    })
  }

  async *batches(fields: Field[], { rowStart, rowEnd }: ParquetRowRange, filter?: Filter): AsyncGenerator<Batch> {
    if (rowStart >= this.footer.rowCount) return
    let start = rowStart
    for await (const table of this.engine.batches({
      columns: this.positionsOf(fields),
      filter,
      offset: rowStart,
      limit: rowEnd - rowStart,
    })) {
      yield* batchesOf(table, start)
      start += table.numRows
    }
  }
}
