import { childrenOf, type Field, isPrimitive } from '../format/fields.js'
import type { ColumnChunk, ListChunk, StructChunk } from './chunk.js'

/** One for each field that `childrenOf` gives. */
export function childChunks(field: Field, chunk: ColumnChunk): ColumnChunk[] {
  if (isPrimitive(field)) return []
  if (field.type === 'struct') return (chunk as StructChunk).children
  const { child } = chunk as ListChunk
  return field.type === 'list' ? [child] : (child as StructChunk).children
}

export function withChildChunks(field: Field, chunk: ColumnChunk, children: ColumnChunk[]): ColumnChunk {
  if (field.type === 'struct') return { ...(chunk as StructChunk), children }
  const list = chunk as ListChunk
  return { ...list, child: field.type === 'list' ? children[0] : { ...(list.child as StructChunk), children } }
}

/** A chunk whose leaves are what `change` makes of them. `index` counts the leaves of `root`. */
export function mapLeafChunks(
  root: Field,
  rootChunk: ColumnChunk,
  change: (leaf: ColumnChunk, index: number) => ColumnChunk,
): ColumnChunk {
  let next = 0
  const visit = (field: Field, chunk: ColumnChunk): ColumnChunk => {
    if (isPrimitive(field)) return change(chunk, next++)
    const chunks = childChunks(field, chunk)
    return withChildChunks(
      field,
      chunk,
      childrenOf(field).map((child, index) => visit(child, chunks[index])),
    )
  }
  return visit(root, rootChunk)
}
