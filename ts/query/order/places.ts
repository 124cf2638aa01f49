// Where rows are, as further columns to sort by.
import { Order } from '../../format/order.js'
import { type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { rawVectorOf } from '../../table/vector.js'
import type { SortKey } from '../../write/sort/sort-order.js'

export const chunkOf = (values: Float64Array): ColumnChunk => ({
  layout: 'fixed',
  ...withoutNulls(values.length),
  values,
  stride: 1,
})

export const placeKey = (column: number): SortKey => ({
  vectorIn: batch => ({ ...rawVectorOf(batch.columns[column]), order: Order.FLOAT }),
  descending: false,
  nullsFirst: false,
})
