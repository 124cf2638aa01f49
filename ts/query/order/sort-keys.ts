import type { Field, PrimitiveField } from '../../format/fields.js'
import type { SortColumn } from '../../plan/sort-column.js'
import { vectorOf } from '../../table/vector.js'
import type { SortKey } from '../../write/sort/sort-order.js'
import { comparedColumn, type NamedColumn } from '../columns.js'

export type OrderBy = readonly (string | SortColumn)[]

export interface OrderKey extends SortKey, Pick<NamedColumn<PrimitiveField>, 'field' | 'place'> {}

export const keyNamesOf = (orderBy: OrderBy): string[] =>
  orderBy.map(key => (typeof key === 'string' ? key : key.column))

/** `fields` are those of the batches that the keys are taken from. */
export function orderKeysOf(fields: Field[], orderBy: OrderBy): OrderKey[] {
  return orderBy.map(key => {
    const { column, descending = false, nullsFirst = false } = typeof key === 'string' ? { column: key } : key
    const { field, place, chunkIn } = comparedColumn(fields, column, 'orderBy')
    return { field, place, vectorIn: batch => vectorOf(field, chunkIn(batch)), descending, nullsFirst }
  })
}
