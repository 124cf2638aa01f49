// From repetition and definition levels to Arrow's validity bitmaps and list offsets.
import { type DecodedLevel, Fault, KernelFault } from '../backend/contract.js'
import { packFlags } from '../format/bitmap.js'
import { Repetition } from '../format/enums.js'
import { Cursor } from './cursor.js'
import { decodeHybrid } from './hybrid.js'
import { unpackHighestFirst } from './unpack.js'

/** One entry for each value or null. A column without levels of one kind has zeros there. */
export interface Levels {
  repetition: Uint8Array
  definition: Uint8Array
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

export function decodeLevels(bytes: Uint8Array, isBitPacked: boolean, maxLevel: number, count: number): Uint8Array {
  const levels = new Uint8Array(count)
  if (maxLevel === 0) return levels
  if (isBitPacked) unpackHighestFirst(bytes, levelBitWidth(maxLevel), levels)
  else decodeHybrid(new Cursor(bytes, Fault.BAD_LEVELS), levelBitWidth(maxLevel), levels)
  for (let i = 0; i < count; i++) if (levels[i] > maxLevel) throw new KernelFault(Fault.BAD_LEVELS)
  return levels
}

/** A list can only go on if it has an element both before and at this entry. */
export function checkRepetitions(levels: Levels, slotLevel: number[], previousDefinition: number): void {
  const { repetition, definition } = levels
  for (let i = 0; i < repetition.length; i++) {
    const needed = slotLevel[repetition[i]]
    if (definition[i] < needed || previousDefinition < needed) throw new KernelFault(Fault.BAD_LEVELS)
    previousDefinition = definition[i]
  }
}

export function countEqual(levels: Uint8Array, level: number): number {
  let count = 0
  for (let i = 0; i < levels.length; i++) count += +(levels[i] === level)
  return count
}

/** For each slot at `depth`, whether its definition level reaches `level`. */
export function flagSlots(levels: Levels, depth: number, slotLevel: number, level: number): Uint8Array {
  const { repetition, definition } = levels
  const flags = new Uint8Array(definition.length)
  let slotCount = 0
  for (let i = 0; i < definition.length; i++) {
    if (repetition[i] <= depth && definition[i] >= slotLevel) flags[slotCount++] = +(definition[i] >= level)
  }
  return flags.subarray(0, slotCount)
}

function listOffsets(levels: Levels, depth: number, slotLevel: number, elementLevel: number): Int32Array {
  const { repetition, definition } = levels
  const offsets = new Int32Array(definition.length + 1)
  let slotCount = 0
  let elementCount = 0
  for (let i = 0; i < definition.length; i++) {
    if (repetition[i] <= depth && definition[i] >= slotLevel) offsets[slotCount++] = elementCount
    if (repetition[i] <= depth + 1 && definition[i] >= elementLevel) elementCount++
  }
  offsets[slotCount] = elementCount
  return offsets.slice(0, slotCount + 1)
}

export function assembleLevels(levels: Levels, nesting: Uint8Array, valueCount: number): DecodedLevel[] {
  const slotLevel = slotLevels(nesting)
  const isFlatAndFull = slotLevel.length === 1 && valueCount === levels.definition.length
  let depth = 0
  return Array.from(nesting, (repetition, index): DecodedLevel => {
    if (isFlatAndFull) return { slotCount: valueCount, nullCount: 0, validity: null, offsets: null }
    if (repetition === Repetition.REPEATED) {
      const offsets = listOffsets(levels, depth, slotLevel[depth++], index + 1)
      return { slotCount: offsets.length - 1, nullCount: 0, validity: null, offsets }
    }
    const flags = flagSlots(levels, depth, slotLevel[depth], index + 1)
    const nullCount = countEqual(flags, 0)
    return { slotCount: flags.length, nullCount, validity: nullCount > 0 ? packFlags(flags) : null, offsets: null }
  })
}
