// The narrowest type that holds every cell of a column exactly, and the spelling in which it does.
import { NOT_FINITE } from '../../table/parse.js'
import { printsBack, type TypeDescription } from '../json/numbers.js'
import { MOMENT, NULL_WORD, respell, type Spelling, TRUTH } from './spelling.js'

// The types that can hold a cell, as bits. Text holds any. A timestamp needs a kind and a unit.
const INT64 = 1
const DOUBLE = 2
const DECIMAL = 4
const BOOLEAN = 8
const DATE = 16
const INSTANT = 32
const WALL_CLOCK = 64
const MICROSECONDS = 128
const NANOSECONDS = 256
const ANY = 511

/** A double gives back any number of this many digits. */
export const DOUBLE_DIGITS = 15
const DECIMAL_DIGITS = 38
/** The whole years that 64 bits of nanoseconds reach. */
const NANOSECOND_YEARS = ['1678', '2262']
/** How many cells below the first show whether a column is text throughout. */
const NEIGHBOUR_COUNT = 20

/** A leading zero or a plus sign marks a code, such as a postcode or a phone number. */
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/
const SCIENTIFIC = /^-?\d(?:\.\d+[eE][+-]?|[eE][+-])\d{1,3}$/

export interface Cell {
  text: string
  line: number
}

/** What some cells need of a type. */
interface Needs {
  types: number
  wholeDigits: number
  scale: number
}

function typesOfNumber(text: string, digitCount: number, isWhole: boolean): number {
  if (digitCount <= DOUBLE_DIGITS) return (isWhole ? INT64 : 0) | DOUBLE | DECIMAL
  if (digitCount > DECIMAL_DIGITS) return 0
  if (!isWhole) return DECIMAL | (printsBack(text) ? DOUBLE : 0)
  const integer = BigInt(text)
  return DECIMAL | (BigInt.asIntN(64, integer) === integer ? INT64 : 0) | (Number.isSafeInteger(+text) ? DOUBLE : 0)
}

function otherTypesOf(text: string): number {
  if (NOT_FINITE.test(text) || (SCIENTIFIC.test(text) && printsBack(text))) return DOUBLE
  if (TRUTH.test(text)) return BOOLEAN
  const [, day, time, fraction = '', zone] = MOMENT.exec(text) ?? []
  if (!time) return day ? DATE : 0
  const isFar = text < NANOSECOND_YEARS[0] || text > NANOSECOND_YEARS[1]
  return (zone ? INSTANT : WALL_CLOCK) | (fraction.length > 6 ? 0 : MICROSECONDS) | (isFar ? 0 : NANOSECONDS)
}

function needsOf(text: string): Needs {
  if (!PLAIN_NUMBER.test(text)) return { types: otherTypesOf(text), wholeDigits: 0, scale: 0 }
  const point = text.indexOf('.')
  const scale = point < 0 ? 0 : text.length - point - 1
  const wholeDigits = (point < 0 ? text.length : point) - (text[0] === '-' ? 1 : 0)
  return { types: typesOfNumber(text, wholeDigits + scale, scale === 0 && text !== '-0'), wholeDigits, scale }
}

function typeFor({ types, wholeDigits, scale }: Needs): TypeDescription | undefined {
  if (types & INT64) return { type: 'int64' }
  if (types & DOUBLE) return { type: 'double' }
  if (types & DECIMAL && wholeDigits + scale <= DECIMAL_DIGITS)
    return { type: 'decimal', precision: DECIMAL_DIGITS, scale }
  if (types & BOOLEAN) return { type: 'boolean' }
  if (types & DATE) return { type: 'date' }
  if (types & (INSTANT | WALL_CLOCK) && types & (MICROSECONDS | NANOSECONDS))
    return { type: 'timestamp', unit: types & MICROSECONDS ? 'us' : 'ns', utc: (types & INSTANT) !== 0 }
  return undefined
}

/** A spelling in which every cell so far can be read. */
export interface Candidate extends Needs {
  spelling: Spelling
  /** The first cell that is not spelt plainly. */
  example?: Cell & { plain: string }
}

export class ColumnGuess {
  candidates: Candidate[]
  /** The first cell that the spellings read differently. */
  disputed: Cell | undefined
  /** The cell that made the column text, and some cells below it if it was the first. */
  odd: (Cell & { neighbours?: string[] }) | undefined
  nullWord: Cell | undefined
  isEmpty = true
  /** Words such as NA and inf are text unless they stand among values. */
  #hasValue = false
  readonly #isGiven: boolean

  /** Of a column whose type is given, only the spelling is sought. */
  constructor(spellings: Spelling[], isGiven: boolean) {
    this.candidates = spellings.map(spelling => ({ spelling, types: ANY, wholeDigits: 0, scale: 0 }))
    this.#isGiven = isGiven
  }

  add(count: number, textAt: (index: number) => string, lineAt: (index: number) => number): void {
    for (let index = 0; index < count && !this.odd; index++) {
      const text = textAt(index).trim()
      if (text === '') continue
      this.isEmpty = false
      const cell = { text, line: lineAt(index) }
      if (NULL_WORD.test(text)) this.nullWord ??= cell
      else if (!this.#narrow(cell) && !this.#isGiven) {
        const length = Math.min(NEIGHBOUR_COUNT, count - index - 1)
        const neighbours = this.#hasValue ? undefined : Array.from({ length }, (_, i) => textAt(index + 1 + i).trim())
        this.odd = { ...cell, neighbours }
      }
    }
  }

  /** Undefined if the cells have two readings. The plain one wins, unless points may group thousands. */
  choose(mayPointsGroup: boolean): Candidate | undefined {
    const [first, second] = this.candidates
    return !second || !this.disputed || (!first.example && !mayPointsGroup) ? first : undefined
  }

  /** Undefined for text. */
  typeIn(candidate: Candidate | undefined): TypeDescription | undefined {
    return candidate && this.#hasValue && !this.odd ? typeFor(candidate) : undefined
  }

  /** Returns false, and changes nothing, if no candidate can take the cell. */
  #narrow(cell: Cell): boolean {
    const remaining: Candidate[] = []
    let previous: string | undefined
    let needs: Needs | undefined
    for (const candidate of this.candidates) {
      const plain = respell(cell.text, candidate.spelling)
      if (plain === undefined) continue
      if (plain !== previous || !needs) needs = this.#isGiven ? candidate : needsOf(plain)
      const next = {
        spelling: candidate.spelling,
        types: candidate.types & needs.types,
        wholeDigits: Math.max(candidate.wholeDigits, needs.wholeDigits),
        scale: Math.max(candidate.scale, needs.scale),
        example: candidate.example ?? (plain === cell.text ? undefined : { ...cell, plain }),
      }
      if (typeFor(next) && remaining.push(next) > 1 && plain !== previous) this.disputed ??= cell
      previous = plain
    }
    if (remaining.length === 0) return false
    this.candidates = remaining
    this.#hasValue ||= previous === cell.text || !NOT_FINITE.test(previous as string)
    return true
  }
}

/** Whether a cell could be other than text, in some spelling. */
export const isValue = (cell: string, spellings: Spelling[]): boolean =>
  spellings.some(spelling => typeFor(needsOf(respell(cell, spelling) ?? '')))
