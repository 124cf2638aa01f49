// New files take the dataset's spelling of names, while the options of a write name columns as its rows do.

import { childrenOf, type Field } from '../../format/fields.js'
import type { DatasetWriteOptions } from '../options.js'
import { finderIn, type Named } from '../schema/names.js'

const pathsOf = (fields: Field[], above = ''): Named[] =>
  fields.flatMap(field => [{ name: above + field.name }, ...pathsOf(childrenOf(field), `${above}${field.name}.`)])

/** The options with each column that they name spelt as in `fields`. */
export function inSpellingOf(fields: Field[], options: DatasetWriteOptions): DatasetWriteOptions {
  const find = finderIn(pathsOf(fields), [])
  const spell = (name: string): string => find(name)?.name ?? name
  const spellKeys = <Value>(byColumn: Record<string, Value>): Record<string, Value> =>
    Object.fromEntries(Object.entries(byColumn).map(([name, value]) => [spell(name), value]))
  const { sortBy, bloomFilters, encodings, encryption } = options
  const isByColumn = typeof encodings === 'object' && !Array.isArray(encodings)
  return {
    ...options,
    sortBy: sortBy?.map(key => (typeof key === 'string' ? spell(key) : { ...key, column: spell(key.column) })),
    bloomFilters: bloomFilters?.map(spell),
    encodings: isByColumn ? spellKeys(encodings as Extract<typeof encodings, Record<string, unknown>>) : encodings,
    encryption: encryption?.columns ? { ...encryption, columns: spellKeys(encryption.columns) } : encryption,
  }
}
