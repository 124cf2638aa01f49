// The repetition and definition levels of a page.
import { Fault, KernelFault } from '../backend/contract.js'
import { Cursor } from '../codecs/cursor.js'
import type { Scratch } from '../codecs/scratch.js'
import { Repetition } from '../format/enums.js'
import { decodeHybrid, startsWithRun } from './hybrid.js'
import { unpackHighestFirst } from './unpack.js'

/** One entry for each value or null. The arrays start at a multiple of 4. */
export interface Levels {
  count: number
  /** Null outside lists. */
  repetition: Uint8Array | null
  /** Null only outside lists, and then every entry has a value. */
  definition: Uint8Array | null
}

/** Levels of one kind, as a page holds them. */
export interface StoredLevels {
  bytes: Uint8Array
  isBitPacked: boolean
  maxLevel: number
}

export const levelBitWidth = (maxLevel: number): number => 32 - Math.clz32(maxLevel)

/** For each depth of lists, from 0 for the rows, the definition level at which an entry has a slot there. */
export function slotLevels(nesting: Uint8Array): number[] {
  const levels = [0]
  nesting.forEach((repetition, index) => {
    if (repetition === Repetition.REPEATED) levels.push(index + 1)
  })
  return levels
}

/** Whether it shows without decoding that all levels are the highest. */
export function areAllHighest({ bytes, isBitPacked, maxLevel }: StoredLevels, count: number): boolean {
  if (maxLevel === 0 || count === 0) return true
  return !isBitPacked && startsWithRun(new Cursor(bytes, Fault.BAD_LEVELS), maxLevel, count)
}

export function decodeLevels({ bytes, isBitPacked, maxLevel }: StoredLevels, count: number, room: Scratch): Uint8Array {
  const levels = room.bytes(count)
  const largest = isBitPacked
    ? unpackHighestFirst(bytes, levelBitWidth(maxLevel), levels)
    : decodeHybrid(new Cursor(bytes, Fault.BAD_LEVELS), levelBitWidth(maxLevel), levels)
  if (largest > maxLevel) throw new KernelFault(Fault.BAD_LEVELS)
  return levels
}

/** A list can only go on if it has an element both before and at this entry. */
export function checkRepetitions(
  repetition: Uint8Array,
  definition: Uint8Array,
  slotLevel: number[],
  previousDefinition: number,
): void {
  for (let i = 0; i < repetition.length; i++) {
    const needed = slotLevel[repetition[i]]
    if (definition[i] < needed || previousDefinition < needed) throw new KernelFault(Fault.BAD_LEVELS)
    previousDefinition = definition[i]
  }
}

export function countEqual(levels: Uint8Array, level: number): number {
  const words = new Int32Array(levels.buffer, levels.byteOffset, levels.length >>> 2)
  let count = countEqualBytes(words, Math.imul(level, 0x01010101))
  for (let i = 4 * words.length; i < levels.length; i++) count += +(levels[i] === level)
  return count
}

function countEqualBytes(words: Int32Array, pattern: number): number {
  let count = 0
  for (let i = 0; i < words.length; i++) {
    const difference = words[i] ^ pattern
    // The top bit of each byte that is not zero. The product sums four bytes in its highest.
    const differs = ((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference
    count += Math.imul((~differs >>> 7) & 0x01010101, 0x01010101) >>> 24
  }
  return count
}
