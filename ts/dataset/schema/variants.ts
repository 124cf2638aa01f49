// A table's Variant column, which each of its files may mark and shred in a way of its own.
import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  memberOf,
  type StructField,
  withChildren,
} from '../../format/fields.js'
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
