// The row groups that may hold some of the first rows, by the statistics of the first key.
import { primitivesOf } from '../../format/fields.js'
import { compareKeys, type Key } from '../../format/order.js'
import { leafName } from '../../format/schema.js'
import { trustOf } from '../../format/trust.js'
import { summariseChunk } from '../../plan/bounds.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import { correctionOf } from '../../read/file/correction.js'
import type { Part } from '../../read/scan/parts.js'
import type { OrderKey } from './sort-keys.js'

const FIRST_ROUND_SIZE = 2

interface Reach {
  /** No row comes before it. */
  earliest?: Key
  /** No row comes after it, and all of them are in the result. */
  latest?: Key
}

/** A file whose values are converted has bounds in other terms than the rest, and so tells nothing. */
function reachOf({ file: { footer }, fields, adapt, filtering }: Part, plan: RowGroupPlan, key: OrderKey): Reach {
  const leaves = fields.flatMap(primitivesOf).map(field => footer.leafOf(field))
  const leaf = leaves.find(each => leafName(each) === key.field.name)
  if (adapt || !leaf || leaf.field.type !== key.field.type || correctionOf(footer, leaf)) return {}
  const { bounds, mayHaveNulls, mayHaveNaN } = summariseChunk(footer.chunk(plan.rowGroup, leaf), trustOf(footer, leaf))
  const [low, high] = [bounds?.min, mayHaveNaN ? undefined : bounds?.max]
  const [earliest, latest] = key.descending ? [high, low] : [low, high]
  const isWhole = !filtering && !plan.cuts
  return {
    earliest: mayHaveNulls && key.nullsFirst ? undefined : earliest,
    latest: isWhole && (!mayHaveNulls || key.nullsFirst) ? latest : undefined,
  }
}

/** Hands out row groups in rounds, the most promising first, so that the rows of one round can rule out the next. */
export class RowGroupQueue {
  readonly #parts: Part[]
  readonly #compare: (a: Key, b: Key) => number
  /** Those that may start anywhere, and then the others by where they start. */
  #waiting: ({ plan: RowGroupPlan } & Reach)[]
  #roundSize = FIRST_ROUND_SIZE

  constructor(parts: Part[], key: OrderKey, rowCount: number) {
    const compare = (a: Key, b: Key): number => (key.descending ? compareKeys(b, a) : compareKeys(a, b))
    const all = parts.flatMap(part => part.plans.map(plan => ({ plan, ...reachOf(part, plan, key) })))
    const bounded = all.filter(({ earliest }) => earliest !== undefined)
    this.#parts = parts
    this.#compare = compare
    this.#waiting = [
      ...all.filter(({ earliest }) => earliest === undefined),
      ...bounded.sort((a, b) => compare(a.earliest as Key, b.earliest as Key)),
    ]
    // If some row groups surely hold enough rows up to a key, those that start after that key cannot matter.
    const ending = all
      .filter(({ latest }) => latest !== undefined)
      .sort((a, b) => compare(a.latest as Key, b.latest as Key))
    let rowsSoFar = 0
    const last = ending.find(({ plan }) => {
      rowsSoFar += plan.end - plan.start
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

  #dropAfter(key: Key | undefined): void {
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
