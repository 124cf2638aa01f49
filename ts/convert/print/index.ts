// Writes CSV, JSON Lines and JSON arrays.
import { CsvCells } from '../../display/csv.js'
import { jsonKeys } from '../../display/lines.js'
import type { Field, Schema } from '../../format/fields.js'
import type { Table } from '../../table/table.js'
import type { Part, WriteContext } from '../format.js'
import type { Layout } from './rows.js'
import { printRows } from './stream.js'

type Context = Omit<WriteContext, 'readColumns'>
type Writer = (
  schema: Schema,
  tables: AsyncIterable<Table> | Table[],
  context: Context,
) => AsyncGenerator<Part | string>

const csvWriter = (usualDelimiter: string): Writer =>
  async function* ({ fields }, tables, context) {
    const { delimiter = usualDelimiter, raw = false, isTerminal = false } = context
    const csv = new CsvCells({ delimiter, isRaw: raw, isTerminal })
    yield `${csv.header(fields)}\n`
    const prefixes = fields.map((_, index) => (index > 0 ? delimiter : ''))
    yield* printRows(tables, { prefixes, suffix: '\n', csv }, context)
    context.notes.push(...csv.notes())
  }

function objectLayout(fields: Field[], before: string, after: string): Layout {
  const prefixes = jsonKeys(fields).map((key, index) => `${index > 0 ? ',' : `${before}{`}${key}:`)
  return { prefixes, suffix: `${fields.length > 0 ? '' : `${before}{`}}${after}` }
}

const writeJsonLines: Writer = ({ fields }, tables, context) =>
  printRows(tables, objectLayout(fields, '', '\n'), context)

const writeJsonArray: Writer = async function* ({ fields }, tables, context) {
  let isFirst = true
  for await (const part of printRows(tables, objectLayout(fields, ',\n', ''), context)) {
    // The bracket takes the place of the first row's comma.
    if (isFirst) part[0] = '['.charCodeAt(0)
    isFirst = false
    yield part
  }
  yield isFirst ? '[\n]\n' : '\n]\n'
}

export const WRITERS = { csv: csvWriter(','), tsv: csvWriter('\t'), jsonl: writeJsonLines, json: writeJsonArray }
