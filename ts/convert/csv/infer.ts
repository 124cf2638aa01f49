// The narrowest type that holds every cell of a column exactly.
import type { FieldDescription } from '../../index.js'
import { NOT_FINITE, nanosecondsOf, parseDecimal } from '../../table/parse.js'

// The types that can hold a cell, as bits. Text holds any.
const INT64 = 1
const DOUBLE = 2
const DECIMAL = 4
const BOOLEAN = 8
const DATE = 16
const INSTANT = 32
const WALL_CLOCK = 64
const ANY = 127

/** A double gives back any number of this many digits. */
export const DOUBLE_DIGITS = 15
export const ZERO = 0x30
export const POINT = 0x2e
const DECIMAL_DIGITS = 38
/** The whole years that 64 bits of nanoseconds reach. */
const NANOSECOND_YEARS = ['1678', '2262']

/** A leading zero or a plus sign marks a code, such as a postcode or a phone number. */
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/
const SCIENTIFIC = /^-?\d(?:\.\d+[eE][+-]?|[eE][+-])\d{1,3}$/
const MOMENT =
  /^\d{4}-(?:0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.(\d{1,9}))?)?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/
export const TRUTH = /^(?:true|false)$/i
const MAYBE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/

/** Whether the nearest double prints as the same number. */
function fitsDouble(text: string): boolean {
  const printed = String(Number(text))
  if (printed === text) return true
  const [given, kept] = [parseDecimal(text), parseDecimal(printed)]
  if (!given || !kept) return false
  const scale = Math.max(given.scale, kept.scale)
  return given.unscaled * 10n ** BigInt(scale - given.scale) === kept.unscaled * 10n ** BigInt(scale - kept.scale)
}

/** With a decimal comma, a point is no part of a number, so the two trade places. */
export const withDecimalPoint = (cell: string): string => cell.replace(/[.,]/g, mark => (mark === ',' ? '.' : ','))

export class ColumnGuess {
  /** The cell that made the column text. */
  firstText: string | undefined
  /** Whether the cells above `firstText` had another type. */
  wasTyped = false
  #types = ANY
  #wholeDigits = 0
  #scale = 0
  #hasNanoseconds = false
  #hasFarYear = false
  #isPointDecimal: boolean
  readonly #hasDecimalComma: boolean

  /** Without a `decimalMark`, 1.234 may be a thousand and more. */
  constructor(decimalMark: string | undefined) {
    this.#isPointDecimal = decimalMark !== undefined
    this.#hasDecimalComma = decimalMark === ','
  }

  get isEmpty(): boolean {
    return this.#types === ANY
  }

  add(rows: string[][], column: number): void {
    for (let row = 0; row < rows.length && this.#types !== 0; row++) {
      const cell = rows[row][column]
      if (cell === '') continue
      this.wasTyped = this.#types !== ANY
      this.#types &= this.#typesOfShortNumber(cell) || this.#typesOf(cell.trim())
      if (this.#types === 0) this.firstText = cell
    }
  }

  get mayHaveThousands(): boolean {
    return this.#scale > 0 && !this.#isPointDecimal
  }

  get type(): Omit<FieldDescription, 'name'> {
    const types = this.isEmpty || this.mayHaveThousands ? 0 : this.#types
    if (types & INT64) return { type: 'int64' }
    if (types & DOUBLE) return { type: 'double' }
    if (types & DECIMAL && this.#wholeDigits + this.#scale <= DECIMAL_DIGITS)
      return { type: 'decimal', precision: DECIMAL_DIGITS, scale: this.#scale }
    if (types & BOOLEAN) return { type: 'boolean' }
    if (types & DATE) return { type: 'date' }
    if (types & (INSTANT | WALL_CLOCK) && !(this.#hasNanoseconds && this.#hasFarYear))
      return { type: 'timestamp', unit: this.#hasNanoseconds ? 'ns' : 'us', utc: types === INSTANT }
    return { type: 'string' }
  }

  /** For the commonest cell, without a pattern: digits and perhaps a point that tell nothing new. Otherwise 0. */
  #typesOfShortNumber(cell: string): number {
    const { length } = cell
    if (length > DOUBLE_DIGITS) return 0
    let point = length
    for (let at = 0; at < length; at++) {
      const code = cell.charCodeAt(at)
      if (code === POINT && point === length) point = at
      else if (code < ZERO || code > ZERO + 9) return 0
    }
    if (point === 0 || point > this.#wholeDigits || (point > 1 && cell.charCodeAt(0) === ZERO)) return 0
    if (point === length) return INT64 | DOUBLE | DECIMAL
    const scale = length - point - 1
    return scale > 0 && scale <= this.#scale && this.#isPointDecimal && !this.#hasDecimalComma ? DOUBLE | DECIMAL : 0
  }

  #typesOf(cell: string): number {
    const number = this.#hasDecimalComma ? withDecimalPoint(cell) : cell
    if (PLAIN_NUMBER.test(number)) return this.#typesOfNumber(number)
    if (NOT_FINITE.test(number) || (SCIENTIFIC.test(number) && fitsDouble(number))) return DOUBLE
    if (TRUTH.test(cell)) return BOOLEAN
    const [, day, time, fraction = '', zone] = MOMENT.exec(cell) ?? []
    if (!day || (day > '28' && nanosecondsOf(cell) === undefined)) return 0
    this.#hasNanoseconds ||= fraction.length > 6
    this.#hasFarYear ||= cell < NANOSECOND_YEARS[0] || cell > NANOSECOND_YEARS[1]
    return zone ? INSTANT : time ? WALL_CLOCK : DATE
  }

  #typesOfNumber(text: string): number {
    const point = text.indexOf('.')
    const scale = point < 0 ? 0 : text.length - point - 1
    const wholeDigits = (point < 0 ? text.length : point) - (text[0] === '-' ? 1 : 0)
    if (scale > this.#scale) this.#scale = scale
    if (wholeDigits > this.#wholeDigits) this.#wholeDigits = wholeDigits
    if (scale > 0) this.#isPointDecimal ||= !MAYBE_THOUSANDS.test(text)
    const whole = scale === 0 && text !== '-0' ? INT64 : 0
    if (wholeDigits + scale <= DOUBLE_DIGITS) return whole | DOUBLE | DECIMAL
    if (wholeDigits + scale > DECIMAL_DIGITS) return 0
    if (!whole) return DECIMAL | (fitsDouble(text) ? DOUBLE : 0)
    const integer = BigInt(text)
    return (
      DECIMAL | (BigInt.asIntN(64, integer) === integer ? INT64 : 0) | (Number.isSafeInteger(Number(text)) ? DOUBLE : 0)
    )
  }
}
