// The apostrophe that keeps a spreadsheet from computing text in CSV, and its removal.
//
// Text needs the guard if, after all the apostrophes that it starts with:
//   1. it starts with a tab, a CR or a LF; or
//   2. blanks, if any, are followed by one of = + - @ or their full-width forms (U+FF1D, U+FF0B, U+FF0D, U+FF20),
//      unless all that follows the apostrophes is one of these, in ASCII:
//      - signs alone: one or more of = + - @
//      - a number: + or -, digits, and at most one . or , with more digits
//      - a phone number: +, then 7 to 20 digits, each after at most three of space ( ) . / -
//      - a handle: @, then one or more letters, digits, _ or .
// Blanks are U+0000 to U+0020, U+007F to U+00A0, U+1680, U+2000 to U+200F, U+2028 to U+202F, U+205F, U+3000 and U+FEFF.
//
// Apostrophes in front never change the answer, so adding one can be undone for every string. Any other apostrophe,
// as in 'tis or '007, cannot be a guard and stays.

const APOSTROPHES = /^'+/
const STARTS_FORMULA = /^(?:[\t\r\n]|[\0- \x7f-\xa0\u1680\u2000-\u200f\u2028-\u202f\u205f\u3000\ufeff]*[=+\-@＝＋－＠])/
const HARMLESS = /^(?:[=+\-@]+|[+-]\d+(?:[.,]\d+)?|\+(?:[ ()./-]{0,3}\d){7,20}|@[\w.]+)$/

export function needsGuard(text: string): boolean {
  const rest = text[0] === "'" ? text.replace(APOSTROPHES, '') : text
  return STARTS_FORMULA.test(rest) && !HARMLESS.test(rest)
}

export const isGuarded = (cell: string): boolean => cell[0] === "'" && needsGuard(cell)

export const addGuard = (text: string): string => (needsGuard(text) ? `'${text}` : text)

export const removeGuard = (cell: string): string => (isGuarded(cell) ? cell.slice(1) : cell)
