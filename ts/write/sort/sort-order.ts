// A stable sort of the rows of some batches, by the query kernels.
import type { QueryKernels, Vector } from '../../backend/query-contract.js'
import type { Field } from '../../format/fields.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { inTurn } from '../../support/turns.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { lastAtOrBelow } from '../../table/column.js'
import { gatherChunks, type Picks } from '../../table/gather.js'
import { sliceChunk } from '../../table/slice.js'
import { chunkLike, memberAt, rawVectorOf, vectorOf } from '../../table/vector.js'
import type { Layout } from '../file/layout.js'

export interface SortKey {
  vectorIn(batch: Batch): Vector
  descending: boolean
  nullsFirst: boolean
}

/** WebAssembly is handed a copy of a whole column for each lot of rows that it gathers. */
const MAX_LOT_COUNT = 4
const MIN_STEPS_IN_A_LOT = 16

export function sortKeysOf({ schema, sortKeys }: Layout): SortKey[] {
  return sortKeys.map(({ leaf, descending, nullsFirst }) => {
    let group = schema as { fields: Field[] }
    const [column, ...members] = leaf.path.map(name => {
      const position = group.fields.findIndex(field => field.name === name)
      group = group.fields[position] as Field & { type: 'struct' }
      return position
    })
    return { vectorIn: batch => vectorOf(leaf.field, memberAt(batch.columns[column], members)), descending, nullsFirst }
  })
}

export const rowCountOf = (batches: Batch[]): number => sum(batches, batch => batch.rowCount)

/** The first rows of `batches`, numbered through them all. */
export function sortRows(
  kernels: QueryKernels,
  batches: Batch[],
  keys: SortKey[],
  limit = Number.POSITIVE_INFINITY,
): Promise<Uint32Array> {
  const columns = keys.map(({ vectorIn, ...manner }) => ({ ...manner, pieces: batches.map(vectorIn) }))
  return kernels.sort({ rowCount: rowCountOf(batches), keys: columns, limit })
}

/** Where each batch's rows start in that numbering. */
export function firstRowsOf(batches: Batch[]): number[] {
  const starts = [0]
  for (const batch of batches.slice(0, -1)) starts.push(starts[starts.length - 1] + batch.rowCount)
  return starts
}

function picksOf(batches: Batch[], rows: Uint32Array): Picks {
  const starts = firstRowsOf(batches)
  const chunks = rows.map(row => lastAtOrBelow(starts, row))
  return { chunks, slots: rows.map((row, i) => row - starts[chunks[i]]) }
}

/** Undefined for a list or a struct, which the kernels do not know. */
async function gatherFlat(
  kernels: QueryKernels,
  chunks: ColumnChunk[],
  rows: Uint32Array,
): Promise<ColumnChunk | undefined> {
  if (chunks[0].layout === 'list' || chunks[0].layout === 'struct') return undefined
  return chunkLike(chunks[0], await kernels.gather({ pieces: chunks.map(rawVectorOf), rows }))
}

/** Yields `rows` in batches of at most `stepRows`. The kernels gather lots of many steps, every column at once. */
export async function* gatherRows(
  kernels: QueryKernels,
  batches: Batch[],
  rows: Uint32Array,
  stepRows = rows.length,
): AsyncGenerator<Batch> {
  const sources = batches[0].columns.map((_, column) => batches.map(batch => batch.columns[column]))
  const lotRows = Math.max(MIN_STEPS_IN_A_LOT * stepRows, Math.ceil(rows.length / MAX_LOT_COUNT))
  for (let first = 0; first < rows.length; first += lotRows) {
    const lot = rows.subarray(first, first + lotRows)
    const flat = await settleAll(sources.map(chunks => gatherFlat(kernels, chunks, lot)))
    for (let start = 0; start < lot.length; start += stepRows) {
      const step = lot.subarray(start, start + stepRows)
      const columns: ColumnChunk[] = []
      let picks: Picks | undefined
      for (const [column, chunk] of flat.entries()) {
        if (!chunk) picks ??= picksOf(batches, step)
        columns.push(
          chunk
            ? sliceChunk(chunk, start, start + step.length)
            : await inTurn(() => gatherChunks(sources[column], picks as Picks)),
        )
      }
      yield { rowCount: step.length, columns }
    }
  }
}
