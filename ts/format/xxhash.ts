// XXH64 with a seed of 0, the hash of Bloom filters.
import { viewOf } from '../support/bytes.js'

const PRIME_1 = 0x9e3779b185ebca87n
const PRIME_2 = 0xc2b2ae3d27d4eb4fn
const PRIME_3 = 0x165667b19e3779f9n
const PRIME_4 = 0x85ebca77c2b2ae63n
const PRIME_5 = 0x27d4eb2f165667c5n

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value)
const rotate = (value: bigint, bits: bigint): bigint => wrap(value << bits) | (wrap(value) >> (64n - bits))
const round = (state: bigint, lane: bigint): bigint => wrap(rotate(state + lane * PRIME_2, 31n) * PRIME_1)

export function xxhash64(bytes: Uint8Array): bigint {
  const view = viewOf(bytes)
  let at = 0
  let hash = PRIME_5
  if (bytes.length >= 32) {
    const states = [PRIME_1 + PRIME_2, PRIME_2, 0n, -PRIME_1]
    while (at + 32 <= bytes.length) {
      for (let lane = 0; lane < 4; lane++, at += 8) states[lane] = round(states[lane], view.getBigUint64(at, true))
    }
    hash = rotate(states[0], 1n) + rotate(states[1], 7n) + rotate(states[2], 12n) + rotate(states[3], 18n)
    for (const state of states) hash = (hash ^ round(0n, state)) * PRIME_1 + PRIME_4
  }
  hash += BigInt(bytes.length)
  for (; at + 8 <= bytes.length; at += 8)
    hash = rotate(hash ^ round(0n, view.getBigUint64(at, true)), 27n) * PRIME_1 + PRIME_4
  for (; at + 4 <= bytes.length; at += 4)
    hash = rotate(hash ^ (BigInt(view.getUint32(at, true)) * PRIME_1), 23n) * PRIME_2 + PRIME_3
  for (; at < bytes.length; at++) hash = rotate(hash ^ (BigInt(bytes[at]) * PRIME_5), 11n) * PRIME_1
  hash = wrap(hash)
  hash = wrap((hash ^ (hash >> 33n)) * PRIME_2)
  hash = wrap((hash ^ (hash >> 29n)) * PRIME_3)
  return hash ^ (hash >> 32n)
}
