import { Fault, KernelFault, type Predicate, type Values } from '../backend/contract.js'
import { fixedValues } from '../codecs/values.js'
import { JULIAN_EPOCH, NANOSECONDS_PER_DAY } from '../format/numbers.js'
import { countAtOrBelow, type Key, keyReader, Order } from '../format/order.js'

/** The sizes of value that each order is defined for, if not all. */
const WIDTHS: Record<number, number[]> = {
  [Order.SIGNED]: [4, 8],
  [Order.UNSIGNED]: [1, 4, 8],
  [Order.FLOAT]: [2, 4, 8],
  [Order.INT96]: [12],
}

const isWithin = (bytes: Uint8Array, start: number, end: number, minSize = 0): boolean =>
  start >= 0 && start + minSize <= end && end <= bytes.length

function readCuts({ order, cuts }: Predicate): Key[] {
  const { count, bytes, offsets } = cuts
  const size = order === Order.INT96 ? 16 : order in WIDTHS ? 8 : 0
  if (!offsets || (size > 0 && bytes.length !== count * size)) throw new KernelFault(Fault.BAD_JOB)
  const keyAt = keyReader({ order: order === Order.INT96 ? Order.SIGNED : order, bitWidth: 64 }, bytes)
  return Array.from({ length: count }, (_, i) => {
    if (!isWithin(bytes, offsets[i], offsets[i + 1], size)) throw new KernelFault(Fault.BAD_JOB)
    if (order !== Order.INT96) return keyAt(offsets[i], offsets[i + 1])
    const [day, ofDay] = [0, 8].map(at => keyAt(offsets[i] + at, offsets[i] + at + 8) as bigint)
    return (day - JULIAN_EPOCH) * NANOSECONDS_PER_DAY + ofDay
  })
}

/** Returns what turns values of `width` into one flag each: 1 where the predicate holds. */
export function matcher(predicate: Predicate, width: number): (values: Values) => Values {
  if (!(WIDTHS[predicate.order]?.includes(width) ?? true)) throw new KernelFault(Fault.BAD_JOB)
  const isNumber = predicate.order in WIDTHS && predicate.order !== Order.INT96
  if (isNumber && !(predicate.bitWidth > 0 && predicate.bitWidth <= 8 * width)) throw new KernelFault(Fault.BAD_JOB)
  const cuts = readCuts(predicate)
  return ({ count, bytes, offsets }) => {
    const keyAt = keyReader(predicate, bytes)
    const flags = new Uint8Array(count)
    for (let i = 0; i < count; i++) {
      if (offsets && !isWithin(bytes, offsets[i], offsets[i + 1])) throw new KernelFault(Fault.BAD_JOB)
      const key = offsets ? keyAt(offsets[i], offsets[i + 1]) : keyAt(i * width, (i + 1) * width)
      flags[i] = Number.isNaN(key) ? +predicate.matchesNaN : +predicate.startsInside ^ (countAtOrBelow(cuts, key) & 1)
    }
    return fixedValues(count, flags)
  }
}
