import type { DecodedRun, Values } from '../backend/contract.js'
import { emptyBitmap, isPresent, setBit } from '../format/bitmap.js'
import { byteWidthOf } from '../format/fields.js'
import { keyReader, orderingOf } from '../format/order.js'
import { inTurn } from '../support/turns.js'
import { type KeyList, mappable } from './key-list.js'

const SLOTS_IN_A_TURN = 2 ** 14
const ABSENT = -1

/** Gives the number of a slot's value, or ABSENT if no term names it. Each entry of a dictionary is looked up once. */
function idReader(
  { test, ids }: KeyList['columns'][number],
  { levels, values, indices }: DecodedRun,
): (slot: number) => number {
  const { bytes, offsets, count } = values as Values
  const { field } = test.leaf
  const [keyAt, width] = [keyReader(orderingOf(field), bytes), byteWidthOf(field) ?? 0]
  const validity = levels[test.level - 1]?.validity ?? null
  const idOf = (item: number): number =>
    ids.get(mappable(offsets ? keyAt(offsets[item], offsets[item + 1]) : keyAt(item * width, (item + 1) * width))) ??
    ABSENT
  if (!indices) return slot => (isPresent(validity, slot) ? idOf(slot) : ABSENT)
  const ofEntries = new Array<number | undefined>(count)
  return slot => {
    if (!isPresent(validity, slot)) return ABSENT
    ofEntries[indices[slot]] ??= idOf(indices[slot])
    return ofEntries[indices[slot]] as number
  }
}

/** One bit for each slot. `runs` has the values of each of the list's columns. */
export async function matchKeyList(
  { columns, terms }: KeyList,
  runs: DecodedRun[],
  count: number,
): Promise<Uint8Array> {
  const readers = columns.map((column, index) => idReader(column, runs[index]))
  const ids = readers.map(() => ABSENT)
  const isNamed = (slot: number): boolean => {
    for (let column = 0; column < readers.length; column++) {
      ids[column] = readers[column](slot)
      if (ids[column] === ABSENT) return false
    }
    return terms.has(ids.join())
  }
  const bitmap = emptyBitmap(count)
  for (let start = 0; start < count; start += SLOTS_IN_A_TURN) {
    await inTurn(() => {
      for (let slot = start; slot < Math.min(start + SLOTS_IN_A_TURN, count); slot++)
        if (isNamed(slot)) setBit(bitmap, slot)
    })
  }
  return bitmap
}
