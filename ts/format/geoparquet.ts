/** GeoParquet's metadata without what it says of one file's rows. */
export function geoOfAnyRows(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined
  try {
    const geo = JSON.parse(value)
    for (const column of Object.values<object>(geo.columns))
      Object.assign(column, { bbox: undefined, geometry_types: [] })
    return JSON.stringify(geo)
  } catch {
    return value
  }
}
