// Between well-known binary and GeoJSON.
import { ParquetError } from '../../errors.js'
import type { Row } from '../../table/table.js'

/** By their codes, from 1. */
const TYPES = ['Point', 'LineString', 'Polygon', 'MultiPoint', 'MultiLineString', 'MultiPolygon', 'GeometryCollection']
const SIMPLE_TYPES = 3
/** By the thousands of a code: XY, XYZ, XYM, XYZM. */
const DIMENSIONS = [2, 3, 3, 4]

function parse(view: DataView): Row {
  let at = 0
  const advance = (byteLength: number): number => {
    at += byteLength
    return at - byteLength
  }
  const geometry = (): Row => {
    const isLittleEndian = view.getUint8(advance(1)) === 1
    const word = (): number => view.getUint32(advance(4), isLittleEndian)
    const repeat = <T>(count: number, read: () => T): T[] => {
      const items: T[] = []
      while (items.length < count) items.push(read())
      return items
    }
    const code = word()
    const [kind, dimensions] = [(code % 1000) - 1, DIMENSIONS[Math.floor(code / 1000)]]
    const type = TYPES[kind]
    if (!type || !dimensions) throw new RangeError(`No geometry has the code ${code}`)
    const nested = (depth: number): unknown[] =>
      depth === 0
        ? repeat(dimensions, () => view.getFloat64(advance(8), isLittleEndian))
        : repeat(word(), () => nested(depth - 1))
    if (kind < SIMPLE_TYPES) return { type, coordinates: nested(kind) }
    const geometries = repeat(word(), geometry)
    return type === 'GeometryCollection'
      ? { type, geometries }
      : { type, coordinates: geometries.map(part => part.coordinates) }
  }
  return geometry()
}

export function wkbToGeoJson(bytes: Uint8Array): Row {
  try {
    return parse(new DataView(bytes.buffer, bytes.byteOffset, bytes.length))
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
