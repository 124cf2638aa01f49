// Which slots hold a value of a long `$in`, or a tuple of a list of keys.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { emptyBitmap, isPresent } from '../../format/bitmap.js'
import type { Leaf } from '../../format/schema.js'
import { inTurn } from '../../support/turns.js'
import type { KeyList, Test } from '../condition.js'
import { has } from '../key-set.js'
import { NULL_ID } from './key-list.js'
import { ABSENT, BLOCK_ITEMS, blockPairs, itemReader, type KeyTable } from './key-table.js'

const ITEMS_IN_A_TURN = 16 * BLOCK_ITEMS

const validityOf = (test: Test, { levels }: DecodedRun): Uint8Array | null => levels[test.level - 1]?.validity ?? null

/** Calls `work` for each block of `items`, with the position of its first item. */
async function inBlocks(items: Int32Array, work: (block: Int32Array, first: number) => void): Promise<void> {
  for (let start = 0; start < items.length; start += ITEMS_IN_A_TURN) {
    await inTurn(() => {
      for (let first = start; first < Math.min(start + ITEMS_IN_A_TURN, items.length); first += BLOCK_ITEMS)
        work(items.subarray(first, first + BLOCK_ITEMS), first)
    })
  }
}

/** The number of each slot's value in `table`. Each entry of a dictionary is looked up once. */
async function idsOf(test: Test, table: KeyTable, run: DecodedRun): Promise<Int32Array> {
  const [values, { indices }, validity] = [run.values as Values, run, validityOf(test, run)]
  const ofItems = new Int32Array(values.count)
  await inBlocks(ofItems, (block, first) => table.findAll(test.leaf.field, values, first, block))
  if (!indices && !validity) return ofItems
  const ids = indices ? new Int32Array(indices.length) : ofItems
  for (let slot = 0; slot < ids.length; slot++)
    ids[slot] = isPresent(validity, slot) ? ofItems[indices ? indices[slot] : slot] : NULL_ID
  return ids
}

/** Only ABSENT has its sign bit set. */
function bitmapOf(ids: Int32Array, isNegated: boolean): Uint8Array {
  const [bitmap, flip] = [emptyBitmap(ids.length), isNegated ? 0 : 1]
  for (let slot = 0; slot < ids.length; slot++) bitmap[slot >>> 3] |= ((ids[slot] >>> 31) ^ flip) << (slot & 7)
  return bitmap
}

/** One bit for each slot. That of a null has no meaning. */
export const matchValueList = async (test: Test, table: KeyTable, run: DecodedRun): Promise<Uint8Array> =>
  bitmapOf(await idsOf(test, table, run), !!test.isNegated)

function restMatcher(
  { test, ofTuples }: NonNullable<KeyList['rest']>,
  run: DecodedRun,
): (slot: number, tuple: number) => boolean {
  const [keyAt, validity] = [itemReader(test.leaf.field, run.values as Values), validityOf(test, run)]
  return (slot, tuple) => {
    const { keys, matchesNull, matchesNaN } = ofTuples[tuple]
    if (!isPresent(validity, slot)) return matchesNull
    const key = keyAt(run.indices ? run.indices[slot] : slot)
    return Number.isNaN(key) ? matchesNaN : has(keys, key)
  }
}

/** One bit for each of `count` slots. */
export async function matchKeyList(
  { columns, rest }: KeyList,
  isNegated: boolean,
  count: number,
  decode: (leaves: Leaf[]) => Promise<DecodedRun[]>,
): Promise<Uint8Array> {
  const runs = await decode([...columns, ...(rest ? [rest] : [])].map(({ test }) => test.leaf))
  const found = new Int32Array(count)
  for (const [column, { test, ids, tuples }] of columns.entries()) {
    const own = await idsOf(test, ids, runs[column])
    // No pair has ABSENT in it, so a slot that has failed stays so.
    await inBlocks(found, (block, first) => {
      for (let i = 0; i < block.length; i++) {
        blockPairs[2 * i] = block[i]
        blockPairs[2 * i + 1] = own[first + i]
      }
      tuples.findAll(blockPairs, block)
    })
  }
  if (rest) {
    const passesRest = restMatcher(rest, runs[columns.length])
    await inBlocks(found, (block, first) => {
      for (let i = 0; i < block.length; i++)
        if (block[i] !== ABSENT && !passesRest(first + i, block[i])) block[i] = ABSENT
    })
  }
  return bitmapOf(found, isNegated)
}
