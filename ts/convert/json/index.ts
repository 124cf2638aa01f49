// JSON Lines and JSON arrays. One pass over the rows finds their types, and a second converts them.
import { ParquetError, placed, quote } from '../../support/errors.js'
import { Misfit } from '../../table/misfit.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import type { Format, Input, ReadContext, Rows } from '../format.js'
import { withOverrides } from '../overrides.js'
import { Shape } from './infer.js'
import { atLine, BYTE_ORDER_MARK, parseRow, type RowText, splitArray, splitLines } from './records.js'
import { structConverter } from './values.js'

const MAX_COLUMNS = 10_000

/** Files named .json hold either, so the first character decides. */
async function isArray(input: Input): Promise<boolean> {
  for await (const chunk of input.open()) {
    const first = chunk.find(byte => byte > 32 && !BYTE_ORDER_MARK.includes(byte))
    if (first !== undefined) return String.fromCharCode(first) === '['
  }
  return false
}

async function* mapRows<T>(input: Input, { signal }: ReadContext, map: (row: RowText) => T): AsyncGenerator<T[]> {
  try {
    const split = (await isArray(input)) ? splitArray : splitLines
    for await (const rows of split(input.open())) {
      if (signal?.aborted) throw new ParquetError('ABORTED', 'The conversion was aborted.', { cause: signal.reason })
      if (rows.length > 0) yield rows.map(map)
    }
  } catch (error) {
    throw placed(error, { source: input.name })
  }
}

async function inferFields(input: Input, context: ReadContext): Promise<FieldDescription[]> {
  const shape = new Shape()
  const observe = (row: RowText): void => {
    shape.addMembers(parseRow(row))
    if (shape.members.size > MAX_COLUMNS)
      throw atLine(row.line, `takes the table past ${MAX_COLUMNS} columns.`, 'LIMIT_EXCEEDED')
  }
  for await (const _ of mapRows(input, context, observe));
  return shape.fields()
}

async function read(input: Input, context: ReadContext): Promise<Rows> {
  const inferred = await inferFields(input, context)
  const given = context.schema?.fields ?? []
  const fields = inferred.length > 0 ? withOverrides(inferred, context.schema) : given
  if (fields.length === 0) {
    const reason = 'The JSON has no keys to make columns of. Pass a schema.'
    throw new ParquetError('INVALID_VALUE', reason, { source: input.name })
  }
  const notes = fields
    .filter(field => field.type === 'json' && !given.includes(field))
    .map(({ name }) => `No one type holds every value of ${quote(name)}, so it is kept as JSON text.`)
  const convert = structConverter(fields)
  const batches = mapRows(input, context, row => {
    try {
      return convert(parseRow(row)) as object
    } catch (error) {
      throw error instanceof Misfit ? atLine(row.line, error.message) : error
    }
  })
  return { schema: { fields }, batches, notes }
}

export const jsonl: Pick<Format, 'read'> = { read }
export const jsonArray = jsonl
