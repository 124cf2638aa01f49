// From bytes to rows of cells.
import { isAscii } from 'node:buffer'
import Papa from 'papaparse'
import { ParquetError } from '../../support/errors.js'

/** Without a bound, one stray quote would draw the rest of the file into memory. */
const MAX_ROW_LENGTH = 2 ** 26

export interface Block {
  rows: string[][]
  /** Where `rows[0]` starts, counted from 1. */
  firstLine: number
}

function countLineEnds(text: string, end = text.length): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++
  return count
}

export const lineOf = ({ rows, firstLine }: Block, index: number): number =>
  rows.slice(0, index).reduce((line, row) => line + 1 + countLineEnds(row.join('')), firstLine)

export const isEmptyRow = (row: string[]): boolean => row.every(cell => cell.trim() === '')

const MARKED_ENCODINGS: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' }

export async function* decode(blocks: AsyncIterable<Uint8Array>, encoding: string | undefined): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  try {
    for await (const bytes of blocks) {
      decoder ??= new TextDecoder(encoding ?? MARKED_ENCODINGS[`${bytes[0]},${bytes[1]}`], { fatal: true })
      if (decoder.encoding === 'utf-8' && isAscii(bytes)) {
        // A plain copy is faster to make and to parse. The decoder sees one byte, to notice a character left unfinished.
        decoder.decode(bytes.subarray(0, 1), { stream: true })
        yield Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1')
      } else yield decoder.decode(bytes, { stream: true })
    }
    yield decoder?.decode() ?? ''
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error
    const reason = `The text is not ${decoder?.encoding.toUpperCase()}. Name its encoding, such as windows-1252, with the encoding option.`
    throw new ParquetError('INVALID_UTF8', reason)
  }
}

/** The parser knows one kind of line end, and a file may mix three. Those within quotes are data. */
function withLineFeeds(text: string, delimiter: string): string {
  if (!text.includes('\r')) return text
  if (!text.includes('"')) return text.replace(/\r\n?/g, '\n')
  const code = delimiter.charCodeAt(0).toString(16).padStart(4, '0')
  const quotedOrReturn = new RegExp(`(?<![^\\u${code}\\r\\n])("[^"]*(?:""[^"]*)*"?)|\\r\\n?`, 'g')
  return text.replace(quotedOrReturn, (_, quoted) => quoted ?? '\n')
}

interface Parsed {
  rows: string[][]
  lineCount: number
  /** A row that has yet to end. */
  rest: string
  /** The first row whose quotes do not pair up. */
  badRow: number | undefined
}

export function parseText(given: string, delimiter: string, isLast: boolean): Parsed {
  // A line feed may follow.
  const held = !isLast && given.endsWith('\r') ? '\r' : ''
  const text = withLineFeeds(held ? given.slice(0, -1) : given, delimiter)
  const parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false })
  const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(text, 0, !isLast)
  if (isLast && errors.length === 0 && text.endsWith('\n')) data.pop()
  return {
    rows: data,
    lineCount: countLineEnds(text, meta.cursor),
    rest: text.slice(meta.cursor) + held,
    badRow: errors.find(({ row = 0 }) => row < data.length)?.row,
  }
}

const badQuotes = (line: number): ParquetError =>
  new ParquetError(
    'INVALID_VALUE',
    `The quotes of the row on line ${line} do not pair up. Within quotes, write a quote twice.`,
  )

export async function* readBlocks(texts: AsyncIterable<string>, delimiter: string): AsyncGenerator<Block> {
  let [pending, firstLine, triedLength] = ['', 1, 0]
  const take = (isLast: boolean): Block => {
    const { rows, lineCount, rest, badRow } = parseText(pending, delimiter, isLast)
    const block = { rows, firstLine }
    if (badRow !== undefined) throw badQuotes(lineOf(block, badRow))
    firstLine += lineCount
    pending = rest
    triedLength = rest.length
    return block
  }
  for await (const text of texts) {
    pending += text
    // A long row is tried again only when it has doubled, which keeps the time linear.
    if (pending.length >= 2 * triedLength) yield take(false)
    if (triedLength > MAX_ROW_LENGTH)
      throw new ParquetError(
        'LIMIT_EXCEEDED',
        `The row on line ${firstLine} passes 64 MiB. Look for a quote that is never closed.`,
      )
  }
  yield take(true)
}
