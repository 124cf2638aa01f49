import { readArrowTraits } from './arrow-traits.js'
import type { Schema } from './fields.js'
import { ARROW_SCHEMA_KEY, type Footer, PANDAS_KEY } from './footer.js'
import { readPandasTraits } from './pandas-traits.js'
import type { TraitsByLeaf } from './schema.js'

/** Footers of a dataset that have the same metadata share its bytes, and so this work. */
const known = new WeakMap<Uint8Array, { schema: Schema; traits: TraitsByLeaf | undefined }>()

/** What the footer's key-value metadata says of its leaves. */
export function traitsOf(footer: Footer): TraitsByLeaf | undefined {
  const { schema } = footer
  const arrow = footer.storedValue(ARROW_SCHEMA_KEY)
  const stored = arrow ?? footer.storedValue(PANDAS_KEY)
  if (!stored) return undefined
  const last = known.get(stored)
  if (last?.schema === schema) return last.traits
  const traits = arrow ? readArrowTraits(arrow, schema.fields) : readPandasTraits(stored, footer.leaves)
  known.set(stored, { schema, traits })
  return traits
}
