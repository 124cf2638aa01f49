import type { FieldDescription, SchemaDescription } from '../index.js'
import { ParquetError } from '../support/errors.js'
import { suggest } from '../support/suggest.js'

/** For each of `names`, the field that the user gave, if any. */
export function overridesFor(names: string[], schema?: SchemaDescription): (FieldDescription | undefined)[] {
  const given = new Map(schema?.fields.map(field => [field.name, field]))
  const known = new Set(names)
  for (const column of given.keys()) {
    if (known.has(column)) continue
    const reason = `The schema names a column that the input lacks. ${suggest(column, names)}`
    throw new ParquetError('UNKNOWN_COLUMN', reason, { column })
  }
  return names.map(name => given.get(name))
}

export function withOverrides(fields: readonly FieldDescription[], schema?: SchemaDescription): FieldDescription[] {
  const names = fields.map(({ name }) => name)
  return overridesFor(names, schema).map((given, index) => given ?? fields[index])
}
