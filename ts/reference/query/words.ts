// Numbers as unsigned 64-bit words that order as they do.
import type { Vector } from '../../backend/query-contract.js'
import { floorDivide, int96ToNanoseconds, NANOSECONDS_PER_DAY } from '../../format/numbers.js'
import { Order } from '../../format/order.js'
import { doublesOf, fixedVector, halvesOf } from './vector.js'

const SIGN = 1 << 31

/** The low and the high half of each slot's word, in turn. */
export function wordsOf(vector: Vector): Uint32Array {
  const { count, order, width } = vector
  const words = new Uint32Array(2 * count)
  const sign = order === Order.SIGNED ? SIGN : 0
  if (order === Order.FLOAT) {
    const numbers = doublesOf(vector)
    const halves = halvesOf(numbers)
    for (let slot = 0; slot < count; slot++) {
      // Adding 0 turns -0 into 0.
      numbers[slot] += 0
      const flip = halves[2 * slot + 1] >> 31
      const isUnordered = Number.isNaN(numbers[slot])
      words[2 * slot] = isUnordered ? -1 : halves[2 * slot] ^ flip
      words[2 * slot + 1] = isUnordered ? -1 : halves[2 * slot + 1] ^ (flip | SIGN)
    }
  } else if (width === 8) {
    words.set(halvesOf(vector.bytes.subarray(0, 8 * count)))
    for (let slot = 0; slot < count; slot++) words[2 * slot + 1] ^= sign
  } else {
    const numbers = doublesOf(vector)
    for (let slot = 0; slot < count; slot++) {
      words[2 * slot] = numbers[slot]
      words[2 * slot + 1] = (numbers[slot] < 0 ? -1 : 0) ^ sign
    }
  }
  return words
}

/** An INT96 as two numbers: its day, and its nanoseconds within that day. */
export function dayAndTimeOf({ count, bytes, validity }: Vector): Vector[] {
  const [days, times] = [new BigInt64Array(count), new BigInt64Array(count)]
  for (let slot = 0; slot < count; slot++) {
    const nanoseconds = int96ToNanoseconds(bytes, 12 * slot)
    days[slot] = floorDivide(nanoseconds, NANOSECONDS_PER_DAY)
    times[slot] = nanoseconds - days[slot] * NANOSECONDS_PER_DAY
  }
  return [days, times].map(items => fixedVector(Order.SIGNED, 8, items, validity))
}
