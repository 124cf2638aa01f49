import { isDeepStrictEqual } from 'node:util'
import { type Field, type FieldDescription, Table } from '../../index.js'
import { emptyStats } from '../../read/file/stats.js'
import { ParquetError, quote } from '../../support/errors.js'
import { Misfit } from '../../table/misfit.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Input, ReadContext, Rows } from '../format.js'
import type { ConvertOptions } from '../options.js'
import { overridesFor } from '../overrides.js'
import { asciiChunk, buildChunk, numberChunk } from './chunks.js'
import { ColumnGuess } from './infer.js'
import { findLayout, type Layout } from './layout.js'
import { type Block, decode, isEmptyRow, lineOf, readBlocks } from './records.js'

/** In characters: what the layout and the first guess at the types are taken from. */
const SAMPLE_LENGTH = 2 ** 20

/** Rows of data, each with a cell for every column. */
interface Data {
  rows: string[][]
  lineOfRow(index: number): number
}

const AMBIGUITIES: [RegExp, string][] = [
  [/^\s*-?[\d.]+,\d+\s*$/, 'may have a decimal comma. If so, set the decimalMark option to a comma'],
  [/^\s*-?\d{1,3}(,\d{3})+\.\d+\s*$/, 'has marks between its thousands'],
  [/^\s*\d\d?[./-]\d\d?[./-]\d{2,4}\b/, 'does not say which is the day and which the month'],
]

class CsvReader {
  readonly #layout: Layout
  readonly #options: ConvertOptions
  readonly #guesses: ColumnGuess[]
  readonly #overrides: (FieldDescription | undefined)[]
  #emptyRows = 0

  constructor(layout: Layout, { options, schema }: ReadContext) {
    this.#layout = layout
    this.#options = options
    // Semicolons are the custom where a point groups thousands.
    const decimalMark = options.decimalMark ?? (layout.delimiter === ';' ? undefined : '.')
    this.#guesses = layout.names.map(() => new ColumnGuess(decimalMark))
    this.#overrides = overridesFor(layout.names, schema)
  }

  async *data(texts: AsyncIterable<string>): AsyncGenerator<Data> {
    let toSkip = this.#layout.leadingRows
    this.#emptyRows = 0
    for await (const block of readBlocks(texts, this.#layout.delimiter)) {
      const rows = block.rows.filter((_, index) => index >= toSkip && this.#tidy(block, index))
      toSkip -= block.rows.length
      if (rows.length > 0) yield { rows, lineOfRow: index => lineOf(block, block.rows.indexOf(rows[index])) }
    }
  }

  observe(rows: string[][]): void {
    for (const [column, guess] of this.#guesses.entries()) if (!this.#overrides[column]) guess.add(rows, column)
  }

  /** By column. One with neither a name nor a value, as a delimiter at the end of each line makes, has none. */
  describe(): (FieldDescription | undefined)[] {
    const { names, isUnnamed } = this.#layout
    return this.#guesses.map(
      (guess, column) =>
        this.#overrides[column] ??
        (guess.isEmpty && isUnnamed[column] ? undefined : { name: names[column], nullable: true, ...guess.type }),
    )
  }

  /** `columns` has the position of each field. */
  toTable({ rows, lineOfRow }: Data, fields: Field[], columns: number[]): Table {
    const hasDecimalComma = this.#options.decimalMark === ','
    const chunks = fields.map((field, index) => {
      const column = columns[index]
      if (!this.#overrides[column] && (field.type === 'int64' || (field.type === 'double' && !hasDecimalComma)))
        return [numberChunk(rows, column, field.type === 'int64')]
      const ascii = !this.#overrides[column] && field.type === 'string' && asciiChunk(rows, column)
      if (ascii) return [ascii]
      const onMisfit = (error: unknown, row: number): never => {
        if (!(error instanceof Misfit)) throw error
        throw new ParquetError('INVALID_VALUE', `On line ${lineOfRow(row)}: ${error.message}`, { column: field.name })
      }
      return [buildChunk(rows, column, field, hasDecimalComma, onMisfit)]
    })
    return new Table(fields, chunks, rows.length, {}, emptyStats())
  }

  *notes(): Generator<string> {
    if (this.#emptyRows > 0)
      yield `Empty rows left out: ${this.#emptyRows}. To keep them, set the keepEmptyRows option.`
    for (const [column, { firstText, wasTyped, mayHaveThousands }] of this.#guesses.entries()) {
      const start = `The column ${quote(this.#layout.names[column])} stays text:`
      const [, doubt] = AMBIGUITIES.find(([pattern]) => pattern.test(firstText ?? '')) ?? []
      if (firstText && doubt) yield `${start} ${quote(firstText)} ${doubt}.`
      else if (firstText && wasTyped)
        yield `${start} ${quote(firstText)} is unlike the cells above it. If it means no value, name it in the nullValues option.`
      else if (!firstText && mayHaveThousands)
        yield `${start} its points may group thousands. If they do not, set the decimalMark option to a point.`
    }
  }

  /** Gives a row its right number of cells, and returns whether to keep it. */
  #tidy(block: Block, index: number): boolean {
    const row = block.rows[index]
    const { names, delimiter } = this.#layout
    const { keepEmptyRows, nullValues } = this.#options
    if (row[0].trim() === '' && isEmptyRow(row)) {
      if (!keepEmptyRows) {
        this.#emptyRows++
        return false
      }
      while (row.length < names.length) row.push('')
    }
    if (row.length !== names.length && (row.length < names.length || !isEmptyRow(row.slice(names.length)))) {
      const reason = `The row on line ${lineOf(block, index)} has ${row.length} ${row.length === 1 ? 'cell' : 'cells'} where ${names.length} are expected, divided at ${quote(delimiter)}. Mend the row, or set the delimiter option or the skipRows option.`
      throw new ParquetError('INVALID_VALUE', reason)
    }
    if (nullValues) for (const [column, cell] of row.entries()) if (nullValues.includes(cell)) row[column] = ''
    return true
  }
}

export async function readCsv(input: Input, context: ReadContext): Promise<Rows> {
  const { options, startOver } = context
  const open = (): AsyncGenerator<string> => decode(input.open(), options.encoding)
  const texts = open()
  const start: string[] = []
  let isWhole = false
  for (let length = 0; length < SAMPLE_LENGTH && !isWhole; ) {
    const { value = '', done = false } = await texts.next()
    start.push(value)
    length += value.length
    isWhole = done
  }
  async function* fromStart(): AsyncGenerator<string> {
    yield* start
    yield* texts
  }
  const layout = findLayout(start.join(''), isWhole, options)
  const reader = new CsvReader(layout, context)
  const isGuess = startOver !== undefined && !isWhole
  const firstPass = reader.data(fromStart())
  const seen: Data[] = []
  while (!isGuess || seen.length < start.length) {
    const { value, done } = await firstPass.next()
    if (done) break
    reader.observe(value.rows)
    if (isGuess) seen.push(value)
  }
  const described = reader.describe()
  const columns = described.flatMap((field, column) => (field ? [column] : []))
  const fields = resolveFields(columns.map(column => described[column]))
  const { notes } = layout
  async function* batches(): AsyncGenerator<Table> {
    for (const data of seen.splice(0)) yield reader.toTable(data, fields, columns)
    for await (const data of isGuess ? firstPass : reader.data(open())) {
      if (isGuess) {
        reader.observe(data.rows)
        if (!isDeepStrictEqual(reader.describe(), described)) startOver()
      }
      yield reader.toTable(data, fields, columns)
    }
    notes.push(...reader.notes())
  }
  return { schema: { fields }, batches: batches(), notes }
}
