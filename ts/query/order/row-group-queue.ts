// The row groups that may hold some of the first rows, by the statistics of the first key.
import { compareKeys, type Key } from '../../format/order.js'
import { summariseChunk } from '../../plan/bounds.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import { placedInFile } from '../../read/file/context.js'
import type { Part } from '../../read/scan/parts.js'
import { type ColumnSource, certainRowCount, columnSourceOf, keyIn } from '../column-source.js'
import type { OrderKey } from './sort-keys.js'

/** For more rows, finding them first saves little over sorting all. */
export const MAX_FIRST_ROWS = 2 ** 20
const FIRST_ROUND_SIZE = 2

/** A place in the order. Null is that of the nulls. */
type Place = Key | null

interface Reach {
  /** No row comes before it. */
  earliest?: Place
  /** No row comes after it. */
  latest?: Place
}

interface Candidate extends Reach {
  part: Part
  plan: RowGroupPlan
}

function reachOf({ file }: Part, source: ColumnSource, { rowGroup }: RowGroupPlan, key: OrderKey): Reach {
  if ('constant' in source) {
    const value = keyIn(key.field, source.constant)
    return Number.isNaN(value) ? {} : { earliest: value, latest: value }
  }
  const summary = summariseChunk(file.footer.chunk(rowGroup, source.leaf), source.trust)
  const { bounds, mayHaveValues, mayHaveNulls, mayHaveNaN } = summary
  if (!mayHaveValues) return { earliest: null, latest: null }
  // NaN is above every number, and bounds leave it out.
  const [low, high] = [bounds?.min, mayHaveNaN ? undefined : bounds?.max]
  const [earliest, latest] = key.descending ? [high, low] : [low, high]
  if (!mayHaveNulls) return { earliest, latest }
  return key.nullsFirst ? { latest } : { earliest }
}

function candidatesIn(part: Part, key: OrderKey): Candidate[] {
  try {
    const source = part.plans.length > 0 ? columnSourceOf(part, key) : undefined
    return part.plans.map(plan => ({ part, plan, ...(source && reachOf(part, source, plan, key)) }))
  } catch (error) {
    throw placedInFile(part.file, error)
  }
}

function comparerOf({ descending, nullsFirst }: OrderKey): (a: Place, b: Place) => number {
  return (a, b) => {
    if (a === null || b === null) return (+(a === null) - +(b === null)) * (nullsFirst ? -1 : 1)
    return descending ? compareKeys(b, a) : compareKeys(a, b)
  }
}

/** Hands out row groups in rounds, the most promising first, so that the rows of one round can rule out the next. */
export class RowGroupQueue {
  readonly #parts: Part[]
  readonly #compare: (a: Place, b: Place) => number
  /** Those that may start anywhere, and then the others by where they start. */
  #waiting: Candidate[]
  #roundSize = FIRST_ROUND_SIZE

  constructor(parts: Part[], key: OrderKey, rowCount: number) {
    const compare = comparerOf(key)
    const all = parts.flatMap(part => candidatesIn(part, key))
    const bounded = all.filter(({ earliest }) => earliest !== undefined)
    this.#parts = parts
    this.#compare = compare
    this.#waiting = [
      ...all.filter(({ earliest }) => earliest === undefined),
      ...bounded.sort((a, b) => compare(a.earliest as Place, b.earliest as Place)),
    ]
    // If some row groups surely hold enough rows up to a key, those that start after that key cannot matter.
    const ending = all
      .filter(({ latest }) => latest !== undefined)
      .sort((a, b) => compare(a.latest as Place, b.latest as Place))
    let rowsSoFar = 0
    const last = ending.find(({ part, plan }) => {
      rowsSoFar += certainRowCount(part, plan) ?? 0
      return rowsSoFar >= rowCount
    })
    this.#dropAfter(last?.latest)
  }

  /** Those that have been neither taken nor ruled out. */
  get plans(): RowGroupPlan[] {
    return this.#waiting.map(({ plan }) => plan)
  }

  /** All that no key could rule out, or else twice as many as the last time. */
  takeEarliest(): Part[] {
    const unbounded = this.#waiting.findLastIndex(({ earliest }) => earliest === undefined) + 1
    const count = Math.max(unbounded, this.#roundSize)
    this.#roundSize *= 2
    return this.#take(count)
  }

  /** All the rest that may have rows up to `key`. Undefined rules none out. */
  takeUpTo(key: Key | undefined): Part[] {
    this.#dropAfter(key)
    return this.#take(this.#waiting.length)
  }

  #dropAfter(key: Place | undefined): void {
    if (key !== undefined)
      this.#waiting = this.#waiting.filter(
        ({ earliest }) => earliest === undefined || this.#compare(earliest, key) <= 0,
      )
  }

  #take(count: number): Part[] {
    const taken = new Set(this.#waiting.splice(0, count).map(({ plan }) => plan))
    const parts = this.#parts.map(part => ({ ...part, plans: part.plans.filter(plan => taken.has(plan)) }))
    return parts.filter(({ plans }) => plans.length > 0)
  }
}
