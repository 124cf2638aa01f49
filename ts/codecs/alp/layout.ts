// What ALP's encoder and decoder share: the sizes of a page's parts, and the arithmetic that must agree bit for bit.

export const HEADER_BYTES = 7

/** The exponent, factor and count of exceptions; the frame of reference; the bit width. */
export const vectorHeaderBytes = (width: number): number => 4 + width + 1

/** Parsed from literals, since `**` need not round correctly. */
const powersOfTen = (sign: string, count: number): number[] =>
  Array.from({ length: count }, (_, exponent) => Number(`1e${sign}${exponent}`))

export interface Arithmetic {
  /** 10^i and 10^-i in the type's own precision, for every exponent that it allows. */
  powers: number[]
  inverses: number[]
  round(value: number): number
}

const FLOAT: Arithmetic = {
  powers: powersOfTen('+', 11).map(Math.fround),
  inverses: powersOfTen('-', 11).map(Math.fround),
  round: Math.fround,
}
const DOUBLE: Arithmetic = { powers: powersOfTen('+', 19), inverses: powersOfTen('-', 19), round: value => value }

/** By the bytes of a value. */
export const arithmeticOf = (width: number): Arithmetic => (width === 4 ? FLOAT : DOUBLE)

export interface Scale {
  exponent: number
  factor: number
}

export const valueOfInteger = ({ powers, inverses, round }: Arithmetic, scale: Scale, integer: number): number =>
  round(round(round(integer) * powers[scale.factor]) * inverses[scale.exponent])
