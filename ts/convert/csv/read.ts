import { childrenOf } from '../../format/fields.js'
import { type Field, type FieldDescription, Table } from '../../index.js'
import { emptyStats } from '../../read/file/stats.js'
import { quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { sum } from '../../support/sum.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Input, ReadContext, Rows } from '../format.js'
import { loadTextKernels } from '../text-kernels.js'
import { asUtf8, type Block, type Parts, readBlocks } from './blocks.js'
import { ChunkMaker, hasSpelling, listedTexts } from './chunks.js'
import { referenceParser } from './columns.js'
import { Kind, type Layout, type Parser, type Reading } from './contract.js'
import { type Candidate, ColumnGuess } from './infer.js'
import { findLayout, takeSample } from './layout.js'
import { nativeParser } from './native.js'
import { noteOnText, noteOnValues } from './notes.js'
import { lastRowEnd } from './rows.js'
import { type Spelling, spellingsOf } from './spelling.js'

/** A file of thousands of columns would otherwise have as many notes. */
const MAX_COLUMN_NOTES = 100
const UNIT_DIGITS: Record<string, number> = { ms: 3, us: 6, ns: 9 }
const KINDS: Record<string, number> = {
  string: Kind.TEXT,
  boolean: Kind.BOOLEAN,
  int32: Kind.INT32,
  date: Kind.DATE,
  int64: Kind.INT64,
  double: Kind.DOUBLE,
  timestamp: Kind.TIMESTAMP,
}

/** What the cells so far make of a column. */
interface Plan {
  /** Undefined for a column with neither a name nor a value, as a delimiter at the end of each line makes. */
  field: FieldDescription | undefined
  /** Undefined if the cells have two readings. */
  chosen: Candidate | undefined
}

const isSamePlan = (a: Plan, b: Plan): boolean =>
  a.chosen?.spelling === b.chosen?.spelling &&
  (a.field === b.field || JSON.stringify(a.field) === JSON.stringify(b.field))

class CsvReader {
  readonly #layout: Layout
  readonly #parser: Parser
  readonly #context: ReadContext
  readonly #spellings: Spelling[]
  readonly #given: (Field | undefined)[]
  /** A column whose given type has one spelling needs none. */
  readonly #guesses: (ColumnGuess | undefined)[]
  #plans: Plan[]

  constructor(layout: Layout, parser: Parser, context: ReadContext) {
    this.#layout = layout
    this.#parser = parser
    this.#context = context
    this.#spellings = spellingsOf(context.options)
    const byName = new Map(context.schema?.fields.map(field => [field.name, resolveFields([field])[0]]))
    this.#given = layout.names.map(name => byName.get(name))
    this.#guesses = this.#given.map(field =>
      !field || hasSpelling(field) ? new ColumnGuess(this.#spellings, !!field) : undefined,
    )
    this.#plans = this.#plan()
  }

  /** Whether some column has two readings, which a later cell may yet settle. */
  get isInDoubt(): boolean {
    return this.#guesses.some((guess, column) => guess?.disputed && !guess.odd && !this.#plans[column].chosen)
  }

  async observe(parts: Parts): Promise<void> {
    const readings = (): Reading[] =>
      this.#guesses.map((guess, column) => (!guess || guess.odd ? [Kind.SKIP, 0] : this.#readingOf(column, true)))
    for await (const block of readBlocks(parts, this.#layout, this.#parser, readings)) this.#observeBlock(block)
  }

  /** With `startOver`, the types are still a guess. */
  async rows(open: () => Parts, startOver?: () => never): Promise<Rows> {
    const plans = this.#plans
    const { names, notes } = this.#layout
    const columns = plans.flatMap(({ field }, column) => (field ? [column] : []))
    const absent = this.#absentFields()
    const fields = resolveFields([...columns.map(column => plans[column].field), ...absent])
    const makers = await Promise.all(fields.map((field, index) => this.#makerOf(field, plans[columns[index]]?.chosen)))
    const readings = (): Reading[] => names.map((_, column) => this.#readingOf(column, !!startOver))
    const blocks = readBlocks(open(), this.#layout, this.#parser, readings)
    const holds = (block: Block): boolean => {
      this.#observeBlock(block)
      return this.#plans.every((plan, column) => isSamePlan(plan, plans[column]))
    }
    const columnNotes = (): string[] => this.#columnNotes()
    async function* batches(unguardedNames: number): AsyncGenerator<Table> {
      let [droppedCount, nullRowCount] = [0, 0]
      for await (const block of blocks) {
        if (startOver && !holds(block)) startOver()
        droppedCount += block.droppedCount
        nullRowCount += block.nullRowCount
        if (block.lines.length === 0) continue
        const chunks = makers.map((maker, index) => [
          maker.make(block, block.columns[columns[index]] ?? { listed: new Uint32Array() }),
        ])
        yield new Table(fields, chunks, block.lines.length, {}, emptyStats())
      }
      const unguarded = unguardedNames + sum(makers, maker => maker.unguardedCount)
      if (droppedCount) notes.push(`Empty rows left out: ${droppedCount}. To keep them, set the keepEmptyRows option.`)
      if (nullRowCount)
        notes.push(
          `Empty rows read as rows of nulls: ${nullRowCount}. If they are only gaps in a spreadsheet, set the keepEmptyRows option to false.`,
        )
      if (unguarded)
        notes.push(
          `Cells that lost the apostrophe that guards a formula: ${unguarded}. To keep it, set the raw option.`,
        )
      notes.push(...columnNotes())
    }
    return {
      schema: { fields },
      absent: absent.map(({ name }) => name),
      batches: batches(this.#layout.unguardedCount),
      notes,
      hasDecimalComma: this.#hasDecimalComma,
    }
  }

  #observeBlock(block: Block): void {
    for (const [column, guess] of this.#guesses.entries()) {
      const { listed } = block.columns[column]
      guess?.add(
        listed.length / 3,
        listedTexts(block, listed, true),
        index => block.firstLine + block.lines[listed[3 * index]],
      )
    }
    this.#plans = this.#plan()
  }

  get #hasDecimalComma(): boolean {
    return this.#guesses.some(
      guess =>
        guess?.candidates[0].spelling === this.#spellings[1] &&
        !guess.odd &&
        /^[^:]*,\d+$/.test(guess.candidates[0].example?.text ?? ''),
    )
  }

  #plan(): Plan[] {
    const { names, isUnnamed, delimiter } = this.#layout
    const hasDecimalComma = this.#context.hasDecimalComma || this.#hasDecimalComma
    return this.#guesses.map((guess, column) => {
      // Semicolons are the custom where a point groups thousands. We write them too, so given types must come back.
      const chosen = guess?.choose(hasDecimalComma || (delimiter === ';' && !this.#given[column]))
      if (this.#given[column] || !guess) return { field: this.#given[column], chosen }
      const type = guess.typeIn(chosen)
      const field = { name: names[column], nullable: true, ...(type ?? { type: 'string' as const }) }
      return { field: guess.isEmpty && isUnnamed[column] ? undefined : field, chosen: type && chosen }
    })
  }

  #readingOf(column: number, isObserved: boolean): Reading {
    const [{ field, chosen }, guess] = [this.#plans[column], this.#guesses[column]]
    const isOpen = guess && !guess.odd && !chosen
    if (!field || (isOpen && (isObserved || this.#given[column]))) return [Kind.LIST, 0]
    const detail = field.type === 'double' ? chosen?.spelling.mark.charCodeAt(0) : UNIT_DIGITS[field.unit as string]
    return [KINDS[field.type] ?? Kind.LIST, detail ?? 0]
  }

  async #makerOf(field: Field, chosen: Candidate | undefined): Promise<ChunkMaker> {
    const hasParts = childrenOf(field).length > 0 || field.type === 'interval'
    const parseJson = hasParts ? (await import('./nested.js')).jsonParser(field) : undefined
    return new ChunkMaker(field, chosen ? [chosen.spelling] : this.#spellings, !!this.#context.options.raw, parseJson)
  }

  /** Those of the schema that the input lacks. They come last, and hold nulls. */
  #absentFields(): FieldDescription[] {
    const { names, notes } = this.#layout
    const known = new Set(names)
    const absent = this.#context.schema?.fields.filter(({ name }) => !known.has(name)) ?? []
    for (const { name } of absent.slice(0, MAX_COLUMN_NOTES))
      notes.push(`The input lacks the schema's column ${quote(name)}, so it is null. ${suggest(name, names)}`.trim())
    return absent.map(field => ({ ...field, nullable: true }))
  }

  #columnNotes(): string[] {
    const notes = this.#guesses.flatMap((guess, column) => {
      const [name, { chosen }] = [this.#layout.names[column], this.#plans[column]]
      return !guess ? [] : chosen ? noteOnValues(name, guess, chosen) : noteOnText(name, guess, this.#spellings)
    })
    const excess = notes.splice(MAX_COLUMN_NOTES).length
    return excess > 0 ? [...notes, `Further notes on columns, not shown: ${excess}.`] : notes
  }
}

export async function readCsv(input: Input, context: ReadContext): Promise<Rows> {
  const { options, startOver } = context
  const open = (): AsyncGenerator<Uint8Array> => asUtf8(input.open({ isLent: true }), options.encoding)
  const rest = open()
  const [kernels, { sample, isWhole }] = await Promise.all([loadTextKernels(options), takeSample(rest, options)])
  const layout = findLayout(sample, isWhole, options)
  const reader = new CsvReader(layout, kernels ? nativeParser(kernels) : referenceParser, context)
  async function* fromStart(): AsyncGenerator<Uint8Array> {
    yield sample
    yield* rest
  }
  if (startOver && !isWhole) {
    const { dataStart, dialect } = layout
    await reader.observe([sample.subarray(0, dataStart + lastRowEnd(sample.subarray(dataStart), dialect))])
    if (!reader.isInDoubt) return reader.rows(fromStart, startOver)
  }
  await reader.observe(fromStart())
  return reader.rows(isWhole ? () => [sample] : open)
}
