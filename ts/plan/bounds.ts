// What statistics tell of a chunk or a page, once all that may mislead is dropped.

import { type Box, boxesMeet, isBox } from '../format/box.js'
import { Encoding } from '../format/enums.js'
import { byteWidthOf, type PrimitiveField } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import { afterPrefix, compareKeys, type Key, keyReader, Order, orderingOf } from '../format/order.js'
import type { ColumnIndex } from '../format/page-index.js'
import type { Trust } from '../format/trust.js'
import type { Test } from './condition.js'
import { isEmpty, overlaps } from './key-set.js'

export interface Summary {
  /** No value is outside them. A `max` of undefined is above every key. */
  bounds: { min: Key; max: Key | undefined } | undefined
  /** No geometry reaches outside it. */
  box?: Box
  mayHaveValues: boolean
  mayHaveNulls: boolean
  mayHaveNaN: boolean
}

interface Stated {
  min?: Uint8Array
  max?: Uint8Array
  isMaxExact?: boolean
  nullCount?: number
  nanCount?: number
}

function boundsOf(field: PrimitiveField, { min, max, isMaxExact }: Stated): Summary['bounds'] {
  if (!min || !max) return undefined
  const ordering = orderingOf(field)
  if (ordering.order === Order.BYTES) {
    // Not every writer that truncates a maximum rounds it up, or says that it did.
    return compareKeys(min, max) > 0 ? undefined : { min, max: isMaxExact ? max : afterPrefix(max) }
  }
  const width = field.physicalType === 'BOOLEAN' ? 1 : byteWidthOf(field)
  const keys = [min, max].map(bytes => {
    if (bytes.length === 0 || bytes.length !== (width ?? bytes.length)) return Number.NaN
    const key = keyReader(ordering, bytes)(0, bytes.length)
    // An 8- or 16-bit bound outside its type was not found in the order that the values are read in.
    const isNarrow = field.physicalType === 'INT32' && ordering.bitWidth < 32
    return isNarrow && key !== keyReader({ ...ordering, bitWidth: 32 }, bytes)(0, 4) ? Number.NaN : key
  })
  return keys[0] <= keys[1] ? { min: keys[0], max: keys[1] } : undefined
}

function summarise({ leaf, rowCount }: Pick<Chunk, 'leaf' | 'rowCount'>, trust: Trust, stated: Stated): Summary {
  const canBeNull = leaf.nesting.length > 0
  const bounds = boundsOf(leaf.field, stated)
  return {
    bounds,
    mayHaveValues: !(canBeNull && trust.nullCounts && stated.nullCount === rowCount && !stated.max?.length),
    mayHaveNulls: canBeNull && !(trust.nullCounts && stated.nullCount === 0),
    mayHaveNaN: orderingOf(leaf.field).order === Order.FLOAT && stated.nanCount !== 0,
  }
}

const hasDictionary = ({ meta: { encodings = [] } }: Chunk): boolean =>
  encodings.includes(Encoding.PLAIN_DICTIONARY) || encodings.includes(Encoding.RLE_DICTIONARY)

export function summariseChunk(chunk: Chunk, trust: Trust): Summary {
  const { min, max, signedMin, signedMax, isMaxExact, nullCount, nanCount } = chunk.meta.statistics ?? {}
  if (!trust.dictionaryBounds && hasDictionary(chunk)) return summarise(chunk, trust, { nullCount, nanCount })
  const [low, high] = trust.bounds && min && max ? [min, max] : trust.signedBounds ? [signedMin, signedMax] : []
  const { xmin, ymin, xmax, ymax } = chunk.meta.geospatial?.box ?? {}
  const box = [xmin, ymin, xmax, ymax]
  if (isBox(box) && !trust.bounds) return { ...summarise(chunk, trust, { nullCount, nanCount }), box }
  return summarise(chunk, trust, { min: low, max: high, isMaxExact, nullCount, nanCount })
}

/** Writers also mark a page as all null when they have no bounds for it, so only its count can show that it is. */
export function summarisePage(chunk: Chunk, trust: Trust, index: ColumnIndex, page: number, rowCount: number): Summary {
  const hasBounds = trust.bounds && !index.isAllNull[page]
  const nullCount = index.nullCounts?.[page]
  const isConsistent = index.isAllNull[page] === (nullCount === rowCount)
  // Without a spread, which would take longer than all the rest.
  return summarise({ leaf: chunk.leaf, rowCount }, trust, {
    min: hasBounds ? index.mins[page] : undefined,
    max: hasBounds ? index.maxes[page] : undefined,
    isMaxExact: undefined,
    nullCount: isConsistent ? nullCount : undefined,
    nanCount: index.nanCounts?.[page],
  })
}

/** Whether a null or a NaN might match; neither bounds nor Bloom filters know of them. */
export function mayMatchUnordered(test: Test, summary: Summary): boolean {
  return (test.matchesNull && summary.mayHaveNulls) || (test.matchesNaN && summary.mayHaveNaN && summary.mayHaveValues)
}

export function mayMatch(test: Test, summary: Summary): boolean {
  if (test.field !== test.leaf.field || test.field.type === 'null' || mayMatchUnordered(test, summary)) return true
  if (!summary.mayHaveValues || isEmpty(test.keys)) return false
  if (test.box && summary.box)
    return !!test.isNegated || boxesMeet(test.box, summary.box, test.field.type === 'geography')
  if (!summary.bounds) return true
  const { min, max } = summary.bounds
  return test.among ? !!test.isNegated || test.among.mayHaveKeyBetween(min, max) : overlaps(test.keys, min, max)
}
