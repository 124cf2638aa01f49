// Parquet as the input of a conversion: a file, a dataset, or a table that was read.

import { isDeepStrictEqual } from 'node:util'
import { type Footer, PANDAS_KEY } from '../format/footer.js'
import { indexLeaves, leafName } from '../format/schema.js'
import {
  type Dataset,
  type Field,
  openDataset,
  ParquetFile,
  type ReadOptions,
  type Source,
  type Table,
} from '../index.js'
import type { ByteSource } from '../io/source.js'
import { openSource } from '../platform/open-source.js'
import { loadFooter } from '../read/file/load-footer.js'
import { withFooter } from '../read/file/open.js'
import { OPEN_RULES, resolveOptions } from '../read/file/options.js'
import { emptyStats } from '../read/file/stats.js'
import { quote } from '../support/errors.js'
import { footersOf } from '../table/origin.js'
import { fieldsOfTable } from '../write/batch.js'
import { keepEncrypted } from '../write/encrypt/rewrite.js'
import { inheritedOptions, refuseUnknownTypes } from '../write/inherit.js'
import { withoutInt96 } from '../write/metadata/int96.js'
import { Rewrite, rewriteOfTable, type StoredRows } from '../write/metadata/rewrite.js'
import type { ReadContext, Rows } from './format.js'
import { type OpenInput, type Resources, spool } from './input.js'
import { type ConvertOptions, type FormatName, isDataset } from './options.js'
import { withOverrides } from './overrides.js'

export interface ParquetInput {
  file: ParquetFile | Dataset
  /** Of the files whose metadata is carried over. A table without rows has none. */
  footers: Footer[]
  /** Whether it is all the rows of these files, so that any metadata which they share stays true. */
  isWhole: boolean
  /** Whether it has the types of the `schema` option already. */
  isTyped?: boolean
}

/** Parquet, from which a read can select, or rows that can only be gone through. */
export type OpenSource = {
  from: FormatName
  /** For errors. */
  name?: string
  /** Of the files that were listed. */
  paths?: string[]
  notes?: string[]
} & ({ parquet: ParquetInput } | { read(context: ReadContext): Promise<Rows> })

/** The rows and columns that the options choose, with the types that they are written in. */
export interface Selection {
  fields: Field[]
  /** Undefined if no metadata is carried over. */
  rewrite?: Rewrite
  tables: AsyncIterable<Table>
  /** How many rows `tables` has given. */
  rowCount: number
  readColumns(positions: number[]): AsyncIterable<Table>
}

/** Over those that a user's dataset was opened with. */
const EXACT_VALUES = { int64: 'bigint', decimal: 'decimal', timestamp: 'timestamp', geometry: 'wkb' } as const

async function withItsFooter(source: ByteSource, options: ConvertOptions): Promise<ParquetInput> {
  const { backend, threads, signal, decryption, limits } = options
  const resolved = resolveOptions({ backend, threads, signal, decryption, limits }, OPEN_RULES)
  const footer = await loadFooter(source, { signal, traffic: emptyStats() }, resolved)
  return { file: new ParquetFile(withFooter(source, footer, resolved), resolved), footers: [footer], isWhole: true }
}

export const openScratchParquet = async (scratch: Source, options: ConvertOptions): Promise<ParquetInput> =>
  withItsFooter(await openSource(scratch, {}, { signal: options.signal, traffic: emptyStats() }), options)

export async function openParquetInput(
  input: OpenInput,
  options: ConvertOptions,
  resources: Resources,
): Promise<ParquetInput> {
  const parquet = await (input.source
    ? withItsFooter(input.source, options)
    : openScratchParquet(await spool(input.open(), options, resources), options))
  keepEncrypted(parquet.footers[0], options)
  return parquet
}

export async function ofDataset(file: Dataset, options: ConvertOptions): Promise<ParquetInput> {
  const { footers, isOrdered } = await file.sourcesOf({ filter: options.filter, signal: options.signal })
  for (const footer of footers) keepEncrypted(footer, options)
  // Rows in another order no longer know their files.
  return { file, footers: isOrdered ? [] : footers, isWhole: false }
}

export async function openDatasetInput(
  input: string | Source[],
  options: ConvertOptions,
  resources: Resources,
): Promise<ParquetInput> {
  const { backend, threads, signal, decryption, s3, version, asOf, allowedLocations, filter, limits } = options
  // An ordered read may first need a copy with the columns that it orders by.
  const columns = options.orderBy ? undefined : options.columns
  const schema = options.schema && { fields: options.schema.fields }
  const settings = { backend, threads, signal, decryption, s3, version, asOf, allowedLocations }
  const dataset = await openDataset(input, { ...settings, columns, filter, schema, limits })
  resources.push(dataset)
  return { ...(await ofDataset(dataset, options)), isWhole: !dataset.table, isTyped: true }
}

/** The `schema` option, with the types of `like` for the columns that it does not name. */
export async function schemaLike({
  like,
  schema,
  s3,
  signal,
  decryption,
}: ConvertOptions): Promise<ConvertOptions['schema']> {
  if (like === undefined) return schema
  const isNamed = typeof like === 'string' || like instanceof URL
  const model = await openDataset(isNamed ? like : [like], { s3, signal, decryption })
  const stored = model.schema.fields
  // Only its values tell which unit an INT96 column needs.
  const typed = await withoutInt96(stored, [], columns =>
    model.batches({ ...EXACT_VALUES, columns: columns.map(column => stored[column].name) }),
  ).finally(() => model.close())
  const fields = [...typed, ...(schema?.fields ?? [])]
  return { fields: [...new Map(fields.map(field => [field.name, field])).values()] }
}

export async function select(
  { file, footers, isWhole }: ParquetInput,
  { columns, filter, orderBy, sortBytes, tempFolder, backend, threads, signal, onProgress }: ConvertOptions,
  { string, ...manner }: Pick<StoredRows, 'run' | 'keepsInt96'> & { string?: 'bytes' },
): Promise<Selection> {
  const reading: ReadOptions = {
    ...EXACT_VALUES,
    columns,
    filter,
    orderBy,
    sortBytes,
    tempFolder,
    backend,
    threads,
    signal,
    string,
  }
  const empty = await file.read({ ...reading, limit: 0 })
  const stored = fieldsOfTable(empty)
  const isProjected = !isDeepStrictEqual(stored, file.schema.fields)
  const narrow = (table: Table, positions: number[]): Table => table.withColumns(positions.map(at => table.column(at)))
  async function* readColumns(positions: number[]): AsyncGenerator<Table> {
    yield narrow(empty, positions)
    if (!isProjected) yield* file.batches({ ...reading, columns: positions })
    else for await (const table of file.batches(reading)) yield narrow(table, positions)
  }
  async function* readAll(): AsyncGenerator<Table> {
    const report: ReadOptions['onProgress'] = now =>
      onProgress?.({ pass: 1, share: now.rowsRead / (now.totalRows || 1) })
    for await (const table of file.batches({ ...reading, onProgress: report })) {
      selection.rowCount += table.numRows
      yield table
    }
    if (selection.rowCount === 0) yield empty
  }
  const tables = (positions?: number[]): AsyncIterable<Table> => (positions ? readColumns(positions) : readAll())
  const keepsUnknownKeys = isWhole && !filter && !isProjected
  const rewrite =
    footers.length > 0
      ? await Rewrite.plan({ ...manner, fields: stored, footers, tables, keepsUnknownKeys })
      : undefined
  const fields = rewrite?.fields ?? (manner.keepsInt96 ? stored : await withoutInt96(stored, [], readColumns))
  const unmoved = [...stored.keys()].filter(at => !rewrite?.indexColumns.includes(stored[at].name))
  const selection: Selection = {
    fields,
    rewrite,
    tables: rewrite ?? readAll(),
    rowCount: 0,
    readColumns: positions => readColumns(positions.map(at => unmoved[at])),
  }
  return selection
}

export const notesOn = (rewrite: Rewrite | undefined): string[] =>
  (rewrite?.indexColumns ?? []).map(name => `The pandas index is now the column ${quote(name)}.`)

/** For formats that keep what pandas says of the columns. */
export function pandasOf({ rewrite }: Selection): ConvertOptions['metadata'] {
  const pandas = rewrite?.metadataFor(rewrite.compare(rewrite.fields), () => undefined)[PANDAS_KEY]
  return pandas ? { [PANDAS_KEY]: pandas } : {}
}

async function* only<T>(item: T): AsyncGenerator<T> {
  yield item
}

/** For Parquet output. */
export async function rowsOfParquet(input: ParquetInput, options: ConvertOptions): Promise<Rows> {
  const { schema, filter, orderBy, sortBy, format, partitionBy } = options
  const { file, footers, isTyped } = input
  const isInPlace = file instanceof ParquetFile && !(filter || orderBy?.length || sortBy?.length || isDataset(options))
  const { fields, rewrite, tables } = await select(input, options, {
    run: isInPlace ? { firstRow: 0, rowCount: file.numRows } : undefined,
    // As bytes, text that is not UTF-8 is moved as it is. A filter, a new type or a folder's name needs the text.
    string: file instanceof ParquetFile && !(schema || filter || format || partitionBy) ? 'bytes' : undefined,
  })
  const names = new Set(fields.map(({ name }) => name))
  for (const { leaves } of footers) refuseUnknownTypes({ leaves: leaves.filter(({ path }) => names.has(path[0])) })
  return {
    schema: { fields: isTyped ? fields : withOverrides(fields, schema) },
    batches: rewrite ? only(rewrite) : tables,
    notes: notesOn(rewrite),
  }
}

export async function rowsOfTable(table: Table, options: ConvertOptions): Promise<Rows> {
  for (const footer of footersOf(table.origins)) keepEncrypted(footer, options)
  const keepsOrder = !options.sortBy?.length && !isDataset(options)
  const rewrite = table.origins.length > 0 ? await rewriteOfTable(table, keepsOrder) : undefined
  const fields = withOverrides(rewrite?.fields ?? fieldsOfTable(table), options.schema)
  return { schema: { fields }, batches: only(rewrite ?? table), notes: notesOn(rewrite) }
}

/** The user's options, and for the rest those that the input was written with. */
export async function withInherited({ file, footers }: ParquetInput, options: ConvertOptions): Promise<ConvertOptions> {
  const { codec, bloomFilters = [] } = inheritedOptions(footers)
  if (bloomFilters.length === 0) return { codec, ...options }
  const { schema } = await file.read({ columns: options.columns, limit: 0 })
  const written = new Set(indexLeaves(structuredClone(schema.fields)).leaves.map(leafName))
  const kept = bloomFilters.filter(name => written.has(name) && !options.partitionBy?.includes(name))
  return { codec, bloomFilters: kept, ...options }
}
