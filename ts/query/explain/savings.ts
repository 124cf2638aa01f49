// The plans of ordered reads and of aggregates, from the same code that they run by.
import { type Columns, project } from '../../plan/projection.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import type { Part } from '../../read/scan/parts.js'
import { answersOf } from '../aggregate/answers.js'
import { planAggregate, resolveAggregate } from '../aggregate/plan.js'
import { storedAs } from '../column-source.js'
import { MAX_FIRST_ROWS, RowGroupQueue } from '../order/row-group-queue.js'
import { keyNamesOf, orderKeysOf } from '../order/sort-keys.js'
import type { Question, Savings } from './types.js'

/** Any row may count towards the result, so `offset` and `limit` rule none out beforehand. */
const ofAllRows = (options: ResolvedOptions): ResolvedOptions => ({ ...options, offset: undefined, limit: undefined })

export function orderedQuestion(columns: Columns, options: ResolvedOptions): Question {
  const { orderBy = [], offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const fields = project(columns, options.columns && [...options.columns, ...keyNamesOf(orderBy)])
  // A misspelt key gets the message that the read would give.
  project(columns, keyNamesOf(orderBy))
  const keys = orderKeysOf(fields, orderBy)
  const savingsIn = async (parts: Part[]): Promise<Savings> => {
    const waiting = new Set(new RowGroupQueue(parts, keys[0], offset + limit).plans)
    return {
      rule: 'order',
      spares: plan => !waiting.has(plan),
      keysIn: part => keys.map(key => storedAs(part, key)).flatMap(stored => ('layout' in stored ? [] : stored)),
    }
  }
  return { fields, options: ofAllRows(options), savingsIn: offset + limit > MAX_FIRST_ROWS ? undefined : savingsIn }
}

export function aggregateQuestion(columns: Columns, given: unknown, base: ResolvedOptions): Question {
  const options = resolveAggregate(given, base)
  const plan = planAggregate(columns, options)
  return {
    fields: plan.fields,
    options: ofAllRows(options),
    async savingsIn(parts) {
      const answers = await answersOf(parts, plan, options)
      return { rule: 'footer', spares: rowGroup => answers.has(rowGroup) }
    },
  }
}
