// One row of JSON as values, with its numbers left as digits.
import { isUtf8 } from 'node:buffer'
import { type ErrorCode, ParquetError, quote } from '../../support/errors.js'
import { NOT_FINITE } from '../../table/parse.js'
import { GROUP_VALUES, MAX_NESTING, MAX_ROW_VALUES } from './limits.js'

export class JsonNumber {
  /** May be `NaN`, `Infinity` or `-Infinity`, as Python writes them. */
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject
export type JsonObject = Map<string, Json>

export function stringify(value: Json): string {
  if (value instanceof JsonNumber) return NOT_FINITE.test(value.text) ? `"${value.text}"` : value.text
  if (Array.isArray(value)) return `[${value.map(stringify)}]`
  if (!(value instanceof Map)) return JSON.stringify(value)
  return `{${Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${stringify(item)}`)}}`
}

/** Its message continues "The JSON at line 7". */
export class BadRow extends Error {
  readonly code: ErrorCode
  readonly column: string | undefined

  constructor(reason: string, code: ErrorCode = 'INVALID_VALUE', column?: string) {
    super(reason)
    this.code = code
    this.column = column
  }

  at(line: number, advice = ''): ParquetError {
    return new ParquetError(this.code, `The JSON at line ${line} ${this.message}${advice}`, { column: this.column })
  }
}

export const tooManyValues = (): BadRow =>
  new BadRow(`has more than ${MAX_ROW_VALUES} values. Divide it into several rows.`, 'LIMIT_EXCEEDED')

export const [TAB, LINE_FEED, RETURN, SPACE, QUOTE, BACKSLASH, COMMA, COLON] = Buffer.from('\t\n\r "\\,:')
export const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}')

export const isBlank = (code: number): boolean =>
  code === SPACE || code === LINE_FEED || code === TAB || code === RETURN

const WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y

/** Each pattern gets the character before a fault, and those from the fault on. */
const CAUSES: [RegExp, string][] = [
  [/^,[\]}]/, 'JSON allows no comma after the last item.'],
  [/^.(\/[/*]|#)/, 'JSON has no comments.'],
  [/^ ```/, 'Remove the fence of Markdown.'],
  [/^.('|None|True|False)/, 'This looks like what Python prints. Write it with json.dumps.'],
]

class Parser {
  readonly #text: string
  #at = 0

  constructor(text: string) {
    this.#text = text
  }

  whole(): Json {
    const value = this.#value(1)
    return Number.isNaN(this.#peek()) ? value : this.#fail('the end of the row')
  }

  #fail(expected: string): never {
    const found = this.#text.slice(this.#at, this.#at + 12)
    const place = `at character ${this.#at + 1}, but ${found ? `found ${quote(found)}` : 'the row ends'}`
    const before = this.#text.slice(Math.max(this.#at - 100, 0), this.#at).trimEnd()
    const [, cause = ''] = CAUSES.find(([pattern]) => pattern.test(`${before.slice(-1) || ' '}${found}`)) ?? []
    throw new BadRow(`cannot be parsed: expected ${expected} ${place}.${cause && ` ${cause}`}`)
  }

  #peek(): number {
    while (isBlank(this.#text.charCodeAt(this.#at))) this.#at++
    return this.#text.charCodeAt(this.#at)
  }

  #take(code: number): boolean {
    if (this.#peek() !== code) return false
    this.#at++
    return true
  }

  #value(depth: number): Json {
    const first = this.#peek()
    if (first === QUOTE) return this.#string()
    if (first === OPEN_LIST || first === OPEN_OBJECT) {
      if (depth > MAX_NESTING) throw new BadRow(`nests deeper than ${MAX_NESTING} levels.`, 'LIMIT_EXCEEDED')
      this.#at++
      return first === OPEN_LIST ? this.#list(depth) : this.#object(depth)
    }
    WORD.lastIndex = this.#at
    if (!WORD.test(this.#text)) this.#fail('a value')
    const word = this.#text.slice(this.#at, WORD.lastIndex)
    this.#at = WORD.lastIndex
    return word === 'null' ? null : word === 'true' || (word !== 'false' && new JsonNumber(word))
  }

  #string(): string {
    const text = this.#text
    const start = this.#at
    let hasEscapes = false
    let at = start + 1
    for (let code = text.charCodeAt(at); code !== QUOTE; code = text.charCodeAt(++at)) {
      if (code === BACKSLASH) {
        hasEscapes = true
        at++
      } else if (!(code >= SPACE)) {
        this.#at = Math.min(at, text.length)
        this.#fail('a closing quote')
      }
    }
    try {
      const content = hasEscapes ? JSON.parse(text.slice(start, at + 1)) : text.slice(start + 1, at)
      this.#at = at + 1
      return content
    } catch {
      return this.#fail('a string whose backslashes start escapes')
    }
  }

  #list(depth: number): Json[] {
    const list: Json[] = []
    if (this.#take(CLOSE_LIST)) return list
    do list.push(this.#value(depth + 1))
    while (this.#take(COMMA))
    return this.#take(CLOSE_LIST) ? list : this.#fail('a comma or ]')
  }

  #object(depth: number): JsonObject {
    const object: JsonObject = new Map()
    if (this.#take(CLOSE_OBJECT)) return object
    do {
      const key = this.#peek() === QUOTE ? this.#string() : this.#fail('a key in double quotes')
      if (!key.isWellFormed()) throw new BadRow('has a key with a lone surrogate, which UTF-8 cannot store.')
      const value = this.#take(COLON) ? this.#value(depth + 1) : this.#fail('a colon')
      const earlier = object.get(key)
      if (earlier !== undefined && !areEqual(earlier, value))
        throw new BadRow(`cannot be parsed: Duplicate key ${quote(key)}, with different values.`)
      object.set(key, value)
    } while (this.#take(COMMA))
    return this.#take(CLOSE_OBJECT) ? object : this.#fail('a comma or }')
  }
}

function areEqual(a: Json, b: Json | undefined): boolean {
  if (a instanceof JsonNumber) return b instanceof JsonNumber && a.text === b.text
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => areEqual(item, b[i]))
  if (!(a instanceof Map)) return a === b
  return b instanceof Map && a.size === b.size && [...a].every(([key, item]) => areEqual(item, b.get(key)))
}

function closingQuote(bytes: Buffer, opening: number): number {
  for (let at = bytes.indexOf(QUOTE, opening + 1); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let before = at - 1
    while (bytes[before] === BACKSLASH) before--
    if ((at - before) % 2 === 1) return at
  }
  return bytes.length
}

/** Counts without making values, so that a row with too many is refused before it takes the memory. */
function countValues(bytes: Buffer): number {
  let count = 0
  for (let at = 0; at < bytes.length && count <= MAX_ROW_VALUES; at++) {
    const byte = bytes[at]
    if (byte === COMMA) count++
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) count += GROUP_VALUES
    else if (byte === QUOTE) at = closingQuote(bytes, at)
  }
  return count
}

export function parseJson(text: string): Json {
  return new Parser(text).whole()
}

/** Undefined for a blank line. Files that were joined have a byte order mark at the start of each. */
export function parseRow(bytes: Buffer): JsonObject | undefined {
  if (!isUtf8(bytes))
    throw new BadRow('is not UTF-8. Save the file as UTF-8, or set the encoding option.', 'INVALID_UTF8')
  if (bytes.length * GROUP_VALUES > MAX_ROW_VALUES && countValues(bytes) > MAX_ROW_VALUES) throw tooManyValues()
  const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf
  const text = bytes.toString('utf8', hasMark ? 3 : 0)
  if (/^[ \t]*$/.test(text)) return undefined
  const row = parseJson(text)
  if (row instanceof Map) return row
  throw new BadRow('is not an object, as each row must be.')
}
