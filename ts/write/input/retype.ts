// Changes of type that need no JavaScript values: the unit of a time, and a nullable field that holds no null.

import { isPresent } from '../../format/bitmap.js'
import {
  childrenOf,
  type DurationUnit,
  type Field,
  isPrimitive,
  type PrimitiveField,
  withChildren,
} from '../../format/fields.js'
import { int96ToNanoseconds } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnChunk, FixedChunk } from '../../table/chunk.js'
import { childChunks, withChildChunks } from '../../table/leaves.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'

/** For messages. `firstRow` is NaN where it is not known, or where slots are not rows. */
interface Place {
  column: string
  firstRow: number
}

export const nanosecondsPer = (unit: DurationUnit): bigint => (unit === 's' ? 1_000_000_000n : NANOSECONDS_PER[unit])

/** Undefined if 64 bits of `unit` cannot hold the time exactly. */
export function toTicks(nanoseconds: bigint, unit: DurationUnit): bigint | undefined {
  const ticks = nanoseconds / nanosecondsPer(unit)
  return ticks * nanosecondsPer(unit) === nanoseconds && BigInt.asIntN(64, ticks) === ticks ? ticks : undefined
}

function inUnit(
  chunk: FixedChunk,
  nanosecondsAt: (slot: number) => bigint,
  unit: DurationUnit,
  place: Place,
): FixedChunk {
  const values = new BigInt64Array(chunk.length)
  for (let slot = 0; slot < chunk.length; slot++) {
    const ticks = isPresent(chunk.validity, slot) ? toTicks(nanosecondsAt(slot), unit) : 0n
    if (ticks === undefined) {
      const reason = `A time is too large or too fine for 64 bits of the unit '${unit}', which this column has to take.`
      const { column, firstRow } = place
      throw new ParquetError('INVALID_VALUE', reason, {
        column,
        row: Number.isNaN(firstRow) ? undefined : firstRow + slot,
      })
    }
    values[slot] = ticks
  }
  return { ...chunk, values, stride: 1 }
}

/** The slot of a required leaf under a null group is all zeros, which as INT96 is a time in 4714 BC. */
export function int96At({ values }: FixedChunk, slot: number): bigint {
  const bytes = values as Uint8Array
  const isBlank = bytes[12 * slot + 10] === 0 && bytes.subarray(12 * slot, 12 * slot + 12).every(byte => byte === 0)
  return isBlank ? 0n : int96ToNanoseconds(bytes, 12 * slot)
}

function retypeLeaf(source: PrimitiveField, chunk: FixedChunk, target: Field, place: Place): [Field, ColumnChunk] {
  const { name, nullable, duration } = source
  if (source.type === 'int96' && target.type === 'timestamp')
    return [{ ...target, name, nullable }, inUnit(chunk, slot => int96At(chunk, slot), target.unit, place)]
  if (!duration || target.type !== 'int64' || !target.duration || target.duration === duration) return [source, chunk]
  const nanosecondsAt = (slot: number): bigint => (chunk.values[slot] as bigint) * nanosecondsPer(duration)
  return [{ ...source, duration: target.duration }, inUnit(chunk, nanosecondsAt, target.duration, place)]
}

/** Brings `source` and its chunk as near to `target` as such changes can. */
export function retype(given: Field, chunk: ColumnChunk, target: Field, place: Place): [Field, ColumnChunk] {
  const source = given.nullable && !target.nullable && chunk.nullCount === 0 ? { ...given, nullable: false } : given
  if (isPrimitive(source)) return retypeLeaf(source, chunk as FixedChunk, target, place)
  if (source.type !== target.type) return [source, chunk]
  const [chunks, targets] = [childChunks(source, chunk), childrenOf(target)]
  if (source.type === 'map' && chunks[0].nullCount > 0)
    throw new ParquetError('INVALID_VALUE', 'A map has a null key, which Parquet does not allow.', {
      column: place.column,
    })
  const children = childrenOf(source).map((child, index): [Field, ColumnChunk] => {
    const wanted = source.type === 'struct' ? targets.find(({ name }) => name === child.name) : targets[index]
    const column = source.type === 'list' ? place.column : `${place.column}.${child.name}`
    const firstRow = source.type === 'struct' ? place.firstRow : Number.NaN
    return wanted ? retype(child, chunks[index], wanted, { column, firstRow }) : [child, chunks[index]]
  })
  return [
    withChildren(
      source,
      children.map(([field]) => field),
    ),
    withChildChunks(
      source,
      chunk,
      children.map(([, inner]) => inner),
    ),
  ]
}
