// Spreads a value over the stored columns of a Variant, by VariantShredding.md.

import { type Field, memberOf, type StructField } from '../../format/fields.js'
import { isBytes } from '../../support/validate.js'
import { Decimal } from '../decimal.js'
import type { Row } from '../table.js'
import { Timestamp } from '../timestamp.js'
import { entriesOf, isInt32, StoredFloat, StoredInteger, VariantEncoder } from './encode.js'
import { Primitive } from './encoding.js'

/** Whether a column of this type gives the very same value back. */
function fits(field: Field, value: unknown): boolean {
  if (value instanceof StoredFloat) return field.type === (value.type === Primitive.FLOAT ? 'float' : 'double')
  if (value instanceof StoredInteger) return field.type !== 'double' && fits(field, value.value)
  switch (field.type) {
    case 'boolean':
      return typeof value === 'boolean'
    case 'string':
      return typeof value === 'string'
    case 'double':
      return typeof value === 'number'
    case 'int8':
    case 'int16':
    case 'int32':
      return isInt32(value) && BigInt.asIntN(Number(field.type.slice(3)), BigInt(value)) === BigInt(value)
    case 'int64':
      return typeof value === 'bigint'
    case 'binary':
      return isBytes(value)
    case 'decimal': {
      const bound = 10n ** BigInt(field.precision)
      return (
        value instanceof Decimal && value.scale === field.scale && -bound < value.unscaled && value.unscaled < bound
      )
    }
    case 'timestamp':
      return value instanceof Timestamp && value.unit === field.unit && value.utc === field.utc
    default:
      return false
  }
}

function shredObject({ fields }: StructField, entries: [string, unknown][], encoder: VariantEncoder): Row {
  const rest = new Map(entries)
  const members = fields.map(field => {
    const member = rest.get(field.name)
    if (!rest.delete(field.name)) return [field.name, {}]
    // The metadata lists shredded keys too.
    encoder.idOf(field.name)
    return [field.name, shred(field, member, encoder)]
  })
  return { typed_value: Object.fromEntries(members), value: rest.size > 0 ? encoder.encode(rest) : undefined }
}

function shred(group: Field, value: unknown, encoder: VariantEncoder): Row {
  const field = memberOf(group, 'typed_value')
  if (field?.type === 'list' && Array.isArray(value))
    return { typed_value: Array.from(value, item => shred(field.element, item, encoder)) }
  if (field?.type === 'struct') {
    const entries = entriesOf(value)
    if (entries) return shredObject(field, entries, encoder)
  }
  if (!field || !fits(field, value)) return { value: encoder.encode(value) }
  return { typed_value: value instanceof StoredFloat || value instanceof StoredInteger ? value.value : value }
}

/** `value` as one slot of `field`, taken as a plain group. */
export function toStored(field: StructField, value: unknown): Row {
  const encoder = new VariantEncoder()
  return { ...shred(field, value, encoder), metadata: encoder.metadata() }
}
