// The partition of a group follows from the values of its keys alone, so that it is the same in every job.
import { PARTITION_BITS, type Vector } from '../../backend/query-contract.js'
import { isPresent } from '../../format/bitmap.js'
import { int32At } from '../../format/numbers.js'
import { Order } from '../../format/order.js'
import { entryOf, holdsNumbers, significantStart, startOf } from './vector.js'
import { dayAndTimeOf, wordsOf } from './words.js'

function mix(hash: number, word: number): number {
  const spread = Math.imul(hash ^ word, 0x9e37_79b1)
  return spread ^ (spread >>> 15)
}

function hashEntry(vector: Vector, entry: number): number {
  const end = startOf(vector, entry + 1)
  let at = significantStart(vector, entry)
  // A decimal without bytes is the byte 0.
  if (at === end && vector.order === Order.DECIMAL) return mix(1, 0)
  let hash = end - at
  for (; at + 4 <= end; at += 4) hash = mix(hash, int32At(vector.bytes, at))
  for (; at < end; at++) hash = mix(hash, vector.bytes[at])
  return hash
}

export function partitionsOf(count: number, keys: Vector[]): Uint32Array {
  const hashes = new Uint32Array(count)
  for (const key of keys) {
    const vector = key.order === Order.INT96 ? dayAndTimeOf(key)[1] : key
    const words = holdsNumbers(vector) && wordsOf(vector)
    for (let slot = 0; slot < count; slot++) {
      const isNull = !isPresent(vector.validity, slot)
      hashes[slot] = words
        ? mix(mix(hashes[slot], isNull ? 0 : words[2 * slot]), isNull ? 0 : words[2 * slot + 1])
        : mix(hashes[slot], isNull ? 0 : hashEntry(vector, entryOf(vector, slot)))
    }
  }
  return hashes.map(hash => Math.imul(hash, 0x85eb_ca6b) >>> (32 - PARTITION_BITS))
}
