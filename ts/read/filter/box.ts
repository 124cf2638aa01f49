// The rows that pass `$intersectsBox`.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { bitAt, emptyBitmap } from '../../format/bitmap.js'
import { type Box, boxesMeet, unwrap } from '../../format/box.js'
import { coverOnGlobe } from '../../geo/globe.js'
import { meetsInPlane } from '../../geo/plane.js'
import { placedPaths, type Shape, shapesOf, toGeoJson } from '../../geo/wkb.js'
import type { Test } from '../../plan/condition.js'
import { inTurn } from '../../support/turns.js'

const BYTES_IN_A_TURN = 2 ** 18

/** On the globe, a row in doubt passes both the test and its negation. */
function passes(shapes: Shape[], { field, missesBox }: Test, box: Box): boolean {
  if (field.type === 'geometry')
    return unwrap(box).some(part => shapes.some(shape => meetsInPlane(shape, part))) !== !!missesBox
  if (!missesBox) return shapes.flatMap(coverOnGlobe).some(cover => boxesMeet(cover, box, true))
  return !shapes.flatMap(placedPaths).some(path => path.some(([x, y]) => boxesMeet([x, y, x, y], box, true)))
}

/** One bit for each slot; those of nulls are clear. */
export async function matchBox(test: Test, box: Box, { levels, values, indices }: DecodedRun): Promise<Uint8Array> {
  const { bytes, offsets, count } = values as Values & { offsets: Int32Array }
  const validity = levels[test.level - 1]?.validity
  const slotCount = indices?.length ?? count
  const bitmap = emptyBitmap(slotCount)
  /** Each entry of a dictionary is tested once: 0 until then, 1 if it fails and 2 if it passes. */
  const verdicts = new Uint8Array(count)
  for (let slot = 0; slot < slotCount; ) {
    await inTurn(() => {
      for (let parsed = 0; slot < slotCount && parsed < BYTES_IN_A_TURN; slot++) {
        if (validity && !bitAt(validity, slot)) continue
        const entry = indices ? indices[slot] : slot
        if (verdicts[entry] === 0) {
          const wkb = bytes.subarray(offsets[entry], offsets[entry + 1])
          verdicts[entry] = 1 + +passes(shapesOf(toGeoJson(wkb)), test, box)
          parsed += wkb.length
        }
        bitmap[slot >>> 3] |= (verdicts[entry] - 1) << (slot & 7)
      }
    })
  }
  return bitmap
}
