// The tables that the matrix writes for a type, and what a reader should give for them.
import { defineSchema, t } from '../../ts/index.ts'
import { notate } from '../support/notation.js'
import { Random, times } from '../support/random.js'
import { point } from './matrix-cases.js'

const REQUIRED_ROWS = 2000
/** Three pages, at the default of 20,000 rows in each. */
const NULLABLE_ROWS = 41_000
/** Most rows are null, which keeps the test quick. Values come in runs, and a run crosses each end of a page. */
const holdsValue = row => (row + 100) % 4000 < 200 && row % 7 !== 5

/** One column has values that differ, for plain pages, and one has values that repeat, for a dictionary. */
export function tableOf({ type, edges, fresh }, isNullable) {
  const random = new Random(1)
  const column = next => {
    let count = 0
    const value = () => (count < edges.length ? edges[count++] : next())
    return isNullable ? times(NULLABLE_ROWS, row => (holdsValue(row) ? value() : null)) : times(REQUIRED_ROWS, value)
  }
  const field = isNullable ? t.optional(type) : type
  return {
    data: { varied: column(() => fresh(random)), repeated: column(() => random.pick(edges)) },
    schema: defineSchema({ varied: field, repeated: field }),
  }
}

function withEmptyForNull(value, type) {
  if (type.type === 'list') return (value ?? []).map(item => withEmptyForNull(item, type.element))
  if (type.type === 'map')
    return new Map([...(value ?? [])].map(([key, item]) => [key, withEmptyForNull(item, type.value)]))
  if (type.type === 'struct')
    return Object.fromEntries(
      type.fields.map(field => [field.name, withEmptyForNull(value?.[field.name] ?? null, field)]),
    )
  return type.type.startsWith('geo') ? (value ?? point(0, 0)) : value
}

const eachValue = change => (columns, type) =>
  columns.map(([name, values]) => [name, values.map(value => change(value, type))])

/** For each cell of the docs' table that says the values are read: from the written columns to those that come back. */
export const READINGS = {
  yes: columns => columns,
  'yes¹': eachValue(withEmptyForNull),
  'yes²': eachValue(value => value ?? Number.NaN),
  'yes³': (columns, { fields }) =>
    columns.flatMap(([name, values]) =>
      fields.map(field => [`${name}.${field.name}`, values.map(value => value?.[field.name] ?? null)]),
    ),
}

/** In the shape of judge.py's answers. */
export function expectedOf({ type, asRead = value => value }, data, reading) {
  const spell = eachValue(value => (value === null ? null : notate(asRead(value))))
  return spell(reading(Object.entries(data), type))
}
