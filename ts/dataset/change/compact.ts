// C-Store's tuple mover for a folder: each partition's small files become few large ones, in one commit.

import type { PrimitiveField } from '../../format/fields.js'
import { collectTable, streamBatches } from '../../read/api/results.js'
import { emptyStats } from '../../read/file/stats.js'
import { throwIfAborted } from '../../support/abort.js'
import type { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import type { Row, Table } from '../../table/table.js'
import { keepEncrypted } from '../../write/encrypt/rewrite.js'
import { layOut } from '../../write/file/layout.js'
import { refuseUnknownTypes } from '../../write/inherit.js'
import { Rewrite } from '../../write/metadata/rewrite.js'
import { checkWriteOptions } from '../../write/options.js'
import { resolveFields } from '../../write/schema/fields.js'
import { inOrder } from '../list/discover.js'
import { mergedFields, schemasOf } from '../open.js'
import { COMPACT_RULES, type CompactOptions } from '../options.js'
import { Collection } from '../scan/collection.js'
import { describeColumns } from '../schema/describe.js'
import { finderIn } from '../schema/names.js'
import { Change, checkRewritable, openForChange } from './change.js'
import { readingOf } from './contents.js'
import { kindOf } from './file-kinds.js'
import type { WrittenFile } from './file-series.js'
import { folderIdOf } from './folder-id.js'
import { type Input, removalOf } from './inputs.js'
import {
  checkMerged,
  checkSortColumns,
  footersOf,
  isDone,
  isSorted,
  mergeGroups,
  rewriteOptions,
  sizeOf,
} from './merge-groups.js'
import { newNames } from './names.js'
import type { CompactReport } from './reports.js'
import { folderPart } from './survey.js'
import { isDeltaTable } from './table.js'
import { writeFiles } from './write-files.js'

const loadDelta = lazy(() => import('../tables/delta/write/compact.js'))

/** Files of under half the target, and any that are not in the order asked for. */
function chooseInputs(inputs: Input[], keys: PrimitiveField[], options: CompactOptions): Input[][] {
  const groups = new Map<string, Input[]>()
  for (const input of inputs) {
    if (isDone(input, options)) continue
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
  checkMerged(group, files)
  await transaction.commit(async () => group.map(removalOf))
  return files
}

async function compactIn(change: Change, options: CompactOptions): Promise<CompactReport> {
  const { signal } = options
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

  return mergeGroups(inputs, groups, options, (group, onRows) => merge(change, group, options, onRows))
}

export async function compact(folder: string | URL, given?: unknown): Promise<CompactReport> {
  const options = checkWriteOptions(given, COMPACT_RULES)
  const { onProgress: _, ...common } = options
  const store = await openForChange(folder, options)
  if (await isDeltaTable(store, options.signal)) return (await loadDelta()).compactTable(store.name, options)
  await checkRewritable(store, 'Compaction')
  return Change.run(store, common, options.dryRun ? 'dry' : 'exclusive', change => compactIn(change, options))
}
