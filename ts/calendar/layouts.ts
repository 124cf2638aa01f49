// How dates and times lie in a decoded run, and in a bound of the statistics.
import type { PrimitiveField } from '../format/fields.js'
import { floorDivide, JULIAN_EPOCH, NANOSECONDS_PER_DAY } from '../format/numbers.js'

export interface Layout {
  byteWidth: number
  /**
   * Makes a search for the next slot that may hold a key below `limit`, which gives the slot count if there is none.
   * It makes no bigint, since most files have no old value at all.
   */
  searchBelow(limit: bigint): (words: Int32Array, fromSlot: number) => number
  read(view: DataView, at: number): bigint
  write(view: DataView, at: number, key: bigint): void
}

function nextAtOrBelow(words: Int32Array, fromSlot: number, wordsPerSlot: number, highest: number): number {
  let at = (fromSlot + 1) * wordsPerSlot - 1
  while (at < words.length && words[at] > highest) at += wordsPerSlot
  return (at + 1) / wordsPerSlot - 1
}

const INT32: Layout = {
  byteWidth: 4,
  searchBelow(limit) {
    const highest = Number(limit)
    return (words, fromSlot) => nextAtOrBelow(words, fromSlot, 1, highest)
  },
  read: (view, at) => BigInt(view.getInt32(at, true)),
  write: (view, at, key) => view.setInt32(at, Number(key), true),
}

const INT64: Layout = {
  byteWidth: 8,
  searchBelow(limit) {
    const highWord = Number(limit >> 32n)
    return (words, fromSlot) => nextAtOrBelow(words, fromSlot, 2, highWord)
  },
  read: (view, at) => view.getBigInt64(at, true),
  write: (view, at, key) => view.setBigInt64(at, key, true),
}

/** Nanoseconds of the day, which may be negative, then the Julian day. */
const INT96: Layout = {
  byteWidth: 12,
  searchBelow(limit) {
    const day = Number(floorDivide(limit, NANOSECONDS_PER_DAY) + JULIAN_EPOCH)
    return (words, fromSlot) => {
      let at = 3 * fromSlot
      while (at < words.length && words[at + 2] > day && words[at + 1] >= 0) at += 3
      return at / 3
    }
  },
  read: (view, at) =>
    (BigInt(view.getInt32(at + 8, true)) - JULIAN_EPOCH) * NANOSECONDS_PER_DAY + view.getBigInt64(at, true),
  write(view, at, key) {
    const day = floorDivide(key, NANOSECONDS_PER_DAY)
    view.setBigInt64(at, key - day * NANOSECONDS_PER_DAY, true)
    view.setInt32(at + 8, Number(day + JULIAN_EPOCH), true)
  },
}

export const layoutOf = ({ physicalType }: PrimitiveField): Layout =>
  physicalType === 'INT32' ? INT32 : physicalType === 'INT64' ? INT64 : INT96
