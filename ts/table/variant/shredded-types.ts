// What the stored columns of a Variant may be, by VariantShredding.md.
import { type Field, groupAnnotationOf, memberOf } from '../../format/fields.js'

const PLAIN_TYPES = /^(boolean|int(8|16|32|64)|float|double|decimal|date|string|uuid|struct|list)$/
const MAX_PRECISION = 38

function isShreddable(field: Field): boolean {
  if (field.type === 'time') return field.unit === 'us'
  if (field.type === 'timestamp') return field.unit !== 'ms'
  return field.type === 'binary' ? field.typeLength === undefined : PLAIN_TYPES.test(field.type)
}

const typeFault = (field: Field): string =>
  `a "typed_value" is of type ${field.type}${'unit' in field ? ` in ${field.unit}` : ''}`

/** Why the `value` and `typed_value` of one group cannot be read, if they cannot. */
export function readingFault(group: Field): string | undefined {
  const [value, typed] = [memberOf(group, 'value'), memberOf(group, 'typed_value')]
  if (value ? value.type !== 'binary' : !typed) return 'a group has no binary "value"'
  return typed && !isShreddable(typed) ? typeFault(typed) : undefined
}

/** The same for a group and all below it, with the types that we can read but the specification does not list. */
export function writingFault(group: Field): string | undefined {
  const [fault, typed] = [readingFault(group), memberOf(group, 'typed_value')]
  if (fault || !typed) return fault
  if (typed.type === 'time' && typed.utc) return `${typeFault(typed)} and in UTC`
  if (typed.type === 'decimal' && typed.precision > MAX_PRECISION)
    return `${typeFault(typed)} with over ${MAX_PRECISION} digits`
  if (typed.type === 'int64' && typed.duration) return 'a "typed_value" is a duration'
  const inner = typed.type === 'struct' ? typed.fields : typed.type === 'list' ? [typed.element] : []
  const annotation = [typed, ...inner].map(groupAnnotationOf).find(Boolean)
  return annotation ? `a group in it is itself a ${annotation}` : inner.map(writingFault).find(Boolean)
}
