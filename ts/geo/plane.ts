// Whether a shape with straight edges has a point in a box, without rounding.
import type { Box } from '../format/box.js'
import { type Position, placedPaths, type Shape } from './wkb.js'

const scratch = new DataView(new ArrayBuffer(8))

/** A finite number, in units of the least double. */
function exactly(value: number): bigint {
  scratch.setFloat64(0, Math.abs(value))
  const bits = scratch.getBigUint64(0)
  const exponent = bits >> 52n
  const size = exponent === 0n ? bits : (BigInt.asUintN(52, bits) | (1n << 52n)) << (exponent - 1n)
  return value < 0 ? -size : size
}

/** 1 if the point is left of the line from `a` to `b`, -1 if right of it, and 0 if on it. */
function sideOf(a: Position, b: Position, x: number, y: number): number {
  const [left, right] = [(b[0] - a[0]) * (y - a[1]), (b[1] - a[1]) * (x - a[0])]
  const roundingError = 1e-15 * (Math.abs(left) + Math.abs(right)) + 1e-300
  if (Math.abs(left - right) > roundingError) return Math.sign(left - right)
  const [ax, ay, bx, by, px, py] = [a[0], a[1], b[0], b[1], x, y].map(exactly)
  return Math.sign(Number((bx - ax) * (py - ay) - (by - ay) * (px - ax)))
}

function edgeMeets(a: Position, b: Position, box: Box): boolean {
  const [xmin, xmax] = [Math.max(box[0], Math.min(a[0], b[0])), Math.min(box[2], Math.max(a[0], b[0]))]
  const [ymin, ymax] = [Math.max(box[1], Math.min(a[1], b[1])), Math.min(box[3], Math.max(a[1], b[1]))]
  if (xmin > xmax || ymin > ymax) return false
  if (a[0] === b[0] || a[1] === b[1]) return true
  const sides =
    sideOf(a, b, xmin, ymin) + sideOf(a, b, xmin, ymax) + sideOf(a, b, xmax, ymin) + sideOf(a, b, xmax, ymax)
  return Math.abs(sides) < 4
}

/** `box` does not cross the antimeridian. */
export function meetsInPlane(shape: Shape, box: Box): boolean {
  const [x, y] = box
  // If no edge meets the box, all of it is inside a polygon or none, so one corner tells.
  const mayBeInside = shape.isPolygon && box.every(Number.isFinite)
  let isInside = false
  for (const path of placedPaths(shape)) {
    for (const [index, b] of path.entries()) {
      const a = path[index - 1] ?? (shape.isPolygon ? path[path.length - 1] : b)
      if (edgeMeets(a, b, box)) return true
      if (mayBeInside && a[1] > y !== b[1] > y && sideOf(a, b, x, y) > 0 === b[1] > a[1]) isInside = !isInside
    }
  }
  return isInside
}
