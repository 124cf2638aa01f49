import { Fault } from '../../backend/contract.js'
import { type Vector, WIDE_SUM_BYTES } from '../../backend/query-contract.js'
import { isPresent } from '../../format/bitmap.js'
import { toLittleEndian } from '../../format/numbers.js'
import { Order } from '../../format/order.js'
import type { Accumulator } from './accumulator.js'
import { doublesOf, ensure, fixedVector, halvesOf, keysOf, validityOf } from './vector.js'

/** A double below this takes another 32-bit number without rounding. */
const MAX_EXACT = 2 ** 52

const fitsWide = (value: bigint): boolean => BigInt.asIntN(8 * WIDE_SUM_BYTES, value) === value

export class Count implements Accumulator {
  readonly #counts: Uint32Array

  constructor(groupCount: number) {
    this.#counts = new Uint32Array(groupCount)
  }

  add({ validity }: Vector, ids: Int32Array): void {
    const counts = this.#counts
    for (let slot = 0; slot < ids.length; slot++) if (isPresent(validity, slot)) counts[ids[slot]]++
  }

  result(groups: Uint32Array): Vector {
    const halves = new Uint32Array(2 * groups.length)
    for (let at = 0; at < groups.length; at++) halves[2 * at] = this.#counts[groups[at]]
    return fixedVector(Order.SIGNED, 8, halves, null)
  }

  /** Null for the groups that had no value. */
  protected validityOf(groups: Uint32Array): Uint8Array | null {
    return validityOf(groups.length, at => this.#counts[groups[at]] > 0)
  }
}

export class FloatSum extends Count {
  readonly #sums: Float64Array

  constructor(groupCount: number) {
    super(groupCount)
    this.#sums = new Float64Array(groupCount)
  }

  override add(block: Vector, ids: Int32Array): void {
    super.add(block, ids)
    const [sums, numbers] = [this.#sums, doublesOf(block)]
    for (let slot = 0; slot < ids.length; slot++) if (isPresent(block.validity, slot)) sums[ids[slot]] += numbers[slot]
  }

  override result(groups: Uint32Array): Vector {
    const sums = new Float64Array(groups.length)
    for (let at = 0; at < groups.length; at++) {
      sums[at] = this.#sums[groups[at]]
      // Processors differ in the bits of a NaN that they make.
      if (Number.isNaN(sums[at])) halvesOf(sums).set([0, 0x7ff8_0000], 2 * at)
    }
    return fixedVector(Order.FLOAT, 8, sums, this.validityOf(groups))
  }
}

/** Bigints are slow, so a sum is `carry + high * 2 ** 32 + low`, and rarely has a carry. */
export class ExactSum extends Count {
  readonly #carries = new Map<number, bigint>()
  readonly #lows: Float64Array
  readonly #highs: Float64Array

  constructor(groupCount: number) {
    super(groupCount)
    this.#lows = new Float64Array(groupCount)
    this.#highs = new Float64Array(groupCount)
  }

  override add(block: Vector, ids: Int32Array): void {
    super.add(block, ids)
    const { order, width, bytes, validity } = block
    if (order === Order.DECIMAL) {
      this.#addDecimals(block, ids)
      return
    }
    const [lows, highs] = [this.#lows, this.#highs]
    const [halves, numbers] = width === 8 ? [halvesOf(bytes), undefined] : [undefined, doublesOf(block)]
    for (let slot = 0; slot < ids.length; slot++) {
      if (!isPresent(validity, slot)) continue
      const group = ids[slot]
      lows[group] += halves ? halves[2 * slot] >>> 0 : numbers[slot]
      if (halves) highs[group] += order === Order.SIGNED ? halves[2 * slot + 1] : halves[2 * slot + 1] >>> 0
      if (Math.abs(lows[group]) > MAX_EXACT || Math.abs(highs[group]) > MAX_EXACT) this.#carry(group, 0n)
    }
  }

  override result(groups: Uint32Array): Vector {
    const sums = Array.from(groups, group => this.#sumOf(group))
    const validity = this.validityOf(groups)
    if (sums.every(sum => BigInt.asIntN(64, sum) === sum))
      return fixedVector(Order.SIGNED, 8, BigInt64Array.from(sums), validity)
    ensure(sums.every(fitsWide), Fault.TOO_LARGE)
    const bytes = new Uint8Array(sums.length * WIDE_SUM_BYTES)
    for (const [at, sum] of sums.entries())
      bytes.set(toLittleEndian(sum, WIDE_SUM_BYTES).reverse(), at * WIDE_SUM_BYTES)
    return fixedVector(Order.DECIMAL, WIDE_SUM_BYTES, bytes, validity)
  }

  #addDecimals(block: Vector, ids: Int32Array): void {
    const valueAt = keysOf(block)
    for (let slot = 0; slot < ids.length; slot++) {
      if (!isPresent(block.validity, slot)) continue
      const value = valueAt(slot) as bigint
      ensure(fitsWide(value), Fault.TOO_LARGE)
      this.#carry(ids[slot], value)
    }
  }

  #sumOf(group: number): bigint {
    return (this.#carries.get(group) ?? 0n) + (BigInt(this.#highs[group]) << 32n) + BigInt(this.#lows[group])
  }

  #carry(group: number, value: bigint): void {
    this.#carries.set(group, this.#sumOf(group) + value)
    this.#lows[group] = 0
    this.#highs[group] = 0
  }
}
