// Which row groups cannot hold any of the first rows, by the statistics of the first key.
import { primitivesOf } from '../../format/fields.js'
import { compareKeys, type Key } from '../../format/order.js'
import { leafName } from '../../format/schema.js'
import { trustOf } from '../../format/trust.js'
import { summariseChunk } from '../../plan/bounds.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import { correctionOf } from '../../read/file/correction.js'
import type { Part } from '../../read/scan/parts.js'
import type { SortKey } from './sort-keys.js'

interface Reach {
  /** No row comes before it. */
  earliest?: Key
  /** No row comes after it, and all of them are in the result. */
  latest?: Key
}

/** A file whose values are converted has bounds in other terms than the rest, and so tells nothing. */
function reachOf({ file: { footer }, fields, adapt, filtering }: Part, plan: RowGroupPlan, key: SortKey): Reach {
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

/** If some row groups surely hold `rowCount` rows up to a key, those that start after that key are left out. */
export function withoutLateRowGroups(parts: Part[], key: SortKey, rowCount: number): Part[] {
  const compare = (a: Key, b: Key): number => (key.descending ? compareKeys(b, a) : compareKeys(a, b))
  const reaches = new Map(parts.flatMap(part => part.plans.map(plan => [plan, reachOf(part, plan, key)] as const)))
  const ends = [...reaches].flatMap(([{ start, end }, { latest }]) =>
    latest === undefined ? [] : [{ latest, rows: end - start }],
  )
  let rowsSoFar = 0
  const last = ends
    .sort((a, b) => compare(a.latest, b.latest))
    .find(({ rows }) => {
      rowsSoFar += rows
      return rowsSoFar >= rowCount
    })
  if (!last) return parts
  const mayMatter = (plan: RowGroupPlan): boolean => {
    const { earliest } = reaches.get(plan) as Reach
    return earliest === undefined || compare(earliest, last.latest) <= 0
  }
  return parts.map(part => ({ ...part, plans: part.plans.filter(mayMatter) }))
}
