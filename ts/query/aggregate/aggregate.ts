// `count` and `aggregate`, of a file or a dataset.
import type { Groups, QueryKernels } from '../../backend/query-contract.js'
import { project } from '../../plan/projection.js'
import { READ_RULES, type ResolvedOptions, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import type { Scannable } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import { atPlace, placed } from '../../support/errors.js'
import { settleAll } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import type { Batch } from '../../table/chunk.js'
import { Table } from '../../table/table.js'
import { prepareValues } from '../../table/values.js'
import { chunkLike, emptyChunk } from '../../table/vector.js'
import { rowCountOf } from '../../write/sort/sort-order.js'
import { withKernels } from '../kernels.js'
import type { AggregateOptions } from '../options.js'
import { FirstRows } from '../order/first-rows.js'
import { inRange } from '../order/range.js'
import { keyNamesOf, type OrderKey } from '../order/sort-keys.js'
import { accumulate } from './accumulate.js'
import { type AggregatePlan, planAggregate, resolveAggregate } from './plan.js'

/** Without a filter the footers answer, and no page is read. */
export async function count(source: Scannable, given: unknown, base: ResolvedOptions): Promise<number> {
  const options = resolveOptions(given, READ_RULES, base)
  // These change no count, but a misspelt name is refused as a read refuses it.
  const names = [...(options.columns ?? []), ...keyNamesOf(options.orderBy ?? [])]
  atPlace({ source: source.name }, () => project(source.columns, names))
  const request = { fields: [], options, stats: emptyStats(), isStreaming: true }
  let total = 0
  for await (const rowCount of scan(source, request, batch => batch.rowCount)) total += rowCount
  return total
}

function batchOf({ count: rowCount, keys, values }: Groups, plan: AggregatePlan): Batch {
  const vectors = [...keys, ...plan.values.map(value => value.finish(values))]
  return { rowCount, columns: plan.resultFields.map((field, at) => chunkLike(emptyChunk(field), vectors[at])) }
}

async function firstOf(kernels: QueryKernels, batches: Batch[], keys: OrderKey[], mostRows: number): Promise<Batch[]> {
  if (mostRows === 0) return []
  const first = new FirstRows(kernels, keys, mostRows)
  for (const { batch } of await settleAll(batches.map(each => first.narrow(each)))) await first.add(batch)
  const rows = await first.soFar()
  return rows ? [rows] : []
}

async function run<T>(source: Scannable, options: ResolvedOptions & AggregateOptions): Promise<Table<T>> {
  const { offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const plan = planAggregate(source.columns, options)
  const { resultFields: fields, order: keys } = plan
  const request = { options: { ...options, offset: undefined, limit: undefined }, stats: emptyStats() }
  const results = await withKernels(source, request, async kernels => {
    const unordered: Batch[] = []
    for (const groups of await accumulate(kernels, source, plan, request))
      unordered.push(await inTurn(() => batchOf(groups, plan)))
    return keys.length > 0 ? firstOf(kernels, unordered, keys, offset + limit) : unordered
  })
  const batches: Batch[] = []
  for await (const batch of inRange(results, options)) batches.push(batch)
  await prepareValues(fields)
  const chunks = fields.map((_, index) => batches.map(batch => batch.columns[index]))
  return new Table(fields, chunks, rowCountOf(batches), options, request.stats)
}

export async function aggregate<T>(source: Scannable, given: unknown, base: ResolvedOptions): Promise<Table<T>> {
  const options = resolveAggregate(given, base)
  return run<T>(source, options).catch(error => Promise.reject(placed(error, { source: source.name })))
}
