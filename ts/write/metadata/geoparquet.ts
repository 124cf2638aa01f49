import { fromJson, type Metadata, type NewColumns } from './keys.js'

export const GEO_KEY = 'geo'

interface GeoMetadata {
  primary_column: string
  columns: Record<string, { covering?: { bbox?: { xmin?: string[] } } }>
}

/** GeoParquet's description of the geometry columns that are left, or undefined if there are none. */
export const geoMetadataFor = (
  stored: Metadata[string],
  { isUnchanged, areAllUnchanged }: NewColumns,
): string | undefined =>
  fromJson(stored, (geo: GeoMetadata) => {
    if (areAllUnchanged) return stored as string
    const columns = Object.entries(geo.columns).filter(([name]) => isUnchanged(name))
    for (const [, column] of columns) if (!isUnchanged(column.covering?.bbox?.xmin?.[0])) column.covering = undefined
    if (columns.length === 0) return undefined
    const primary_column = isUnchanged(geo.primary_column) ? geo.primary_column : columns[0][0]
    return JSON.stringify({ ...geo, primary_column, columns: Object.fromEntries(columns) })
  })

/** Without what it says of one file's rows. */
export function geoOfAnyRows(stored: Metadata[string] | undefined): string | undefined {
  const general = fromJson(stored, (geo: GeoMetadata) => {
    for (const column of Object.values(geo.columns)) Object.assign(column, { bbox: undefined, geometry_types: [] })
    return JSON.stringify(geo)
  })
  return general ?? (typeof stored === 'string' ? stored : undefined)
}
