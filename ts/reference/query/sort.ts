// Each key becomes unsigned digits that order as it does, and rows are sorted digit by digit, from the least significant.
import type { SortJob, Vector } from '../../backend/query-contract.js'
import { isPresent } from '../../format/bitmap.js'
import { compareKeys, Order } from '../../format/order.js'
import { inTurn } from '../../support/turns.js'
import { gather } from './gather.js'
import { dictionaryOf, holdsNumbers, keysOf, rowsUpTo } from './vector.js'
import { dayAndTimeOf, wordsOf } from './words.js'

type SortKey = SortJob['keys'][number]

const DIGIT_BITS = 11
const MIN_HELD_ROWS = 1024

function ranksOf(vector: Vector): Uint32Array {
  const entries = dictionaryOf(vector)
  const keys = Array.from(rowsUpTo(entries.count), keysOf(entries))
  const sorted = [...keys.keys()].sort((a, b) => compareKeys(keys[a], keys[b]))
  const ranks = new Uint32Array(keys.length)
  for (let i = 1; i < ranks.length; i++)
    ranks[sorted[i]] = ranks[sorted[i - 1]] + +(compareKeys(keys[sorted[i]], keys[sorted[i - 1]]) > 0)
  return vector.indices ? new Uint32Array(vector.indices).map(entry => ranks[entry]) : ranks
}

/** Each array has 32 bits of each slot, the least significant first. */
function valueParts(vector: Vector): Uint32Array[] {
  if (vector.order === Order.INT96) return dayAndTimeOf(vector).toReversed().flatMap(valueParts)
  if (!holdsNumbers(vector)) return [ranksOf(vector)]
  const words = wordsOf(vector)
  return [0, 1].map(half => new Uint32Array(vector.count).map((_, slot) => words[2 * slot + half]))
}

function keyParts(vector: Vector, { descending, nullsFirst }: SortKey): Uint32Array[] {
  const { validity } = vector
  const parts = valueParts(vector)
  for (const part of parts)
    for (let slot = 0; slot < part.length; slot++) part[slot] = isPresent(validity, slot) ? part[slot] ^ -descending : 0
  return validity ? [...parts, parts[0].map((_, slot) => +(isPresent(validity, slot) === nullsFirst))] : parts
}

function sortByDigit(order: Uint32Array, part: Uint32Array, shift: number): Uint32Array {
  const mask = 2 ** DIGIT_BITS - 1
  const starts = new Uint32Array(mask + 2)
  for (let row = 0; row < part.length; row++) starts[((part[row] >>> shift) & mask) + 1]++
  if (starts.includes(part.length)) return order
  for (let digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1]
  const sorted = new Uint32Array(order.length)
  for (let i = 0; i < order.length; i++) sorted[starts[(part[order[i]] >>> shift) & mask]++] = order[i]
  return sorted
}

function valueComparer(vector: Vector): (a: number, b: number) => number {
  if (holdsNumbers(vector)) {
    const words = wordsOf(vector)
    return (a, b) => words[2 * a + 1] - words[2 * b + 1] || words[2 * a] - words[2 * b]
  }
  const keyAt = keysOf(vector)
  return (a, b) => compareKeys(keyAt(a), keyAt(b))
}

/** The rows whose first key lets them be among the first `limit`. */
function earlyRows({ pieces, descending, nullsFirst }: SortKey, rows: Uint32Array, limit: number): Uint32Array {
  const vector = pieces.length === 1 ? pieces[0] : gather(pieces, rows)
  const compareValues = valueComparer(vector)
  const compare = (a: number, b: number): number => {
    const [hasA, hasB] = [isPresent(vector.validity, a), isPresent(vector.validity, b)]
    if (hasA && hasB) return descending ? compareValues(b, a) : compareValues(a, b)
    return nullsFirst ? +hasA - +hasB : +hasB - +hasA
  }
  let held: number[] = []
  let last: number | undefined
  for (let row = 0; row < rows.length; row++) {
    if (last !== undefined && compare(row, last) >= 0) continue
    if (held.push(row) < 2 * limit + MIN_HELD_ROWS) continue
    held = held.sort(compare).slice(0, limit)
    last = held[limit - 1]
  }
  const bound = held.sort(compare)[limit - 1]
  return rows.filter(row => compare(row, bound) <= 0)
}

export async function sort({ rowCount, keys, limit }: SortJob): Promise<Uint32Array> {
  const all = rowsUpTo(rowCount)
  const mayDropRows = keys.length > 0 && limit > 0 && limit <= rowCount / 4
  const rows = mayDropRows ? await inTurn(() => earlyRows(keys[0], all, limit)) : all
  let order = rowsUpTo(rows.length)
  for (const key of keys.toReversed()) {
    for (const part of await inTurn(() => keyParts(gather(key.pieces, rows), key))) {
      for (let shift = 0; shift < 32; shift += DIGIT_BITS) order = await inTurn(() => sortByDigit(order, part, shift))
    }
  }
  return order.subarray(0, limit).map(position => rows[position])
}
