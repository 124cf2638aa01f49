// What a footer states exactly of one column in one row group. Skipping needs only bounds that no value lies outside,
// but an answer needs bounds that some row holds.
import { isPresent } from '../../format/bitmap.js'
import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import type { Chunk, Footer } from '../../format/footer.js'
import { compareKeys, type Key } from '../../format/order.js'
import type { Leaf } from '../../format/schema.js'
import type { Trust } from '../../format/trust.js'
import { type Summary, summariseChunk } from '../../plan/bounds.js'
import { type ColumnChunk, primitiveChunk } from '../../table/chunk.js'
import { withValidity } from '../../table/slice.js'
import type { ColumnSource } from '../column-source.js'

/** Whatever is missing can be found only by reading. */
export interface Facts {
  /** Of the values that are not null. */
  valueCount?: number
  /** Each is one slot, which is null if there are no values. */
  min?: ColumnChunk
  max?: ColumnChunk
}

/** Of each width of float. parquet-cpp starts its search for bounds from these, and keeps them if all values are infinite. */
const LARGEST_FLOATS = [65_504, 3.4028234663852886e38, Number.MAX_VALUE]

/** A float bound of zero is written with a fixed sign, whichever the rows have. */
const mayBeMadeUp = (bound: Key | undefined): boolean =>
  typeof bound === 'number' && (bound === 0 || LARGEST_FLOATS.includes(Math.abs(bound)))

/** Whether the writer may call bounds of text or bytes exact that no row holds. */
function overstatesBounds(createdBy: string, { field, nesting }: Leaf, isOneValue: boolean): boolean {
  // DuckDB 1.3 gives an ENUM the bounds of its whole type. Nothing tells that column from other text.
  if (/^DuckDB/.test(createdBy)) return !isOneValue
  // The bounds of a dictionary array take in the values that lie under null structs.
  return /^parquet-cpp/.test(createdBy) && nesting.length > +field.nullable
}

function slotOf(field: PrimitiveField, value: Uint8Array | null): ColumnChunk {
  const isVariable = field.physicalType === 'BYTE_ARRAY'
  // The copy is aligned, which bytes in a footer are not.
  const bytes = value ? new Uint8Array(value) : new Uint8Array(isVariable ? 0 : (byteWidthOf(field) ?? 1))
  const offsets = isVariable ? Int32Array.of(0, bytes.length) : null
  return primitiveChunk(field, { count: 1, bytes, offsets }, withValidity(1, value ? null : new Uint8Array(1)))
}

function extremesOf(footer: Footer, { leaf, meta }: Chunk, trust: Trust, { bounds, mayHaveNaN }: Summary): Facts {
  const { field } = leaf
  const { statistics: stated = {} } = meta
  if (!bounds) return {}
  const isVariable = field.physicalType === 'BYTE_ARRAY'
  const isOneValue = bounds.max !== undefined && compareKeys(bounds.min, bounds.max) === 0
  if (isVariable && overstatesBounds(footer.raw.createdBy ?? '', leaf, isOneValue)) return {}
  // Writers shorten byte arrays, and old ones do not say so. A value of a fixed width shows by its length that it is whole.
  const exact = (bytes: Uint8Array | undefined, isExact = !isVariable): ColumnChunk | undefined =>
    bytes && isExact && (isVariable || bytes.length === (byteWidthOf(field) ?? 1)) ? slotOf(field, bytes) : undefined
  const [min, max] =
    trust.bounds && stated.min && stated.max ? [stated.min, stated.max] : [stated.signedMin, stated.signedMax]
  // NaN is above every number.
  return {
    min: mayBeMadeUp(bounds.min) ? undefined : exact(min, stated.isMinExact),
    max: mayBeMadeUp(bounds.max) || mayHaveNaN ? undefined : exact(max, stated.isMaxExact),
  }
}

/** Of `rowCount` rows of the row group, which are fewer than it has if some were deleted. */
export function factsOf(footer: Footer, source: ColumnSource, rowGroup: number, rowCount: number): Facts {
  const uniform = (slot: ColumnChunk): Facts => ({
    valueCount: isPresent(slot.validity, 0) ? rowCount : 0,
    min: slot,
    max: slot,
  })
  if ('constant' in source) return uniform(source.constant)
  const { leaf, trust } = source
  const chunk = footer.chunk(rowGroup, leaf)
  const summary = summariseChunk(chunk, trust)
  if (!summary.mayHaveValues) return uniform(slotOf(leaf.field, null))
  const nullCount = summary.mayHaveNulls ? chunk.meta.statistics?.nullCount : 0
  // The bounds of a chunk without values are made up, so there must be a sign that it has some.
  if (nullCount === undefined || nullCount < 0 || nullCount >= chunk.rowCount) return {}
  const extremes = extremesOf(footer, chunk, trust, summary)
  const isCounted = trust.nullCounts || !summary.mayHaveNulls
  if (rowCount === chunk.rowCount) return { ...extremes, valueCount: isCounted ? rowCount - nullCount : undefined }
  // Any row may be among the deleted ones, so only what holds for every row is still known.
  if (summary.mayHaveNulls) return {}
  const { min, max } = summary.bounds ?? {}
  const isOneValue = extremes.max && min !== undefined && max !== undefined && compareKeys(min, max) === 0
  return { ...(isOneValue && extremes), valueCount: rowCount }
}
