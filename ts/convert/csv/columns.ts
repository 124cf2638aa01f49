// The parser in TypeScript. It reads text and short numbers, and lists every other cell.
import { emptyBitmap, setBit } from '../../format/bitmap.js'
import { ignore } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import {
  type Dialect,
  KeptEmptyRows,
  Kind,
  MAX_PADDING,
  type Parsed,
  type ParsedColumn,
  type Parser,
  Problem,
  type Reading,
  type Values,
} from './contract.js'
import { DOUBLE_DIGITS } from './infer.js'
import { asBuffer, QUOTE, RowScanner, SPACE, TAB, unquote } from './rows.js'

const [ZERO, MINUS] = Buffer.from('0-')

/** The listed cells without their quotes. */
export function textOf(text: Uint8Array, listed: Uint32Array, rowCount: number): Values {
  let byteLength = 0
  for (let i = 0; i < listed.length; i += 3) byteLength += listed[i + 2] - listed[i + 1]
  const [bytes, offsets, validity] = [new Uint8Array(byteLength), new Int32Array(rowCount + 1), emptyBitmap(rowCount)]
  for (let row = 0, i = 0, out = 0; row < rowCount; row++) {
    if (listed[i] === row) {
      const quote = text[listed[i + 1]] === QUOTE ? 1 : 0
      for (
        let at = listed[i + 1] + quote, end = listed[i + 2] - quote;
        at < end;
        at += text[at] === QUOTE ? 1 + quote : 1
      )
        bytes[out++] = text[at]
      setBit(validity, row)
      i += 3
    }
    offsets[row + 1] = out
  }
  return { validity, presentCount: listed.length / 3, bytes: bytes.subarray(0, offsets[rowCount]), offsets }
}

/** A few digits and their power of ten are exact, so the division rounds correctly. An integer has no `mark`. */
function shortNumbers(text: Uint8Array, cells: Uint32Array, rowCount: number, mark?: number): ParsedColumn {
  const [doubles, validity] = [new Float64Array(rowCount), emptyBitmap(rowCount)]
  const halves = new Int32Array(doubles.buffer)
  const hasShape = new Uint8Array(256)
  let [listedLength, presentCount] = [0, 0]
  for (let i = 0; i < cells.length; i += 3) {
    const row = cells[i]
    const end = cells[i + 2]
    const sign = text[cells[i + 1]] === MINUS ? -1 : 1
    const start = cells[i + 1] + (sign < 0 ? 1 : 0)
    let at = start
    let digits = 0
    let divisor = 0
    let markAt = end
    for (; at < end && at - start < DOUBLE_DIGITS; at++) {
      if (text[at] >= ZERO && text[at] <= ZERO + 9) {
        digits = 10 * digits + (text[at] - ZERO)
        divisor *= 10
      } else if (text[at] === mark && divisor === 0 && at + 1 < end) {
        divisor = 1
        markAt = at
      } else break
    }
    const wholeCount = markAt - start - (text[start] === ZERO ? 1 : 0)
    if (at === end && (text[start] === ZERO ? wholeCount === 0 : wholeCount > 0) && (sign > 0 || digits > 0)) {
      if (mark) doubles[row] = (sign * digits) / (divisor || 1)
      else {
        halves[2 * row] = sign * digits
        halves[2 * row + 1] = Math.floor((sign * digits) / 2 ** 32)
      }
      setBit(validity, row)
      presentCount++
      const shape = 16 * wholeCount + end - markAt
      if (hasShape[shape]) continue
      hasShape[shape] = 1
    }
    for (let word = 0; word < 3; word++) cells[listedLength++] = cells[i + word]
  }
  const values = { validity, presentCount, bytes: new Uint8Array(doubles.buffer) }
  return { values, listed: cells.subarray(0, listedLength) }
}

function readColumn(text: Uint8Array, cells: Uint32Array, rowCount: number, [kind, mark]: Reading): ParsedColumn {
  if (kind === Kind.TEXT) return { values: textOf(text, cells, rowCount), listed: new Uint32Array() }
  if (kind === Kind.INT64) return shortNumbers(text, cells, rowCount)
  return kind === Kind.DOUBLE ? shortNumbers(text, cells, rowCount, mark) : { listed: cells }
}

function parse(text: Uint8Array, dialect: Dialect, readings: Reading[]): Parsed {
  const { quotesEveryCell, keptEmptyRows } = dialect
  const scanner = new RowScanner(text, dialect)
  const { spans } = scanner
  const width = readings.length
  const isEmptyQuotes = (cell: number): boolean =>
    spans[2 * cell + 1] - spans[2 * cell] === 2 && text[spans[2 * cell]] === QUOTE
  const isBlank = (cell: number): boolean => {
    const quote = text[spans[2 * cell]] === QUOTE ? 1 : 0
    if (quote && !quotesEveryCell) return false
    for (let at = spans[2 * cell] + quote; at < spans[2 * cell + 1] - quote; at++)
      if (text[at] !== SPACE && text[at] !== TAB) return false
    return true
  }
  const areBlank = (count: number): boolean => {
    for (let cell = 0; cell < count; cell++) if (!isBlank(cell)) return false
    return true
  }
  const [buffer, nullValues] = [asBuffer(text), dialect.nullValues.map(value => asBuffer(value).toString())]
  const isNull = (cell: number): boolean =>
    spans[2 * cell] === spans[2 * cell + 1] ||
    (quotesEveryCell && isEmptyQuotes(cell)) ||
    (nullValues.length > 0 &&
      nullValues.includes(unquote(buffer.toString('utf8', spans[2 * cell], spans[2 * cell + 1]))))

  const counts = { problem: Problem.NONE, problemCellCount: 0, lineCount: 0, droppedCount: 0, nullRowCount: 0 }
  const stop = (problem: number, problemCellCount = 0): Parsed => ({
    ...counts,
    problem,
    problemCellCount,
    lines: new Uint32Array(),
    columns: [],
  })
  const lines: number[] = []
  const cells = readings.map((): number[] => [])
  for (let padding = 0; scanner.at < text.length; counts.lineCount = scanner.line) {
    if (!scanner.next(width)) return stop(Problem.QUOTES)
    const count = Math.min(scanner.cellCount, width)
    if (!scanner.hasExtraValue && areBlank(count)) {
      const isSeparators = scanner.cellCount === width && scanner.byteLength === (width - 1) * dialect.delimiter.length
      const isKept = keptEmptyRows >= (isSeparators ? KeptEmptyRows.SEPARATORS : KeptEmptyRows.ALL)
      counts[isKept ? 'nullRowCount' : 'droppedCount']++
      if (!isKept) continue
    } else if (count < dialect.leastCellCount || scanner.hasExtraValue)
      return stop(Problem.CELL_COUNT, scanner.cellCount)
    padding += width - count
    if (padding > MAX_PADDING) return stop(Problem.PADDING)
    for (let cell = 0; cell < count; cell++)
      if (readings[cell][0] !== Kind.SKIP && !isNull(cell))
        cells[cell].push(lines.length, spans[2 * cell], spans[2 * cell + 1])
    lines.push(counts.lineCount)
  }
  const columns = readings.map((reading, column) =>
    readColumn(text, new Uint32Array(cells[column]), lines.length, reading),
  )
  return { ...counts, lines: new Uint32Array(lines), columns }
}

export const referenceParser: Parser = {
  threads: 0,
  allocate: byteLength => new Uint8Array(byteLength),
  release: ignore,
  parse: (text, dialect, readings) => inTurn(() => parse(text, dialect, readings)),
}
