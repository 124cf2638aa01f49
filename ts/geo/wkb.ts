// From well-known binary to GeoJSON.
import { viewOf } from '../support/bytes.js'
import { messageOf, ParquetError } from '../support/errors.js'

export type Position = number[]

export type Geometry =
  | { type: 'Point'; coordinates: Position }
  | { type: 'LineString' | 'MultiPoint'; coordinates: Position[] }
  | { type: 'Polygon' | 'MultiLineString'; coordinates: Position[][] }
  | { type: 'MultiPolygon'; coordinates: Position[][][] }
  | { type: 'GeometryCollection'; geometries: Geometry[] }

/** By their codes, from 1. */
export const TYPES = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
  'GeometryCollection',
]
export const SIMPLE_TYPES = 3
/** By the thousands of a code. */
const AXES = ['xy', 'xyz', 'xym', 'xyzm']
export const DIMENSIONS = AXES.map(axes => axes.length)
const MAX_DEPTH = 100

function repeat<T>(count: number, read: () => T): T[] {
  const items: T[] = []
  while (items.length < count) items.push(read())
  return items
}

/** Throws a RangeError for what is not WKB. `toPosition` gets one number for each letter of `axes`. */
export function parseWkb(
  bytes: Uint8Array,
  toPosition: (numbers: number[], axes: string) => Position = numbers => numbers,
): Geometry {
  const view = viewOf(bytes)
  let at = 0
  const advance = (byteLength: number): number => {
    at += byteLength
    if (at > bytes.length) throw new RangeError('it ends early')
    return at - byteLength
  }
  const geometry = (level: number): Geometry => {
    if (level > MAX_DEPTH) throw new RangeError(`it nests deeper than ${MAX_DEPTH} levels`)
    const isLittleEndian = view.getUint8(advance(1)) === 1
    const word = (): number => view.getUint32(advance(4), isLittleEndian)
    const number = (): number => view.getFloat64(advance(8), isLittleEndian)
    const code = word()
    const [kind, axes] = [(code % 1000) - 1, AXES[Math.floor(code / 1000)]]
    const type = TYPES[kind]
    if (!type || !axes) throw new RangeError(`no geometry has the code ${code}`)
    const nested = (depth: number): unknown[] =>
      depth === 0 ? toPosition(repeat(axes.length, number), axes) : repeat(word(), () => nested(depth - 1))
    if (kind < SIMPLE_TYPES) return { type, coordinates: nested(kind) } as Geometry
    const geometries = repeat(word(), () => geometry(level + 1))
    if (type === 'GeometryCollection') return { type, geometries }
    const coordinates = geometries.map(part => {
      if (part.type === TYPES[kind - SIMPLE_TYPES] && 'coordinates' in part) return part.coordinates
      throw new RangeError(`a ${type} holds a ${part.type}`)
    })
    return { type, coordinates } as Geometry
  }
  return geometry(0)
}

/** GeoJSON has no measures, and no numbers for an empty point, which WKB stores as NaN. */
const geoJsonPosition = (numbers: number[], axes: string): Position =>
  numbers.every(Number.isNaN) ? [] : axes.endsWith('m') ? numbers.slice(0, -1) : numbers

export function toGeoJson(bytes: Uint8Array): Geometry {
  try {
    return parseWkb(bytes, geoJsonPosition)
  } catch (cause) {
    throw new ParquetError('INVALID_VALUE', `A geometry is not valid WKB: ${messageOf(cause)}.`, { cause })
  }
}

/** A point or a line is one path, and a polygon has one for each ring. */
export interface Shape {
  paths: Position[][]
  isPolygon: boolean
}

export function shapesOf(geometry: Geometry): Shape[] {
  const line = (path: Position[]): Shape => ({ paths: [path], isPolygon: false })
  const polygon = (paths: Position[][]): Shape => ({ paths, isPolygon: true })
  switch (geometry.type) {
    case 'Point':
      return [line([geometry.coordinates])]
    case 'MultiPoint':
      return geometry.coordinates.map(point => line([point]))
    case 'LineString':
      return [line(geometry.coordinates)]
    case 'MultiLineString':
      return geometry.coordinates.map(line)
    case 'Polygon':
      return [polygon(geometry.coordinates)]
    case 'MultiPolygon':
      return geometry.coordinates.map(polygon)
    default:
      return geometry.geometries.flatMap(shapesOf)
  }
}

/** Without the vertices that are nowhere. */
export const placedPaths = ({ paths }: Shape): Position[][] =>
  paths.map(path => path.filter(([x, y]) => Number.isFinite(x) && Number.isFinite(y)))
