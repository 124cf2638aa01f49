// What the compaction of a folder and that of a table share.
import type { Footer } from '../../format/footer.js'
import { leafName } from '../../format/schema.js'
import type { SortColumn } from '../../plan/sort-column.js'
import { ParquetError } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { sum } from '../../support/sum.js'
import { inheritedOptions } from '../../write/inherit.js'
import { rowCountOf } from '../list/member.js'
import type { CompactOptions } from '../options.js'
import { DEFAULT_FILE_BYTES, type WrittenFile } from './file-series.js'
import type { Input } from './inputs.js'
import type { CompactReport, DatasetSize } from './reports.js'
import { folderPart } from './survey.js'

const total = (sizes: DatasetSize[]): DatasetSize =>
  sizes.reduce(
    (sum, { files, bytes, rows }) => ({ files: sum.files + files, bytes: sum.bytes + bytes, rows: sum.rows + rows }),
    { files: 0, bytes: 0, rows: 0 },
  )

export const sizeOf = (inputs: Input[]): DatasetSize =>
  total(inputs.map(input => ({ files: 1, bytes: input.file.source.byteLength, rows: rowCountOf(input) })))

export const footersOf = (inputs: Input[]): Footer[] => inputs.map(input => input.file.footer)

const sortColumns = ({ sortBy = [] }: CompactOptions): SortColumn[] =>
  sortBy.map(key => (typeof key === 'string' ? { column: key } : key))

const columnNames = ({ file }: Input): string[] => file.footer.leaves.map(leafName)

/** A column that the files lack, as they do a partition key or one that came later, is the same in all their rows. */
function sortColumnsIn(inputs: Input[], options: CompactOptions): SortColumn[] {
  return sortColumns(options).filter(({ column }) => inputs.some(input => columnNames(input).includes(column)))
}

export function checkSortColumns(inputs: Input[], options: CompactOptions, stated: string[] = []): void {
  if (inputs.length === 0 || !options.sortBy) return
  const known = new Set(
    inputs.flatMap(input => [...columnNames(input), ...input.partition.map(([key]) => key)]).concat(stated),
  )
  const { column } = sortColumns(options).find(key => !known.has(key.column)) ?? {}
  if (column === undefined) return
  throw new ParquetError('UNKNOWN_COLUMN', `There is no such column to sort by. ${suggest(column, [...known])}`, {
    column,
  })
}

export function isSorted(input: Input, options: CompactOptions): boolean {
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

export function rewriteOptions(group: Input[], options: CompactOptions): Omit<CompactOptions, 'onProgress'> {
  const { onProgress: _, ...given } = options
  return { ...inheritedOptions(footersOf(group)), ...given, sortBy: sortColumnsIn(group, options) }
}

/** Of half the target or more, and in the order asked for. */
export const isDone = (input: Input, options: CompactOptions): boolean =>
  2 * input.file.source.byteLength >= (options.targetFileBytes ?? DEFAULT_FILE_BYTES) && isSorted(input, options)

export function checkMerged(group: Input[], files: WrittenFile[]): void {
  if (sum(files, file => file.rows) !== sizeOf(group).rows)
    throw new ParquetError('UNEXPECTED', 'The merged files have other rows than the old ones, which stay.')
}

/** Calls `merge` for each of the `groups` among the `inputs`, unless this is a dry run. */
export async function mergeGroups<File extends Input>(
  inputs: File[],
  groups: File[][],
  options: CompactOptions,
  merge: (group: File[], onRows: (rowCount: number) => void) => Promise<WrittenFile[]>,
): Promise<CompactReport> {
  const { targetFileBytes = DEFAULT_FILE_BYTES, dryRun = false } = options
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
    const files = !dryRun && (await merge(group, advance))
    if (files) advance(0, group.length)
    const after = files
      ? total(files.map(({ rows, bytes }) => ({ files: 1, rows, bytes })))
      : { ...before, files: Math.ceil(before.bytes / targetFileBytes) }
    partitions.push({ folder: folderPart(group[0].path), before, after })
  }
  const merged = new Set(groups.flat())
  const after = total([
    sizeOf(inputs.filter(input => !merged.has(input))),
    ...partitions.map(partition => partition.after),
  ])
  return { before: sizeOf(inputs), after, partitions, dryRun }
}
