// A chunk's statistics and column index, from the bounds that the kernels found in its pages.

import type { Values } from '../../backend/contract.js'
import { EncodedField, NO_POSITION } from '../../backend/encode-contract.js'
import { byteWidthOf, isText, type PrimitiveField } from '../../format/fields.js'
import { afterPrefix, compareKeys, type Key, keyReader, Order, type Ordering, orderingOf } from '../../format/order.js'
import type { ColumnIndex } from '../../format/page-index.js'
import type { Statistics } from '../../format/structs.js'
import { sum } from '../../support/sum.js'

const MAX_BOUND_BYTES = 64
const BoundaryOrder = { UNORDERED: 0, ASCENDING: 1, DESCENDING: 2 }

export const orderingToWrite = (field: PrimitiveField): Ordering | null =>
  ['interval', 'geometry', 'geography', 'null'].includes(field.type) ? null : orderingOf(field)

export interface PageFacts {
  /** Its row of the encoded chunk's page table. */
  words: Uint32Array
  levelCount: number
  valueCount: number
}

interface Bound {
  bytes: Uint8Array
  key: Key
  isExact: boolean
}

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80

function prefixOf(bytes: Uint8Array, isUtf8: boolean): Uint8Array {
  let length = MAX_BOUND_BYTES
  while (isUtf8 && length > MAX_BOUND_BYTES - 3 && isContinuation(bytes[length])) length--
  return bytes.slice(0, length)
}

/** Short text above all that starts with `prefix`: its last character that has a next one, moved up by one. */
function textAfter(prefix: Uint8Array): Uint8Array | undefined {
  const points = Array.from(
    new TextDecoder('utf-8', { ignoreBOM: true }).decode(prefix),
    character => character.codePointAt(0) as number,
  )
  const last = points.findLastIndex(point => point < 0x10ffff)
  if (last < 0) return undefined
  return new TextEncoder().encode(
    String.fromCodePoint(...points.slice(0, last), points[last] === 0xd7ff ? 0xe000 : points[last] + 1),
  )
}

/** Undefined where no short bound exists. */
function boundAt(
  field: PrimitiveField,
  ordering: Ordering,
  { bytes: all, offsets }: Values,
  position: number,
  isMax: boolean,
): Bound | undefined {
  const width = byteWidthOf(field) ?? 1
  const value = offsets
    ? all.subarray(offsets[position], offsets[position + 1])
    : all.subarray(position * width, (position + 1) * width)
  if (value.length > MAX_BOUND_BYTES && ordering.order === Order.BYTES) {
    // A part of a JSON or BSON document, an enum's name or a value of fixed length is no valid value.
    if (!offsets || (field.type !== 'string' && field.type !== 'binary')) return undefined
    const prefix = prefixOf(value, isText(field))
    const bytes = !isMax ? prefix : isText(field) ? textAfter(prefix) : afterPrefix(prefix)
    return bytes && (!isMax || compareKeys(bytes, value) > 0) ? { bytes, key: bytes, isExact: false } : undefined
  }
  const bytes = value.slice()
  const key = keyReader(ordering, bytes)(0, bytes.length)
  // A zero bound is -0 at the bottom and +0 at the top.
  if (key === 0) bytes[bytes.length - 1] = isMax ? 0 : 0x80
  return { bytes, key, isExact: true }
}

function boundaryOrderOf(pages: Bound[][]): number {
  const steps = pages
    .slice(1)
    .flatMap((bounds, page) => bounds.map((bound, side) => compareKeys(bound.key, pages[page][side].key)))
  if (steps.every(step => step >= 0)) return BoundaryOrder.ASCENDING
  return steps.every(step => step <= 0) ? BoundaryOrder.DESCENDING : BoundaryOrder.UNORDERED
}

export function describePages(
  field: PrimitiveField,
  values: Values,
  pages: PageFacts[],
): { statistics: Statistics; columnIndex?: ColumnIndex } {
  const ordering = orderingToWrite(field)
  const nullCounts = pages.map(page => page.levelCount - page.valueCount)
  const nanCounts = ordering?.order === Order.FLOAT ? pages.map(page => page.words[EncodedField.NAN_COUNT]) : undefined
  const counts = { nullCount: sum(nullCounts), nanCount: nanCounts && sum(nanCounts) }
  // DuckDB, Polars and Spark sort NaN above every number, and would skip it by bounds that leave it out.
  if (!ordering || counts.nanCount) return { statistics: counts }

  const pageBounds = pages.map(({ words }) =>
    words[EncodedField.MIN] === NO_POSITION
      ? []
      : [EncodedField.MIN, EncodedField.MAX].map(side =>
          boundAt(field, ordering, values, words[side], side === EncodedField.MAX),
        ),
  )
  if (pageBounds.some(bounds => bounds.includes(undefined))) return { statistics: counts }
  const filled = (pageBounds as Bound[][]).filter(bounds => bounds.length > 0)
  const bytesOn = (side: number): Uint8Array[] => pageBounds.map(bounds => bounds[side]?.bytes ?? new Uint8Array(0))
  const isAllNull = pageBounds.map(bounds => bounds.length === 0)
  const columnIndex = {
    isAllNull,
    mins: bytesOn(0),
    maxes: bytesOn(1),
    boundaryOrder: boundaryOrderOf(filled),
    nullCounts,
    nanCounts,
  }
  if (filled.length === 0) return { statistics: counts, columnIndex }

  const min = filled.reduce((least, [bound]) => (compareKeys(bound.key, least.key) < 0 ? bound : least), filled[0][0])
  const max = filled.reduce((most, [, bound]) => (compareKeys(bound.key, most.key) > 0 ? bound : most), filled[0][1])
  const isSigned = ordering.order === Order.SIGNED || field.type === 'float' || field.type === 'double'
  const old = isSigned ? { signedMin: min.bytes, signedMax: max.bytes } : {}
  return {
    statistics: { ...counts, ...old, min: min.bytes, max: max.bytes, isMinExact: min.isExact, isMaxExact: max.isExact },
    columnIndex,
  }
}
