// C-Store's tuple mover for a folder: each partition's small files become few large ones, in one commit.

import type { PrimitiveField } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { leafName } from '../../format/schema.js'
import type { SortColumn } from '../../plan/sort-column.js'
import { collectTable, streamBatches } from '../../read/api/results.js'
import { emptyStats } from '../../read/file/stats.js'
import { throwIfAborted } from '../../support/abort.js'
import { ParquetError } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import type { Row, Table } from '../../table/table.js'
import { keepEncrypted } from '../../write/encrypt/rewrite.js'
import { layOut } from '../../write/file/layout.js'
import { inheritedOptions, refuseUnknownTypes } from '../../write/inherit.js'
import { Rewrite } from '../../write/metadata/rewrite.js'
import { checkWriteOptions } from '../../write/options.js'
import { resolveFields } from '../../write/schema/fields.js'
import { inOrder } from '../list/discover.js'
import { rowCountOf } from '../list/member.js'
import { mergedFields, schemasOf } from '../open.js'
import { COMPACT_RULES, type CompactOptions } from '../options.js'
import { Collection } from '../scan/collection.js'
import { describeColumns } from '../schema/describe.js'
import { finderIn } from '../schema/names.js'
import { Change, checkRewritable, openForChange } from './change.js'
import { readingOf } from './contents.js'
import { kindOf } from './file-kinds.js'
import { DEFAULT_FILE_BYTES, type WrittenFile } from './file-series.js'
import { folderIdOf } from './folder-id.js'
import { type Input, removalOf } from './inputs.js'
import { newNames } from './names.js'
import { folderPart } from './survey.js'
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

const add = (sizes: DatasetSize[]): DatasetSize =>
  sizes.reduce(
    (sum, { files, bytes, rows }) => ({ files: sum.files + files, bytes: sum.bytes + bytes, rows: sum.rows + rows }),
    { files: 0, bytes: 0, rows: 0 },
  )

const sizeOf = (inputs: Input[]): DatasetSize =>
  add(inputs.map(input => ({ files: 1, bytes: input.file.source.byteLength, rows: rowCountOf(input) })))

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
function chooseInputs(inputs: Input[], keys: PrimitiveField[], options: CompactOptions): Input[][] {
  const { targetFileBytes = DEFAULT_FILE_BYTES } = options
  const groups = new Map<string, Input[]>()
  for (const input of inputs) {
    if (2 * input.file.source.byteLength >= targetFileBytes && isSorted(input, options)) continue
    // In a merged file, the rows of one that left a key to its folder would have null for it.
    const findColumn = finderIn(input.file.footer.schema.fields, keys)
    const key = JSON.stringify([
      folderIdOf(input.path, keys),
      keys.map(({ name }) => !findColumn(name)),
      kindOf(input.file.footer),
    ])
    if (!groups.get(key)?.push(input)) groups.set(key, [input])
  }
  return [...groups.values()].filter(group => group.length > 1 || !isSorted(group[0], options))
}

function rewriteOptions(group: Input[], options: CompactOptions): Omit<CompactOptions, 'onProgress'> {
  const { onProgress: _, ...given } = options
  return { ...inheritedOptions(footersOf(group)), ...given, sortBy: sortColumnsIn(group, options) }
}

async function merge(
  change: Change,
  group: Input[],
  options: CompactOptions,
  onRows: (rowCount: number) => void,
): Promise<WrittenFile[]> {
  const columns = { fields: mergedFields(group), keys: [], clashes: new Map() }
  const collection = new Collection(undefined, group, columns, change.shared)
  // As bytes, so that text which is not UTF-8 is moved as it is.
  const reading = { ...readingOf(options), string: 'bytes' as const }
  async function* tables(columns?: number[]): AsyncGenerator<Table> {
    if (sizeOf(group).rows === 0) yield collectTable<Row>(collection, { ...reading, columns }, emptyStats())
    for await (const table of streamBatches<Row>(collection, { ...reading, columns })) {
      yield table
      if (!columns) onRows(table.numRows)
    }
  }
  const { fields } = collection.columns.schema
  const rewrite = await Rewrite.plan({ fields, footers: footersOf(group), tables, keepsUnknownKeys: true })
  const [{ path, partition }, { transaction }] = [group[0], change]
  const name = newNames(folderPart(path))
  const staging = { transaction, names: (_: unknown, index: number) => name(partition, index), keepsSchema: true }
  const { files } = await writeFiles(staging, rewrite, rewriteOptions(group, options))
  throwIfAborted(options.signal)
  if (add(files.map(file => ({ ...file, files: 1 }))).rows !== sizeOf(group).rows)
    throw new ParquetError('UNEXPECTED', 'The merged files have other rows than the old ones, which stay.')
  await transaction.commit(async () => group.map(removalOf))
  return files
}

async function compactIn(change: Change, options: CompactOptions): Promise<CompactReport> {
  const { signal, targetFileBytes = DEFAULT_FILE_BYTES, dryRun = false } = options
  // A file without a footer may be one that another program is still writing.
  const isUnfinished = ({ code }: ParquetError): boolean => code === 'TRUNCATED' || code === 'SOURCE_CHANGED'
  const inputs = await change.loadAll(inOrder(await change.store.list(signal)), isUnfinished)
  checkSortColumns(inputs, options)
  const partitionTexts = inputs.map(input => input.partition)
  const { keys } = describeColumns({
    schemas: schemasOf(inputs),
    partitions: partitionTexts,
    recorded: await change.recordedKeys(),
  })
  const groups = chooseInputs(inputs, keys, options)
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
    const files = !dryRun && (await merge(change, group, options, advance))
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
  return { before: sizeOf(inputs), after, partitions, dryRun }
}

export async function compact(folder: string | URL, given?: unknown): Promise<CompactReport> {
  const options = checkWriteOptions(given, COMPACT_RULES)
  const { onProgress: _, ...common } = options
  const store = await openForChange(folder, options)
  await checkRewritable(store, 'Compaction')
  await store.list(options.signal, 1)
  return Change.run(store, common, options.dryRun ? 'dry' : 'exclusive', change => compactIn(change, options))
}
