// Kernels fill a filter that is large enough for every value to differ. It is then halved while it stays sharp.

import { countBits } from '../../format/bitmap.js'
import { BLOCK_BYTES, BloomFilterHeader, insertHash, makeBlocksEven } from '../../format/bloom.js'
import type { PrimitiveField } from '../../format/fields.js'
import { writeThrift } from '../../format/thrift/writer.js'
import { xxhash64 } from '../../format/xxhash.js'
import { joinBytes } from '../../support/bytes.js'

/** Both come to about one false "maybe" in a hundred. */
const BITS_PER_VALUE = 10.5
const MAX_FILL = 0.52
const MAX_BLOCKS = 2 ** 22

export function bloomBlocksFor(valueCount: number): number {
  return Math.min(2 ** Math.ceil(Math.log2(Math.max((valueCount * BITS_PER_VALUE) / (8 * BLOCK_BYTES), 1))), MAX_BLOCKS)
}

/** A hash picks its block by its top bits, so neighbours merge. */
function halve(filter: Uint8Array): Uint8Array {
  const half = new Uint8Array(filter.length / 2)
  for (let at = 0; at < half.length; at++) {
    const from = 2 * at - (at % BLOCK_BYTES)
    half[at] = filter[from] | filter[from + BLOCK_BYTES]
  }
  return half
}

/** Other readers look up one zero and one NaN, and expect to find rows with any. */
function equalForms({ type }: PrimitiveField, hasNaN: boolean): Uint8Array[] {
  const Items = type === 'double' ? Float64Array : type === 'float' ? Float32Array : undefined
  return Items ? [0, -0, ...(hasNaN ? [Number.NaN] : [])].map(value => new Uint8Array(Items.of(value).buffer)) : []
}

/** The filter with its header. */
export function finishBloomFilter(field: PrimitiveField, built: Uint8Array, hasNaN: boolean): Uint8Array {
  for (const form of equalForms(field, hasNaN)) insertHash(built, xxhash64(form))
  let filter = built
  while (filter.length > BLOCK_BYTES) {
    const half = halve(filter)
    if (countBits(half) > MAX_FILL * 8 * half.length) break
    filter = half
  }
  makeBlocksEven(filter)
  const first = { first: {} }
  return joinBytes([
    writeThrift(BloomFilterHeader, { byteLength: filter.length, algorithm: first, hash: first, compression: first }),
    filter,
  ])
}
