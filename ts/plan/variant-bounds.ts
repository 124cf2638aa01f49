// What the statistics of a shredded Variant tell of its members, by "Data Skipping" in VariantShredding.md. The bounds
// of a `typed_value` hold for a member only where the `value` beside it is null in every row.
import { type Field, isPrimitive, memberOf, type PrimitiveField } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import { afterPrefix, compareKeys, type Key } from '../format/order.js'
import type { Leaf } from '../format/schema.js'
import { isBytes } from '../support/validate.js'
import { Decimal } from '../table/decimal.js'
import { NANOSECONDS_PER, Timestamp } from '../table/timestamp.js'
import type { Summary } from './bounds.js'
import type { Test } from './condition.js'
import { compare, isObject, ORDERS } from './variant-matcher.js'

/** Of one row group. */
export interface Statistics {
  chunkOf(leaf: Leaf): Chunk
  summaryOf(leaf: Leaf): Summary
}

/** How the least and the greatest value compare with an operand. NaN for one of another kind. */
type Range = (operand: unknown) => [least: number, greatest: number]

const encoder = new TextEncoder()

/** As the Variant gives it. Undefined for a type whose values do not compare as its keys do. */
function variantValueOf(field: PrimitiveField, key: Key): unknown {
  if (field.type === 'boolean') return key === 1n
  if (field.type === 'decimal') return new Decimal(key as bigint, field.scale)
  if (field.type === 'date') return new Timestamp((key as bigint) * NANOSECONDS_PER.day)
  if (field.type === 'timestamp') return new Timestamp((key as bigint) * NANOSECONDS_PER[field.unit])
  return /^(int(8|16|32|64)|float|double|string|binary)$/.test(field.type) ? key : undefined
}

function rangeOf(field: PrimitiveField, { bounds }: Summary): Range | undefined {
  if (!bounds || variantValueOf(field, bounds.min) === undefined) return undefined
  const [min, max] = [bounds.min, bounds.max].map(key => (key === undefined ? key : variantValueOf(field, key)))
  return given => {
    // A bound of text may end within a character, so both are compared as bytes.
    const asText = typeof given === 'string' ? encoder.encode(given) : undefined
    const operand = field.type === 'string' ? asText : given
    const least = compare(min, operand)
    return [least, max === undefined && !Number.isNaN(least) ? 1 : compare(max, operand)]
  }
}

class Shredding {
  readonly #leaves: Leaf[]
  readonly #statistics: Statistics

  constructor(leaves: Leaf[], statistics: Statistics) {
    this.#leaves = leaves
    this.#statistics = statistics
  }

  /** Whether what is `wanted` may have that `outcome` for a value of `group`, which may always be missing. */
  may(group: Field, wanted: unknown, outcome: boolean): boolean {
    const terms = Object.entries(isObject(wanted) ? wanted : { $eq: wanted })
    return terms[outcome ? 'every' : 'some'](([key, operand]) => this.#termMay(group, key, operand, outcome))
  }

  /** The same for the member at a dotted path. */
  memberMay(group: Field, path: string, wanted: unknown, outcome: boolean): boolean {
    // A value is no object where `typed_value` is null, and `value` never has a member that is shredded.
    const object = memberOf(group, 'typed_value')
    if (object?.type !== 'struct') return true
    const dot = path.indexOf('.')
    const whole = memberOf(object, path)
    if (dot < 0) return !whole || this.may(whole, wanted, outcome)
    // A member whose own name has the dots would win, and it could be in `value`.
    const first = memberOf(object, path.slice(0, dot))
    if (whole || !first || !this.#isAllNull(memberOf(group, 'value'))) return true
    return this.memberMay(first, path.slice(dot + 1), wanted, outcome)
  }

  #termMay(group: Field, key: string, operand: unknown, outcome: boolean): boolean {
    if (!key.startsWith('$')) return this.memberMay(group, key, operand, outcome)
    if (key === '$not') return this.may(group, operand, !outcome)
    if (key === '$and' || key === '$or') {
      const quantifier = (key === '$and') === outcome ? 'every' : 'some'
      return (operand as unknown[])[quantifier](part => this.may(group, part, outcome))
    }
    if (key === '$ne' || key === '$nin') return this.#termMay(group, key === '$ne' ? '$eq' : '$in', operand, !outcome)
    // A missing value fails each of the other operators, and statistics cannot show that there is none.
    if (!outcome || key === '$options') return true
    const typed = memberOf(group, 'typed_value')
    if (key === '$hasKey') {
      const member = typed?.type === 'struct' ? memberOf(typed, operand as string) : undefined
      return !member || !['value', 'typed_value'].every(name => this.#isAllNull(memberOf(member, name)))
    }
    const choices = key === '$in' ? (operand as unknown[]) : key === '$eq' ? [operand] : []
    if (choices.includes(null) || !typed || !this.#isAllNull(memberOf(group, 'value'))) return true
    if (key === '$some') return typed.type !== 'list' || this.may(typed.element, operand, true)
    if (!isPrimitive(typed)) return true
    if (this.#isAllNull(typed)) return false
    const range = rangeOf(typed, this.#statistics.summaryOf(this.#leafOf(typed)))
    if (!range || choices.includes(Number.NaN)) return true
    if (Object.hasOwn(ORDERS, key)) return range(operand).some(ORDERS[key])
    if (key === '$startsWith') return typed.type !== 'string' || this.#mayStartWith(typed, operand as string)
    const isWithin = ([least, greatest]: number[]): boolean => least <= 0 && greatest >= 0
    return (key !== '$eq' && key !== '$in') || choices.some(choice => isWithin(range(choice)))
  }

  #mayStartWith(field: PrimitiveField, text: string): boolean {
    const { min, max } = this.#statistics.summaryOf(this.#leafOf(field)).bounds as NonNullable<Summary['bounds']>
    const prefix = encoder.encode(text)
    const end = afterPrefix(prefix)
    // Half a character is a prefix of text, but not of its bytes.
    if (!text.isWellFormed()) return true
    return (!isBytes(max) || compareKeys(max, prefix) >= 0) && (!end || compareKeys(min, end) < 0)
  }

  /** Writers differ on counting the nulls of outer groups, but one that leaves them out only counts too few. */
  #isAllNull(field: Field | undefined): boolean {
    if (!field || !isPrimitive(field)) return !field
    const { statistics, levelCount } = this.#statistics.chunkOf(this.#leafOf(field)).meta
    return statistics?.nullCount === levelCount && !statistics.max?.length
  }

  #leafOf(field: PrimitiveField): Leaf {
    return this.#leaves.find(leaf => leaf.field === field) as Leaf
  }
}

export function variantMayPass({ field, variant, isNegated }: Test, statistics: Statistics): boolean {
  const { path, wanted, leaves } = variant as NonNullable<Test['variant']>
  const shredding = new Shredding(leaves, statistics)
  return path === undefined
    ? shredding.may(field, wanted, !isNegated)
    : shredding.memberMay(field, path, wanted, !isNegated)
}
