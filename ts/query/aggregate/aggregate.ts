// `count` and `aggregate`, of a file or a dataset.
import { indexLeaves, type Leaf } from '../../format/schema.js'
import { project } from '../../plan/projection.js'
import { READ_RULES, type ResolvedOptions, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import type { Scannable } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import { throwIfAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { sum } from '../../support/sum.js'
import { inTurn } from '../../support/turns.js'
import type { Batch } from '../../table/chunk.js'
import { type ReadStats, Table } from '../../table/table.js'
import { prepareValues } from '../../table/values.js'
import type { AggregateOptions } from '../options.js'
import { FirstRows } from '../order/first-rows.js'
import { inRange } from '../order/range.js'
import { SortKeys } from '../order/sort-keys.js'
import { forEachBlock } from '../values.js'
import { Groups } from './groups.js'
import { AGGREGATE_RULES, type AggregatePlan, planAggregate } from './plan.js'

/** Without a filter the footers answer, and no page is read. */
export async function count(source: Scannable, given: unknown, base: ResolvedOptions): Promise<number> {
  const request = {
    fields: [],
    options: resolveOptions(given, READ_RULES, base),
    stats: emptyStats(),
    isStreaming: true,
  }
  let total = 0
  for await (const rowCount of scan(source, request, batch => batch.rowCount)) total += rowCount
  return total
}

async function accumulate(
  source: Scannable,
  { fields, keys, values }: AggregatePlan,
  given: ResolvedOptions,
  stats: ReadStats,
): Promise<Groups> {
  const options = { ...given, offset: undefined, limit: undefined }
  const groups = new Groups(keys)
  const add = (block: Batch): void => {
    throwIfAborted(options.signal)
    const ids = groups.assign(block)
    for (const { accumulator, chunkIn } of values) accumulator.add(chunkIn(block), ids, groups.count)
    const bytes = groups.byteLength + sum(values, ({ accumulator }) => accumulator.byteLength)
    checkLimit(
      options.limits,
      'decodedBytes',
      bytes,
      'The groups and distinct values take',
      'Group by less, or filter the rows. ',
    )
  }
  for await (const batch of scan(source, { fields, options, stats, isStreaming: true }, batch => batch))
    await forEachBlock(batch, add)
  return groups
}

async function* resultsOf(groups: Groups, { values }: AggregatePlan): AsyncGenerator<Batch> {
  let start = 0
  for (const { rowCount, columns } of groups.keys) {
    const results = await inTurn(() => values.map(({ accumulator }) => accumulator.results(start, start + rowCount)))
    yield { rowCount, columns: [...columns, ...results] }
    start += rowCount
  }
}

async function* sorted(batches: AsyncIterable<Batch>, keys: SortKeys, mostRows: number): AsyncGenerator<Batch> {
  const first = new FirstRows(keys, mostRows)
  for await (const batch of batches) await first.add(keys.before(batch))
  const rows = await first.finish()
  if (rows) yield keys.without(rows)
}

async function run<T>(source: Scannable, options: ResolvedOptions & AggregateOptions): Promise<Table<T>> {
  const { orderBy = [], offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const plan = planAggregate(source.columns, options)
  const fields = plan.resultFields
  // A misspelt name is refused before any row is read.
  const { schema, leaves, leafOf } = indexLeaves(structuredClone(fields))
  project({ schema, leaves, leafOf: field => leafOf.get(field) as Leaf }, SortKeys.namesOf(orderBy))
  const keys = new SortKeys(fields, orderBy)

  const stats = emptyStats()
  const results = resultsOf(await accumulate(source, plan, options, stats), plan)
  const batches: Batch[] = []
  for await (const batch of inRange(orderBy.length > 0 ? sorted(results, keys, offset + limit) : results, options))
    batches.push(batch)
  await prepareValues(fields)
  const chunks = fields.map((_, index) => batches.map(batch => batch.columns[index]))
  return new Table(
    fields,
    chunks,
    sum(batches, batch => batch.rowCount),
    options,
    stats,
  )
}

/** Of the options that the source was opened with, those that shape the rows of a read do not apply. */
export async function aggregate<T>(
  source: Scannable,
  given: unknown,
  { orderBy, offset, limit, ...base }: ResolvedOptions,
): Promise<Table<T>> {
  const options = resolveOptions(given, AGGREGATE_RULES, base)
  return run<T>(source, options).catch(error => Promise.reject(placed(error, { source: source.name })))
}
