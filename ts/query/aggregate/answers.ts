// Row groups whose share of an aggregate is known from the footer and from the names of folders.
import { type Groups, Reduction, type Vector } from '../../backend/query-contract.js'
import type { PrimitiveField } from '../../format/fields.js'
import { compareKeys, Order } from '../../format/order.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import { placedInFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import type { Part } from '../../read/scan/parts.js'
import { ignore } from '../../support/promises.js'
import { inTurn, isTurnOver } from '../../support/turns.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { slotsOf, vectorOf } from '../../table/vector.js'
import { type ColumnSource, certainRowCount, columnSourceOf, keyIn } from '../column-source.js'
import type { NamedColumn } from '../columns.js'
import { type Facts, factsOf } from './facts.js'
import type { AggregatePlan, GroupKey } from './plan.js'
import type { State } from './values.js'

/** What reading the row group would give: its one group, and then that group's one value for each distinct count. */
export type Answer = Groups[]

const countOf = (count: number): Vector => ({
  ...slotsOf(1),
  order: Order.SIGNED,
  width: 8,
  bytes: new Uint8Array(BigInt64Array.of(BigInt(count)).buffer),
})

/** The value of all the rows that have one. */
function onlyValue(field: PrimitiveField, min?: ColumnChunk, max?: ColumnChunk): Vector | undefined {
  if (!min || !max) return undefined
  const [low, high] = [keyIn(field, min), keyIn(field, max)]
  return low === null || high === null || compareKeys(low, high) === 0 ? vectorOf(field, min) : undefined
}

function keyOf(key: GroupKey, { valueCount, min, max }: Facts, rowCount: number): Vector | undefined {
  if (!min || !max || (valueCount !== 0 && valueCount !== rowCount)) return undefined
  if (!key.keepsOrder && !onlyValue(key.column.field as PrimitiveField, min, max)) return undefined
  return onlyValue(key.field, key.derive(min), key.derive(max))
}

function valueOfState({ reduction, column, isDistinct }: State, { valueCount, min, max }: Facts): Vector | undefined {
  const field = column?.field as PrimitiveField
  if (isDistinct) return onlyValue(field, min, max)
  if (reduction === Reduction.COUNT) return valueCount === undefined ? undefined : countOf(valueCount)
  const extreme = reduction === Reduction.MIN ? min : max
  return extreme && vectorOf(field, extreme)
}

const areKnown = <T>(items: (T | undefined)[]): items is T[] => !items.includes(undefined)

/** Undefined if no row group of the part can be answered. */
function answererOf(
  part: Part,
  { keys, states }: AggregatePlan,
  { schema }: ResolvedOptions,
): ((plan: RowGroupPlan) => Answer | undefined) | undefined {
  const columns = [...keys, ...states].flatMap(({ column }) => column ?? [])
  const sources = columns.map(column => columnSourceOf(part, column))
  if (!areKnown<ColumnSource>(sources)) return undefined
  // A read reports a null that the schema does not allow, so an answer must not hide one.
  const strict = columns.filter(
    ({ field }) => schema && !schema.fields.some(({ name, nullable }) => nullable && name === field.name),
  )
  return plan => {
    const rowCount = certainRowCount(part, plan)
    if (!rowCount) return undefined
    const facts = sources.map(source => factsOf(part.file.footer, source, plan.rowGroup, rowCount))
    const factsFor = (column?: NamedColumn): Facts =>
      column ? facts[columns.indexOf(column)] : { valueCount: rowCount }
    if (strict.some(column => factsFor(column).valueCount !== rowCount)) return undefined
    const keyVectors = keys.map(key => keyOf(key, factsFor(key.column), rowCount))
    const values = states.map(state => valueOfState(state, factsFor(state.column)))
    if (!areKnown(keyVectors) || !areKnown(values)) return undefined
    return [
      { count: 1, keys: keyVectors, values: values.map((value, at) => (states[at].isDistinct ? countOf(0) : value)) },
      ...values
        .filter((_, at) => states[at].isDistinct)
        .map(value => ({ count: 1, keys: [...keyVectors, value], values: [] })),
    ]
  }
}

/** In file order. The other row groups have to be read. */
export async function answersOf(
  parts: Part[],
  plan: AggregatePlan,
  options: ResolvedOptions,
): Promise<Map<RowGroupPlan, Answer>> {
  const answers = new Map<RowGroupPlan, Answer>()
  if (plan.states.some(({ reduction }) => reduction === Reduction.SUM)) return answers
  for (const part of parts.filter(({ plans }) => plans.length > 0)) {
    try {
      const answerTo = answererOf(part, plan, options)
      for (const rowGroup of answerTo ? part.plans : []) {
        if (isTurnOver()) await inTurn(ignore)
        const answer = answerTo?.(rowGroup)
        if (answer) answers.set(rowGroup, answer)
      }
    } catch (error) {
      throw placedInFile(part.file, error)
    }
  }
  return answers
}
