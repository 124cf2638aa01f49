import { Fault, KernelFault, type Values } from '../../backend/contract.js'
import { VARIABLE } from '../../codecs/values.js'

export interface Dictionary {
  /** The position in the job's values of each entry. */
  entries: Uint32Array
  /** One for each pick. */
  indices: Uint32Array
}

const EMPTY = -1

export function buildDictionary(values: Values, width: number, picks: Uint32Array, byteLimit: number): Dictionary {
  const { bytes, offsets } = values
  const startOf = (position: number): number => (offsets ? offsets[position] : position * width)
  const hashOf = (position: number): number => {
    let hash = 0
    for (let at = startOf(position), end = startOf(position + 1); at < end; at++)
      hash = Math.imul(hash ^ bytes[at], 0x9e3779b1) + 1
    return hash ^ (hash >>> 15)
  }
  const areEqual = (a: number, b: number): boolean => {
    let [i, j] = [startOf(a), startOf(b)]
    const end = startOf(a + 1)
    if (end - i !== startOf(b + 1) - j) return false
    while (i < end && bytes[i] === bytes[j]) [i, j] = [i + 1, j + 1]
    return i === end
  }

  // Open addressing, never more than half full.
  const table = new Int32Array(2 ** (33 - Math.clz32(Math.min(values.count, picks.length)))).fill(EMPTY)
  const indexAt = new Int32Array(values.count).fill(EMPTY)
  const entries: number[] = []
  let byteLength = 0
  const indices = picks.map(position => {
    if (indexAt[position] !== EMPTY) return indexAt[position]
    let slot = hashOf(position) & (table.length - 1)
    while (table[slot] !== EMPTY && !areEqual(entries[table[slot]], position)) slot = (slot + 1) & (table.length - 1)
    if (table[slot] === EMPTY) {
      byteLength += startOf(position + 1) - startOf(position) + (width === VARIABLE ? 4 : 0)
      if (byteLength > byteLimit) throw new KernelFault(Fault.TOO_LARGE)
      table[slot] = entries.push(position) - 1
    }
    indexAt[position] = table[slot]
    return table[slot]
  })
  return { entries: Uint32Array.from(entries), indices }
}
