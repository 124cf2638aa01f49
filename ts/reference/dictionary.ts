import { Fault, KernelFault, type Values } from '../backend/contract.js'
import type { Cursor } from './cursor.js'
import { decodeHybrid } from './hybrid.js'

/** A byte with the bit width, then the hybrid encoding. Every index is checked against the dictionary. */
export function decodeIndices(cursor: Cursor, count: number, dictionary: Values): Uint32Array {
  const bitWidth = cursor.byte()
  if (bitWidth > 32) cursor.fail()
  const indices = new Uint32Array(count)
  if (bitWidth > 0) decodeHybrid(cursor, bitWidth, indices)
  for (let i = 0; i < count; i++) {
    if (indices[i] >= dictionary.count) throw new KernelFault(Fault.BAD_DICTIONARY_INDEX)
  }
  return indices
}

export function narrowIndices(indices: Uint32Array, dictionary: Values): Uint8Array | Uint16Array | Uint32Array {
  if (dictionary.count <= 2 ** 8) return new Uint8Array(indices)
  return dictionary.count <= 2 ** 16 ? new Uint16Array(indices) : indices
}
