// Numbers and dates as people type them, put into their plain spelling.
import { nanosecondsOf } from '../../table/parse.js'
import { type DateOrder, dateOrderOf } from '../date-format.js'
import type { ConvertOptions } from '../options.js'

export interface Spelling {
  mark: string
  order: DateOrder
  hasShortYears: boolean
}

/** The two ways to read a cell. They agree in what an option settles. */
export function spellingsOf({ decimalMark, dateFormat }: ConvertOptions): Spelling[] {
  const order = dateFormat === undefined ? undefined : dateOrderOf(dateFormat)
  const hasShortYears = !!order && !/yyyy|YYYY|%Y/.test(dateFormat as string)
  return [
    { mark: decimalMark ?? '.', order: order ?? 'dmy', hasShortYears },
    { mark: decimalMark ?? ',', order: order ?? 'mdy', hasShortYears },
  ]
}

export const TRUTH = /^(?:true|false)$/i
export const NULL_WORD = /^(?:na|#?n\/a|null|\\N)$/i
export const MOMENT =
  /^\d{4}-(?:0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.(\d{1,9}))?)?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/

const numberWith = (mark: string, group: string): RegExp =>
  new RegExp(
    `^([-−]?)(\\d+|[1-9]\\d{0,2}([${group} \u00a0\u202f\u2009'’])\\d{3}(?:\\3\\d{3})*|(?=[${mark}]\\d))(?:[${mark}](\\d+))?([eE][+-]?\\d+)?$`,
  )
const NUMBERS: Record<string, RegExp> = { '.': numberWith('.', ','), ',': numberWith(',', '.') }
const IP_ADDRESS = /^\d{1,3}(?:\.[0-2]\d\d){3}$/
const NOT_FINITE_WORD = /^(?:nan|([+-]?)inf(?:inity)?)$/i

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const NUMERIC_DATE = /^(\d{4}|\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d?)(?!\d)/
const DAY_AND_MONTH = /^(\d\d?)\.?[ -]([a-z]{3,9})\.?,?[ -](\d{4}|\d\d)(?!\d)/i
const MONTH_AND_DAY = /^([a-z]{3,9})\.? (\d\d?),? (\d{4})(?!\d)/i
const TIME = /^(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:([ap])m)? ?(Z|UTC|[+-]\d[\d:]+)?$/i
/** As POSIX has it, 69 is 1969 and 68 is 2068. */
const FIRST_SHORT_YEAR = 69

const twoDigits = (number: string | number): string => String(number).padStart(2, '0')
const monthOf = (name: string): string => `${MONTHS.findIndex(month => month.startsWith(name.toLowerCase())) + 1}`

/** The text of the date, then its year, month and day. */
function dateParts(cell: string, order: DateOrder): string[] | undefined {
  const numeric = NUMERIC_DATE.exec(cell)
  if (numeric) {
    const [date, first, , second, third] = numeric
    if (first.length === 4 || order === 'ymd') return [date, first, second, third]
    return order === 'dmy' ? [date, third, second, first] : [date, third, first, second]
  }
  const dayFirst = DAY_AND_MONTH.exec(cell)
  if (dayFirst) return [dayFirst[0], dayFirst[3], monthOf(dayFirst[2]), dayFirst[1]]
  const monthFirst = MONTH_AND_DAY.exec(cell)
  return monthFirst ? [monthFirst[0], monthFirst[3], monthOf(monthFirst[1]), monthFirst[2]] : undefined
}

function plainTime(text: string): string | undefined {
  const [, hour, rest, half, zone = ''] = TIME.exec(text) ?? []
  if (!hour || (half && +hour > 12)) return undefined
  const hours = half ? (+hour % 12) + (/p/i.test(half) ? 12 : 0) : hour
  return `T${twoDigits(hours)}${rest}${/^[zu]/i.test(zone) ? 'Z' : zone}`
}

function isMoment(text: string): boolean {
  const day = MOMENT.exec(text)?.[1]
  return day !== undefined && (day <= '28' || nanosecondsOf(text) !== undefined)
}

function plainMoment(cell: string, { order, hasShortYears }: Spelling): string | undefined {
  if (isMoment(cell)) return cell
  const [date, year, month, day] = dateParts(cell, order) ?? []
  if (!date) return undefined
  const century = year.length === 2 && hasShortYears ? (+year < FIRST_SHORT_YEAR ? '20' : '19') : ''
  const time = date === cell ? '' : plainTime(cell.slice(date.length))
  const text = `${century}${year}-${twoDigits(month)}-${twoDigits(day)}${time}`
  return time !== undefined && isMoment(text) ? text : undefined
}

/** No number or date is longer, and the patterns are spared long text. */
const MAX_LENGTH = 400

/** As JavaScript or ISO 8601 would spell a trimmed cell. Undefined unless it is a number, a date or a boolean. */
export function respell(cell: string, spelling: Spelling): string | undefined {
  if (cell.length > MAX_LENGTH) return undefined
  const number = NUMBERS[spelling.mark].exec(cell)
  if (number) {
    const [, sign, whole, group, fraction, exponent = ''] = number
    if (group === '.' && IP_ADDRESS.test(cell)) return undefined
    return `${sign && '-'}${group ? whole.replaceAll(group, '') : whole || 0}${fraction ? `.${fraction}` : ''}${exponent}`
  }
  const word = NOT_FINITE_WORD.exec(cell)
  if (word) return word[1] === undefined ? 'NaN' : `${word[1] === '-' ? '-' : ''}Infinity`
  return TRUTH.test(cell) ? cell : plainMoment(cell, spelling)
}
