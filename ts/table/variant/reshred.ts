// From one way of shredding a Variant to another.
import { childrenOf, type Field, mapPrimitives, type PrimitiveField, type StructField } from '../../format/fields.js'
import { toLittleEndian } from '../../format/numbers.js'
import type { ColumnChunk } from '../chunk.js'
import type { Row } from '../table.js'
import { readValues } from '../values.js'
import type { Scalars } from './decode.js'
import { StoredFloat, StoredInteger, StoredPrimitive } from './encode.js'
import { Primitive } from './encoding.js'
import { scalarsFor } from './read.js'
import { toStored } from './shred.js'
import { type StoredGroup, variantAssembler } from './unshred.js'

/** As JavaScript values, these three would be written back as a timestamp or as text. */
const KEPT: Pick<Scalars, 'date' | 'time' | 'uuid'> = {
  date: epochDay => new StoredPrimitive(Primitive.DATE, toLittleEndian(BigInt(epochDay), 4)),
  time: microseconds => new StoredPrimitive(Primitive.TIME, toLittleEndian(microseconds, 8)),
  uuid: bytes => new StoredPrimitive(Primitive.UUID, bytes),
}
const keptNumber = (type: number, value: number): StoredFloat | StoredInteger =>
  type === Primitive.FLOAT || type === Primitive.DOUBLE ? new StoredFloat(type, value) : new StoredInteger(value)
const FLOATS: Partial<Record<Field['type'], number>> = { float: Primitive.FLOAT, double: Primitive.DOUBLE }
const STORED_AS: Partial<Record<Field['type'], string>> = { date: 'int32', time: 'int64', uuid: 'binary' }

/** `value` was read with the types of `STORED_AS`. */
function withKept(field: Field, value: unknown): unknown {
  if (value === null) return null
  if (field.type === 'list') return Array.from(value as unknown[], item => withKept(field.element, item))
  if (field.type === 'struct')
    return Object.fromEntries(
      childrenOf(field).map(each => [each.name, withKept(each, (value as StoredGroup)[each.name])]),
    )
  if (field.type in KEPT) return KEPT[field.type as keyof typeof KEPT](value as never)
  return typeof value === 'number' ? keptNumber(FLOATS[field.type] ?? Primitive.INT32, value) : value
}

/** Slots `start` to `end` of a chunk of `stored`, as slots of `wanted` taken as a plain group. */
export function reshred(
  wanted: StructField,
  stored: StructField,
  chunk: ColumnChunk,
  start: number,
  end: number,
): (Row | null)[] {
  const assemble = variantAssembler(stored, { ...scalarsFor({}), ...KEPT, number: keptNumber })
  const plain = mapPrimitives(
    { ...stored, annotation: undefined },
    leaf => ({ ...leaf, type: STORED_AS[leaf.type] ?? leaf.type }) as PrimitiveField,
  )
  return Array.from(readValues(plain, chunk, {}, start, end), slot => {
    // Under a null group, a required Variant has a slot of no bytes.
    if (slot && (stored.nullable || (slot as { metadata: Uint8Array }).metadata.length > 0))
      return toStored(wanted, assemble(withKept(stored, slot) as StoredGroup))
    // A required Variant has a null of its own.
    return wanted.nullable ? null : toStored(wanted, null)
  })
}
