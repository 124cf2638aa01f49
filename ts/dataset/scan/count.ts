import { loadAggregates } from '../../query/api.js'
import { READ_RULES, type ResolvedOptions, resolveOptions } from '../../read/file/options.js'
import { throwIfAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import type { Collection } from './collection.js'

/** A table's log answers for the files of which the filter takes every row. Only the others are opened. */
export async function countRows(collection: Collection, given: unknown, base: ResolvedOptions): Promise<number> {
  const { count } = await loadAggregates()
  if (!collection.described.matchBy) return count(collection, given, base)
  const options = resolveOptions(given, READ_RULES, base)
  throwIfAborted(options.signal)
  const { offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const { rowCount, others } = await collection
    .countStated(options)
    .catch(error => Promise.reject(placed(error, { source: collection.name })))
  const rest = { ...options, offset: undefined, limit: Math.max(offset + limit - rowCount, 0) }
  return Math.min(Math.max(rowCount + (await count(others, undefined, rest)) - offset, 0), limit)
}
