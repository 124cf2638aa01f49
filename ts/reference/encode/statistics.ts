import type { Values } from '../../backend/contract.js'
import { NO_POSITION } from '../../backend/encode-contract.js'
import { BLOCK_BYTES, insertHash } from '../../format/bloom.js'
import { compareKeys, type Key, keyReader, type Ordering } from '../../format/order.js'
import { xxhash64 } from '../../format/xxhash.js'

/** The positions of the first least and the first greatest of the picked values, and the number of NaNs. */
export function findBounds(
  { bytes, offsets }: Values,
  width: number,
  picks: Uint32Array,
  ordering: Ordering,
): [number, number, number] {
  const keyAt = keyReader(ordering, bytes)
  let [min, max, nanCount] = [NO_POSITION, NO_POSITION, 0]
  let [least, greatest]: Key[] = [0, 0]
  for (const position of picks) {
    const key = offsets
      ? keyAt(offsets[position], offsets[position + 1])
      : keyAt(position * width, (position + 1) * width)
    if (Number.isNaN(key)) {
      nanCount++
      continue
    }
    if (min === NO_POSITION || compareKeys(key, least) < 0) [min, least] = [position, key]
    if (max === NO_POSITION || compareKeys(key, greatest) > 0) [max, greatest] = [position, key]
  }
  return [min, max, nanCount]
}

export function buildBloomFilter(
  { bytes, offsets }: Values,
  width: number,
  picks: Uint32Array,
  blockCount: number,
): Uint8Array {
  const filter = new Uint8Array(blockCount * BLOCK_BYTES)
  for (const position of new Set(picks)) {
    const [start, end] = offsets
      ? [offsets[position], offsets[position + 1]]
      : [position * width, (position + 1) * width]
    insertHash(filter, xxhash64(bytes.subarray(start, end)))
  }
  return filter
}
