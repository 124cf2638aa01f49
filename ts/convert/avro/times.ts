// fastparquet stores a timedelta as a time of day, which may then be negative or pass a day. Avro's times may not.
import { type Field, primitivesOf, type TimeUnit } from '../../format/fields.js'
import type { FixedChunk } from '../../table/chunk.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'
import { type Shredded, shred } from '../../write/encode/shred.js'
import type { WriteContext } from '../format.js'

function isWithinDay({ chunk, slots, first, count }: Shredded, unit: TimeUnit): boolean {
  const { values } = chunk as FixedChunk
  const day = NANOSECONDS_PER.day / NANOSECONDS_PER[unit]
  for (let i = 0; i < count; i++) {
    const slot = slots ? slots[i] : first + i
    if (slot >= 0 && (values[slot] < 0 || values[slot] >= day)) return false
  }
  return true
}

/** The time fields, at any depth, that hold a value which is no time of day. */
export async function findTimesOutsideDay(fields: Field[], context: WriteContext): Promise<Set<Field>> {
  const found = new Set<Field>()
  const positions = [...fields.keys()].filter(index => primitivesOf(fields[index]).some(({ type }) => type === 'time'))
  if (positions.length === 0) return found
  for await (const table of context.readColumns(positions)) {
    for (const [column, position] of positions.entries()) {
      const leaves = primitivesOf(fields[position])
      const pieces = table.column(column).chunks.flatMap(chunk => [...shred(fields[position], chunk).entries()])
      for (const [index, piece] of pieces) {
        const leaf = leaves[index]
        if (leaf.type === 'time' && !isWithinDay(piece, leaf.unit)) found.add(leaf)
      }
    }
  }
  return found
}
