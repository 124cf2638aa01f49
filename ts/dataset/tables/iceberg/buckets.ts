// The buckets in which the rows that pass a test can lie.
import type { PrimitiveField } from '../../../format/fields.js'
import { floorDivide, int32At, signedByteLength, toLittleEndian } from '../../../format/numbers.js'
import { compareKeys, type Key } from '../../../format/order.js'
import { type Test, withKeys } from '../../../plan/condition.js'

/** A longer run of integers is likely to reach every bucket. */
const MAX_RUN = 64n

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))
const scramble = (word: number): number => Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593)

/** MurmurHash3 of 32 bits, with a seed of 0. */
function murmur3(bytes: Uint8Array): number {
  let hash = 0
  const tailStart = bytes.length & ~3
  for (let at = 0; at < tailStart; at += 4)
    hash = (Math.imul(rotate(hash ^ scramble(int32At(bytes, at)), 13), 5) + 0xe6546b64) | 0
  hash ^= scramble(bytes.subarray(tailStart).reduceRight((word, byte) => (word << 8) | byte, 0)) ^ bytes.length
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}

export function hashOf(field: PrimitiveField, key: bigint | Uint8Array): number {
  if (typeof key !== 'bigint') return murmur3(key)
  if (field.type === 'decimal') return murmur3(toLittleEndian(key, signedByteLength(key)).reverse())
  return murmur3(toLittleEndian('unit' in field && field.unit === 'ns' ? floorDivide(key, 1000n) : key, 8))
}

/** `to` is the first key after them. Undefined if they are too many to list. */
function keysBetween(from: Key, to: Key | undefined): (bigint | Uint8Array)[] | undefined {
  if (typeof from === 'bigint' && typeof to === 'bigint')
    return to - from > MAX_RUN ? undefined : Array.from({ length: Number(to - from) }, (_, step) => from + BigInt(step))
  if (typeof from !== 'object' || typeof to !== 'object') return undefined
  return to.at(-1) === 0 && compareKeys(from, to.subarray(0, -1)) === 0 ? [from] : undefined
}

function listBuckets(test: Test, bucketCount: number): Set<number> | undefined {
  const { startsInside, cuts } = withKeys(test).keys
  if (startsInside) return undefined
  const buckets = new Set<number>()
  for (let at = 0; at < cuts.length && buckets.size < bucketCount; at += 2) {
    const keys = keysBetween(cuts[at], cuts[at + 1])
    if (!keys) return undefined
    for (const key of keys) buckets.add((hashOf(test.leaf.field, key) & 0x7fffffff) % bucketCount)
  }
  return buckets
}

const listed = new WeakMap<Test, Map<number, Set<number> | undefined>>()

/** Whether a value that is not null, and passes the test, may be in `bucket`. */
export function mayBeInBucket(test: Test, bucket: number, bucketCount: number): boolean {
  const byCount = listed.get(test) ?? new Map()
  listed.set(test, byCount)
  if (!byCount.has(bucketCount)) byCount.set(bucketCount, listBuckets(test, bucketCount))
  return byCount.get(bucketCount)?.has(bucket) ?? true
}
