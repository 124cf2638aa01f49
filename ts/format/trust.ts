// Which of a file's statistics and indexes may be acted on, judged by the order that it declares and by its writer.
import type { Footer } from './footer.js'
import { Order, orderingOf } from './order.js'
import { isParquetJs, trustsIndexes } from './page-index.js'
import type { Leaf } from './schema.js'

export interface Trust {
  /** `min_value` and `max_value`, and the bounds of a column index. */
  bounds: boolean
  /** The old `min` and `max`, which are always in signed order. */
  signedBounds: boolean
  /** Whether those two also hold for a chunk that has a dictionary. */
  dictionaryBounds: boolean
  nullCounts: boolean
  /** Page indexes and Bloom filters. */
  indexes: boolean
}

/** Whether `createdBy` names that writer, with a version below the given one or with none. */
function isBefore(createdBy: string, writer: RegExp, major: number, minor = 0): boolean {
  if (!writer.test(createdBy)) return false
  const [, foundMajor = 0, foundMinor = 0] = /version (\d+)\.(\d+)/.exec(createdBy) ?? []
  return Number(foundMajor) < major || (Number(foundMajor) === major && Number(foundMinor) < minor)
}

function hasWrongBounds(createdBy: string, { field }: Leaf, order: number): boolean {
  // These compare JavaScript values: strings by UTF-16, and dates and decimals before they are converted.
  if (isParquetJs(createdBy)) return !['boolean', 'int32', 'float', 'double'].includes(field.type)
  if (/^hyparquet/.test(createdBy)) return order === Order.BYTES || field.type === 'decimal' || field.type === 'float16'
  if (order === Order.SIGNED || order === Order.FLOAT) return false
  // Signed comparison of everything, and in parquet-mr before 1.8 bounds that point into reused buffers.
  if (isBefore(createdBy, /^parquet-mr/, 1, 10) || isBefore(createdBy, /^parquet-cpp/, 1, 3)) return true
  if (order === Order.UNSIGNED) return isBefore(createdBy, /^parquet-rs/, 5)
  if (order !== Order.DECIMAL) return false
  // Comparing decimals as plain bytes shows as inverted bounds only if all have one length.
  if (field.physicalType === 'BYTE_ARRAY') return !/^(parquet-mr|marquetry)/.test(createdBy)
  return isBefore(createdBy, /^parquet-cpp/, 4)
}

export function trustOf(footer: Footer, leaf: Leaf): Trust {
  const { createdBy = '', orderPositions } = footer.raw
  const { order } = orderingOf(leaf.field)
  const declared = footer.columnOrder(leaf)
  const hasNoOrder = ['interval', 'geometry', 'geography', 'null'].includes(leaf.field.type) || leaf.isAnnotationUnknown
  const isSound = !hasNoOrder && !hasWrongBounds(createdBy, leaf, order)
  const isSignedAlike = order === Order.SIGNED || ['boolean', 'float', 'double'].includes(leaf.field.type)
  const isDeclared =
    order === Order.INT96
      ? declared.INT96_TIMESTAMP_ORDER
      : (declared.TYPE_ORDER ?? (order === Order.FLOAT && declared.IEEE_754_TOTAL_ORDER))
  return {
    bounds: isSound && !!isDeclared,
    signedBounds: isSound && isSignedAlike && (!orderPositions || !!declared.TYPE_ORDER),
    // fastparquet has a dictionary just for a categorical, whose bounds it finds in the order of the categories.
    dictionaryBounds: !/^fastparquet/.test(createdBy),
    // parquet-cpp before 6 counted no nulls in dictionary arrays. Writers differ on counting those of an outer group.
    nullCounts:
      !isParquetJs(createdBy) && !isBefore(createdBy, /^parquet-cpp/, 6) && leaf.nesting.length <= +leaf.field.nullable,
    indexes: trustsIndexes(footer),
  }
}
