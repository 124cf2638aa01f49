// From the count of each distinct value to what a profile says of them.
import { isFloat } from '../../format/fields.js'
import type { Field } from '../../index.js'
import { type Point, type Scale, scaleOf } from './scale.js'

export interface Bin {
  /** `from` belongs to the bin, and `to` does not. Both are values of the column's type. */
  from: unknown
  to: unknown
  count: number
}

export interface Summary {
  /** The values that are not null. */
  values: number
  nulls: number
  /** Of floats. Neither is in the histogram, and NaN is not in `min` and `max`. */
  nans?: number
  infinities?: number
  min?: unknown
  max?: unknown
  /** Null is not among them. NaN is one, and -0 is 0. */
  distinct?: number
  /** Set if the values did not fit into memory. `distinct` is then within about 2%, and there is no `commonest`. */
  isDistinctApproximate?: boolean
  histogram?: Bin[]
  /** The most frequent first, and in ascending order where they tie. */
  commonest?: { value: unknown; count: number }[]
}

/** Distinct values in ascending order, with NaN and then null at the end. */
export interface Frequencies {
  valueAt(index: number): unknown
  counts: ArrayLike<number | bigint>
}

/** A column with no more distinct values than this has them all listed, and no histogram. */
const LISTED_VALUES = 10

/** The first of `length` positions at which `isReached` holds. It must hold from there on. */
export function firstWhere(length: number, isReached: (index: number) => boolean): number {
  let [low, high] = [0, length]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    if (isReached(middle)) high = middle
    else low = middle + 1
  }
  return low
}

export const binsOf = (scale: Scale, edges: Point[], countOf: (bin: number) => number): Bin[] =>
  edges.slice(1).map((to, bin) => ({ from: scale.valueAt(edges[bin]), to: scale.valueAt(to), count: countOf(bin) }))

function commonestOf({ valueAt, counts }: Frequencies, distinct: number): Summary['commonest'] {
  const best: number[] = []
  for (let index = 0; index < distinct; index++) {
    if (best.length === LISTED_VALUES && counts[index] <= counts[best[LISTED_VALUES - 1]]) continue
    const place = firstWhere(best.length, at => counts[best[at]] < counts[index])
    best.splice(place, 0, index)
    best.length = Math.min(best.length, LISTED_VALUES)
  }
  return best.map(index => ({ value: valueAt(index), count: Number(counts[index]) }))
}

export function summarize(field: Field, frequencies: Frequencies): Summary {
  const { valueAt, counts } = frequencies
  const total = (start: number, end: number): number => {
    let sum = 0
    for (let index = start; index < end; index++) sum += Number(counts[index])
    return sum
  }
  const before = (end: number, last: unknown): number => (end > 0 && Object.is(valueAt(end - 1), last) ? end - 1 : end)
  const distinct = before(counts.length, null)
  const ordered = before(distinct, Number.NaN)
  const [start, end] = [+(ordered > 0 && valueAt(0) === -Infinity), before(ordered, Infinity)]
  const summary: Summary = {
    values: total(0, distinct),
    nulls: total(distinct, counts.length),
    ...(isFloat(field) && { nans: total(ordered, distinct), infinities: total(0, start) + total(end, ordered) }),
    ...(ordered > 0 && { min: valueAt(0), max: valueAt(ordered - 1) }),
    distinct,
  }
  const scale = scaleOf(field)
  if (!scale || distinct <= LISTED_VALUES) return { ...summary, commonest: commonestOf(frequencies, distinct) }
  const pointAt = (index: number): Point => scale.pointOf(valueAt(index))
  const edges = scale.edges(pointAt(start), pointAt(end - 1))
  const cuts = edges.map(edge => start + firstWhere(end - start, index => pointAt(start + index) >= edge))
  return { ...summary, histogram: binsOf(scale, edges, bin => total(cuts[bin], cuts[bin + 1])) }
}
