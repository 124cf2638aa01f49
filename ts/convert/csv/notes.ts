// What was made of a column's cells, and why, as sentences.
import { quote } from '../../support/errors.js'
import { type Candidate, type Cell, type ColumnGuess, isValue } from './infer.js'
import { NULL_WORD, type Spelling } from './spelling.js'

const SHORT_YEAR = /^(?:\d\d?([/-])\d\d?\1|\d\d\.\d\d\.|\d\d?[ -][a-z]{3}[ -])\d\d(?: |$)/i
const AMOUNT = "[-+−]?\\d[\\d.,' \u00a0\u202f]{0,40}"
const WITH_UNIT = new RegExp(
  `^(?:[-(]?(?:[A-Z]{0,2}\\p{Sc}|[A-Z]{3} )\\s?${AMOUNT}\\)?|${AMOUNT}(?:[%‰°\\p{Sc}]\\p{L}?|(?<=\\s)[\\p{L}/²³]{1,4}|[kmc]?[gm]|m?s|[kKMGT]B))$`,
  'u',
)
const ACCOUNTING_NEGATIVE = new RegExp(`^(?:\\(${AMOUNT}\\)|${AMOUNT}-)$`)
const SPREADSHEET_ERROR = /^#[A-Z/0]+[!?]$/

const shown = ({ text, line }: Cell): string => `${quote(text)} on line ${line}`

export const doubtAbout = (cell: string): string =>
  /^\d+([./-])\d+\1/.test(cell)
    ? 'does not say which is the day and which the month. Set the dateFormat option, as in DD/MM/YYYY or MM/DD/YYYY'
    : `may have a decimal ${cell.includes(',') ? 'comma' : 'point'} or a mark between its thousands. Set the decimalMark option to a point or a comma`

/** Undefined for a column that is plainly text. */
function whyOdd({ text, neighbours }: NonNullable<ColumnGuess['odd']>, spellings: Spelling[]): string | undefined {
  const others = (neighbours ?? []).filter(cell => cell !== '' && !NULL_WORD.test(cell))
  const areAll = (pattern: RegExp): boolean => pattern.test(text) && others.every(cell => pattern.test(cell))
  if (areAll(SHORT_YEAR))
    return 'has a year of two digits. Say where the day, the month and the year are with the dateFormat option, as in DD/MM/YY'
  if (areAll(WITH_UNIT)) return 'has a unit or a currency sign. Take it out to get numbers'
  if (areAll(ACCOUNTING_NEGATIVE) || (ACCOUNTING_NEGATIVE.test(text) && others.some(cell => isValue(cell, spellings))))
    return 'may be a negative number as accountants write it. Put a minus sign in front to get numbers'
  const valueCount = others.filter(cell => isValue(cell, spellings)).length
  if (neighbours && !SPREADSHEET_ERROR.test(text) && (valueCount === 0 || 2 * valueCount < others.length))
    return undefined
  return `is unlike the cells ${neighbours ? 'below' : 'above'} it. If it means no value, name it in the nullValues option. If its row is a total or a second header, take the row out`
}

export function noteOnText(name: string, guess: ColumnGuess, spellings: Spelling[]): string[] {
  const cell = guess.odd ?? guess.disputed
  const reason = guess.odd ? whyOdd(guess.odd, spellings) : cell && doubtAbout(cell.text)
  return cell && reason ? [`The column ${quote(name)} stays text: ${shown(cell)} ${reason}.`] : []
}

export function noteOnValues(name: string, { nullWord }: ColumnGuess, { example }: Candidate): string[] {
  const readings = [
    example && `${shown(example)} was read as ${example.plain}`,
    nullWord && `${shown(nullWord)} was read as null`,
  ]
  return readings.flatMap(reading =>
    reading ? `In the column ${quote(name)}, ${reading}, and others like it in the same way.` : [],
  )
}
