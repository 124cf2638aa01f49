// The narrowest type that holds some numbers exactly.
import type { FieldDescription } from '../../write/schema/schema-builder.js'

export type TypeDescription = Omit<FieldDescription, 'name'>

/** What at least one of the numbers is. native/text/json_column.h has the same bits. */
const Trait = {
  /** Has a point or an exponent, or is -0 or not finite. */
  FRACTION: 1,
  PAST_INT64: 2,
  /** Such a number, of 2^53 or more. */
  LARGE: 4,
  /** An integer of 2^53 or more, or another number whose digits a double does not give back. */
  INEXACT: 8,
  NOT_FINITE: 16,
} as const

/** The most that other readers take. */
const MAX_PRECISION = 38
const NUMBER = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i
const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/

function significantDigits(text: string): string {
  const digits = text.replace(/^[-0.]+|\.|e.*/gi, '')
  let end = digits.length
  while (digits[end - 1] === '0') end--
  return digits.slice(0, end)
}

export function printsBack(text: string): boolean {
  const printed = String(Number(text))
  return printed === text || significantDigits(printed) === significantDigits(text)
}

export class Numbers {
  #traits = 0
  #wholeDigits = 1
  #scale = 0

  merge(traits: number, wholeDigits: number, scale: number): void {
    this.#traits |= traits
    this.#wholeDigits = Math.max(this.#wholeDigits, wholeDigits)
    this.#scale = Math.max(this.#scale, scale)
  }

  add(text: string): void {
    if (SHORT_INTEGER.test(text)) {
      this.merge(0, text.length - (text[0] === '-' ? 1 : 0), 0)
      return
    }
    const [, whole, fraction = '', exponent] = NUMBER.exec(text) ?? []
    const isLarge = Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER
    if (!whole) this.merge(Trait.FRACTION | Trait.NOT_FINITE, 0, 0)
    else if (fraction || exponent || text === '-0') {
      const traits = Trait.FRACTION | (isLarge ? Trait.LARGE : 0) | (printsBack(text) ? 0 : Trait.INEXACT)
      this.merge(traits, whole.length + Number(exponent ?? 0), fraction.length - Number(exponent ?? 0))
    } else {
      const fitsInt64 = whole.length <= 19 && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
      this.merge((fitsInt64 ? 0 : Trait.PAST_INT64) | (isLarge ? Trait.INEXACT : 0), whole.length, 0)
    }
  }

  type(): TypeDescription {
    const has = (traits: number): boolean => (this.#traits & traits) !== 0
    if (!has(Trait.FRACTION | Trait.PAST_INT64)) return { type: 'int64' }
    const precision = this.#wholeDigits + this.#scale
    if (has(Trait.LARGE | Trait.INEXACT) && !has(Trait.NOT_FINITE) && precision <= MAX_PRECISION)
      return { type: 'decimal', precision, scale: this.#scale }
    return { type: has(Trait.INEXACT) ? 'json' : 'double' }
  }
}
