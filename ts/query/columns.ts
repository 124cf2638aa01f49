// The columns that a question names, and their chunks in a batch.
import { type Field, isPrimitive, type PrimitiveField } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import type { Batch, ColumnChunk } from '../table/chunk.js'
import { memberAt } from '../table/vector.js'

/** A column or a member of a struct, which has one value for each row. */
export interface NamedColumn<Kind extends Field = Field> {
  /** Under the name that it was asked for by. */
  field: Kind
  /** The position of its top-level field, and then the positions and names of the members that lead to it. */
  place: { position: number; steps: number[]; names: string[] }
  chunkIn(batch: Batch): ColumnChunk
}

export const unfit = (reason: string, column: string): ParquetError =>
  new ParquetError('INVALID_ARGUMENT', reason, { column })

function pathTo(name: string, fields: Field[]): number[] | undefined {
  const own = fields.findIndex(field => field.name === name)
  if (own >= 0) return [own]
  for (const [index, field] of fields.entries()) {
    if (field.type !== 'struct' || field.annotation === 'variant' || !name.startsWith(`${field.name}.`)) continue
    const rest = pathTo(name.slice(field.name.length + 1), field.fields)
    if (rest) return [index, ...rest]
  }
  return undefined
}

/** `fields` are those of the batches. A member is null wherever a struct around it is. */
export function namedColumn(fields: Field[], name: string): NamedColumn {
  const [position, ...steps] = pathTo(name, fields) ?? []
  if (position === undefined)
    throw unfit('This lies in a list, a map or a Variant, so it is not one value for each row.', name)
  let field = fields[position]
  let { nullable } = field
  const names: string[] = []
  for (const step of steps) {
    field = (field as Field & { type: 'struct' }).fields[step]
    nullable ||= field.nullable
    names.push(field.name)
  }
  return {
    field: { ...field, name, nullable },
    place: { position, steps, names },
    chunkIn: ({ columns }) => memberAt(columns[position], steps),
  }
}

const UNORDERED = ['interval', 'geometry', 'geography']

/** The same for a column whose values are compared. `use` starts the message. */
export function comparedColumn(fields: Field[], name: string, use: string): NamedColumn<PrimitiveField> {
  const { field, ...column } = namedColumn(fields, name)
  if (!isPrimitive(field) || UNORDERED.includes(field.type))
    throw unfit(`${use} needs values that can be compared, and this column is of type ${field.type}.`, name)
  // Values are spelt out, so they no longer list the categories.
  const { categorical: _, fieldId: __, ...plain } = field
  return { ...column, field: plain }
}
