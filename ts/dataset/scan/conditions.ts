// A dataset's filter as it applies to one file, whose partition is known and whose types may be narrower.
import { childrenOf, type Field, isPrimitive, primitivesOf } from '../../format/fields.js'
import { floorDivide } from '../../format/numbers.js'
import { type Key, Order, orderingOf } from '../../format/order.js'
import { ALWAYS, type Condition, NEVER, substitute, type Test } from '../../plan/condition.js'
import { has } from '../../plan/key-set.js'
import { operandKindOf } from '../../plan/operands.js'
import type { Columns } from '../../plan/projection.js'
import { matcherOf } from '../../plan/text-pattern.js'
import { ParquetError } from '../../support/errors.js'
import { isPlainObject } from '../../support/validate.js'
import { checkShape } from '../schema/adapt.js'
import { isLongAsDouble } from '../schema/convert.js'
import { finderIn } from '../schema/names.js'
import { isWidening } from '../schema/widen.js'

const constant = (isTrue: boolean): Condition => (isTrue ? ALWAYS : NEVER)

export function passes(test: Test, value: unknown): boolean {
  if (value === null || Number.isNaN(value)) return value === null ? test.matchesNull : test.matchesNaN
  const key = operandKindOf(test.leaf.field, {}).place(value)?.from as Key
  if (!test.pattern) return has(test.keys, key)
  return matcherOf(test.pattern)(key as Uint8Array, 0, (key as Uint8Array).length) !== !!test.isNegated
}

export const testPartition = (test: Test, value: unknown): Condition => constant(passes(test, value))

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

/** The test with the file's own column in it. Its keys are right unless it `needsValues`. */
export function testInFile(test: Test, file: Columns, dataset: Columns): Condition {
  let [stored, merged] = [file.schema.fields, dataset.schema.fields]
  let [field, level] = [test.field, 0]
  const path: string[] = []
  let isInList = false
  for (const step of test.path) {
    const position = merged.findIndex(({ name }) => name === step)
    // Writers name the elements of lists and maps as they like.
    const own: Field | undefined = isInList ? stored[position] : finderIn(stored, merged)(step)
    const whole = merged[position]
    if (!own || own.type === 'null') return constant(test.matchesNull)
    checkShape(whole, own)
    path.push(own.name)
    level += +isInList + +own.nullable
    isInList = own.type === 'list' || own.type === 'map'
    field = own
    stored = childrenOf(own)
    merged = childrenOf(whole)
  }
  const keys = { ...test.keys, cuts: narrowCuts(test.keys.cuts, test.field, field) }
  const some = test.some && substitute(test.some, inner => elementTestInFile(inner, file, dataset))
  const leaves = primitivesOf(field).map(leaf => file.leafOf(leaf))
  return {
    ...test,
    path,
    field,
    level,
    keys,
    some,
    variant: test.variant && { ...test.variant, leaves },
    leaf: leaves[0],
  }
}

function elementTestInFile(test: Test, file: Columns, dataset: Columns): Condition {
  const inFile = testInFile(test, file, dataset)
  if (inFile.kind !== 'test' || !needsValues(test, inFile)) return inFile
  const reason = `A filter cannot reach elements that a file stores as ${inFile.field.type} and the dataset reads as ${test.field.type}.`
  throw new ParquetError('UNSUPPORTED', reason, { column: test.name })
}

/** Whether only the file's values, once converted, can tell which of them pass. */
export function needsValues({ field: wanted, keys, matchesNaN, pattern }: Test, { field: stored }: Test): boolean {
  if (!isPrimitive(wanted) || !isPrimitive(stored)) return false
  if (!isWidening(stored, wanted)) return !!pattern || keys.cuts.length > 0 || matchesNaN !== keys.startsInside
  // Out there, integers lie between one double and the next.
  const isFar = (cut: Key): boolean => Number.isFinite(cut) && Math.abs(cut as number) >= 2 ** 53
  return isLongAsDouble(wanted, stored) && keys.cuts.some(isFar)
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
