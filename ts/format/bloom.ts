// The split-block Bloom filter: a hash picks one block, and one bit in each of its eight words.
import { tryRead } from './thrift/reader.js'
import { i32, struct } from './thrift/shape.js'

export const BLOCK_BYTES = 32

const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31]

/** Each of the three unions has one known member, so any other fails to parse. */
const FirstChoice = struct('union', { first: [1, struct('marker', {})] })

export const BloomFilterHeader = struct('BloomFilterHeader', {
  byteLength: [1, i32],
  algorithm: [2, FirstChoice],
  hash: [3, FirstChoice],
  compression: [4, FirstChoice],
})

/** Undefined for a filter that is damaged or of an unknown kind. */
export function readBloomHeader(bytes: Uint8Array): { headerSize: number; blockCount: number } | undefined {
  const header = tryRead(BloomFilterHeader, bytes)
  const blockCount = (header?.value.byteLength ?? 0) / BLOCK_BYTES
  return header && Number.isInteger(blockCount) && blockCount > 0 ? { headerSize: header.end, blockCount } : undefined
}

export const blockOf = (hash: bigint, blockCount: number): number => Number(((hash >> 32n) * BigInt(blockCount)) >> 32n)

/** The bit that `hash` picks in each word of a block. */
function bitsOf(hash: bigint): number[] {
  const low = Number(BigInt.asIntN(32, hash))
  return SALTS.map((salt, word) => 32 * word + (Math.imul(low, salt) >>> 27))
}

export const blockHolds = (block: Uint8Array, hash: bigint): boolean =>
  bitsOf(hash).every(bit => (block[bit >> 3] >> (bit & 7)) & 1)

/** Whether an odd number of the block's bits are set. */
export function isOdd(block: Uint8Array): boolean {
  let folded = 0
  for (let at = 0; at < BLOCK_BYTES; at++) folded ^= block[at]
  for (let shift = 4; shift > 0; shift >>= 1) folded ^= folded >> shift
  return (folded & 1) === 1
}

/**
 * Sets one more bit in each odd block, so that a flipped bit shows in a block that is read alone. A bit too many can
 * only turn a "no" into a "maybe", so other readers need not know.
 */
export function makeBlocksEven(filter: Uint8Array): void {
  for (let start = 0; start < filter.length; start += BLOCK_BYTES) {
    if (!isOdd(filter.subarray(start))) continue
    let at = start
    while (filter[at] === 0xff) at++
    filter[at] |= filter[at] + 1
  }
}

export function insertHash(filter: Uint8Array, hash: bigint): void {
  const start = blockOf(hash, filter.length / BLOCK_BYTES) * BLOCK_BYTES
  for (const bit of bitsOf(hash)) filter[start + (bit >> 3)] |= 1 << (bit & 7)
}
