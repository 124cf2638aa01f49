// What pandas keeps in a footer: the type of each column, and the index. An index of evenly spaced numbers is only there.
import type { Field } from '../../format/fields.js'
import { type Footer, PANDAS_KEY } from '../../format/footer.js'
import { textOrBytes } from '../../table/stored-value.js'
import { fromJson, type Metadata, type NewColumns } from './keys.js'
import { parsePythonJson } from './python-json.js'

export interface RangeIndex {
  kind: 'range'
  name: string | number | null
  start: number | bigint
  stop: number | bigint
  step: number | bigint
}

interface PandasColumn {
  name: unknown
  /** Old versions have only the name. */
  field_name?: string
  pandas_type: string
  numpy_type: string
  metadata?: { num_categories?: number; ordered?: boolean; timezone?: string } | null
}

/** A level of the index is a range, or the column of this name. */
export type IndexLevel = string | RangeIndex

export interface PandasMetadata {
  index_columns: IndexLevel[]
  columns: PandasColumn[]
}

export const storedNameOf = (column: PandasColumn): string => column.field_name ?? String(column.name)

export const parsePandas = (stored: Metadata[string] | undefined): PandasMetadata | undefined =>
  fromJson(
    stored,
    (pandas: PandasMetadata) =>
      [...pandas.index_columns, ...pandas.columns].every(entry => entry !== null) ? pandas : undefined,
    parsePythonJson,
  )

/** What an index depends on, which files of other formats can tell too. */
export type PandasFile = Pick<Footer, 'storedValue' | 'rowCount' | 'schema'>

export function pandasMetadataOf(footer: PandasFile): PandasMetadata | undefined {
  const stored = footer.storedValue(PANDAS_KEY)
  return parsePandas(stored && textOrBytes(stored))
}

/** pandas gives any frame the unnamed index 0, 1, 2…, which says nothing about a row. */
export const isDefaultIndex = (level: IndexLevel): boolean =>
  typeof level === 'object' && level.name == null && Number(level.start) === 0 && Number(level.step) === 1

export const namesAnIndex = (stored: string | undefined): boolean =>
  !!parsePandas(stored)?.index_columns.some(level => !isDefaultIndex(level))

/** How the new file holds a level that was a range: as a range again, or as the column of that name. */
export interface NewLevel {
  level: number
  range: RangeIndex
  column?: string
}

/** Of a column whose dictionary pages each list all its categories. */
export type CategoryFacts = { count: number; isOrdered: boolean }

export function pandasMetadataFor(
  stored: PandasMetadata,
  { isUnchanged, fields }: NewColumns,
  newLevels: NewLevel[],
  categoriesOf: (column: string) => CategoryFacts | undefined,
): PandasMetadata {
  const written = new Set<unknown>(fields.map(field => field.name))
  const levels: (IndexLevel | undefined)[] = stored.index_columns.map(level => (written.has(level) ? level : undefined))
  for (const { level, range, column } of newLevels)
    levels[level] = column === undefined ? range : written.has(column) ? column : undefined
  const byName = new Map(stored.columns.map(column => [storedNameOf(column), column]))
  const columns = fields.map((field): PandasColumn => {
    const level = newLevels.find(({ column }) => column === field.name)
    if (level) return describeColumn(level.range.name, field)
    const column = byName.get(field.name)
    if (!column || !isUnchanged(field.name)) return describeColumn(column ? column.name : field.name, field)
    if (column.metadata?.num_categories === undefined) return column
    const facts = categoriesOf(field.name)
    // fastparquet looks up all row groups of a categorical in one dictionary, and would give other values.
    if (!facts) return describeColumn(column.name, field)
    const ordered = column.metadata.ordered && facts.isOrdered
    return { ...column, metadata: { ...column.metadata, num_categories: facts.count, ordered } }
  })
  return { ...stored, columns, index_columns: levels.filter(level => level !== undefined) }
}

/** Readers take most types from the file, but fastparquet refuses a timestamp that is not described here. */
export function describeColumn(name: unknown, field: Field): PandasColumn {
  const type = field.type === 'int64' && !field.duration ? 'int64' : 'object'
  const column = { name, field_name: field.name, pandas_type: type, numpy_type: type, metadata: null }
  if (field.type !== 'timestamp') return column
  const zoneless = { ...column, pandas_type: 'datetime', numpy_type: `datetime64[${field.unit}]` }
  return field.utc
    ? { ...zoneless, pandas_type: 'datetimetz', metadata: { timezone: field.timeZone ?? 'UTC' } }
    : zoneless
}
