// What pandas keeps in a footer: the type of each column, and the index. An index of evenly spaced numbers is only there.
import { type Footer, PANDAS_KEY } from '../../format/footer.js'
import { textOrBytes } from '../../table/stored-value.js'
import { fromJson, type NewColumns } from './keys.js'

export interface RangeIndex {
  kind: 'range'
  name: string | number | null
  start: number
  stop: number
  step: number
}

interface PandasColumn {
  name: unknown
  /** Old versions have only the name. */
  field_name?: string
  metadata?: { num_categories?: number; ordered?: boolean } | null
}

/** A level of the index is a range, or the column of this name. */
export type IndexLevel = string | RangeIndex

export interface PandasMetadata {
  index_columns: IndexLevel[]
  columns: PandasColumn[]
}

export const storedNameOf = (column: PandasColumn): string => column.field_name ?? String(column.name)

export function pandasMetadataOf(footer: Footer): PandasMetadata | undefined {
  const stored = footer.storedValue(PANDAS_KEY)
  return fromJson(stored && textOrBytes(stored), (pandas: PandasMetadata) =>
    [...pandas.index_columns, ...pandas.columns].every(entry => entry !== null) ? pandas : undefined,
  )
}

/** How the new file holds a level that was a range: as a range again, or as the column of that name. */
export interface NewLevel {
  level: number
  range: RangeIndex
  column?: string
}

/** Of a categorical column. */
export type CategoryFacts = { count: number; isOrdered: boolean }

export function pandasMetadataFor(
  stored: PandasMetadata,
  { isUnchanged, fields }: NewColumns,
  newLevels: NewLevel[],
  categoriesOf: (column: string) => CategoryFacts | undefined,
): PandasMetadata {
  const written = new Set<unknown>(fields.map(field => field.name))
  const levels: (IndexLevel | undefined)[] = stored.index_columns.map(level => (written.has(level) ? level : undefined))
  const columns = stored.columns.flatMap((column): PandasColumn[] => {
    const name = storedNameOf(column)
    if (newLevels.some(level => level.column === name)) return []
    // An index of another type is still the index, and pandas needs an entry to find its name in.
    if (!isUnchanged(name)) return levels.includes(name) ? [describeColumn(column.name, name, 'object')] : []
    if (column.metadata?.num_categories === undefined) return [column]
    const { count = column.metadata.num_categories, isOrdered = false } = categoriesOf(name) ?? {}
    return [
      {
        ...column,
        metadata: { ...column.metadata, num_categories: count, ordered: column.metadata.ordered && isOrdered },
      },
    ]
  })
  for (const { level, range, column } of newLevels) {
    levels[level] = column === undefined ? range : written.has(column) ? column : undefined
    if (column !== undefined && written.has(column))
      columns.push(describeColumn(range.name, column, isUnchanged(column) ? 'int64' : 'object'))
  }
  return { ...stored, columns, index_columns: levels.filter(level => level !== undefined) }
}

function describeColumn(name: unknown, storedName: string, type: string): PandasColumn {
  const types = { pandas_type: type, numpy_type: type }
  return { name, field_name: storedName, ...types, metadata: null }
}
