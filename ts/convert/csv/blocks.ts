// From the bytes of the input to parsed blocks of whole rows, several of which are parsed at a time.
import { isUtf8 } from 'node:buffer'
import { ParquetError, quote } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { type Dialect, type Layout, type Parsed, type Parser, Problem, type Reading } from './contract.js'
import { asBuffer, lastRowEnd } from './rows.js'

/** Without a bound, one stray quote would draw the rest of the file into memory. */
export const MAX_ROW_BYTES = 2 ** 26
/** The first block is small, because nothing is known of its types and so every cell is listed. */
const FIRST_BLOCK_BYTES = 2 ** 12
const BLOCK_BYTES = 2 ** 20
/** Each column of a block costs some objects, so wide rows come in larger blocks. */
const BYTES_PER_COLUMN = 512
/** The thread that takes the blocks keeps up with no more. */
const MAX_JOBS = 12

export type Parts = AsyncIterable<Uint8Array> | Iterable<Uint8Array>

const MARKED_ENCODINGS: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' }

const notIn = (encoding: string): ParquetError =>
  new ParquetError(
    'INVALID_UTF8',
    `The text is not ${encoding.toUpperCase()}. Name its encoding, such as windows-1252, with the encoding option.`,
  )

export function checkUtf8(bytes: Uint8Array): void {
  if (!isUtf8(bytes)) throw notIn('utf-8')
}

/** Text that is UTF-8 already is passed on unchecked. */
export async function* asUtf8(parts: Parts, encoding: string | undefined): AsyncGenerator<Uint8Array> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  try {
    for await (const bytes of parts) {
      decoder ??= new TextDecoder(encoding ?? MARKED_ENCODINGS[`${bytes[0]},${bytes[1]}`], { fatal: true })
      yield decoder.encoding === 'utf-8' ? bytes : Buffer.from(decoder.decode(bytes, { stream: true }))
    }
    yield Buffer.from(decoder?.decode() ?? '')
  } catch (error) {
    const isMisspelt = (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
    throw decoder && isMisspelt ? notIn(decoder.encoding) : error
  }
}

/** Each block is the parser's memory. Undefined stands for a row that is too long, and comes last. */
async function* cut(
  parts: Parts,
  { dataStart, dialect, names }: Layout,
  parser: Parser,
): AsyncGenerator<Uint8Array | undefined> {
  const usualSize = Math.max(BLOCK_BYTES, names.length * BYTES_PER_COLUMN)
  let [toSkip, size, filled] = [dataStart, FIRST_BLOCK_BYTES, 0]
  let block = parser.allocate(size)
  try {
    for await (const part of parts) {
      for (let at = Math.min(toSkip, part.length); at < part.length; ) {
        const piece = part.subarray(at, at + size - filled)
        block.set(piece, filled)
        at += piece.length
        filled += piece.length
        if (filled < size) break
        const [full, end] = [block, lastRowEnd(block, dialect)]
        filled -= end
        if (filled > MAX_ROW_BYTES) return yield undefined
        size = Math.min(Math.max(end > 0 ? usualSize : 0, 2 * filled), MAX_ROW_BYTES + 2)
        block = parser.allocate(size)
        block.set(full.subarray(end))
        if (end > 0) yield full.subarray(0, end)
        else parser.release(full)
      }
      toSkip -= Math.min(toSkip, part.length)
    }
  } catch (error) {
    parser.release(block)
    throw error
  }
  yield block.subarray(0, filled)
}

export interface Block extends Parsed {
  /** Of use only until the next block is asked for. */
  text: Buffer
  /** Counted from 1. */
  firstLine: number
}

export const badQuotes = (line: number): ParquetError =>
  new ParquetError(
    'INVALID_VALUE',
    `The quotes of the row on line ${line} do not pair up. Within quotes, write a quote twice.`,
  )

function problemOn(line: number, { problem, problemCellCount: count }: Parsed, width: number, dialect: Dialect): Error {
  if (problem === Problem.PADDING)
    return new ParquetError(
      'LIMIT_EXCEEDED',
      `The empty rows up to line ${line} would take millions of nulls. Leave out the keepEmptyRows option.`,
    )
  if (problem === Problem.QUOTES) return badQuotes(line)
  const reason = `The row on line ${line} has ${count} ${count === 1 ? 'cell' : 'cells'} where ${width} are expected, divided at ${quote(asBuffer(dialect.delimiter).toString())}. Mend the row, or set the delimiter option or the skipRows option.`
  return new ParquetError('INVALID_VALUE', reason)
}

export const rowTooLong = (line: number): ParquetError =>
  new ParquetError('LIMIT_EXCEEDED', `The row on line ${line} passes 64 MiB. Look for a quote that is never closed.`)

/** `readings` is asked as each job starts. */
export async function* readBlocks(
  parts: Parts,
  layout: Layout,
  parser: Parser,
  readings: () => Reading[],
): AsyncGenerator<Block> {
  const jobs: { text: Uint8Array; parsing: Promise<Parsed> }[] = []
  let firstLine = layout.dataLine
  async function* takeDownTo(jobCount: number): AsyncGenerator<Block> {
    for (const { text, parsing } of jobs.splice(0, jobs.length - jobCount)) {
      checkUtf8(text)
      const parsed = await parsing
      if (parsed.problem) throw problemOn(firstLine + parsed.lineCount, parsed, layout.names.length, layout.dialect)
      yield { ...parsed, text: asBuffer(text), firstLine }
      firstLine += parsed.lineCount
      parser.release(text)
    }
  }
  for await (const text of cut(parts, layout, parser)) {
    if (!text) {
      yield* takeDownTo(0)
      throw rowTooLong(firstLine)
    }
    const parsing = parser.parse(text, layout.dialect, readings())
    parsing.catch(ignore)
    jobs.push({ text, parsing })
    const isFirst = firstLine === layout.dataLine
    const share = Math.floor((MAX_JOBS * BLOCK_BYTES) / text.length)
    yield* takeDownTo(isFirst ? 0 : Math.min(2 * parser.threads, MAX_JOBS, share))
  }
  yield* takeDownTo(0)
}
