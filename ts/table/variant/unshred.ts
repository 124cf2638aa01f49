// Puts a Variant together from its stored columns, by VariantShredding.md.

import { type Field, memberOf, type StructField } from '../../format/fields.js'
import { areEqual } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { damaged, decodeKeys, decodeValue, holdsObject, type Scalars } from './decode.js'
import { readingFault } from './shredded-types.js'

type Decode = (bytes: Uint8Array) => unknown
// biome-ignore lint/suspicious/noExplicitAny: the file's schema says what each field holds
export type StoredGroup = Record<string, any>

/** Gives undefined for a member that its object lacks. */
type Unshredder = (stored: StoredGroup | null | undefined, decode: Decode) => unknown

const misshapen = (what: string): ParquetError =>
  new ParquetError('UNSUPPORTED', `The VARIANT column is shredded in a way that the format does not allow: ${what}.`)

function objectUnshredder({
  fields,
}: StructField): (typed: StoredGroup, rest: Uint8Array | null, decode: Decode) => object {
  const members = fields.map(field => [field.name, groupUnshredder(field)] as const)
  return (typed, rest, decode) => {
    if (rest && !holdsObject(rest)) throw damaged('it has shredded members but is no object')
    const entries = new Map(rest ? Object.entries(decode(rest) as object) : [])
    for (const [name, unshred] of members) {
      const value = unshred(typed[name], decode)
      // The shredded column has the last word, so that a read of one path agrees with a read of all.
      if (value === undefined) entries.delete(name)
      else entries.set(name, value)
    }
    return Object.fromEntries(entries)
  }
}

function groupUnshredder(group: Field): Unshredder {
  const fault = readingFault(group)
  if (fault) throw misshapen(fault)
  const field = memberOf(group, 'typed_value')
  const object = field?.type === 'struct' && objectUnshredder(field)
  const element = field?.type === 'list' && groupUnshredder(field.element)
  return (stored, decode) => {
    const [rest, typed] = [stored?.value ?? null, stored?.typed_value ?? null]
    if (typed === null) return rest ? decode(rest) : undefined
    if (object) return object(typed, rest, decode)
    if (rest) throw damaged('it is stored both as "value" and as "typed_value"')
    return element ? typed.map((item: StoredGroup) => element(item, decode) ?? null) : typed
  }
}

/** Returns what makes a value from one slot of `field`, read as a plain group. */
export function variantAssembler(field: StructField, scalars: Scalars): (stored: StoredGroup) => unknown {
  const unshred = groupUnshredder(field)
  let metadata: Uint8Array | undefined
  let keys: string[] = []
  const decode: Decode = bytes => decodeValue(bytes, keys, scalars)
  return stored => {
    if (!stored.metadata) throw damaged('it has no metadata')
    // Neighbouring rows mostly have the same keys.
    if (!metadata || !areEqual(metadata, stored.metadata)) {
      keys = decodeKeys(stored.metadata)
      metadata = stored.metadata
    }
    return unshred(stored, decode) ?? null
  }
}
