// Dremel's shredding, a whole chunk at a time: from Arrow's layout to each leaf's levels.

import { bitAt } from '../../format/bitmap.js'
import { childrenOf, type Field, isPrimitive } from '../../format/fields.js'
import type { ColumnChunk, ListChunk, StructChunk } from '../../table/chunk.js'

/** One entry for each level that a leaf will have. */
export interface Entries {
  count: number
  /** The entry's slot in the chunk, or `~level` if it ended at that definition level. Null for `first`, `first + 1`… */
  slots: Int32Array | null
  first: number
  /** Null if all are 0. */
  repetition: Uint8Array | null
}

export interface Shredded extends Entries {
  chunk: ColumnChunk
}

function markNulls(from: Int32Array | null, first: number, validity: Uint8Array, level: number, to: Int32Array): void {
  for (let i = 0; i < to.length; i++) {
    const slot = from ? from[i] : first + i
    to[i] = slot < 0 || bitAt(validity, slot) ? slot : ~level
  }
}

function endAtNulls(entries: Entries, validity: Uint8Array, level: number): Entries {
  const slots = new Int32Array(entries.count)
  markNulls(entries.slots, entries.first, validity, level, slots)
  return { ...entries, slots }
}

/** Each list becomes its elements; an empty one stays one entry, which ends here. */
function enterLists(entries: Entries, offsets: Int32Array, level: number, depth: number): Entries {
  const slotAt = (i: number): number => (entries.slots ? entries.slots[i] : entries.first + i)
  let count = 0
  for (let i = 0; i < entries.count; i++) count += slotAt(i) < 0 ? 1 : offsets[slotAt(i) + 1] - offsets[slotAt(i)] || 1
  const slots = new Int32Array(count)
  const repetition = new Uint8Array(count).fill(depth)
  for (let i = 0, at = 0; i < entries.count; i++) {
    const slot = slotAt(i)
    repetition[at] = entries.repetition ? entries.repetition[i] : 0
    if (slot < 0 || offsets[slot] === offsets[slot + 1]) slots[at++] = slot < 0 ? slot : ~level
    else for (let element = offsets[slot]; element < offsets[slot + 1]; element++) slots[at++] = element
  }
  return { count, slots, first: 0, repetition }
}

/** One result for each leaf of `root`, in order. */
export function shred(root: Field, rootChunk: ColumnChunk): Shredded[] {
  const leaves: Shredded[] = []
  const visit = (field: Field, chunk: ColumnChunk, outer: Entries, outerLevel: number, depth: number): void => {
    const validity = field.type === 'null' ? new Uint8Array(Math.ceil(chunk.length / 8)) : chunk.validity
    const entries = field.nullable && validity ? endAtNulls(outer, validity, outerLevel) : outer
    const level = outerLevel + +field.nullable
    if (isPrimitive(field)) leaves.push({ ...entries, chunk })
    else if (field.type === 'struct') {
      for (const [index, child] of field.fields.entries())
        visit(child, (chunk as StructChunk).children[index], entries, level, depth)
    } else {
      const { offsets, child } = chunk as ListChunk
      const elements = enterLists(entries, offsets, level, depth + 1)
      const chunks = field.type === 'list' ? [child] : (child as StructChunk).children
      for (const [index, inner] of childrenOf(field).entries())
        visit(inner, chunks[index], elements, level + 1, depth + 1)
    }
  }
  visit(root, rootChunk, { count: rootChunk.length, slots: null, first: 0, repetition: null }, 0, 0)
  return leaves
}
