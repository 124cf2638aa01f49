// The counts and bounds that a manifest has for the columns of a file. They stay bytes until a filter asks.

import { readerOf, skipperOf } from '../../../avro/datum.js'
import { Decoder } from '../../../avro/decoder.js'
import { type AvroType, withoutNull } from '../../../avro/schema.js'
import type { PrimitiveField } from '../../../format/fields.js'
import { signedBigEndian } from '../../../format/numbers.js'
import { afterPrefix, compareKeys, type Key, Order, orderingOf } from '../../../format/order.js'
import { isInList, type Leaf } from '../../../format/schema.js'
import type { Summary } from '../../../plan/bounds.js'
import { viewOf } from '../../../support/bytes.js'
import { isBytes } from '../../../support/validate.js'
import { NANOSECONDS_PER } from '../../../table/timestamp.js'

export const METRICS = ['null_value_counts', 'nan_value_counts', 'lower_bounds', 'upper_bounds'] as const
export type Metric = (typeof METRICS)[number]

/** Finds the value for one field id in a map that starts at `position`. */
export type MetricFinder = (block: Uint8Array, position: number, fieldId: number) => unknown

/** Gives undefined if the manifest has no such metric of the field. */
export interface Measured {
  rowCount: number
  metric(name: Metric, fieldId: number): unknown
}

/** Writers cut bounds to this many characters by default. */
const TRUNCATED_LENGTH = 16

/** Avro has maps only by text, so this one is an array of pairs. Undefined if it has another shape. */
export function metricFinder(declared: AvroType): MetricFinder | undefined {
  const map = withoutNull(declared)
  const [key, value, other] = map.kind === 'array' && map.items.kind === 'record' ? map.items.fields : []
  if (key?.type.kind !== 'int' || !value || other) return undefined
  const [read, skip] = [readerOf(value.type), skipperOf(value.type)]
  return (block, position, fieldId) => {
    const decoder = new Decoder(block, position)
    if (declared.kind === 'union' && declared.branches[decoder.int()] !== map) return undefined
    for (let count = decoder.itemCount(); count > 0; count = decoder.itemCount()) {
      for (; count > 0; count--) {
        if (decoder.int() === fieldId) return read(decoder)
        skip(decoder)
      }
    }
    return undefined
  }
}

/** A bound keeps the type that its column had when the file was written, which its length tells. */
function keyOfBound(field: PrimitiveField, bytes: unknown): Key | undefined {
  if (!isBytes(bytes)) return undefined
  const { length } = bytes
  if (field.type === 'decimal') return length > 0 && length <= 32 ? signedBigEndian(bytes, 0, length) : undefined
  if (field.type === 'boolean') return length === 1 ? BigInt(bytes[0] !== 0) : undefined
  if (field.type === 'string' || field.type === 'binary') return bytes
  // Java has compared UUIDs as signed numbers, and the bounds of shapes are points.
  if (orderingOf(field).order === Order.BYTES || (length !== 4 && length !== 8)) return undefined
  const view = viewOf(bytes)
  if (field.type === 'float' || field.type === 'double') {
    const number = length === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true)
    return Number.isNaN(number) ? undefined : number
  }
  if (length === 8) return view.getBigInt64(0, true)
  const scale = field.type === 'timestamp' ? NANOSECONDS_PER.day / NANOSECONDS_PER[field.unit] : 1n
  return BigInt(view.getInt32(0, true)) * scale
}

function boundsOf(field: PrimitiveField, lower: unknown, upper: unknown): Summary['bounds'] {
  const [min, max] = [keyOfBound(field, lower), keyOfBound(field, upper)]
  // A maximum that cannot be rounded up is left out.
  if (max === undefined) return typeof min === 'object' ? { min, max } : undefined
  if (min === undefined || compareKeys(min, max) > 0) return undefined
  // Not every writer that truncates a maximum rounds it up.
  return { min, max: typeof max === 'object' && max.length >= TRUNCATED_LENGTH ? afterPrefix(max) : max }
}

export function summaryOf(file: Measured, leaf: Leaf): Summary | undefined {
  const { field } = leaf
  const id = field.fieldId
  if (id === undefined || isInList(leaf)) return undefined
  const nullCount = file.metric('null_value_counts', id)
  const bounds = boundsOf(field, file.metric('lower_bounds', id), file.metric('upper_bounds', id))
  // Writers differ on whether a field counts as null where the struct around it is.
  const isInOptionalStruct = leaf.nesting.length > +field.nullable
  return {
    bounds,
    mayHaveValues: nullCount !== file.rowCount || !!bounds,
    mayHaveNulls: nullCount !== 0 || isInOptionalStruct,
    mayHaveNaN: orderingOf(field).order === Order.FLOAT && file.metric('nan_value_counts', id) !== 0,
  }
}
