import { Decimal, Timestamp } from '../../ts/index.ts'

/** A value as the `.json.gz` files beside the fixtures spell it, with a prefix for each type that JSON lacks. */
export function notate(value) {
  if (value instanceof Timestamp) return `t:${value.epochNanoseconds}`
  if (value instanceof Date) return `t:${BigInt(value.getTime()) * 1_000_000n}`
  if (value instanceof Decimal) return `d:${value}`
  if (value instanceof Uint8Array) return `x:${Buffer.from(value).toString('hex')}`
  if (value instanceof Map) return { map: notate([...value]) }
  if (Array.isArray(value)) return value.map(notate)
  switch (typeof value) {
    case 'bigint':
      return `i:${value}`
    case 'string':
      return `s:${value}`
    case 'number':
      if (Object.is(value, -0)) return 'f:-0'
      return Number.isFinite(value) ? value : `f:${value}`
    case 'object':
      return value && { struct: Object.keys(value).map(name => [name, notate(value[name])]) }
    default:
      return value
  }
}

/** Something that `<` orders as Parquet orders the value. */
export function sortable(value) {
  if (value instanceof Decimal) return value.unscaled
  if (value instanceof Timestamp) return value.epochNanoseconds
  if (typeof value === 'string' || value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  return value instanceof Date ? value.getTime() : value
}
