import { Fault, KernelFault, type Values } from '../backend/contract.js'
import type { Cursor } from '../codecs/cursor.js'
import { Scratch } from '../codecs/scratch.js'
import { decodeHybrid } from './hybrid.js'

const scratch = new Scratch()

/** A byte with the bit width, then the hybrid encoding. Checked against the dictionary, and good until the next call. */
export function decodeIndices(cursor: Cursor, count: number, dictionary: Values): Uint32Array {
  const bitWidth = cursor.byte()
  if (bitWidth > 32) cursor.fail()
  const indices = scratch.words(count)
  if (bitWidth === 0) indices.fill(0)
  const largest = bitWidth === 0 ? 0 : decodeHybrid(cursor, bitWidth, indices)
  if (largest >= dictionary.count) throw new KernelFault(Fault.BAD_DICTIONARY_INDEX)
  return indices
}

export const indexWidthFor = (entryCount: number): number => (entryCount <= 2 ** 8 ? 1 : entryCount <= 2 ** 16 ? 2 : 4)
