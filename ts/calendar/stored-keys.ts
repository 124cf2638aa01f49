// From the keys that a filter asks for to the stored keys that are rebased to them.
import { floorDivide } from '../format/numbers.js'
import { compareKeys } from '../format/order.js'
import { has, type KeySet, keysBetween, uniteAll } from '../plan/key-set.js'
import type { Rebase } from './rebase.js'
import { stepsBetween } from './steps.js'

/** A rebase for the keys of one column. */
export interface Scale {
  rebase: Rebase
  keysPerCount: bigint
}

/** More than the largest step of a shift: ten days in 1582, and a day of zone offsets on either side. */
const SEARCH_DAYS = 14
/** More than the choice of a zone can move the stored time that is rebased to a given one. */
const ZONE_DAYS = 3
/** Far earlier than Spark can count, and still exact as a number. */
const EARLIEST_COUNT = -(2 ** 52)

const countOf = ({ keysPerCount }: Scale, key: bigint): number => Number(floorDivide(key, keysPerCount))

export const firstModernKey = ({ rebase, keysPerCount }: Scale): bigint => BigInt(rebase.firstModern) * keysPerCount

export const rebaseKey = (scale: Scale, stored: bigint): bigint =>
  stored + BigInt(scale.rebase.shiftAt(Math.max(countOf(scale, stored), EARLIEST_COUNT))) * scale.keysPerCount

/** Whether it could matter to a cut how old values are rebased. */
export const isOldCut = (scale: Scale, cut: bigint): boolean =>
  countOf(scale, cut) < scale.rebase.firstModern + ZONE_DAYS * scale.rebase.countsPerDay

/** The stored keys at which rebased ones may cross `cut`. There can be several, as a rebase sometimes steps back. */
function crossingsOf(scale: Scale, cut: bigint): bigint[] {
  const { shiftAt, countsPerDay } = scale.rebase
  const target = Math.max(countOf(scale, cut), EARLIEST_COUNT)
  // Each round comes 50,000 times nearer, since the calendars drift apart by three days in 400 years.
  let near = target
  for (let round = 0; round < 3; round++) near = Math.max(target - shiftAt(near), EARLIEST_COUNT)
  const [low, high] = [near - SEARCH_DAYS * countsPerDay, near + SEARCH_DAYS * countsPerDay]
  const steps = stepsBetween(shiftAt, low, high)
  const toKey = (count: number): bigint => BigInt(count) * scale.keysPerCount
  return [...steps.map(toKey), ...[low, ...steps].map(count => cut - toKey(shiftAt(count)))]
}

export function storedKeys(scale: Scale, keys: KeySet): KeySet {
  const crossings = (keys.cuts as bigint[]).flatMap(cut => (isOldCut(scale, cut) ? crossingsOf(scale, cut) : [cut]))
  const cuts: bigint[] = []
  let isInside = keys.startsInside
  for (const crossing of crossings.sort(compareKeys)) {
    if (has(keys, rebaseKey(scale, crossing)) === isInside) continue
    isInside = !isInside
    cuts.push(crossing)
  }
  return { startsInside: keys.startsInside, cuts }
}

/** The stored keys that `keys` could hold in one zone and not in another. `inUtc` rebases seconds. */
export function keysDependingOnZone(inUtc: Scale, keys: KeySet): KeySet {
  const margin = BigInt(ZONE_DAYS * inUtc.rebase.countsPerDay) * inUtc.keysPerCount
  const end = firstModernKey(inUtc)
  const ranges = (keys.cuts as bigint[])
    .filter(cut => isOldCut(inUtc, cut))
    .flatMap(cut => storedKeys(inUtc, { startsInside: false, cuts: [cut] }).cuts as bigint[])
    .map(stored => keysBetween(stored - margin, stored + margin < end ? stored + margin : end))
  return uniteAll(ranges)
}
