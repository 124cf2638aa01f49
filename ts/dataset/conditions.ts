// A dataset's filter as it applies to one file, whose partition is known and whose types may be narrower.
import { type Field, isPrimitive, primitivesOf } from '../format/fields.js'
import { floorDivide } from '../format/numbers.js'
import { type Key, Order, orderingOf } from '../format/order.js'
import { ALWAYS, type Condition, NEVER, type Test } from '../plan/condition.js'
import { has } from '../plan/key-set.js'
import { operandKindOf } from '../plan/operands.js'
import type { Columns } from '../plan/projection.js'
import { isPlainObject } from '../validate.js'

const constant = (isTrue: boolean): Condition => (isTrue ? ALWAYS : NEVER)

export function testPartition(test: Test, value: unknown): Condition {
  if (value === null || Number.isNaN(value)) return constant(value === null ? test.matchesNull : test.matchesNaN)
  return constant(has(test.keys, operandKindOf(test.leaf.field, {}).place(value)?.from as Key))
}

/** Of how many decimal places a field's integers count. */
function scaleOf(field: Field): bigint {
  if (field.type === 'decimal') return BigInt(field.scale)
  const unit = 'unit' in field ? field.unit : 'duration' in field && field.duration
  if (unit) return { s: 0n, ms: 3n, us: 6n, ns: 9n }[unit]
  return field.type === 'int96' ? 9n : 0n
}

/** Each cut becomes the first of the file's keys that is at or above it. */
function narrowCuts(cuts: Key[], wide: Field, narrow: Field): Key[] {
  if (!isPrimitive(narrow) || orderingOf(narrow).order === Order.FLOAT) return cuts
  // An integer that names no unit counts that of the other files.
  const shift = 'duration' in wide && !narrow.duration ? 0n : scaleOf(wide) - scaleOf(narrow)
  return cuts.flatMap((cut): Key[] => {
    if (typeof cut === 'bigint') return [shift > 0n ? -floorDivide(-cut, 10n ** shift) : cut * 10n ** -shift]
    if (typeof cut === 'object' || cut === Number.NEGATIVE_INFINITY) return [cut]
    return Number.isFinite(cut) ? [BigInt(Math.ceil(cut))] : []
  })
}

export function testInFile(test: Test, columns: Columns): Condition {
  let field: Field | undefined
  let level = 0
  for (const step of test.path) {
    const siblings: Field[] = field ? (field.type === 'struct' ? field.fields : []) : columns.schema.fields
    field = siblings.find(sibling => sibling.name === step)
    if (!field) return constant(test.matchesNull)
    level += +field.nullable
  }
  if (!field || field.type === 'null') return constant(test.matchesNull)
  const keys = { ...test.keys, cuts: narrowCuts(test.keys.cuts, test.field, field) }
  return { ...test, field, level, keys, leaf: columns.leafOf(primitivesOf(field)[0]) }
}

/**
 * The filter with all that it asks of other columns than `keys` given the benefit of the doubt. What is malformed is
 * kept, for the compiler to word.
 */
export function relax(filter: unknown, keys: Set<string>, isNegated = false, depth = 0): unknown {
  if (!isPlainObject(filter) || depth > 200) return filter
  const parts = Object.entries(filter).map(([key, inner]) => {
    if (key === '$not') return { $not: relax(inner, keys, !isNegated, depth + 1) }
    if (key === '$and' || key === '$or')
      return { [key]: Array.isArray(inner) ? inner.map(part => relax(part, keys, isNegated, depth + 1)) : inner }
    return keys.has(key) ? { [key]: inner } : { [isNegated ? '$or' : '$and']: [] }
  })
  return parts.length === 1 ? parts[0] : { $and: parts }
}
