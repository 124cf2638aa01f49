// From the decoded leaves of one column to its chunk. Nothing large is copied.
import type { DecodedRun, Values } from '../backend/contract.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import { type BinaryChunk, type ChunkBase, type ColumnChunk, primitiveChunk, withoutNulls } from './chunk.js'

function checkLength(actual: number, expected: number): void {
  if (actual === expected) return
  throw new ParquetError(
    'CORRUPT_PAGE',
    `The pages hold ${actual} values where the rows and lists around them call for ${expected}.`,
  )
}

function leafChunk(field: PrimitiveField, run: DecodedRun, base: ChunkBase): ColumnChunk {
  const values = run.values as Values
  checkLength(run.indices?.length ?? values.count, base.length)
  if (!run.indices) return primitiveChunk(field, values, base)
  return {
    layout: 'dictionary',
    ...base,
    indices: run.indices,
    dictionary: primitiveChunk(field, values) as BinaryChunk,
  }
}

/** `runs` has one entry for each leaf of `root`, in order. Each nullable field and each list takes one of their levels. */
export function assembleChunk(root: Field, runs: DecodedRun[], rowCount: number): ColumnChunk {
  let nextLeaf = 0
  const assemble = (field: Field, level: number, length: number): ColumnChunk => {
    // Every leaf below a group tells of the group alike, so the first is asked.
    const run = runs[nextLeaf]
    let base = withoutNulls(length)
    if (field.nullable) {
      const { slotCount, nullCount, validity } = run.levels[level++]
      checkLength(slotCount, length)
      base = { length, nullCount, validity }
    }
    if (isPrimitive(field)) return leafChunk(field, runs[nextLeaf++], base)
    if (field.type === 'struct')
      return { layout: 'struct', ...base, children: field.fields.map(child => assemble(child, level, length)) }

    checkLength(run.levels[level].slotCount, length)
    const offsets = run.levels[level].offsets as Int32Array
    const children = childrenOf(field).map(child => assemble(child, level + 1, offsets[length]))
    const child: ColumnChunk =
      field.type === 'list' ? children[0] : { layout: 'struct', ...withoutNulls(offsets[length]), children }
    return { layout: 'list', ...base, offsets, child }
  }
  return assemble(root, 0, rowCount)
}
