// Tests that no set of keys can express run on the decoded values.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { emptyBitmap, isPresent } from '../../format/bitmap.js'
import type { Test } from '../../plan/condition.js'
import { type BytesMatcher, matcherOf } from '../../plan/text-pattern.js'
import { lazy } from '../../support/lazy.js'
import { inTurn } from '../../support/turns.js'
import type { ReadContext } from '../file/context.js'

const BYTES_IN_A_TURN = 2 ** 18

const loadSearch = lazy(() => import('./search.js'))
const loadBox = lazy(() => import('./box.js'))

async function matcherFor(test: Test): Promise<BytesMatcher> {
  if (test.box) return (await loadBox()).boxMatcher(test, test.box)
  const matches = matcherOf(test.pattern as NonNullable<Test['pattern']>)
  return test.isNegated ? (bytes, start, end) => !matches(bytes, start, end) : matches
}

/** One bit for each slot. That of a null has no meaning. */
export async function matchValues(test: Test, run: DecodedRun, context: ReadContext): Promise<Uint8Array> {
  if (test.pattern && 'part' in test.pattern) return (await loadSearch()).search(test, test.pattern, run, context)
  const { levels, values, indices } = run
  const passes = await matcherFor(test)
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
