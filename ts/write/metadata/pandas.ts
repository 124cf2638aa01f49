// What pandas keeps in a footer: the type of each column, and the index. An index of evenly spaced numbers is only there.
import type { Footer } from '../../format/footer.js'
import { textOrBytes } from '../../table/stored-value.js'
import { fromJson, type NewColumns } from './keys.js'

export const PANDAS_KEY = 'pandas'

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

export interface PandasMetadata {
  index_columns: (string | RangeIndex)[]
  columns: PandasColumn[]
}

export const storedNameOf = (column: PandasColumn): string => column.field_name ?? String(column.name)

export function pandasMetadataOf(footer: Footer): PandasMetadata | undefined {
  const stored = footer.storedValue(PANDAS_KEY)
  return fromJson(stored && textOrBytes(stored), (pandas: PandasMetadata) =>
    [...pandas.index_columns, ...pandas.columns].every(entry => entry !== null) ? pandas : undefined,
  )
}

/** As pandas does, this passes over a range that has another length than the file. */
export function rangeIndexOf(footer: Footer): RangeIndex | undefined {
  const [index, other] = pandasMetadataOf(footer)?.index_columns ?? []
  if (typeof index !== 'object' || other !== undefined) return undefined
  const { start, stop, step } = index
  const isRange = index.kind === 'range' && [start, stop, step].every(Number.isSafeInteger)
  return isRange && Math.max(Math.ceil((stop - start) / step), 0) === footer.rowCount ? index : undefined
}

/** pandas gives this one to any frame, so it says nothing about a row. */
export const isDefaultIndex = ({ name, start, step }: RangeIndex): boolean => name == null && start === 0 && step === 1

/** The name under which pandas would store the index as a column. */
export function indexColumnName({ name }: RangeIndex, dataColumns: string[]): string {
  return name == null || dataColumns.includes(String(name)) ? '__index_level_0__' : String(name)
}

/** How the new file holds an index that was a range: as a range again, or as the column of that name. */
export interface NewIndex {
  range: RangeIndex
  column?: string
}

/** Of a categorical column. */
export type CategoryFacts = { count: number; isOrdered: boolean }

export function pandasMetadataFor(
  stored: PandasMetadata,
  { isUnchanged, fields }: NewColumns,
  index: NewIndex | undefined,
  categoriesOf: (column: string) => CategoryFacts | undefined,
): PandasMetadata {
  const isWritten = (name: unknown): boolean => fields.some(field => field.name === name)
  const columns = stored.columns.flatMap((column): PandasColumn[] => {
    const name = storedNameOf(column)
    if (name === index?.column) return []
    // An index of another type is still the index, and pandas needs an entry to find its name in.
    const isIndex = stored.index_columns.includes(name) && isWritten(name)
    if (!isUnchanged(name)) return isIndex ? [describeColumn(column.name, name, 'object')] : []
    const facts = column.metadata?.num_categories === undefined ? undefined : categoriesOf(name)
    if (!facts) return [column]
    const ordered = column.metadata?.ordered && facts.isOrdered
    return [{ ...column, metadata: { ...column.metadata, num_categories: facts.count, ordered } }]
  })
  if (!index) return { ...stored, columns, index_columns: stored.index_columns.filter(isWritten) }
  if (index.column === undefined) return { ...stored, columns, index_columns: [index.range] }
  if (!isWritten(index.column)) return { ...stored, columns, index_columns: [] }
  const type = isUnchanged(index.column) ? 'int64' : 'object'
  return {
    ...stored,
    columns: [...columns, describeColumn(index.range.name, index.column, type)],
    index_columns: [index.column],
  }
}

function describeColumn(name: unknown, storedName: string, type: string): PandasColumn {
  const types = { pandas_type: type, numpy_type: type }
  return { name, field_name: storedName, ...types, metadata: null }
}
