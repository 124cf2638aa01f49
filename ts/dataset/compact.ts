// C-Store's tuple mover for a folder: each partition's small files become few large ones, in one commit.

import { folders } from '#platform'
import { throwIfAborted } from '../abort.js'
import { keepEncrypted } from '../encryption/rewrite.js'
import { invalidArgument, ParquetError, placed } from '../errors.js'
import type { Footer } from '../format/footer.js'
import { leafName } from '../format/schema.js'
import { DEFAULT_LIMITS } from '../limits.js'
import type { OpenFile } from '../read/context.js'
import { collectTable, streamBatches } from '../read/results.js'
import { emptyStats } from '../read/stats.js'
import { suggest } from '../suggest.js'
import type { Row, Table } from '../table/table.js'
import { resolveFields } from '../write/fields.js'
import { inheritedOptions, refuseUnknownTypes } from '../write/inherit.js'
import { layOut } from '../write/layout.js'
import { Rewrite } from '../write/metadata/rewrite.js'
import { checkWriteOptions, type SortColumn } from '../write/options.js'
import { Collection } from './collection.js'
import { inOrder, openStore } from './discover.js'
import { kindOf } from './file-kinds.js'
import { DEFAULT_FILE_BYTES, type WrittenFile } from './file-series.js'
import type { Member } from './member.js'
import { mergedFields, shareAmongFiles } from './open.js'
import { COMPACT_RULES, type CompactOptions } from './options.js'
import type { Store, Transaction } from './store.js'
import { folderPart, withFooters } from './write.js'
import { writeFiles } from './write-files.js'

export interface DatasetSize {
  files: number
  bytes: number
  rows: number
}

export interface CompactReport {
  before: DatasetSize
  /** In a dry run an estimate, which takes the bytes to stay as they are. */
  after: DatasetSize
  /** The folders whose files were merged, from the dataset's root. */
  partitions: { folder: string; before: DatasetSize; after: DatasetSize }[]
  dryRun: boolean
}

type Input = Member & { path: string; file: OpenFile }

const add = (sizes: DatasetSize[]): DatasetSize =>
  sizes.reduce(
    (sum, { files, bytes, rows }) => ({ files: sum.files + files, bytes: sum.bytes + bytes, rows: sum.rows + rows }),
    { files: 0, bytes: 0, rows: 0 },
  )

const sizeOf = (inputs: Input[]): DatasetSize =>
  add(inputs.map(({ file }) => ({ files: 1, bytes: file.source.byteLength, rows: file.footer.rowCount })))

const footersOf = (inputs: Input[]): Footer[] => inputs.map(input => input.file.footer)

const sortColumns = ({ sortBy = [] }: CompactOptions): SortColumn[] =>
  sortBy.map(key => (typeof key === 'string' ? { column: key } : key))

const columnNames = ({ file }: Input): string[] => file.footer.leaves.map(leafName)

/** A column that the files lack, as they do a partition key or one that came later, is the same in all their rows. */
function sortColumnsIn(inputs: Input[], options: CompactOptions): SortColumn[] {
  return sortColumns(options).filter(({ column }) => inputs.some(input => columnNames(input).includes(column)))
}

function checkSortColumns(inputs: Input[], options: CompactOptions): void {
  if (inputs.length === 0 || !options.sortBy) return
  const known = new Set(inputs.flatMap(input => [...columnNames(input), ...input.partition.map(([key]) => key)]))
  const { column } = sortColumns(options).find(key => !known.has(key.column)) ?? {}
  if (column === undefined) return
  throw new ParquetError('UNKNOWN_COLUMN', `There is no such column to sort by. ${suggest(column, [...known])}`, {
    column,
  })
}

function isSorted(input: Input, options: CompactOptions): boolean {
  const { rowGroups, leaves } = input.file.footer
  const wanted = sortColumnsIn([input], options)
  return rowGroups.every(({ sortingColumns = [] }) =>
    wanted.every(({ column, descending = false, nullsFirst = false }, index) => {
      const stated = sortingColumns.at(index)
      const leaf = stated && leaves[stated.leafIndex]
      return leaf && leafName(leaf) === column && stated.descending === descending && stated.nullsFirst === nullsFirst
    }),
  )
}

/** Files of under half the target, and any that are not in the order asked for. */
function chooseInputs(inputs: Input[], options: CompactOptions): Input[][] {
  const { targetFileBytes = DEFAULT_FILE_BYTES } = options
  const groups = new Map<string, Input[]>()
  for (const input of inputs) {
    if (2 * input.file.source.byteLength >= targetFileBytes && isSorted(input, options)) continue
    const key = folderPart(input.path) + kindOf(input.file.footer)
    if (!groups.get(key)?.push(input)) groups.set(key, [input])
  }
  return [...groups.values()].filter(group => group.length > 1 || !isSorted(group[0], options))
}

function rewriteOptions(group: Input[], options: CompactOptions): Omit<CompactOptions, 'onProgress'> {
  const { onProgress: _, ...given } = options
  return { ...inheritedOptions(footersOf(group)), ...given, sortBy: sortColumnsIn(group, options) }
}

async function merge(
  transaction: Transaction,
  group: Input[],
  options: CompactOptions,
  onRows: (rowCount: number) => void,
): Promise<WrittenFile[]> {
  const { backend, threads, signal } = options
  const shared = shareAmongFiles(DEFAULT_LIMITS, new AbortController().signal)
  const collection = new Collection(
    undefined,
    group,
    { fields: mergedFields(group), keys: [], clashes: new Map() },
    shared,
  )
  // As bytes, so that text which is not UTF-8 is moved as it is.
  const reading = { backend, threads, signal, limits: DEFAULT_LIMITS, string: 'bytes' as const }
  async function* tables(columns?: number[]): AsyncGenerator<Table> {
    if (sizeOf(group).rows === 0) yield collectTable<Row>(collection, { ...reading, columns }, emptyStats())
    for await (const table of streamBatches<Row>(collection, { ...reading, columns })) {
      yield table
      if (!columns) onRows(table.numRows)
    }
  }
  const { fields } = collection.columns.schema
  const rewrite = await Rewrite.plan({ fields, footers: footersOf(group), tables, keepsUnknownKeys: true })
  const { files } = await writeFiles(
    transaction,
    folderPart(group[0].path),
    rewrite,
    rewriteOptions(group, options),
    true,
  )
  throwIfAborted(signal)
  if (add(files.map(file => ({ ...file, files: 1 }))).rows !== sizeOf(group).rows)
    throw new ParquetError('UNEXPECTED', 'The merged files have other rows than the old ones, which stay.')
  await transaction.commit(group.map(({ path, file }) => ({ path, version: file.source.version })))
  return files
}

async function compactIn(
  store: Store,
  transaction: Transaction | undefined,
  options: CompactOptions,
): Promise<CompactReport> {
  const { signal, targetFileBytes = DEFAULT_FILE_BYTES } = options
  const { members, failures } = await withFooters(inOrder(await store.list(signal)), options)
  // A file without a footer may be one that another program is still writing.
  const failure = failures.find(
    error => !['NOT_PARQUET', 'TRUNCATED', 'NOT_FOUND'].includes((error as ParquetError).code),
  )
  if (failure) throw failure
  // One that an append has yet to move into place is left for the next run.
  const inputs = members.filter((member): member is Input => !!member.file && !member.name.endsWith('.staged'))
  checkSortColumns(inputs, options)
  const groups = chooseInputs(inputs, options)
  for (const group of groups) {
    for (const { file, name } of group) {
      refuseUnknownTypes(file.footer, name)
      keepEncrypted(file.footer, options, name)
    }
    // What would fail fails before any folder is changed, and in a dry run too.
    layOut(resolveFields(mergedFields(group)), rewriteOptions(group, options))
  }

  const { files: totalFiles, rows: totalRows } = sizeOf(groups.flat())
  const progress = { filesDone: 0, totalFiles, rowsDone: 0, totalRows }
  const advance = (rows: number, files = 0): void => {
    progress.rowsDone += rows
    progress.filesDone += files
    options.onProgress?.({ ...progress })
  }
  const partitions: CompactReport['partitions'] = []
  for (const group of groups) {
    const before = sizeOf(group)
    const files = transaction && (await merge(transaction, group, options, advance))
    if (files) advance(0, group.length)
    const after = files
      ? add(files.map(({ rows, bytes }) => ({ files: 1, rows, bytes })))
      : { ...before, files: Math.ceil(before.bytes / targetFileBytes) }
    partitions.push({ folder: folderPart(group[0].path), before, after })
  }
  const merged = new Set(groups.flat())
  const after = add([
    sizeOf(inputs.filter(input => !merged.has(input))),
    ...partitions.map(partition => partition.after),
  ])
  return { before: sizeOf(inputs), after, partitions, dryRun: !transaction }
}

export async function compact(folder: string | URL, given?: unknown): Promise<CompactReport> {
  // An empty path, as from a variable that is not set, would stand for the working folder.
  if (!(folder instanceof URL) && (typeof folder !== 'string' || folder === ''))
    throw invalidArgument('the folder', 'a path', folder)
  const options = checkWriteOptions(given, COMPACT_RULES)
  if (/^s3:/i.test(String(folder)))
    throw new ParquetError('UNSUPPORTED', 'Compaction needs a folder: S3 cannot rename, so rows would be seen twice.')
  const store = await openStore(folder, {})
  await store.list(options.signal, 1)
  if (await (await folders?.())?.kindOfPath(`${store.name}/_spark_metadata`)) {
    const reason = "A Spark stream lists this folder's files in _spark_metadata, so Spark would not find merged ones."
    throw new ParquetError('UNSUPPORTED', reason, { source: store.name })
  }
  const transaction = options.dryRun ? undefined : await store.begin(true, options.signal)
  try {
    return await compactIn(store, transaction, options)
  } catch (error) {
    throw placed(error, { source: store.name })
  } finally {
    await transaction?.end()
  }
}
