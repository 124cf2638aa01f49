// Boxes that are sure to cover a shape whose edges are geodesics, on a sphere or on the Earth's ellipsoid.
import type { Box } from '../format/box.js'
import { type Position, placedPaths, type Shape } from './wkb.js'

const WORLD: Box = [-180, -90, 180, 90]
const RADIANS = Math.PI / 180
/** A geodesic of the ellipsoid bulges as a great circle over up to 0.34% more longitude does. */
const FLATTENING_MARGIN = 1.01
const ROUNDING_MARGIN = 1e-9

/** Eastward is positive, by the shorter way. */
const turnBetween = (a: Position, b: Position): number => b[0] - a[0] - 360 * Math.round((b[0] - a[0]) / 360)

function coverEdge(a: Position, b: Position): Box {
  const turn = turnBetween(a, b)
  const halfSpan = (Math.abs(turn) * FLATTENING_MARGIN) / 2
  if (halfSpan >= 90 || [a, b].some(([x, y]) => Math.abs(x) > 180 || Math.abs(y) > 90)) return WORLD
  // An edge rises no higher than it would with both ends at the latitude of the higher.
  const peak = (y: number): number =>
    y <= 0 || turn === 0
      ? y
      : Math.min(Math.atan(Math.tan(y * RADIANS) / Math.cos(halfSpan * RADIANS)) / RADIANS + ROUNDING_MARGIN, 90)
  const [south, north] = [-peak(-Math.min(a[1], b[1])), peak(Math.max(a[1], b[1]))]
  return turn < 0 ? [b[0], south, a[0], north] : [a[0], south, b[0], north]
}

/** Twice the ring's area, positive if counterclockwise, in a projection that keeps great circles straight. */
function signedArea(ring: Position[], middle: number): number {
  const points = ring.map(([x, y]) => {
    const longitude = (x - middle) * RADIANS
    return [Math.tan(longitude), Math.tan(y * RADIANS) / Math.cos(longitude)]
  })
  const [x0, y0] = points[0]
  return points.reduce((sum, [x, y], index) => {
    const [nextX, nextY] = points[(index + 1) % points.length]
    return sum + (x - x0) * (nextY - y0) - (nextX - x0) * (y - y0)
  }, 0)
}

/** A ring parts the globe in two. Only for a counterclockwise one within a hemisphere do all agree which is inside. */
function coverInside(ring: Position[]): Box {
  let [turned, least, most, west, east, south, north] = [0, 0, 0, ring[0][0], ring[0][0], 90, -90]
  for (const [index, a] of ring.entries()) {
    const b = ring[(index + 1) % ring.length]
    const edge = coverEdge(a, b)
    south = Math.min(south, edge[1])
    north = Math.max(north, edge[3])
    turned += turnBetween(a, b)
    if (turned < least) [least, west] = [turned, b[0]]
    if (turned > most) [most, east] = [turned, b[0]]
  }
  const isPlain = most - least < 180 && south > -90 && north < 90
  return isPlain && signedArea(ring, ring[0][0] + (least + most) / 2) > 0 ? [west, south, east, north] : WORLD
}

export function coverOnGlobe(shape: Shape): Box[] {
  const paths = placedPaths(shape)
  const edges = paths.flatMap(path => path.map((b, index) => coverEdge(path[index - 1] ?? b, b)))
  return shape.isPolygon && paths[0]?.length > 0 ? [coverInside(paths[0]), ...edges] : edges
}
