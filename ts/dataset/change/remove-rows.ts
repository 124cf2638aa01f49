// Writes the files that hold some rows again without them.

import type { Footer } from '../../format/footer.js'
import { isInList, leafName } from '../../format/schema.js'
import type { Filter } from '../../plan/filter.js'
import type { SortColumn } from '../../plan/sort-column.js'
import { streamBatches } from '../../read/api/results.js'
import type { Scannable } from '../../read/scan/parts.js'
import { ParquetError } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import type { Row, Table } from '../../table/table.js'
import { orderingToWrite } from '../../write/encode/statistics.js'
import { keepEncrypted } from '../../write/encrypt/rewrite.js'
import { inheritedOptions, refuseUnknownTypes } from '../../write/inherit.js'
import { Rewrite } from '../../write/metadata/rewrite.js'
import { type Member, rowCountOf } from '../list/member.js'
import type { Removal, StoredFile } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import { Collection } from '../scan/collection.js'
import type { DatasetColumns } from '../schema/describe.js'
import type { Change } from './change.js'
import { readingOf } from './contents.js'
import type { WrittenFile } from './file-series.js'
import { type Input, inputOf, removalOf } from './inputs.js'
import { successorOf } from './names.js'
import { writeFiles } from './write-files.js'

export interface RowRemoval {
  rows: number
  removed: Removal[]
  /** The files that take the place of those which held other rows too. */
  rewritten: WrittenFile[]
}

/** The members that have rows which pass the filter, with how many. Only the filter's columns are read. */
export async function matchesIn(
  collection: Collection,
  filter: Filter,
  options: DatasetWriteOptions,
): Promise<Map<Member, number>> {
  const counts = new Map<Footer | undefined, number>()
  for await (const { origins } of streamBatches(collection, { ...readingOf(options), columns: [], filter }))
    for (const { footer, rowCount } of origins) counts.set(footer, (counts.get(footer) ?? 0) + rowCount)
  return new Map(
    collection.members.flatMap(member =>
      counts.has(member.file?.footer) ? [[member, counts.get(member.file?.footer) as number]] : [],
    ),
  )
}

export function countMatches(
  { store, shared, options }: Change,
  files: StoredFile[],
  columns: DatasetColumns,
  filter: Filter,
): Promise<Map<Input, number>> {
  const collection = new Collection(store.name, files.map(inputOf), columns, shared)
  return matchesIn(collection, filter, options) as Promise<Map<Input, number>>
}

export function refuseStrays(strays: Map<Member, number>): void {
  if (strays.size === 0) return
  const reason = `Of the new rows, ${sum([...strays.values()])} do not pass replaceWhere, so running this write again would repeat them. Nothing was changed.`
  throw new ParquetError('INVALID_VALUE', reason)
}

/** The order that every row group states. */
function orderOf({ rowGroups, leaves }: Footer): SortColumn[] {
  const [first = [], ...others] = rowGroups.map(({ sortingColumns = [] }) => sortingColumns)
  const isShared = others.every(other => JSON.stringify(other) === JSON.stringify(first))
  const isUsable = first.every(
    ({ leafIndex }) => leaves[leafIndex] && !isInList(leaves[leafIndex]) && orderingToWrite(leaves[leafIndex].field),
  )
  return isShared && isUsable
    ? first.map(({ leafIndex, ...order }) => ({ column: leafName(leaves[leafIndex]), ...order }))
    : []
}

/** The options that are given for new rows would not suit every old file, so only these apply. */
export function optionsLike(
  footer: Footer,
  { backend, threads, signal, encryption, tempFolder, sortBytes }: DatasetWriteOptions,
): DatasetWriteOptions {
  const rowGroupRows = footer.rowGroups.reduce((most, { rowCount }) => Math.max(most, rowCount), 1)
  const layout = {
    ...inheritedOptions([footer], 'none'),
    sortBy: orderOf(footer),
    rowGroupRows,
    targetFileBytes: Number.MAX_SAFE_INTEGER,
  }
  return { ...layout, backend, threads, signal, encryption, tempFolder, sortBytes }
}

async function rewriteWithout(
  change: Change,
  input: Input,
  columns: DatasetColumns,
  filter: Filter,
): Promise<WrittenFile[]> {
  const { footer } = input.file
  const collection = new Collection(input.name, [input], columns, change.shared)
  // The filter speaks of the dataset's columns, while the file keeps its own.
  const source: Scannable = {
    name: input.name,
    columns: footer,
    rowGroupCount: footer.rowGroups.length,
    closed: collection.closed,
    plan: (request, signal) =>
      collection.plan({ ...request, options: { ...request.options, string: undefined } }, signal),
  }
  // As bytes, so that text which is not UTF-8 is moved as it is.
  const reading = { ...readingOf(change.options), filter: { $not: filter }, string: 'bytes' as const }
  const tables = (only?: number[]): AsyncIterable<Table> => streamBatches<Row>(source, { ...reading, columns: only })
  const rewrite = await Rewrite.plan({
    fields: footer.schema.fields,
    footers: [footer],
    tables,
    keepsUnknownKeys: true,
  })
  const staging = { transaction: change.transaction, names: () => successorOf(input.path) }
  return (await writeFiles(staging, rewrite, optionsLike(footer, change.options))).files
}

export async function removeRows(
  change: Change,
  files: StoredFile[],
  columns: DatasetColumns,
  filter: Filter,
): Promise<RowRemoval> {
  const matches = await countMatches(change, files, columns, filter)
  const mixed = [...matches].filter(([input, count]) => count < rowCountOf(input))
  for (const [{ file, name }] of mixed) {
    refuseUnknownTypes(file.footer, name)
    keepEncrypted(file.footer, change.options, name)
  }
  const rewritten: WrittenFile[] = []
  for (const [input, count] of mixed) {
    const written = await rewriteWithout(change, input, columns, filter)
    if (sum(written, file => file.rows) + count !== rowCountOf(input))
      throw new ParquetError('UNEXPECTED', 'The new file lacks rows that were to stay. Nothing was changed.', {
        source: input.name,
      })
    rewritten.push(...written)
  }
  return { rows: sum([...matches.values()]), removed: Array.from(matches.keys(), removalOf), rewritten }
}
