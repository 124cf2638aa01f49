// Sets of keys as the points at which they begin and end. Every order here has a next key, so ends are exclusive.
import { compareKeys, countAtOrBelow, type Key } from '../format/order.js'

export interface KeySet {
  /** Whether it holds the keys below its first cut. */
  startsInside: boolean
  /** Ascending. Each is the first key on the other side. */
  cuts: Key[]
}

export const NO_KEYS: KeySet = { startsInside: false, cuts: [] }

export const isEmpty = ({ startsInside, cuts }: KeySet): boolean => !startsInside && cuts.length === 0

export const complement = ({ startsInside, cuts }: KeySet): KeySet => ({ startsInside: !startsInside, cuts })

/** Undefined is the cut above every key. */
export const keysFrom = (cut: Key | undefined): KeySet => ({
  startsInside: false,
  cuts: cut === undefined ? [] : [cut],
})

export const keysBetween = (from: Key | undefined, to: Key | undefined): KeySet =>
  intersect(keysFrom(from), complement(keysFrom(to)))

/** The keys of all the ranges, in one sort. An undefined end is above every key. */
export function keysOfRanges(ranges: { from: Key; to: Key | undefined }[]): KeySet {
  const cuts: Key[] = []
  for (const { from, to } of ranges.sort((a, b) => compareKeys(a.from, b.from))) {
    if (to !== undefined && compareKeys(from, to) >= 0) continue
    let end = to
    if (cuts.length === 0 || compareKeys(from, cuts[cuts.length - 1]) > 0) cuts.push(from)
    else {
      const last = cuts.pop() as Key
      if (end !== undefined && compareKeys(last, end) > 0) end = last
    }
    if (end === undefined) break
    cuts.push(end)
  }
  return { startsInside: false, cuts }
}

export const has = ({ startsInside, cuts }: KeySet, key: Key): boolean =>
  startsInside !== (countAtOrBelow(cuts, key) % 2 === 1)

/** Whether the set holds any key from `low` to `high`, both included. An undefined `high` is above every key. */
export function overlaps(set: KeySet, low: Key, high: Key | undefined): boolean {
  return (
    has(set, low) ||
    countAtOrBelow(set.cuts, low) < (high === undefined ? set.cuts.length : countAtOrBelow(set.cuts, high))
  )
}

export function intersect(a: KeySet, b: KeySet): KeySet {
  const cuts: Key[] = []
  let [inA, inB, i, j] = [a.startsInside, b.startsInside, 0, 0]
  while (i < a.cuts.length || j < b.cuts.length) {
    const order = i === a.cuts.length ? 1 : j === b.cuts.length ? -1 : compareKeys(a.cuts[i], b.cuts[j])
    const cut = order <= 0 ? a.cuts[i] : b.cuts[j]
    const wasInside = inA && inB
    if (order <= 0) [inA, i] = [!inA, i + 1]
    if (order >= 0) [inB, j] = [!inB, j + 1]
    if ((inA && inB) !== wasInside) cuts.push(cut)
  }
  return { startsInside: a.startsInside && b.startsInside, cuts }
}

/** By halves, so that a long list of keys takes no more than sorting it would. */
export function intersectAll(sets: KeySet[]): KeySet {
  if (sets.length <= 1) return sets[0] ?? complement(NO_KEYS)
  const half = sets.length >> 1
  return intersect(intersectAll(sets.slice(0, half)), intersectAll(sets.slice(half)))
}

export const uniteAll = (sets: KeySet[]): KeySet => complement(intersectAll(sets.map(complement)))
