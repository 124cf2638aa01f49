// Which files can be merged. A merged file has one copy of what other programs say of its columns, so they must agree.
import { type Field, hasTraits, mapPrimitives, primitivesOf } from '../format/fields.js'
import type { Footer } from '../format/footer.js'
import { storedArrowFields } from '../write/metadata/arrow-schema.js'
import { GEO_KEY, geoOfAnyRows } from '../write/metadata/geoparquet.js'
import { int96AsTimestamp } from '../write/metadata/int96.js'
import { metadataOf } from '../write/metadata/keys.js'
import { pandasMetadataOf, storedNameOf } from '../write/metadata/pandas.js'
import { OPAQUE_SCHEMA_KEYS } from '../write/metadata/rewrite.js'
import { SPARK_SCHEMA_KEY } from '../write/metadata/spark.js'

/** What a rewrite changes or counts again, so that a merged file is of one kind with files like those it replaced. */
const DETAILS = new Set(['num_categories', 'indices', 'id', 'nullable', 'physicalType', 'typeLength', 'unit', 'values'])

/** An index of integers is the same kind of index as a range and as a column. */
function pandasKindOf(footer: Footer): { kind: unknown; indexColumn?: string } {
  const pandas = pandasMetadataOf(footer)
  if (!pandas) return { kind: undefined }
  const [index = { name: null }, other] = pandas.index_columns
  if (typeof index === 'object') return { kind: [index.name, pandas.columns] }
  const isInteger = footer.schema.fields.some(({ name, type }) => name === index && type === 'int64')
  const entry = pandas.columns.find(column => storedNameOf(column) === index)
  if (other !== undefined || !isInteger || !entry) return { kind: [pandas.index_columns, pandas.columns] }
  return { kind: [entry.name, pandas.columns.filter(column => column !== entry)], indexColumn: index }
}

export function kindOf(footer: Footer): string {
  const metadata = metadataOf(footer)
  const { kind: pandas, indexColumn } = pandasKindOf(footer)
  const isData = ({ name }: { name: string }): boolean => name !== indexColumn
  const stored = [
    pandas,
    storedArrowFields(footer)?.filter(isData),
    ...[SPARK_SCHEMA_KEY, ...OPAQUE_SCHEMA_KEYS].map(key => metadata[key]),
  ]
  const fields = footer.schema.fields.filter(isData)
  const isDescribed = stored.some(Boolean) || fields.some(field => primitivesOf(field).some(hasTraits))
  const asWritten = (field: Field): unknown =>
    mapPrimitives(field, leaf => (leaf.type === 'int96' ? int96AsTimestamp(leaf, [footer], 'us') : leaf))
  return JSON.stringify(
    [stored, isDescribed && fields.map(asWritten), geoOfAnyRows(metadata[GEO_KEY])],
    (key, value) => {
      if (DETAILS.has(key)) return undefined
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
