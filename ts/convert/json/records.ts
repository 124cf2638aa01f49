// Cuts a stream into the texts of its rows, and parses each with its numbers left as digits.
import { isUtf8 } from 'node:buffer'
import { parse } from 'lossless-json'
import { type ErrorCode, messageOf, ParquetError } from '../../support/errors.js'

export class JsonNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject
export type JsonObject = { [key: string]: Json }

export const isObject = (value: Json): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof JsonNumber)

export function stringify(value: Json): string {
  if (value instanceof JsonNumber) return value.text
  if (Array.isArray(value)) return `[${value.map(stringify)}]`
  if (!isObject(value)) return JSON.stringify(value)
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${stringify(item)}`)}}`
}

export interface RowText {
  bytes: Buffer
  line: number
}

const [NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('\n "\\,[]{}')
export const BYTE_ORDER_MARK = Buffer.from('\ufeff')

export const atLine = (line: number, reason: string, code: ErrorCode = 'INVALID_VALUE'): ParquetError =>
  new ParquetError(code, `The JSON at line ${line} ${reason}`)

const isBlank = (byte: number): boolean => byte === SPACE || byte === NEWLINE || byte === 9 || byte === 13

export async function* splitLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<RowText[]> {
  let parts: Uint8Array[] = []
  let line = 0
  const endLine = (rows: RowText[]): RowText[] => {
    const whole = Buffer.concat(parts)
    const bytes = whole[0] === BYTE_ORDER_MARK[0] && whole.indexOf(BYTE_ORDER_MARK) === 0 ? whole.subarray(3) : whole
    parts = []
    line++
    if (!bytes.every(isBlank)) rows.push({ bytes, line })
    return rows
  }
  for await (const chunk of chunks) {
    const rows: RowText[] = []
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      parts.push(chunk.subarray(start, end))
      endLine(rows)
      start = end + 1
    }
    parts.push(chunk.subarray(start))
    yield rows
  }
  yield endLine([])
}

/** Finds only where the items of the outer array start and end: the parser judges what is between. */
export async function* splitArray(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<RowText[]> {
  let parts: Uint8Array[] = []
  let [line, itemLine, depth] = [1, 0, 0]
  let [inString, isEscaped, isClosed, needsItem] = [false, false, false, false]
  for await (const chunk of chunks) {
    const rows: RowText[] = []
    let start = 0
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]
      if (byte === NEWLINE) line++
      if (inString) {
        inString = isEscaped || byte !== QUOTE
        isEscaped = !isEscaped && byte === BACKSLASH
      } else if (isBlank(byte)) continue
      else if (isClosed) throw atLine(line, 'goes on after its array has ended.')
      else if (depth === 0) depth = byte === OPEN_LIST ? 1 : 0
      else if (depth === 1 && (byte === COMMA || byte === CLOSE_LIST)) {
        if (itemLine) rows.push({ bytes: Buffer.concat([...parts, chunk.subarray(start, at)]), line: itemLine })
        else if (needsItem || byte === COMMA) throw atLine(line, 'has a comma too many.')
        parts = []
        itemLine = 0
        needsItem = byte === COMMA
        isClosed = !needsItem
      } else {
        if (!itemLine) [itemLine, start] = [line, at]
        if (byte === QUOTE) inString = true
        else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++
        else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && --depth === 0) throw atLine(line, 'has a stray }.')
      }
    }
    if (itemLine) parts.push(chunk.subarray(start))
    yield rows
  }
  if (!isClosed) throw atLine(itemLine || line, 'ends before its array does.', 'TRUNCATED')
}

const keepDigits = (text: string): JsonNumber => new JsonNumber(text)

export function parseRow({ bytes, line }: RowText): JsonObject {
  if (!isUtf8(bytes)) throw atLine(line, 'is not UTF-8. Save the file as UTF-8.', 'INVALID_UTF8')
  let value: Json
  try {
    value = parse(bytes.toString(), null, keepDigits) as Json
  } catch (error) {
    throw atLine(line, `cannot be parsed: ${messageOf(error)}.`)
  }
  if (!isObject(value)) throw atLine(line, 'is not an object, as each row must be.')
  return value
}
