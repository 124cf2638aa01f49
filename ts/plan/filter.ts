// From the `filter` option to a condition, checked against the schema.
import { childrenOf, type Field, groupAnnotationOf, primitivesOf } from '../format/fields.js'
import { ParquetError, quote } from '../support/errors.js'
import { suggest } from '../support/suggest.js'
import type { ValueOptions } from '../table/scalars.js'
import { CONNECTIVES, ColumnCompiler, compileTerms } from './column-compiler.js'
import { allTestsOf, type Condition } from './condition.js'
import { NO_KEYS } from './key-set.js'
import { ColumnFinder, type Columns } from './projection.js'

export type { Comparisons, Filter, Operand } from './filter-types.js'

/** The keys of a map and the members of a Variant are not in the schema. */
const hasFreeNames = (field: Field): boolean =>
  field.type === 'map' || groupAnnotationOf(field) === 'variant' || childrenOf(field).some(hasFreeNames)

export function compileFilter(filter: unknown, columns: Columns, options: ValueOptions): Condition {
  const finder = new ColumnFinder(columns)
  const withFreeNames = columns.schema.fields.filter(hasFreeNames)

  const compileIn = (field: Field, name: string, value: unknown, depth: number): Condition | undefined => {
    const place = {
      name: field.name,
      path: [field.name],
      field,
      leaf: columns.leafOf(primitivesOf(field)[0]),
      level: +field.nullable,
    }
    const compiler = new ColumnCompiler(
      { kind: 'test', ...place, keys: NO_KEYS, matchesNull: false, matchesNaN: false },
      columns,
      options,
    )
    return name === field.name
      ? compiler.compile(value, depth)
      : compiler.compileAt(name.slice(field.name.length + 1), value, depth)
  }

  return compileTerms(filter, 0, (name, value, depth) => {
    if (name.startsWith('$') && !columns.leaves.some(leaf => leaf.path[0] === name.split('.')[0]))
      throw new ParquetError(
        'INVALID_ARGUMENT',
        `There is no operator ${quote(name)} for joining filters. ${suggest(name, CONNECTIVES)}`,
      )
    // A top-level name with a dot wins over a path.
    const owner = withFreeNames.find(field => name.startsWith(`${field.name}.`))
    const inOwner =
      owner && !columns.schema.fields.some(field => field.name === name) && compileIn(owner, name, value, depth)
    const condition = inOwner || compileIn(finder.find(name).root, name, value, depth)
    if (condition) return condition
    throw new ParquetError(
      'INVALID_ARGUMENT',
      'A path reaches into structs and maps, but not into lists. Use $some on the list.',
      {
        column: name,
      },
    )
  })
}

/** Checks and hashes the operands of long lists, in turns with other work. */
export async function loadLists(condition: Condition): Promise<Condition> {
  for (const { among } of allTestsOf(condition)) if (among) await among.load()
  return condition
}
