// pandas keeps an index of evenly spaced numbers only in the metadata. Where the dataset's files have that index as a column,
// new files need it as one too, or pandas would find null in place of their labels.

import type { Field } from '../../format/fields.js'
import { type Footer, PANDAS_KEY } from '../../format/footer.js'
import { type Batch, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { indexField } from '../../write/metadata/index-column.js'
import type { Metadata } from '../../write/metadata/keys.js'
import {
  isDefaultIndex,
  type NewLevel,
  pandasMetadataFor,
  pandasMetadataOf,
  parsePandas,
} from '../../write/metadata/pandas.js'
import { toPythonJson } from '../../write/metadata/python-json.js'

export type StoredLevel = Required<NewLevel>

/**
 * The ranges of the new rows for which `wanted` has a column. They are stated by the `given` metadata, or else by the
 * `source` file. A source's range with labels of its own has become a column already, when its rows were read.
 */
export function levelsToStore(wanted: Field[], given: Metadata | undefined, source: Footer | undefined): StoredLevel[] {
  const stated = parsePandas(given?.[PANDAS_KEY])
  const levels = (stated ?? (source && pandasMetadataOf(source)))?.index_columns ?? []
  return levels.flatMap((range, level) => {
    if (typeof range !== 'object' || !(stated || isDefaultIndex(range))) return []
    const column = String(range.name ?? `__index_level_${level}__`)
    const isWhole = [range.start, range.step].every(bound => typeof bound === 'bigint' || Number.isInteger(bound))
    return isWhole && wanted.some(({ name, type }) => name === column && type === 'int64')
      ? [{ level, range, column }]
      : []
  })
}

export const labelColumn = ({ range, column }: StoredLevel) => ({
  field: indexField(column),
  chunkOf({ rowCount }: Batch, firstRow: number): ColumnChunk {
    const [start, step] = [BigInt(range.start), BigInt(range.step)]
    const values = BigInt64Array.from({ length: rowCount }, (_, row) => start + BigInt(firstRow + row) * step)
    return { layout: 'fixed', ...withoutNulls(rowCount), values, stride: 1 }
  },
})

/** Tells pandas that these levels are now columns among `fields`. */
export function withStoredLevels(metadata: Metadata, levels: StoredLevel[], fields: Field[]): Metadata {
  const pandas = levels.length > 0 && parsePandas(metadata[PANDAS_KEY])
  if (!pandas) return metadata
  const columns = { fields, isUnchanged: () => true, areAllUnchanged: false }
  return { ...metadata, [PANDAS_KEY]: toPythonJson(pandasMetadataFor(pandas, columns, levels, () => undefined)) }
}
