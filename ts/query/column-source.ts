// What can be known of a file's rows before any page is read. It follows the same rules of trust as skipping does.
import type { Vector } from '../backend/query-contract.js'
import { isPresent } from '../format/bitmap.js'
import { type Field, isPrimitive, memberOf, type PrimitiveField } from '../format/fields.js'
import { type Key, keyReader, orderingOf } from '../format/order.js'
import type { Leaf } from '../format/schema.js'
import { type Trust, trustOf } from '../format/trust.js'
import { mayMatch, type Summary, summariseChunk } from '../plan/bounds.js'
import { type Condition, isByKeys, not, type Test } from '../plan/condition.js'
import type { RowGroupPlan } from '../plan/plan.js'
import { plannedRowCount } from '../plan/planned-rows.js'
import { correctionOf } from '../read/file/correction.js'
import type { Part } from '../read/scan/parts.js'
import type { ColumnChunk } from '../table/chunk.js'
import { memberAt, vectorOf } from '../table/vector.js'
import { fitsAsItIs } from '../write/schema/fields.js'
import type { NamedColumn } from './columns.js'

/** A leaf whose statistics describe the column, or one slot with the value of every row, as of a partition key. */
export type ColumnSource = { leaf: Leaf; trust: Trust } | { constant: ColumnChunk }

type Placed = Pick<NamedColumn, 'field' | 'place'>

/** The file's own field, or the struct in which no member has just that name, or else the value of every row. */
export function storedAs({ fields, sourceOf }: Part, { place }: Placed): Field | ColumnChunk {
  const root = sourceOf?.(place.position) ?? fields[place.position]
  if ('layout' in root) return memberAt(root, place.steps)
  let field = root
  for (const name of place.names) {
    const member = memberOf(field, name)
    if (!member) break
    field = member
  }
  return field
}

/** Undefined if the values are converted, since that may fail, round, or change their order. */
export function columnSourceOf(part: Part, column: Placed): ColumnSource | undefined {
  if (column.field.type === 'null') return undefined
  const stored = storedAs(part, column)
  if ('layout' in stored) return { constant: stored }
  if (!isPrimitive(stored) || !fitsAsItIs({ ...stored, nullable: false }, column.field)) return undefined
  const { footer } = part.file
  const leaf = footer.leafOf(stored)
  const trust = trustOf(footer, leaf)
  // The bounds of a corrected column are of the values before the correction.
  return { leaf, trust: correctionOf(footer, leaf) ? { ...trust, bounds: false, signedBounds: false } : trust }
}

export function keyAt(field: PrimitiveField, vector: Vector, slot: number): Key | null {
  const { width, bytes, offsets, indices, validity } = vector
  if (!isPresent(validity, slot)) return null
  const entry = indices?.[slot] ?? slot
  const [start, end] = [entry, entry + 1].map(at => (offsets ? offsets[at] - offsets[0] : at * width))
  return keyReader(orderingOf(field), bytes)(start, end)
}

/** Of the first slot. */
export const keyIn = (field: PrimitiveField, chunk: ColumnChunk): Key | null => keyAt(field, vectorOf(field, chunk), 0)

/** How many rows the plan gives, unless the filter might turn some of them down. */
export function certainRowCount({ file: { footer }, filtering }: Part, plan: RowGroupPlan): number | undefined {
  const summaries = new Map<Leaf, Summary>()
  const passesAll = (condition: Condition): boolean => {
    if (condition.kind !== 'test') return condition.parts[condition.kind === 'all' ? 'every' : 'some'](passesAll)
    if (!isByKeys(condition) || condition.undecidable) return false
    const { leaf } = condition
    const summary = summaries.get(leaf) ?? summariseChunk(footer.chunk(plan.rowGroup, leaf), trustOf(footer, leaf))
    summaries.set(leaf, summary)
    return !mayMatch(not(condition) as Test, summary)
  }
  return !filtering || passesAll(filtering.condition) ? plannedRowCount(plan) : undefined
}
