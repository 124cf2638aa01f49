import type { Field, PrimitiveField, Schema } from '../format/fields.js'
import type { Footer } from '../format/footer.js'
import type { Source } from '../io/source.js'
import { preloadBackend } from '../platform/select-backend.js'
import {
  collectTable,
  inOrder,
  loadAggregates,
  loadBrowser,
  loadLastMatches,
  streamBatches,
  streamRowBlocks,
} from '../query/api.js'
import type { RowBrowser } from '../query/browse/browser.js'
import type { AggregateOptions } from '../query/options.js'
import { rowIterator } from '../read/api/row-iterator.js'
import {
  BATCH_RULES,
  type BatchOptions,
  OPEN_RULES,
  type OpenOptions,
  READ_RULES,
  type ReadOptions,
  type ResolvedOptions,
  resolveOptions,
} from '../read/file/options.js'
import { emptyStats } from '../read/file/stats.js'
import { invalidArgument, ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { checkOptions } from '../support/validate.js'
import type { Row, Table } from '../table/table.js'
import { readValues } from '../table/values.js'
import { filesOrTable, loadTables } from './detect.js'
import { canonicalText, partitionValue } from './list/key-text.js'
import { knownRowCount } from './list/member.js'
import { partitionField, textsOf } from './list/partitions.js'
import { noVersions, openCollection } from './open.js'
import { DATASET_RULES, HISTORY_RULES, type HistoryOptions, SPLIT_RULES, type SplitOptions } from './options.js'
import type { Collection } from './scan/collection.js'
import { countRows } from './scan/count.js'
import type { DatasetExplanation } from './scan/explain.js'
import type { Constants } from './scan/file-filters.js'
import type { Split } from './scan/splits.js'
import { constantChunk } from './schema/adapt.js'
import type { TableInfo, TableVersion } from './tables/format.js'
import type { OpenTable } from './tables/open.js'

export interface DatasetFile {
  /** A path, or a URL without its credentials. */
  path: string
  /** The values of its folders, or those that a table's log gives. */
  partition: Record<string, unknown>
  /** Without deleted rows. Known from a table's log, or once the footer has been read. */
  numRows?: number
  byteLength?: number
}

const loadExplain = lazy(() => import('./scan/explain.js'))
const loadSplits = lazy(() => import('./scan/splits.js'))

const DATASET_CLOSED = new ParquetError('CLOSED', 'The dataset has been closed.')

/** Files that are read as one table. No descriptor is held between reads. */
export class Dataset<T = Row> implements AsyncDisposable {
  /** A table's columns, or those of all the files and then the partition keys. */
  readonly schema: Schema
  /** Set if it is a Delta, Iceberg or Hudi table. */
  readonly table: TableInfo | undefined
  readonly #collection: Collection
  readonly #options: ResolvedOptions
  readonly #history: OpenTable['history'] | undefined
  readonly #closing: AbortController

  /** @internal */
  constructor(collection: Collection, options: ResolvedOptions, closing: AbortController, table?: OpenTable) {
    this.table = table?.info
    this.#history = table?.history
    this.schema = { fields: [...collection.columns.schema.fields] }
    this.#collection = collection
    this.#options = { ...options, filter: undefined }
    this.#closing = closing
  }

  /** In the order in which they are read. */
  get files(): DatasetFile[] {
    const { members, keys } = this.#collection
    const constantsOf = new Map<Constants | undefined, [string, unknown][]>()
    for (const constants of new Set(members.map(member => member.constants)))
      constantsOf.set(
        constants,
        Array.from(constants ?? [], ([name, value]) => [name, this.#constantOf(name, value)]),
      )
    return members
      .filter(member => !member.isEmpty)
      .map(member => {
        const partition = textsOf(member.partition, keys).map((text, index) => [
          keys[index].name,
          this.#valueOf(keys[index], text),
        ])
        return {
          path: member.name,
          partition: Object.fromEntries([...partition, ...(constantsOf.get(member.constants) ?? [])]),
          numRows: knownRowCount(member),
          byteLength: member.file?.source.byteLength ?? member.stated?.byteLength,
        }
      })
  }

  /** The files that were passed over because they have no bytes. */
  get skippedFiles(): string[] {
    return this.#collection.members.filter(member => member.isEmpty).map(member => member.name)
  }

  /** Where the files hold a key, a folder may name something that is not of its type. That stays text. */
  #valueOf(key: PrimitiveField, text: string | null): unknown {
    if (canonicalText(text, key) === undefined) return text
    const field = partitionField(key)
    return readValues(field, constantChunk(field, partitionValue(text, key), 1), this.#options, 0, 1)[0]
  }

  #constantOf(name: string, value: unknown): unknown {
    const field = this.schema.fields.find(column => column.name === name) as Field
    return readValues({ ...field, nullable: true }, constantChunk(field, value, 1), this.#options, 0, 1)[0]
  }

  async read<R = T>(options?: ReadOptions): Promise<Table<R>> {
    return collectTable(this.#collection, resolveOptions(options, READ_RULES, this.#options), emptyStats(), inOrder)
  }

  /** Tables in the order of the files, with bounded memory. Leaving the loop stops the work. */
  async *batches<R = T>(options?: BatchOptions): AsyncGenerator<Table<R>> {
    yield* streamBatches<R>(this.#collection, resolveOptions(options, BATCH_RULES, this.#options), inOrder)
  }

  rows<R = T>(options?: ReadOptions): AsyncGenerator<R> {
    return rowIterator(async () =>
      streamRowBlocks<R>(this.#collection, resolveOptions(options, READ_RULES, this.#options), inOrder),
    )
  }

  /** @internal The last rows that pass the filter. */
  async *lastMatches(rowCount: number, options: Pick<ReadOptions, 'filter'>): AsyncGenerator<Table> {
    yield* (await loadLastMatches()).lastMatches(this.#collection, rowCount, { ...this.#options, ...options })
  }

  /** How many rows a read with these options gives. Logs, footers and folder names answer what they can. */
  async count(options?: ReadOptions): Promise<number> {
    return countRows(this.#collection, options, this.#options)
  }

  /** One row for each group: its keys, and then its values. */
  async aggregate<R = Row>(options: AggregateOptions): Promise<Table<R>> {
    return (await loadAggregates()).aggregate(this.#collection, options, this.#options)
  }

  /** @internal The footers of the files that a read takes rows from, and whether it changes their order. */
  async sourcesOf(options?: ReadOptions): Promise<{ footers: Footer[]; isOrdered: boolean }> {
    const resolved = resolveOptions(options, READ_RULES, this.#options)
    const choices = await this.#collection.choose([], resolved, { signal: resolved.signal, traffic: emptyStats() })
    return { footers: choices.flatMap(({ part }) => part?.file.footer ?? []), isOrdered: !!resolved.orderBy?.length }
  }

  /** @internal */
  async browse(): Promise<RowBrowser> {
    return (await loadBrowser()).browse(this.#collection, this.#options, this.#collection.members)
  }

  /** Which files, row groups and pages a read or an aggregate would skip. */
  async explain(options?: ReadOptions | AggregateOptions): Promise<DatasetExplanation> {
    return (await loadExplain()).explainDataset(this.#collection, options, this.#options)
  }

  /** The read as JSON descriptions of its parts, each of which `openSplit` opens in any process. */
  async splits(options?: SplitOptions): Promise<Split[]> {
    const resolved = resolveOptions(options, SPLIT_RULES, this.#options)
    return (await loadSplits()).splitDataset(this.#collection, resolved)
  }

  /** A table's versions, newest first. Those after the one that was opened are among them. */
  async history(options?: HistoryOptions): Promise<TableVersion[]> {
    const { limit = Number.POSITIVE_INFINITY, signal } = checkOptions(options, HISTORY_RULES)
    if (!this.#history) throw noVersions()
    if (this.#closing.signal.aborted) throw DATASET_CLOSED
    return this.#history(limit, signal)
  }

  /** Ends the reads that are still running. */
  async close(): Promise<void> {
    this.#closing.abort(DATASET_CLOSED)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}

export async function openDataset<T>(input: string | URL | readonly Source[], options?: unknown): Promise<Dataset<T>> {
  if (typeof input !== 'string' && !(input instanceof URL) && !Array.isArray(input))
    throw invalidArgument('the dataset', 'a folder, a pattern or an array of sources', input)
  const resolved = resolveOptions(options, DATASET_RULES)
  const closing = new AbortController()
  await preloadBackend(resolved.backend)
  return filesOrTable(
    input,
    resolved,
    async () => new Dataset<T>(await openCollection(input, resolved, closing.signal), resolved, closing),
    async found => {
      const { collection, table } = await (await loadTables()).openTable(found, resolved, closing.signal)
      return new Dataset<T>(collection, resolved, closing, table)
    },
  )
}

export async function openSplit<T>(split: Split, options?: OpenOptions): Promise<Dataset<T>> {
  const resolved = resolveOptions(options, OPEN_RULES, { columns: split?.columns })
  const closing = new AbortController()
  return new Dataset((await loadSplits()).collectionOfSplit(split, resolved, closing.signal), resolved, closing)
}
