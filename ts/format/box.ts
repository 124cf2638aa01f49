// Boxes, which are all that planning needs to know of geometry.

/** In GeoJSON's order. If `xmin` is above `xmax`, the box crosses the antimeridian. */
export type Box = readonly [xmin: number, ymin: number, xmax: number, ymax: number]

export const isBox = (value: unknown): value is Box =>
  Array.isArray(value) &&
  value.length === 4 &&
  [...value].every(side => typeof side === 'number' && !Number.isNaN(side)) &&
  value[1] <= value[3]

/** As boxes that do not cross the antimeridian. */
export function unwrap(box: Box): Box[] {
  const [xmin, ymin, xmax, ymax] = box
  if (xmin <= xmax) return [box]
  return [
    [xmin, ymin, Number.POSITIVE_INFINITY, ymax],
    [Number.NEGATIVE_INFINITY, ymin, xmax, ymax],
  ]
}

/** On a globe, longitudes -180 and 180 are one meridian, and all meridians meet at the poles. */
export function boxesMeet(first: Box, second: Box, isOnGlobe: boolean): boolean {
  if (first[1] > second[3] || second[1] > first[3]) return false
  if (isOnGlobe && (Math.min(first[3], second[3]) >= 90 || Math.max(first[1], second[1]) <= -90)) return true
  const meetAtSeam = (east: Box, west: Box): boolean => isOnGlobe && east[2] >= 180 && west[0] <= -180
  const meet = (a: Box, b: Box): boolean => (a[0] <= b[2] && b[0] <= a[2]) || meetAtSeam(a, b) || meetAtSeam(b, a)
  return unwrap(first).some(a => unwrap(second).some(b => meet(a, b)))
}
