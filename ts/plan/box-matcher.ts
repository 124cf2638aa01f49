// The rows that pass `$intersectsBox`.
import { type Box, boxesMeet, unwrap } from '../format/box.js'
import { coverOnGlobe } from '../geo/globe.js'
import { meetsInPlane } from '../geo/plane.js'
import { placedPaths, type Shape, shapesOf, toGeoJson } from '../geo/wkb.js'
import type { Test } from './condition.js'
import type { BytesMatcher } from './text-pattern.js'

/** On the globe, a row in doubt passes both the test and its negation. */
function passes(shapes: Shape[], { field, isNegated }: Test, box: Box): boolean {
  if (field.type === 'geometry')
    return unwrap(box).some(part => shapes.some(shape => meetsInPlane(shape, part))) !== !!isNegated
  if (!isNegated) return shapes.flatMap(coverOnGlobe).some(cover => boxesMeet(cover, box, true))
  return !shapes.flatMap(placedPaths).some(path => path.some(([x, y]) => boxesMeet([x, y, x, y], box, true)))
}

export const boxMatcher =
  (test: Test, box: Box): BytesMatcher =>
  (bytes, start, end) =>
    passes(shapesOf(toGeoJson(bytes.subarray(start, end))), test, box)
