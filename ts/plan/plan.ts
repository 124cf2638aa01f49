// Which rows of which row groups a read covers.
import { type Field, primitivesOf } from '../format/fields.js'
import type { Chunk, Footer } from '../format/footer.js'
import type { RowRange } from './slices.js'

export interface RowGroupPlan extends RowRange {
  rowGroup: number
}

export function planRows(footer: Footer, offset: number, limit: number): RowGroupPlan[] {
  const plans: RowGroupPlan[] = []
  let firstRow = 0
  for (const [rowGroup, { rowCount }] of footer.rowGroups.entries()) {
    const [start, end] = [Math.max(offset - firstRow, 0), Math.min(offset + limit - firstRow, rowCount)]
    if (start < end) plans.push({ rowGroup, start, end })
    firstRow += rowCount
  }
  return plans
}

export function chunksOf(footer: Footer, rowGroup: number, fields: Field[]): Chunk[] {
  return fields.flatMap(primitivesOf).map(field => footer.chunk(rowGroup, footer.leafOf(field)))
}
