// A table's Variant column, which each of its files may mark and shred in a way of its own.
import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  mapPrimitives,
  memberOf,
  type PrimitiveField,
  type StructField,
  withChildren,
} from '../../format/fields.js'
import { toLittleEndian } from '../../format/numbers.js'
import { readValues } from '../../table/values.js'
import type { Scalars } from '../../table/variant/decode.js'
import { StoredPrimitive } from '../../table/variant/encode.js'
import { Primitive } from '../../table/variant/encoding.js'
import { scalarsFor } from '../../table/variant/read.js'
import { toStored } from '../../table/variant/shred.js'
import { type StoredGroup, variantAssembler } from '../../table/variant/unshred.js'
import { arrayChunk } from '../../write/input/columns.js'
import type { Adapter } from './convert.js'
import { finderIn } from './names.js'

/** Delta stores a Variant as a plain struct, and only the table's schema says what it is. */
export function withVariantsMarked(stored: Field[], wanted: Field[], isByPlace = false): Field[] {
  const find = finderIn(wanted, stored)
  return stored.map((field, index) => {
    const match = isByPlace ? wanted[index] : find(field.name)
    if (match?.type !== field.type) return field
    if (groupAnnotationOf(match) === 'variant')
      return memberOf(field, 'metadata') ? { ...(field as StructField), annotation: 'variant' } : field
    return withChildren(field, withVariantsMarked(childrenOf(field), childrenOf(match), field.type !== 'struct'))
  })
}

export const isShredded = (variant: Field): boolean => !!memberOf(variant, 'typed_value') || !memberOf(variant, 'value')

/** As JavaScript values, these three would be written back as a timestamp or as text. */
const KEPT: Pick<Scalars, 'date' | 'time' | 'uuid'> = {
  date: epochDay => new StoredPrimitive(Primitive.DATE, toLittleEndian(BigInt(epochDay), 4)),
  time: microseconds => new StoredPrimitive(Primitive.TIME, toLittleEndian(microseconds, 8)),
  uuid: bytes => new StoredPrimitive(Primitive.UUID, bytes),
}
const STORED_AS: Partial<Record<Field['type'], string>> = { date: 'int32', time: 'int64', uuid: 'binary' }

/** `value` was read with the types of `STORED_AS`. */
function withKept(field: Field, value: unknown): unknown {
  if (value === null) return null
  if (field.type === 'list') return Array.from(value as unknown[], item => withKept(field.element, item))
  if (field.type === 'struct')
    return Object.fromEntries(
      childrenOf(field).map(each => [each.name, withKept(each, (value as StoredGroup)[each.name])]),
    )
  return field.type in KEPT ? KEPT[field.type as keyof typeof KEPT](value as never) : value
}

/** From one way of shredding to another, by way of the values. */
export function reshredder(wanted: StructField, stored: StructField): Adapter {
  const assemble = variantAssembler(stored, { ...scalarsFor({}), ...KEPT })
  const plain = mapPrimitives(
    { ...stored, annotation: undefined },
    leaf => ({ ...leaf, type: STORED_AS[leaf.type] ?? leaf.type }) as PrimitiveField,
  )
  const target = { ...wanted, nullable: true, annotation: undefined }
  return chunk => {
    const slots = Array.from(readValues(plain, chunk, {}, 0, chunk.length), slot =>
      slot ? toStored(wanted, assemble(withKept(stored, slot) as StoredGroup)) : null,
    )
    return arrayChunk(slots, 0, slots.length, target, Number.NaN, false)
  }
}
