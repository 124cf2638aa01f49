// Finds the types of JSON rows, from the first blocks or from all, and then makes tables of them.
import { childrenOf, type Field } from '../../format/fields.js'
import { ParquetError, placed, quote } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import type { Table } from '../../table/table.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Format, Input, ReadContext, Rows } from '../format.js'
import { loadTextKernels, type TextKernels } from '../text-kernels.js'
import { type Block, blocksOf } from './blocks.js'
import { addFindings, chunksOf, planColumns, planSurvey } from './kernel.js'
import { type Content, Pass } from './pass.js'
import { RowBuilder, tableOf } from './rows.js'
import { Survey } from './shape.js'

/** What the types are guessed from. An input of no more is read only once. */
const SAMPLE_BYTES = 2 ** 22

function notesOnText(field: Field, path: string): string[] {
  if (field.type === 'json')
    return [`No one type holds every value of ${quote(path)}, or its keys vary too much, so it is kept as JSON text.`]
  return childrenOf(field).flatMap(child => notesOnText(child, field.type === 'list' ? path : `${path}.${child.name}`))
}

class JsonReader {
  readonly #input: Input
  readonly #context: ReadContext
  readonly #kernels: TextKernels | undefined
  readonly #given: Map<string, Field>
  readonly #survey: Survey

  constructor(input: Input, context: ReadContext, kernels: TextKernels | undefined) {
    this.#input = input
    this.#context = context
    this.#kernels = kernels
    const given = context.schema?.fields.length ? resolveFields(context.schema.fields) : []
    this.#given = new Map(given.map(field => [field.name, field]))
    this.#survey = new Survey(given)
  }

  async read(): Promise<Rows> {
    const { startOver, setAside } = this.#context
    const rest = this.#open()
    // A line that is set aside is made blank in its block, so then no block can serve twice.
    const [sample, isWhole] = setAside ? [[], false] : await takeSample(rest)
    const surveying = new Pass({
      kernels: this.#kernels,
      signal: this.#context.signal,
      plan: () => planSurvey(this.#survey),
      take: () => true,
      check: setAside && ignore,
    })
    for await (const { block, content } of surveying.read(chain(sample))) this.#observe(block, content)
    const hasKeys = this.#survey.root.members.size > 0
    // Only the whole input shows that no row has a column of the schema.
    const hasGiven = [...this.#given.keys()].every(name => this.#survey.root.members.has(name))
    if (startOver && !isWhole && hasKeys && hasGiven && !this.#survey.isSparse)
      return this.#rows(chain(sample, rest), sample.length)
    for await (const { block, content } of surveying.read(rest)) {
      this.#observe(block, content)
      this.#kernels?.release(block.bytes)
    }
    this.#survey.limitCells()
    return this.#rows(isWhole ? chain(sample) : this.#open(), Number.POSITIVE_INFINITY)
  }

  #open(): AsyncGenerator<Block> {
    return blocksOf(this.#input.open({ isLent: true }), this.#context.options.encoding, this.#kernels)
  }

  #observe({ bytes }: Block, content: Content<unknown>): void {
    if ('scan' in content) addFindings(this.#survey, content.scan)
    else for (const { row } of content.rows) this.#survey.addRow(row)
    this.#survey.endBlock(bytes.length)
  }

  /** The blocks after the first `surveyedCount` may still prove the types wrong. */
  #rows(blocks: AsyncIterable<Block>, surveyedCount: number): Rows {
    const inferred = this.#survey.root.fields()
    const absent = [...this.#given.values()].filter(({ name }) => !this.#survey.root.members.has(name))
    if (inferred.length + absent.length === 0)
      throw new ParquetError('INVALID_VALUE', 'The JSON has no keys to make columns of. Pass a schema.')
    const fields = resolveFields([...inferred.map(field => this.#given.get(field.name) ?? field), ...absent])
    const notes = fields.flatMap(field => (this.#given.has(field.name) ? [] : notesOnText(field, field.name)))
    if (absent.length > 0)
      notes.push(`Columns of the schema that no row has are null: ${absent.map(({ name }) => quote(name)).join(', ')}.`)
    const batches = this.#tables(fields, blocks, surveyedCount, notes)
    return { schema: { fields }, batches, notes, absent: absent.map(({ name }) => name) }
  }

  async *#tables(
    fields: Field[],
    blocks: AsyncIterable<Block>,
    surveyedCount: number,
    notes: string[],
  ): AsyncGenerator<Table> {
    const { signal, setAside, startOver, options } = this.#context
    // The context's schema may have further columns, which were chosen to suit other files.
    const ofUser = new Set(options.schema?.fields.map(field => field.name))
    const [plan, builder] = [planColumns(fields, ofUser, this.#survey), new RowBuilder(fields, ofUser)]
    const describe = (): string => JSON.stringify(this.#survey.root.fields())
    const guess = describe()
    const pass = new Pass({
      kernels: this.#kernels,
      signal,
      plan: () => plan,
      take: scan => chunksOf(fields, plan, scan),
      check: setAside && (row => builder.check(row)),
    })
    let [blockCount, badCount, firstBad] = [0, 0, '']
    try {
      for await (const { block, content, bad } of pass.read(blocks)) {
        this.#kernels?.release(block.bytes)
        if (++blockCount > surveyedCount) {
          this.#observe(block, content)
          if (describe() !== guess || this.#survey.isSparse) startOver?.()
        }
        for (const { line, bytes, fault } of bad) {
          if (badCount++ === 0) firstBad = `The first, line ${line}, ${fault.message}`
          await setAside?.(this.#input, badCount, bytes)
        }
        if ('rows' in content) yield* builder.tablesOf(content.rows)
        else if (content.taken[0].length > 0) yield tableOf(fields, content.taken)
      }
    } catch (error) {
      throw placed(error, { source: this.#input.name })
    }
    // The reason may quote a value.
    if (badCount > 0) notes.push(`Bad lines set aside: ${badCount}.${options.encryption ? '' : ` ${firstBad}`}`)
  }
}

async function takeSample(blocks: AsyncIterator<Block>): Promise<[sample: Block[], isWhole: boolean]> {
  const sample: Block[] = []
  for (let byteCount = 0; byteCount < SAMPLE_BYTES || sample.length < 2; ) {
    const { value, done } = await blocks.next()
    if (done) return [sample, true]
    sample.push(value)
    byteCount += value.bytes.length
  }
  return [sample, false]
}

async function* chain(first: Block[], rest?: AsyncIterable<Block>): AsyncGenerator<Block> {
  yield* first
  if (rest) yield* rest
}

async function read(input: Input, context: ReadContext): Promise<Rows> {
  try {
    return await new JsonReader(input, context, await loadTextKernels(context.options)).read()
  } catch (error) {
    throw placed(error, { source: input.name })
  }
}

export const jsonl: Pick<Format, 'read'> = { read }
export const jsonArray = jsonl
