import type { SearchJob } from '../../backend/query-contract.js'
import { hasPart } from '../../codecs/search.js'
import { emptyBitmap, isPresent, setBit } from '../../format/bitmap.js'
import { inTurn } from '../../support/turns.js'
import { entryCountOf, entryOf, startOf } from './vector.js'

const BYTES_IN_A_TURN = 2 ** 18

export async function search({ vector, part, isAtEnd }: SearchJob): Promise<Uint8Array> {
  const passes = new Uint8Array(entryCountOf(vector))
  const searchFrom = (first: number): number => {
    let entry = first
    for (let work = 0; entry < passes.length && work < BYTES_IN_A_TURN; entry++) {
      const [start, end] = [startOf(vector, entry), startOf(vector, entry + 1)]
      passes[entry] = +hasPart(vector.bytes, start, end, part, isAtEnd)
      work += 1 + end - start
    }
    return entry
  }
  for (let entry = 0; entry < passes.length; ) entry = await inTurn(() => searchFrom(entry))
  const bitmap = emptyBitmap(vector.count)
  for (let slot = 0; slot < vector.count; slot++)
    if (isPresent(vector.validity, slot) && passes[entryOf(vector, slot)]) setBit(bitmap, slot)
  return bitmap
}
