// fastparquet stores no Arrow schema, and names zones and categories only in the metadata of pandas.
import { isZoneName } from './arrow-traits.js'
import type { Leaf, TraitsByLeaf } from './schema.js'

interface PandasColumn {
  field_name: string
  pandas_type: string
  metadata: { timezone?: unknown; ordered?: boolean } | null
}

/** Undefined if the metadata is damaged. */
export function readPandasTraits(json: Uint8Array, leaves: Leaf[]): TraitsByLeaf | undefined {
  const found: TraitsByLeaf = new Map()
  try {
    const columns: PandasColumn[] = JSON.parse(new TextDecoder().decode(json)).columns
    const byName = new Map(columns.map(column => [column.field_name, column]))
    for (const { index, field, storedPath } of leaves) {
      const { pandas_type: type, metadata } = (storedPath.length === 1 && byName.get(field.name)) || {}
      const timeZone = metadata?.timezone
      if (type === 'categorical' && (field.type === 'string' || (field.type === 'binary' && !field.typeLength)))
        found.set(index, { categorical: metadata?.ordered ? 'ordered' : 'unordered' })
      else if (field.type === 'timestamp' && field.utc && isZoneName(timeZone) && timeZone !== 'UTC')
        found.set(index, { timeZone })
    }
    return found
  } catch {
    return undefined
  }
}
