import { invalidArgument } from '../support/errors.js'

/** An exact decimal number: `unscaled` times ten to the power of minus `scale`. */
export class Decimal {
  declare readonly unscaled: bigint
  declare readonly scale: number

  constructor(unscaled: bigint, scale: number) {
    if (typeof unscaled !== 'bigint') throw invalidArgument('unscaled', 'a bigint', unscaled)
    if (!Number.isInteger(scale) || scale < 0) throw invalidArgument('scale', 'a whole number', scale)
    this.unscaled = unscaled
    this.scale = scale
    Object.freeze(this)
  }

  /** The nearest number. */
  valueOf(): number {
    return nearestNumber(this.unscaled, this.scale)
  }

  /** With all of the scale's digits: `-12.30`. */
  toString(): string {
    const isNegative = this.unscaled < 0n
    const digits = String(isNegative ? -this.unscaled : this.unscaled).padStart(this.scale + 1, '0')
    const point = digits.length - this.scale
    return (isNegative ? '-' : '') + (this.scale > 0 ? `${digits.slice(0, point)}.${digits.slice(point)}` : digits)
  }

  toJSON(): string {
    return this.toString()
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `Decimal(${this})`
  }
}

/** Every power of ten that a number holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`))

export function nearestNumber(unscaled: bigint, scale: number): number {
  const number = Number(unscaled)
  // One division of two exact numbers rounds once; anything else would round twice.
  if (Number.isSafeInteger(number) && scale < POWERS_OF_TEN.length) return number / POWERS_OF_TEN[scale]
  return Number(`${unscaled}e-${scale}`)
}
