import { readArrowTraits } from './arrow-traits.js'
import { ARROW_SCHEMA_KEY, type Footer, PANDAS_KEY } from './footer.js'
import { readPandasTraits } from './pandas-traits.js'
import type { TraitsByLeaf } from './schema.js'

/** What the footer's key-value metadata says of its leaves. */
export function traitsOf(footer: Footer): TraitsByLeaf | undefined {
  const [arrow, pandas] = [footer.storedValue(ARROW_SCHEMA_KEY), footer.storedValue(PANDAS_KEY)]
  if (arrow) return readArrowTraits(arrow, footer.schema.fields)
  return pandas && readPandasTraits(pandas, footer.leaves)
}
