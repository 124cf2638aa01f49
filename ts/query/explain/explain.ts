// The plan of a read, as data. Indexes are fetched as the read would fetch them; data pages are not.

import { MAX_OFFSET } from '../../backend/contract.js'
import { primitivesOf } from '../../format/fields.js'
import type { Chunk } from '../../format/footer.js'
import { countDataPages } from '../../format/page-index.js'
import { type ByteRange, mergeRanges } from '../../io/fetcher.js'
import { adviseOnFilter, adviseOnLayout } from '../../plan/advice.js'
import { leavesOf } from '../../plan/condition.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import type { SkipRule } from '../../plan/prune.js'
import { intersectRuns, pagesHolding, type Selection, selectAll, selectBetween } from '../../plan/selection.js'
import { RowGroupReader } from '../../read/chunk/row-group-reader.js'
import { beginRead, contextOf, type OpenFile, type ReadContext } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { type Part, scannableFile } from '../../read/scan/parts.js'
import { unlessAborted } from '../../support/abort.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { questionOf } from './question.js'
import type { Savings } from './types.js'

export interface ColumnExplanation {
  path: string[]
  /** Of the whole chunk. */
  byteLength: number
  bytesToRead: number
  /** The parts of the file that may be read. */
  ranges: ByteRange[]
  /** Known where an offset index was used. */
  pagesToRead?: number
  pagesSkipped?: number
  /** With `orderBy` and `limit`: whether it is decoded for all rows, or only for those that turn out to be the first. */
  readFor?: 'all' | 'winners'
}

export interface RowGroupExplanation {
  rowGroup: number
  numRows: number
  /**
   * The rule that ruled it out. `'range'` stands for `offset` and `limit`, `'order'` for rows that cannot be among the
   * first, and `'footer'` for rows whose share of an aggregate is known without reading them.
   */
  skippedBy?: SkipRule | 'range' | 'order' | 'footer'
  /** The rows that no index rules out. */
  rowsToRead: number
  /** The columns that are asked for or filtered on. */
  columns: ColumnExplanation[]
}

export interface Explanation {
  fileBytes: number
  /** The most that the pages will take. Those in which no row passes the filter are left out when the read gets there. */
  bytesToRead: number
  /** What planning read of indexes, Bloom filters and dictionaries. */
  indexBytes: number
  rowGroupsToRead: number
  rowGroupsSkipped: number
  pagesSkipped: number
  rowGroups: RowGroupExplanation[]
  /** Why nothing can be skipped, and what would help. */
  advice: string[]
}

const CONCURRENT_ROW_GROUPS = 64

async function explainColumn(
  context: ReadContext,
  reader: RowGroupReader,
  chunk: Chunk,
  rows: Selection,
): Promise<ColumnExplanation> {
  const { byteOffset, byteLength } = chunk
  const column = { path: [...chunk.leaf.path], byteLength }
  const map = await reader.readerOf(chunk.leaf).finder.usableIndex(rows)
  if (!map) return { ...column, bytesToRead: byteLength, ranges: [{ byteOffset, byteLength }] }
  const pages = pagesHolding(rows, map)
  const usesDictionary = pages[0] < (countDataPages(chunk)?.withDictionary ?? map.pages.length)
  const places = [...(usesDictionary && map.dictionary ? [map.dictionary] : []), ...pages.map(page => map.pages[page])]
  const ranges = mergeRanges(places, { ...context.file.source.costs, mergeGap: 0, mergeLimit: byteLength }).map(
    ({ parts, ...range }) => range,
  )
  const bytesToRead = sum(ranges.map(range => range.byteLength))
  return { ...column, bytesToRead, ranges, pagesToRead: pages.length, pagesSkipped: map.pages.length - pages.length }
}

async function explainRowGroup(
  context: ReadContext,
  plan: RowGroupPlan,
  part: Part,
  savings: Savings | undefined,
): Promise<RowGroupExplanation> {
  const { fields, filtering } = part
  const { rowGroup, cuts = [plan.start, plan.end] } = plan
  const about = { rowGroup, numRows: context.file.footer.rowGroups[rowGroup].rowCount }
  if (savings?.spares(plan)) return { ...about, skippedBy: savings.rule, rowsToRead: 0, columns: [] }
  const reader = new RowGroupReader(context, rowGroup, fields)
  const verdict = await filtering?.prune(context, reader)
  // Rows in several runs become a bitmap.
  if (verdict && Math.max(verdict.rows.length, cuts.length) > 2)
    checkLimit(context.options.limits, 'pageBytes', about.numRows / 8, 'The plan of a row group takes')
  const rows = verdict ? selectBetween(intersectRuns(verdict.rows, cuts), plan) : selectAll(plan)
  if (!rows) return { ...about, skippedBy: verdict?.skippedBy ?? 'pageIndex', rowsToRead: 0, columns: [] }
  const tested = verdict ? leavesOf(verdict.condition) : []
  const chunks = reader.chunksWith(tested)
  const columns = await settleAll(chunks.map(chunk => explainColumn(context, reader, chunk, rows)))
  const keys = savings?.keysIn?.(part).flatMap(primitivesOf)
  if (keys)
    for (const [index, { leaf }] of chunks.entries())
      columns[index].readFor = keys.includes(leaf.field) || tested.includes(leaf) ? 'all' : 'winners'
  return { ...about, rowsToRead: rows.count, columns }
}

export async function explainPart(context: ReadContext, part: Part, savings?: Savings): Promise<Explanation> {
  const { file, stats } = context
  const { footer } = file
  const { filtering, plans } = part
  const rowGroups = footer.rowGroups.map(
    ({ rowCount }, rowGroup): RowGroupExplanation => ({
      rowGroup,
      numRows: rowCount,
      skippedBy: filtering && rowCount > 0 && !filtering.passesStatistics(rowGroup) ? 'statistics' : 'range',
      rowsToRead: 0,
      columns: [],
    }),
  )
  const inSlot = limitConcurrency(CONCURRENT_ROW_GROUPS)
  for (const explained of await settleAll(
    plans.map(plan => inSlot(() => explainRowGroup(context, plan, part, savings))),
  )) {
    rowGroups[explained.rowGroup] = explained
  }

  const columns = rowGroups.flatMap(rowGroup => rowGroup.columns)
  const rowGroupsToRead = rowGroups.filter(rowGroup => !rowGroup.skippedBy).length
  const skipsNothing = sum(rowGroups.map(rowGroup => rowGroup.rowsToRead)) === footer.rowCount
  return {
    fileBytes: file.source.byteLength,
    bytesToRead: sum(columns.map(column => column.bytesToRead)),
    indexBytes: stats.bytesRead,
    rowGroupsToRead,
    rowGroupsSkipped: rowGroups.length - rowGroupsToRead,
    pagesSkipped: sum(columns.map(column => column.pagesSkipped ?? 0)),
    rowGroups,
    advice: [
      ...(filtering && skipsNothing ? adviseOnFilter(footer, filtering.condition) : []),
      ...adviseOnLayout(footer),
    ],
  }
}

export async function explain(
  file: OpenFile,
  given: unknown,
  base: ResolvedOptions,
  source = scannableFile(file),
): Promise<Explanation> {
  const { fields, options, savingsIn } = await questionOf(file.footer, given, base).catch(error =>
    Promise.reject(placed(error, { source: file.source.name })),
  )
  const stats = emptyStats()
  const read = beginRead(file.closed, options, stats)
  try {
    const shared = await read.contexts({ byteLimit: MAX_OFFSET, isRandomAccess: false })
    const request = { fields, options, stats, isStreaming: false }
    const [part] = await source.plan(request, read.signal)
    return await unlessAborted(explainPart(contextOf(shared, file), part, await savingsIn?.([part])), read.signal)
  } catch (error) {
    throw placed(error, { source: file.source.name })
  } finally {
    read.end()
  }
}
