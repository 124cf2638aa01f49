// What `explain` is asked about: a plain read, an ordered one, or an aggregate. The code for the last two loads on first use.
import { type Columns, project } from '../../plan/projection.js'
import { READ_RULES, type ResolvedOptions, resolveOptions } from '../../read/file/options.js'
import { lazy } from '../../support/lazy.js'
import { isPlainObject } from '../../support/validate.js'
import type { Question } from './types.js'

const loadSavings = lazy(() => import('./savings.js'))

export async function questionOf(columns: Columns, given: unknown, base: ResolvedOptions): Promise<Question> {
  if (isPlainObject(given) && (given.groupBy !== undefined || given.values !== undefined))
    return (await loadSavings()).aggregateQuestion(columns, given, base)
  const options = resolveOptions(given, READ_RULES, base)
  if (options.orderBy?.length && options.limit !== 0) return (await loadSavings()).orderedQuestion(columns, options)
  return { fields: project(columns, options.columns), options }
}
