// A table's Variant column, which each of its files may mark and shred in a way of its own.
import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  memberOf,
  type StructField,
  withChildren,
} from '../../format/fields.js'
import type { StructChunk } from '../../table/chunk.js'
import { prepareValues, readValues } from '../../table/values.js'
import { ChunkBuilder } from '../../write/input/builders.js'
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

/** From one way of shredding to another, by way of the values. */
export function reshredder(wanted: Field, stored: Field): Adapter {
  return async chunk => {
    await prepareValues([stored])
    // As a required column, which keeps a Variant's own null apart from a missing Variant.
    const builder = new ChunkBuilder({ ...wanted, nullable: false }, [wanted.name], { bytes: 0 })
    for (const value of Array.from(readValues(stored, chunk, {}, 0, chunk.length))) builder.add(value)
    return { ...(builder.finish() as StructChunk), validity: chunk.validity, nullCount: chunk.nullCount }
  }
}
