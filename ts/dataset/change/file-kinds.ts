// Which files can be merged. A merged file has one copy of what other programs say of its columns, so they must agree.
import { type Field, hasTraits, mapPrimitives, primitivesOf } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { arrowFieldOf, storedArrowFields, storedArrowSchema } from '../../write/metadata/arrow-schema.js'
import { GEO_KEY, geoOfAnyRows } from '../../write/metadata/geoparquet.js'
import { int96AsTimestamp } from '../../write/metadata/int96.js'
import { metadataOf } from '../../write/metadata/keys.js'
import { describeColumn, pandasMetadataOf, storedNameOf } from '../../write/metadata/pandas.js'
import { OPAQUE_SCHEMA_KEYS } from '../../write/metadata/rewrite.js'
import { SPARK_SCHEMA_KEY } from '../../write/metadata/spark.js'

/** What a rewrite changes or counts again, so that a merged file is of one kind with files like those it replaced. */
const DETAILS = new Set(['ordered', 'indices', 'id', 'nullable', 'physicalType', 'typeLength', 'unit', 'values'])

/** A level of integers is the same kind of index as a range and as a column. */
function pandasKindOf(footer: Footer): { kind: unknown; indexColumns: unknown[] } {
  const pandas = pandasMetadataOf(footer)
  if (!pandas) return { kind: undefined, indexColumns: [] }
  const integers = new Set<unknown>(footer.schema.fields.flatMap(({ name, type }) => (type === 'int64' ? [name] : [])))
  const indexColumns: unknown[] = pandas.index_columns.filter(level => integers.has(level))
  const levels = pandas.index_columns.map(level => {
    if (typeof level === 'object') return level.name
    return integers.has(level) ? pandas.columns.find(column => storedNameOf(column) === level)?.name : { level }
  })
  const fields = new Map(footer.schema.fields.map(field => [field.name, field]))
  const columns = pandas.columns
    .filter(column => !indexColumns.includes(storedNameOf(column)))
    .map(column => {
      // A rewrite may describe a categorical as plain values. Its field still tells whether it has categories.
      const field = column.metadata?.num_categories !== undefined && fields.get(storedNameOf(column))
      return field ? describeColumn(column.name, field) : column
    })
  return { kind: [levels.length > 0 ? levels : [null], columns], indexColumns }
}

export function kindOf(footer: Footer): string {
  const metadata = metadataOf(footer)
  const { kind: pandas, indexColumns } = pandasKindOf(footer)
  const isData = ({ name }: { name: string }): boolean => !indexColumns.includes(name)
  const fields = footer.schema.fields.filter(isData)
  const stored = [
    pandas,
    // The files of fastparquet gain an Arrow schema only by being merged.
    storedArrowFields(footer)?.filter(isData) ?? (pandas ? fields.map(arrowFieldOf) : storedArrowSchema(footer)),
    ...[SPARK_SCHEMA_KEY, ...OPAQUE_SCHEMA_KEYS].map(key => metadata[key]),
  ]
  const isDescribed = stored.some(Boolean) || fields.some(field => primitivesOf(field).some(hasTraits))
  const asWritten = (field: Field): unknown =>
    mapPrimitives(field, leaf => (leaf.type === 'int96' ? int96AsTimestamp(leaf, [footer], 'us') : leaf))
  return JSON.stringify(
    [stored, isDescribed && fields.map(asWritten), geoOfAnyRows(metadata[GEO_KEY])],
    (key, value) => {
      if (DETAILS.has(key)) return undefined
      if (typeof value === 'bigint') return String(value)
      if (value instanceof Map) return value.size > 0 ? [...value] : undefined
      const isRecord = value && typeof value === 'object' && !Array.isArray(value)
      return isRecord
        ? Object.fromEntries(
            Object.entries(value)
              .filter(([, inner]) => inner !== null)
              .sort(),
          )
        : value
    },
  )
}
