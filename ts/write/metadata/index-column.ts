// A pandas index that is a range, as a column, for rows that no longer stand where the range counts them.
import type { PrimitiveField } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import type { FixedChunk } from '../../table/chunk.js'
import type { RowOrigin } from '../../table/origin.js'
import { withValidity } from '../../table/slice.js'
import { indexColumnName, isDefaultIndex, type NewIndex, type RangeIndex, rangeIndexOf } from './pandas.js'

const ranges = new WeakMap<Footer, RangeIndex | undefined>()

function rangeOf(footer: Footer): RangeIndex | undefined {
  if (!ranges.has(footer)) ranges.set(footer, rangeIndexOf(footer))
  return ranges.get(footer)
}

export const indexField = (name: string): PrimitiveField => ({
  name,
  nullable: true,
  type: 'int64',
  physicalType: 'INT64',
})

/** With `run`, the new file has just these consecutive rows of the one source, in their order. */
export function planIndex(footers: Footer[], run?: { firstRow: number; rowCount: number }): NewIndex | undefined {
  const labelled = footers.find(footer => {
    const range = rangeOf(footer)
    return range && !isDefaultIndex(range)
  })
  const range = rangeOf(labelled ?? footers[0])
  if (range && run) {
    const start = labelled ? range.start + run.firstRow * range.step : 0
    return { range: { ...range, start, stop: start + run.rowCount * range.step } }
  }
  if (!range || !labelled) return undefined
  return {
    range,
    column: indexColumnName(
      range,
      labelled.schema.fields.map(field => field.name),
    ),
  }
}

/** The labels of a batch. `stored` is the column as it was read, where some of the files have it already. */
export function labelsOf(origin: RowOrigin, stored: FixedChunk | undefined): FixedChunk {
  const { rowCount } = origin
  const range = rangeOf(origin.footer)
  if (stored && !range) return stored
  const values = new BigInt64Array(rowCount)
  if (range) {
    const numbers = origin.rowNumbers(0, rowCount)
    for (let row = 0; row < rowCount; row++) values[row] = BigInt(range.start + numbers[row] * range.step)
  }
  const validity = range ? null : new Uint8Array(Math.ceil(rowCount / 8))
  return { layout: 'fixed', ...withValidity(rowCount, validity), values, stride: 1 }
}
