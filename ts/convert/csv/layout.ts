// What the start of a file says of its delimiter, its title and its names.
import { isGuarded, removeGuard } from '../../display/formula-guard.js'
import { ParquetError, quote } from '../../support/errors.js'
import type { ConvertOptions } from '../options.js'
import { badQuotes, checkUtf8, MAX_ROW_BYTES, rowTooLong } from './blocks.js'
import { type Dialect, KeptEmptyRows, type Layout, type Syntax } from './contract.js'
import { asBuffer, CR, glanceAt, LF, QUOTE, RowScanner, SPACE, unquote } from './rows.js'

const DELIMITERS = [',', '\t', ';', '|']
const DECIMAL_COMMA = /^-?\d[\d. ]*,\d+$/
const BYTE_ORDER_MARK = Buffer.from('\ufeff')
/** What the layout and the first guess at the types are taken from. */
const SAMPLE_BYTES = 2 ** 20
const SAMPLE_ROWS = 200
const MAX_COLUMNS = 100_000

/** The first megabyte, or more if that takes in no header and row. */
export async function takeSample(
  parts: AsyncIterator<Uint8Array>,
  { skipRows = 0 }: ConvertOptions,
): Promise<{ sample: Buffer; isWhole: boolean }> {
  const taken: Uint8Array[] = []
  for (
    let length = 0, linesLeft = skipRows + 2;
    length < SAMPLE_BYTES || (linesLeft > 0 && length <= MAX_ROW_BYTES);
  ) {
    const { value, done } = await parts.next()
    if (done) return { sample: Buffer.concat(taken), isWhole: true }
    const [part, lineEnd] = [asBuffer(value), asBuffer(value).includes(LF) ? LF : CR]
    for (let at = part.indexOf(lineEnd); at >= 0 && linesLeft > 0; at = part.indexOf(lineEnd, at + 1)) linesLeft--
    length += part.length
    taken.push(Buffer.from(part))
  }
  return { sample: Buffer.concat(taken), isWhole: false }
}

/** The first rows of a sample, as one delimiter divides them. */
interface Start {
  delimiter: string
  syntax: Syntax
  rows: string[][]
  /** For each row, where each cell starts. */
  starts: number[][]
  /** For each row and the one that follows, its first byte and the line ends before it. */
  places: [byteOffset: number, lineCount: number][]
  hasBadQuotes: boolean
}

function scan(text: Buffer, delimiter: string, skipsSpaces: boolean, rowCount: number): Start {
  const syntax = { delimiter: Buffer.from(delimiter), skipsSpaces }
  const scanner = new RowScanner(text, syntax)
  const start: Start = { delimiter, syntax, rows: [], starts: [], places: [[0, 0]], hasBadQuotes: false }
  while (scanner.at < text.length && start.rows.length < rowCount) {
    if (!scanner.next(MAX_COLUMNS + 1)) return { ...start, hasBadQuotes: true }
    const { spans, cellCount } = scanner
    const starts = Array.from({ length: Math.min(cellCount, MAX_COLUMNS + 1) }, (_, cell) => spans[2 * cell])
    start.rows.push(starts.map((at, cell) => glanceAt(text, at, spans[2 * cell + 1])))
    start.starts.push(starts)
    start.places.push([Math.min(scanner.at, text.length), scanner.line])
  }
  return start
}

/** Spaces belong to the separators if one follows each in the first row of several cells, and most of the others. */
function startOf(text: Buffer, delimiter: string, skipRows: number): Start {
  if (delimiter !== ' ' && text.includes(`${delimiter} `)) {
    const spaced = scan(text, delimiter, true, skipRows + SAMPLE_ROWS)
    const marks = spaced.rows
      .map((row, index) =>
        row.flatMap((cell, at) => (at > 0 && cell ? [text[spaced.starts[index][at] - 1] === SPACE] : [])),
      )
      .filter((row, index) => index >= skipRows && row.length > 0)
    const all = marks.flat()
    if (marks[0]?.every(Boolean) && all.filter(Boolean).length > 0.75 * all.length) return spaced
  }
  return scan(text, delimiter, false, skipRows + SAMPLE_ROWS)
}

const isEmptyRow = (row: string[]): boolean => row.every(cell => cell.trim() === '')

/** The most common number of cells, and the share of the rows that have it. */
function usualWidth(rows: string[][]): { width: number; share: number } {
  const filled = rows.slice(0, SAMPLE_ROWS).filter(row => !isEmptyRow(row))
  const counts = new Map<number, number>()
  for (const { length } of filled) counts.set(length, (counts.get(length) ?? 0) + 1)
  const [[width, count] = [1, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])
  return { width, share: count / (filled.length || 1) }
}

function chooseDelimiter(text: Buffer, skipRows: number): Start {
  const fits = DELIMITERS.filter(delimiter => text.includes(delimiter)).map(delimiter => {
    const start = startOf(text, delimiter, skipRows)
    const rows = start.rows.slice(skipRows)
    // Decimal commas divide every row alike, and so does a header such as `Price, net;Weight, kg`.
    const commas = Number(delimiter !== ',' && rows.some(row => row.some(cell => DECIMAL_COMMA.test(cell))))
    return { start, commas, ...usualWidth(rows) }
  })
  const [best] = fits
    .filter(fit => fit.width > 1)
    .sort((a, b) => b.share - a.share || b.commas - a.commas || b.width - a.width)
  return best?.start ?? startOf(text, ',', skipRows)
}

const isNumber = (cell: string): boolean => /^\s*[+-]?\d[\d.,]*\s*$/.test(cell)

/** A title has one cell, or starts with #, or is narrower than the table and has an empty row below it. */
function findHeader(rows: string[][]): number {
  const first = Math.max(
    rows.findIndex(row => !isEmptyRow(row)),
    0,
  )
  const { width } = usualWidth(rows)
  if (width === 1) return first
  const found = rows.findIndex(row => !isEmptyRow(row.slice(1)) && (row.length === width || !row[0].startsWith('#')))
  if (found < 0) return first
  const full = rows.findIndex(row => row.length === width && !isEmptyRow(row.slice(1)))
  const index = full > found && isEmptyRow(rows[full - 1]) && !rows[full].some(isNumber) ? full : found
  if (index === first || !rows[index].some(isNumber) || isEmptyRow(rows[index - 1])) return index
  // Numbers right below are data, so this is a header, perhaps with names or delimiters missing.
  return rows[index - 1].length === width ? index - 1 : first
}

/** A name keeps the spaces around it only if the schema has them too. */
function uniqueNames(cells: string[], { schema }: ConvertOptions, notes: string[]): string[] {
  const given = new Set(schema?.fields.map(field => field.name))
  const wanted = cells.map((cell, index) => (given.has(cell) ? cell : cell.trim()) || `column_${index + 1}`)
  const taken = new Set(wanted)
  const lastSuffix = new Map<string, number>()
  return wanted.map(name => {
    let suffix = (lastSuffix.get(name) ?? 0) + 1
    while (suffix > 1 && taken.has(`${name}_${suffix}`)) suffix++
    lastSuffix.set(name, suffix)
    if (suffix === 1) return name
    const renamed = `${name}_${suffix}`
    taken.add(renamed)
    notes.push(`A repeat of the name ${quote(name)} became ${quote(renamed)}.`)
    return renamed
  })
}

function dialectOf(text: Buffer, start: Start, headerRow: number, isPlain: boolean, options: ConvertOptions): Dialect {
  const { keepEmptyRows, header = true, nullValues = [] } = options
  const { rows, starts, places } = start
  const cells = rows[headerRow]
  const namedCount = header ? cells.findLastIndex(cell => cell.trim() !== '') + 1 : cells.length
  const { width } = usualWidth(rows.slice(headerRow + 1))
  const isQuoted = (row: string[], index: number): boolean =>
    index < headerRow || isEmptyRow(row) || starts[index].slice(0, namedCount).every(at => text[at] === QUOTE)
  const quotesEveryCell = rows.every(isQuoted)
  // A spreadsheet writes its empty rows as we write rows of nulls, but little else as we do.
  const isOurs =
    isPlain &&
    !quotesEveryCell &&
    !start.syntax.skipsSpaces &&
    namedCount === cells.length &&
    text[places[1][0] - 2] !== CR
  return {
    ...start.syntax,
    quotesEveryCell,
    leastCellCount: width >= namedCount && width < cells.length ? width : cells.length,
    keptEmptyRows: keepEmptyRows
      ? KeptEmptyRows.ALL
      : (keepEmptyRows ?? isOurs)
        ? KeptEmptyRows.SEPARATORS
        : KeptEmptyRows.NONE,
    nullValues: nullValues.map(value => Buffer.from(value)),
  }
}

function wholeCells(row: Buffer, syntax: Syntax): string[] {
  const scanner = new RowScanner(row, syntax)
  scanner.next(MAX_COLUMNS)
  const { spans, cellCount } = scanner
  return Array.from({ length: cellCount }, (_, cell) =>
    unquote(row.toString('utf8', spans[2 * cell], spans[2 * cell + 1])),
  )
}

function noHeader({ places, hasBadQuotes }: Start, isTooLong: boolean): ParquetError {
  const line = places[places.length - 1][1] + 1
  if (hasBadQuotes) return badQuotes(line)
  return isTooLong
    ? rowTooLong(line)
    : new ParquetError('INVALID_VALUE', 'The input has no row to take the columns from.')
}

export function findLayout(sample: Buffer, isWhole: boolean, options: ConvertOptions): Layout {
  const { skipRows, header = true, raw = false } = options
  const markLength = sample.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0
  const text = sample.subarray(
    markLength,
    isWhole ? undefined : sample.lastIndexOf(LF) + 1 || sample.lastIndexOf(CR, -2) + 1,
  )
  checkUtf8(text)
  // Excel reads and writes this line.
  const stated = /^sep=([^"\r\n])[\r\n]/i.exec(text.toString('utf8', 0, 8))?.[1]
  const [known, skipped] = [options.delimiter ?? stated, skipRows ?? (stated ? 1 : 0)]
  const start = known ? startOf(text, known, skipped) : chooseDelimiter(text, skipped)
  const below = start.rows.slice(skipped)
  const first = below.findIndex(row => !isEmptyRow(row))
  if (first < 0) throw noHeader(start, !isWhole && sample.length - text.length > MAX_ROW_BYTES)
  const index = header && skipRows === undefined ? findHeader(below) : first
  const cells = below[index]
  if (cells.length > MAX_COLUMNS)
    throw new ParquetError(
      'LIMIT_EXCEEDED',
      `The first row has more than ${MAX_COLUMNS} cells, which is the most for CSV.`,
    )
  const notes: string[] = []
  if (index > first)
    notes.push(
      `Row ${skipped + index + 1} is the header, and what is above it was taken for a title. If not, set the skipRows option.`,
    )
  if (header && cells.some(isNumber)) notes.push('The header holds numbers. If it is data, pass header: false.')
  if (header && cells.slice(1, -1).some(cell => cell.trim() === ''))
    notes.push('The header lacks some names. If they are in a row below it, set the skipRows option.')
  if (start.syntax.skipsSpaces) notes.push('The spaces after each separator were left out.')
  const names = header ? wholeCells(text.subarray(start.places[skipped + index][0]), start.syntax) : cells.map(() => '')
  const [dataStart, lineCount] = start.places[skipped + index + (header ? 1 : 0)]
  return {
    delimiter: start.delimiter,
    dialect: dialectOf(text, start, skipped + index, header && markLength + skipped + index === 0, options),
    names: uniqueNames(raw ? names : names.map(removeGuard), options, notes),
    isUnnamed: cells.map(cell => header && cell.trim() === ''),
    unguardedCount: raw ? 0 : names.filter(isGuarded).length,
    dataStart: markLength + dataStart,
    dataLine: lineCount + 1,
    notes,
  }
}
