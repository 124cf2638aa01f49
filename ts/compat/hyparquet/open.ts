// A file opened with hyparquet's options.

import { ParquetFile } from '../../file/parquet-file.js'
import { childrenOf, type Field } from '../../format/fields.js'
import { Footer } from '../../format/footer.js'
import type { Filter } from '../../plan/filter.js'
import { planRange } from '../../plan/plan.js'
import { openSource } from '../../platform/open-source.js'
import type { Explanation } from '../../query/explain/explain.js'
import type { OpenFile } from '../../read/file/context.js'
import { withCorrections } from '../../read/file/correction.js'
import { withFooter } from '../../read/file/open.js'
import { BATCH_RULES, READ_RULES, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import type { Part, Scannable } from '../../read/scan/parts.js'
import { invalidArgument, ParquetError, placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { suggest } from '../../support/suggest.js'
import type { ColumnChunk } from '../../table/chunk.js'
import type { Row, Table } from '../../table/table.js'
import { footerFor, TRAILER_BYTES } from './metadata.js'
import type { FileMetaData, SchemaTree } from './metadata-types.js'
import { markGeoColumns, parquetSchema } from './schema.js'
import { FILE_SCHEMA, readStruct } from './structs.js'
import type { ParquetRowRange, SourceOptions } from './types.js'
import { fieldReader, type Manner, type Reader } from './values.js'

const loadResults = lazy(() => import('../../query/api.js'))
const loadExplain = lazy(() => import('../../query/explain/explain.js'))

const OPTIONS = resolveOptions({}, READ_RULES)

/** The engine wraps what `slice` throws, such as an AbortError. Callers expect their own error back. */
function rethrow(error: unknown): never {
  throw error instanceof ParquetError && error.code === 'IO' ? (error.cause ?? error) : error
}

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

export function rowRangeOf(given: Partial<ParquetRowRange>): ParquetRowRange {
  const [rowStart, rowEnd] = [given.rowStart ?? 0, given.rowEnd ?? Number.POSITIVE_INFINITY]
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
  readonly footer: Footer
  readonly #file: OpenFile
  readonly #positions: Map<Field, number>

  private constructor(
    file: OpenFile,
    readonly manner: Manner,
  ) {
    const { footer } = file
    this.footer = footer
    this.#file = file
    this.fieldsByName = new Map(footer.schema.fields.map(field => [field.name, field]))
    this.#positions = new Map(footer.schema.fields.map((field, position) => [field, position]))
  }

  static async open({ file, metadata, parsers, utf8, geoparquet = true }: SourceOptions): Promise<OpenedFile> {
    const bytes = await footerFor(file, metadata)
    const source = await openSource(file, {}, { signal: undefined, traffic: emptyStats() })
    const footer = new Footer(bytes, source.byteLength - TRAILER_BYTES - bytes.length, OPTIONS.limits)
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
    return new OpenedFile(withFooter(source, footer, OPTIONS), manner)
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

  /** The row groups that statistics do not rule out. Nothing is fetched. */
  async candidates(filter: Filter | undefined): Promise<ParquetRowRange[]> {
    const options = resolveOptions({ filter }, READ_RULES)
    const request = { fields: [], options, stats: emptyStats(), isStreaming: true }
    const [{ plans }] = await (await loadResults()).scannableFile(this.#file).plan(request, this.#file.closed)
    const kept = new Set(plans.map(plan => plan.rowGroup))
    return this.#groupRanges().filter((_, rowGroup) => kept.has(rowGroup))
  }

  /** The part within `range` of each row group that may hold a match. */
  async ranges(range: ParquetRowRange, filter: Filter | undefined): Promise<ParquetRowRange[]> {
    const explained = async (): Promise<Explanation> =>
      (await loadExplain()).explain(this.#file, { filter, columns: [] }, OPTIONS, await this.#within(range))
    const plan = filter && (await explained().catch(rethrow))
    return this.#groupRanges().flatMap((group, index) => {
      const [rowStart, rowEnd] = [Math.max(group.rowStart, range.rowStart), Math.min(group.rowEnd, range.rowEnd)]
      return rowStart < rowEnd && !plan?.rowGroups[index].skippedBy ? [{ rowStart, rowEnd }] : []
    })
  }

  async *batches(fields: Field[], range: ParquetRowRange, filter?: Filter): AsyncGenerator<Batch> {
    const { rowStart, rowEnd } = range
    if (rowStart >= this.footer.rowCount) return
    const { streamBatches, inOrder } = await loadResults()
    const rows = filter ? { filter } : { offset: rowStart, limit: rowEnd - rowStart }
    const options = resolveOptions({ columns: this.positionsOf(fields), ...rows }, BATCH_RULES)
    let start = rowStart
    try {
      for await (const table of streamBatches<Row>(await this.#within(range), options, inOrder)) {
        yield* batchesOf(table, start)
        start += table.numRows
      }
    } catch (error) {
      rethrow(error)
    }
  }

  take(positions: number[], fields: Field[]): Promise<Table> {
    return new ParquetFile(this.#file, OPTIONS).take(positions, { columns: this.positionsOf(fields) }).catch(rethrow)
  }

  #groupRanges(): ParquetRowRange[] {
    let rowEnd = 0
    return this.footer.rowGroups.map(({ rowCount }) => {
      rowEnd += rowCount
      return { rowStart: rowEnd - rowCount, rowEnd }
    })
  }

  /** The engine's `offset` and `limit` count the rows that pass a filter, where this range counts the file's. */
  async #within({ rowStart, rowEnd }: ParquetRowRange): Promise<Scannable> {
    const whole = (await loadResults()).scannableFile(this.#file)
    const narrowed = (part: Part): Part => {
      const kept = new Set(part.plans.map(plan => plan.rowGroup))
      const plans = planRange(this.footer, rowStart, rowEnd - rowStart)
      return { ...part, plans: plans.filter(plan => kept.has(plan.rowGroup)) }
    }
    return { ...whole, plan: async (request, signal) => (await whole.plan(request, signal)).map(narrowed) }
  }
}
