// A dataset's filter as it applies to one file, whose partition is known and whose types may be narrower.
import { childrenOf, type Field, isPrimitive, type PrimitiveField, primitivesOf } from '../../format/fields.js'
import { floorDivide } from '../../format/numbers.js'
import { type Key, Order, orderingOf } from '../../format/order.js'
import { ALWAYS, type Condition, isByKeys, NEVER, type Test, withKeys } from '../../plan/condition.js'
import { has } from '../../plan/key-set.js'
import { ABSENT, tableKindOf } from '../../plan/lists/key-table.js'
import { operandKindOf } from '../../plan/operands.js'
import type { Columns } from '../../plan/projection.js'
import { matcherOf } from '../../plan/text-pattern.js'
import { isPlainObject } from '../../support/validate.js'
import { checkShape, type Defaults } from '../schema/adapt.js'
import { isBareUuid, isLongAsDouble } from '../schema/convert.js'
import { finderIn } from '../schema/names.js'
import { isWidening } from '../schema/widen.js'

const constant = (isTrue: boolean): Condition => (isTrue ? ALWAYS : NEVER)

export function keyOf(field: PrimitiveField, value: unknown): Key | null {
  if (value === null || Number.isNaN(value)) return value as number | null
  return operandKindOf(field, {}).place(value)?.from as Key
}

export function passesKey(test: Test, key: Key | null): boolean {
  if (key === null || Number.isNaN(key)) return key === null ? test.matchesNull : test.matchesNaN
  if (test.among) return (test.among.table.find(key) === ABSENT) === !!test.isNegated
  if (!test.pattern) return has(test.keys, key)
  return matcherOf(test.pattern)(key as Uint8Array, 0, (key as Uint8Array).length) !== !!test.isNegated
}

export const testPartition = (test: Test, value: unknown): Condition =>
  constant(passesKey(test, keyOf(test.leaf.field, value)))

/** Whether a value of `field`, which the first `depth` steps of each test's path lead to, passes. */
function passesValue(condition: Condition, field: Field, value: unknown, depth: number): boolean {
  if (condition.kind !== 'test')
    return condition.parts[condition.kind === 'all' ? 'every' : 'some'](part => passesValue(part, field, value, depth))
  if (value === null) return condition.matchesNull
  if (isPrimitive(field)) return passesKey(condition, keyOf(field, value))
  if (field === condition.field) {
    if (!condition.some) return condition.keys.startsInside
    const { some } = condition
    const items = Array.from(value as Iterable<unknown>, item => (field.type === 'list' ? [item] : item))
    return items.some(item => passesValue(some, field, item, depth)) !== !!condition.isNegated
  }
  // Within a list or a map, the value is one entry, as an array of its parts.
  const position = childrenOf(field).findIndex(({ name }) => name === condition.path[depth])
  const child = childrenOf(field)[position]
  const item = (value as Record<string, unknown>)[field.type === 'struct' ? child.name : position]
  return passesValue(condition, child, item, depth + 1)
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

/** Whether a long `$in` must become cuts, since the file stores the same values as other keys. */
function hasOtherKeys(wide: Field, narrow: Field): boolean {
  if (!isPrimitive(wide) || !isPrimitive(narrow) || !isWidening(narrow, wide)) return false
  return tableKindOf(wide) !== tableKindOf(narrow) || scaleOf(wide) !== scaleOf(narrow)
}

/** The test with the file's own column in it, apart from its `some`. Its keys are right unless it `needsValues`. */
export function testInFile(test: Test, file: Columns, dataset: Columns, defaults: Defaults): Condition {
  let [stored, merged] = [file.schema.fields, dataset.schema.fields]
  let [field, level] = [test.field, 0]
  const path: string[] = []
  let isInList = false
  for (const step of test.path) {
    const position = merged.findIndex(({ name }) => name === step)
    // Writers name the elements of lists and maps as they like.
    const own: Field | undefined = isInList ? stored[position] : finderIn(stored, merged)(step)
    const whole = merged[position]
    if (!own && defaults?.has(whole.fieldId as number)) {
      const ofDefault = constant(passesValue(test, whole, defaults.get(whole.fieldId as number), path.length + 1))
      if (path.length === 0 || ofDefault === constant(test.matchesNull)) return ofDefault
      // The default stands only where the group around it is not null.
      const keys = { startsInside: !test.matchesNull, cuts: [] }
      const leaf = file.leafOf(primitivesOf(field)[0])
      return {
        kind: 'test',
        name: test.name,
        path,
        field,
        leaf,
        level,
        keys,
        matchesNull: test.matchesNull,
        matchesNaN: !test.matchesNull,
      }
    }
    if (!own || own.type === 'null') return constant(test.matchesNull)
    checkShape(whole, own)
    path.push(own.name)
    level += +isInList + +own.nullable
    isInList = own.type === 'list' || own.type === 'map'
    field = own
    stored = childrenOf(own)
    merged = childrenOf(whole)
  }
  const own = test.among && hasOtherKeys(test.field, field) ? withKeys(test) : test
  const keys = { ...own.keys, cuts: narrowCuts(own.keys.cuts, test.field, field) }
  const leaves = primitivesOf(field).map(leaf => file.leafOf(leaf))
  return { ...own, path, field, level, keys, variant: test.variant && { ...test.variant, leaves }, leaf: leaves[0] }
}

/** Whether only the file's values, once converted, can tell which of them pass. */
export function needsValues(test: Test, { field: stored }: Test): boolean {
  const { field: wanted, keys, matchesNaN } = test
  if (!isPrimitive(wanted) || !isPrimitive(stored) || isBareUuid(wanted, stored)) return false
  if (!isWidening(stored, wanted)) return !isByKeys(test) || keys.cuts.length > 0 || matchesNaN !== keys.startsInside
  // Out there, integers lie between one double and the next.
  const isFar = (cut: Key): boolean => Number.isFinite(cut) && Math.abs(cut as number) >= 2 ** 53
  return isLongAsDouble(wanted, stored) && withKeys(test).keys.cuts.some(isFar)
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
