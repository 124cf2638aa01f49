import type { DecodedRun, Values } from '../backend/contract.js'
import { emptyBitmap, isPresent } from '../format/bitmap.js'
import { inTurn } from '../support/turns.js'
import type { Test } from './condition.js'
import type { BytesMatcher } from './text-pattern.js'

const BYTES_IN_A_TURN = 2 ** 18

/** One bit for each slot of the test's column, which is set if its bytes pass. */
export async function matchEach(test: Test, run: DecodedRun, passes: BytesMatcher): Promise<Uint8Array> {
  const { levels, values, indices } = run
  const { bytes, offsets, count } = values as Values
  const width = test.leaf.field.typeLength ?? 0
  const validity = levels[test.level - 1]?.validity ?? null
  const slotCount = indices?.length ?? count
  const bitmap = emptyBitmap(slotCount)
  /** Each entry of a dictionary is tested once: 0 until then, 1 if it fails and 2 if it passes. */
  const verdicts = new Uint8Array(count)
  const matchFrom = (first: number): number => {
    let slot = first
    for (let work = 0; slot < slotCount && work < BYTES_IN_A_TURN; slot++, work++) {
      if (!isPresent(validity, slot)) continue
      const entry = indices ? indices[slot] : slot
      if (verdicts[entry] === 0) {
        const start = offsets ? offsets[entry] : entry * width
        const end = offsets ? offsets[entry + 1] : start + width
        verdicts[entry] = passes(bytes, start, end) ? 2 : 1
        work += end - start
      }
      bitmap[slot >>> 3] |= (verdicts[entry] - 1) << (slot & 7)
    }
    return slot
  }
  for (let slot = 0; slot < slotCount; ) slot = await inTurn(() => matchFrom(slot))
  return bitmap
}
