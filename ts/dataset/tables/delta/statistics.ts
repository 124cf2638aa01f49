// What an `add` action's statistics tell, once every way in which writers round them is allowed for.
import { isText, type PrimitiveField } from '../../../format/fields.js'
import { compareKeys, type Key } from '../../../format/order.js'
import { isInList, type Leaf } from '../../../format/schema.js'
import type { Summary } from '../../../plan/bounds.js'
import { operandKindOf } from '../../../plan/operands.js'
import { isWhole } from '../../../support/validate.js'
import type { AddFile } from './actions.js'
import type { DeltaSchema } from './schema.js'

export type Statistics = Record<string, unknown>

/** -1 for a minimum, which may only move down, and 1 for a maximum. */
type Side = -1 | 1
type BoundReader = (value: unknown, side: Side) => Key | undefined

/** More than a long decimal loses on its way through a double, in the writer or in `JSON.parse`. */
const DOUBLE_ERROR = 2 ** -50
/** What Spark puts after a maximum that it has cut. Before it may stand half a surrogate pair, or a `?` for one. */
const CUT_MARK = /[?\ud800-\udbff]?[\x7f\ufffd\u{10ffff}]{0,64}$/u
/** No UTF-8 has this byte, so a prefix followed by it is above all text that starts so. */
const ABOVE_TEXT = 0xff

const encoder = new TextEncoder()

function textBound(value: unknown, side: Side): Key | undefined {
  if (typeof value !== 'string') return undefined
  const prefix = value.replace(CUT_MARK, '')
  if (!prefix.isWellFormed()) return undefined
  const bytes = encoder.encode(side < 0 ? prefix : `${prefix}\0`)
  if (side > 0) bytes[bytes.length - 1] = ABOVE_TEXT
  return bytes
}

function floatReader({ type }: PrimitiveField, mayBeWidened: boolean): BoundReader {
  return (value, side) => {
    const number = typeof value === 'number' || /^[+-]?Infinity$/.test(String(value)) ? Number(value) : Number.NaN
    if (Number.isNaN(number)) return undefined
    if (type === 'float') return Math.fround(number)
    // The digits may be those of a float.
    return mayBeWidened ? (side < 0 ? Math.min : Math.max)(number, Math.fround(number)) : number
  }
}

function boundReader(field: PrimitiveField, mayBeWidened: boolean): BoundReader {
  if (isText(field)) return textBound
  if (field.type === 'float' || field.type === 'double') return floatReader(field, mayBeWidened)
  if (field.type === 'binary' || field.type === 'null') return () => undefined
  const { place } = operandKindOf(field, {})
  const isNumeric = field.type === 'decimal' || field.type.startsWith('int')
  return (value, side) => {
    if (value === null || value === undefined || (typeof value === 'number' && !Number.isFinite(value)))
      return undefined
    const mayBeRounded =
      isNumeric && typeof value === 'number' && (field.type === 'decimal' || !Number.isSafeInteger(value))
    const key = place(mayBeRounded ? value + side * Math.abs(value) * DOUBLE_ERROR : value)?.from
    if (field.type !== 'timestamp' || typeof key !== 'bigint') return key
    // Times are cut to milliseconds, and the offsets of zones, which had seconds until 1972, to minutes.
    const isOldOffset = typeof value === 'string' && value < '1973' && /:.*[+-]/.test(value)
    return key + BigInt(side) * (isOldOffset ? 60_000_000n : 999n)
  }
}

/** Statistics are optional, so damaged ones count as none. */
export function statisticsOf({ stats, stats_parsed }: AddFile): Statistics {
  try {
    return Object(stats ? JSON.parse(stats) : stats_parsed)
  } catch {
    return {}
  }
}

const countOf = (value: unknown): number | undefined => {
  const count = typeof value === 'bigint' ? Number(value) : value
  return isWhole(count) ? count : undefined
}

export function recordCountOf(file: AddFile): number | undefined {
  // Every known writer puts it first, which spares parsing the bounds.
  const [, digits] = /^\{"numRecords": ?(\d+)[,}]/.exec(file.stats ?? '') ?? []
  return countOf(digits ? Number(digits) : statisticsOf(file).numRecords)
}

function valueAt(root: unknown, path: string[]): unknown {
  let value = root
  for (const step of path) value = value && Object.hasOwn(value, step) ? (value as Statistics)[step] : undefined
  return value
}

type Summariser = (statistics: Statistics) => Summary | undefined

function summariserOf(leaf: Leaf, schema: DeltaSchema): Summariser {
  if (isInList(leaf) || leaf.isInVariant) return () => undefined
  const path = schema.physicalPathOf(leaf.path)
  const readBound = boundReader(leaf.field, schema.isWidened)
  const isFloat = leaf.field.type === 'float' || leaf.field.type === 'double'
  return ({ numRecords, minValues, maxValues, nullCount }) => {
    const [min, max] = [readBound(valueAt(minValues, path), -1), readBound(valueAt(maxValues, path), 1)]
    const nulls = countOf(valueAt(nullCount, path))
    const isOrdered = min !== undefined && (max === undefined || compareKeys(min, max) <= 0)
    // Under a deletion vector, only a count of none or of all still says something. Nothing else is used.
    return {
      bounds: isOrdered ? { min, max } : undefined,
      mayHaveValues: nulls === undefined || nulls !== countOf(numRecords) || min !== undefined,
      mayHaveNulls: nulls !== 0,
      mayHaveNaN: isFloat,
    }
  }
}

export type BoundsReader = (file: AddFile, leaf: Leaf) => Summary | undefined

export function boundsReader(schema: DeltaSchema): BoundsReader {
  const summarisers = new Map<Leaf, Summariser>()
  // A filter asks of one file after another, so only the last is kept.
  let last: { file: AddFile; statistics: Statistics } | undefined
  return (file, leaf) => {
    if (last?.file !== file) last = { file, statistics: statisticsOf(file) }
    if (!summarisers.has(leaf)) summarisers.set(leaf, summariserOf(leaf, schema))
    return summarisers.get(leaf)?.(last.statistics)
  }
}
