import type { BackendName } from '../backend/contract.js'
import type { Schema } from '../format/fields.js'
import type { Source } from '../io/source.js'
import { checkBackend, expectedBackend, preloadBackend } from '../platform/select-backend.js'
import type { RowBrowser } from '../query/browse/browser.js'
import type { Explanation } from '../query/explain/explain.js'
import type { AggregateOptions } from '../query/options.js'
import { describeFile, type FileMetadata } from '../read/api/metadata.js'
import { rowIterator } from '../read/api/row-iterator.js'
import type { OpenFile } from '../read/file/context.js'
import { open, withFile } from '../read/file/open.js'
import {
  BATCH_RULES,
  type BatchOptions,
  loadProjection,
  OPEN_RULES,
  type OpenOptions,
  READ_RULES,
  type ReadOptions,
  type ResolvedOptions,
  resolveOptions,
  schemaRule,
  TAKE_RULES,
  type TakeOptions,
} from '../read/file/options.js'
import { emptyStats } from '../read/file/stats.js'
import { placed } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { ignore } from '../support/promises.js'
import type { Row, Table } from '../table/table.js'
import type { NameOf, TypedOpenOptions, TypedReads } from './typed.js'

// A page that only shows metadata downloads none of these.
const loadResults = lazy(() => import('../query/api.js'))
const loadTake = lazy(() => import('../read/api/take.js'))
const loadExplain = lazy(() => import('../query/explain/explain.js'))

const FILE_RULES = { ...OPEN_RULES, schema: schemaRule }

/** An open file. The options that it was opened with are the defaults of each of its reads. */
export class ParquetFile<T = Row> implements AsyncDisposable {
  readonly numRows: number
  readonly schema: Schema
  readonly #file: OpenFile
  readonly #options: ResolvedOptions
  #metadata: FileMetadata | undefined

  /** @internal */
  constructor(file: OpenFile, options: ResolvedOptions) {
    this.numRows = file.footer.rowCount
    this.schema = { fields: [...file.footer.schema.fields] }
    this.#file = file
    this.#options = options
  }

  get backend(): BackendName {
    return expectedBackend(this.#options.backend)
  }

  get metadata(): FileMetadata {
    this.#metadata ??= describeFile(this.#file.footer, this.#file.source.byteLength)
    return this.#metadata
  }

  async read<R = T>(options?: ReadOptions): Promise<Table<R>> {
    const resolved = resolveOptions(options, READ_RULES, this.#options)
    const { collectTable, scannableFile, inOrder } = await loadResults()
    return collectTable(scannableFile(this.#file), resolved, emptyStats(), inOrder)
  }

  /** Tables in order, with bounded memory. Leaving the loop stops the work. */
  async *batches<R = T>(options?: BatchOptions): AsyncGenerator<Table<R>> {
    const resolved = resolveOptions(options, BATCH_RULES, this.#options)
    const { streamBatches, scannableFile, inOrder } = await loadResults()
    yield* streamBatches<R>(scannableFile(this.#file), resolved, inOrder)
  }

  /** Objects in order, with bounded memory. Leaving the loop stops the work. */
  rows<R = T>(options?: ReadOptions): AsyncGenerator<R> {
    return rowIterator(async () => {
      const resolved = resolveOptions(options, READ_RULES, this.#options)
      const { streamRowBlocks, scannableFile, inOrder } = await loadResults()
      return streamRowBlocks<R>(scannableFile(this.#file), resolved, inOrder)
    })
  }

  /** @internal The last rows that pass the filter. */
  async *lastMatches(rowCount: number, options: Pick<ReadOptions, 'filter'>): AsyncGenerator<Table> {
    const { loadLastMatches, scannableFile } = await loadResults()
    yield* (await loadLastMatches()).lastMatches(scannableFile(this.#file), rowCount, { ...this.#options, ...options })
  }

  /** How many rows a read with these options gives. Only the columns of the filter are decoded. */
  async count(options?: ReadOptions): Promise<number> {
    const { loadAggregates, scannableFile } = await loadResults()
    return (await loadAggregates()).count(scannableFile(this.#file), options, this.#options)
  }

  /** One row for each group: its keys, and then its values. */
  async aggregate<R = Row>(options: AggregateOptions): Promise<Table<R>> {
    const { loadAggregates, scannableFile } = await loadResults()
    return (await loadAggregates()).aggregate(scannableFile(this.#file), options, this.#options)
  }

  /** The rows with these numbers, counted from 0, in this order. Only the pages that hold them are decoded. */
  async take<R = T>(rowNumbers: Iterable<number | bigint>, options?: TakeOptions): Promise<Table<R>> {
    const resolved = resolveOptions(options, TAKE_RULES, this.#options)
    const { take } = await loadTake()
    return take<R>(this.#file, rowNumbers, resolved).catch(error =>
      Promise.reject(placed(error, { source: this.#file.source.name })),
    )
  }

  /** What a read or an aggregate with these options would skip, by which rule, and how much it would fetch. */
  async explain(options?: ReadOptions | AggregateOptions): Promise<Explanation> {
    return (await loadExplain()).explain(this.#file, options, this.#options)
  }

  /** @internal */
  async browse(): Promise<RowBrowser> {
    const { loadBrowser, scannableFile } = await loadResults()
    return (await loadBrowser()).browse(scannableFile(this.#file), this.#options)
  }

  /** Ends the reads that are still running. */
  close(): Promise<void> {
    return this.#file.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}

/** A file that was opened with a schema. */
export type TypedParquetFile<Shape, Name extends NameOf<Shape> = NameOf<Shape>> = TypedReads<Shape, Name> &
  Omit<ParquetFile<Pick<Shape, Name>>, keyof TypedReads<Shape, Name>>

export function openParquet<Shape, Name extends NameOf<Shape> = NameOf<Shape>>(
  source: Source,
  options: TypedOpenOptions<Shape, Name>,
): Promise<TypedParquetFile<Shape, Name>>
export function openParquet<T = Row>(source: Source, options?: OpenOptions): Promise<ParquetFile<T>>
export async function openParquet(source: Source, options?: unknown): Promise<unknown> {
  const resolved = resolveOptions(options, FILE_RULES)
  await checkBackend(resolved.backend)
  return new ParquetFile(await open(source, resolved, emptyStats()), resolved)
}

/** The code for decoding arrives while the footer does. */
function prepare({ backend, columns }: ResolvedOptions): Promise<void> {
  loadResults().catch(ignore)
  if (columns) loadProjection().catch(ignore)
  return preloadBackend(backend)
}

/** With a schema, the file is checked against it, and the rows have its type. */
export function readTable<Shape, Name extends NameOf<Shape> = NameOf<Shape>>(
  source: Source,
  options: TypedOpenOptions<Shape, Name>,
): Promise<Table<Pick<Shape, Name>>>
/** Resolves when every value is decoded. */
export function readTable<T = Row>(source: Source, options?: OpenOptions): Promise<Table<T>>
export async function readTable<T>(source: Source, options?: unknown): Promise<Table<T>> {
  const resolved = resolveOptions(options, FILE_RULES)
  const stats = emptyStats()
  await prepare(resolved)
  return withFile(source, resolved, stats, async file => {
    const { collectTable, scannableFile, inOrder } = await loadResults()
    return collectTable<T>(scannableFile(file), resolved, stats, inOrder)
  })
}

/** With a schema, the file is checked against it, and the rows have its type. */
export function readRows<Shape, Name extends NameOf<Shape> = NameOf<Shape>>(
  source: Source,
  options: TypedOpenOptions<Shape, Name>,
): Promise<Pick<Shape, Name>[]>
/** One plain object for each row. */
export function readRows<T = Row>(source: Source, options?: OpenOptions): Promise<T[]>
export async function readRows<T>(source: Source, options?: unknown): Promise<T[]> {
  const resolved = resolveOptions(options, FILE_RULES)
  await prepare(resolved)
  return withFile(source, resolved, emptyStats(), async file => {
    const { collectRows, scannableFile, inOrder } = await loadResults()
    return collectRows<T>(scannableFile(file), resolved, inOrder)
  })
}

/** The schema and the layout of a file, from its footer alone. */
export async function readMetadata(source: Source, options?: OpenOptions): Promise<FileMetadata> {
  return withFile(source, resolveOptions(options, OPEN_RULES), emptyStats(), file =>
    describeFile(file.footer, file.source.byteLength),
  )
}
