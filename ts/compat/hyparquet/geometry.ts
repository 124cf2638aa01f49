// Between well-known binary and GeoJSON.

import { DIMENSIONS, parseWkb, SIMPLE_TYPES, TYPES } from '../../geo/wkb.js'
import { ParquetError } from '../../support/errors.js'
import type { Row } from '../../table/table.js'

export function wkbToGeoJson(bytes: Uint8Array): Row {
  try {
    return parseWkb(bytes)
  } catch (cause) {
    throw new ParquetError('INVALID_VALUE', 'A geometry is not valid WKB. Pass parsers.geometryFromBytes to read it.', {
      cause,
    })
  }
}

function dimensionsOf({ coordinates, geometries }: Row): number {
  if (geometries?.length) return dimensionsOf(geometries[0])
  let position = coordinates
  while (Array.isArray(position?.[0])) position = position[0]
  return position?.length || 2
}

export function geoJsonToWkb(root: Row): Uint8Array {
  const bytes: number[] = []
  const put = ({ buffer }: ArrayBufferView): unknown => bytes.push(...new Uint8Array(buffer))
  const dimensions = dimensionsOf(root)
  const invalid = (): ParquetError =>
    new ParquetError('INVALID_VALUE', 'Expected a GeoJSON geometry whose positions all have 2, 3 or 4 numbers.')
  const each = (items: Row[], write: (item: never) => void): void => {
    if (!Array.isArray(items)) throw invalid()
    put(Uint32Array.of(items.length))
    for (const item of items) write(item as never)
  }
  const nested = (items: never[], depth: number): void => {
    if (depth > 0) each(items, item => nested(item, depth - 1))
    else if (items?.length === dimensions) put(Float64Array.from(items))
    else throw invalid()
  }
  const geometry = ({ type, coordinates, geometries }: Row): void => {
    const kind = TYPES.indexOf(type)
    if (kind < 0 || !DIMENSIONS.includes(dimensions)) throw invalid()
    bytes.push(1)
    put(Uint32Array.of(1000 * DIMENSIONS.indexOf(dimensions) + kind + 1))
    if (kind < SIMPLE_TYPES) nested(coordinates, kind)
    else if (type === 'GeometryCollection') each(geometries, geometry)
    else each(coordinates, part => geometry({ type: TYPES[kind - SIMPLE_TYPES], coordinates: part }))
  }
  geometry(root)
  return Uint8Array.from(bytes)
}
