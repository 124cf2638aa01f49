// The slots of a Variant column whose values pass a test.
import type { DecodedRun } from '../../backend/contract.js'
import { emptyBitmap, setBit } from '../../format/bitmap.js'
import type { Field } from '../../format/fields.js'
import { inTurn } from '../../support/turns.js'
import { assembleChunk } from '../assemble.js'
import { Column } from '../column.js'
import { prepareValues } from '../values.js'

const VALUES_IN_A_TURN = 1024

/** `runs` are those of the field's leaves, and `level` is the definition level at which it is not null. */
export async function matchVariants(
  stored: Field,
  level: number,
  runs: DecodedRun[],
  count: number,
  passes: (value: unknown) => boolean,
): Promise<Uint8Array> {
  // The nearest level above tells which slots are null, also if that is for a struct around the Variant.
  const nullable = level > 0 && !runs[0].levels[level - 1].offsets
  const field = { ...stored, nullable }
  const own = runs.map(run => ({ ...run, levels: run.levels.slice(level - +nullable) }))
  await prepareValues([field])
  const values = new Column(field, [assembleChunk(field, own, count)], {})[Symbol.iterator]()
  const bitmap = emptyBitmap(count)
  for (let start = 0; start < count; start += VALUES_IN_A_TURN) {
    await inTurn(() => {
      for (let slot = start; slot < Math.min(start + VALUES_IN_A_TURN, count); slot++)
        if (passes(values.next().value)) setBit(bitmap, slot)
    })
  }
  return bitmap
}
