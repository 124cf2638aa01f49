import { looksMisspelt } from '../dataset/schema/names.js'
import type { FieldDescription, SchemaDescription } from '../index.js'
import { ParquetError } from '../support/errors.js'
import { suggest } from '../support/suggest.js'
import type { Rows } from './format.js'

function lacking(column: string, names: string[]): ParquetError {
  const reason = `The schema names a column that the input lacks. ${suggest(column, names)}`
  return new ParquetError('UNKNOWN_COLUMN', reason, { column })
}

/** A column that CSV or JSON lacks is null, unless its name looks like a slip for one that the schema leaves out. */
export function refuseMisspelt({ schema, absent = [] }: Rows, given: SchemaDescription | undefined): void {
  const named = new Set(given?.fields.map(({ name }) => name))
  const others = schema.fields.map(({ name }) => name).filter(name => !named.has(name))
  const slip = absent.find(name => looksMisspelt(name, others))
  if (slip !== undefined) throw lacking(slip, others)
}

/** For each of `names`, the field that the user gave, if any. */
export function overridesFor(names: string[], schema?: SchemaDescription): (FieldDescription | undefined)[] {
  const given = new Map(schema?.fields.map(field => [field.name, field]))
  const known = new Set(names)
  for (const column of given.keys()) {
    if (!known.has(column)) throw lacking(column, names)
  }
  return names.map(name => given.get(name))
}

export function withOverrides(fields: readonly FieldDescription[], schema?: SchemaDescription): FieldDescription[] {
  const names = fields.map(({ name }) => name)
  return overridesFor(names, schema).map((given, index) => given ?? fields[index])
}
