import { type GroupJob, type Groups, PARTITION_BITS, Reduction, type Vector } from '../../backend/query-contract.js'
import { sliceBits } from '../../format/bitmap.js'
import { Order } from '../../format/order.js'
import { inTurn } from '../../support/turns.js'
import type { Accumulator } from './accumulator.js'
import { Extreme } from './extremes.js'
import { gather } from './gather.js'
import { GroupIds } from './group-ids.js'
import { partitionsOf } from './partition.js'
import { Count, ExactSum, FloatSum } from './sums.js'
import { BLOCK_ROWS, rowsUpTo, startOf } from './vector.js'

/** Some slots of one piece, with the group of each. */
interface Block {
  piece: number
  start: number
  ids: Int32Array
}

function sliceVector(vector: Vector, start: number, end: number): Vector {
  const { bytes, offsets, indices, validity } = vector
  const slice = { ...vector, count: end - start, validity: validity && sliceBits(validity, start, end) }
  if (indices) return { ...slice, indices: indices.subarray(start, end) }
  const values = bytes.subarray(startOf(vector, start), startOf(vector, end))
  return { ...slice, bytes: values, offsets: offsets?.subarray(start, end + 1) ?? null }
}

async function findGroups({ rowCounts, keys }: GroupJob): Promise<{ blocks: Block[]; firstRows: Uint32Array }> {
  const groupIds = new GroupIds()
  const blocks: Block[] = []
  const firstRows: number[] = []
  let row = 0
  for (const [piece, rowCount] of rowCounts.entries()) {
    for (let start = 0; start < rowCount; start += BLOCK_ROWS) {
      const end = Math.min(start + BLOCK_ROWS, rowCount)
      const vectors = keys.map(pieces => sliceVector(pieces[piece], start, end))
      const ids = await inTurn(() => groupIds.assign(end - start, vectors))
      for (let slot = 0; slot < ids.length; slot++, row++) if (ids[slot] === firstRows.length) firstRows.push(row)
      blocks.push({ piece, start, ids })
    }
  }
  return { blocks, firstRows: Uint32Array.from(firstRows) }
}

function accumulatorOf({ reduction, pieces }: GroupJob['values'][number], groupCount: number): Accumulator {
  if (reduction === Reduction.COUNT) return new Count(groupCount)
  if (reduction !== Reduction.SUM) return new Extreme(groupCount, pieces, reduction === Reduction.MAX)
  return pieces[0].order === Order.FLOAT ? new FloatSum(groupCount) : new ExactSum(groupCount)
}

export async function group(job: GroupJob): Promise<Groups[]> {
  const { blocks, firstRows } = await findGroups(job)
  const accumulators = job.values.map(value => accumulatorOf(value, firstRows.length))
  for (const [index, { pieces }] of job.values.entries()) {
    let row = 0
    for (const { piece, start, ids } of blocks.filter(({ piece }) => pieces[piece].count > 0)) {
      await inTurn(() => accumulators[index].add(sliceVector(pieces[piece], start, start + ids.length), ids, row))
      row += ids.length
    }
  }
  const keysOf = (groups: Uint32Array): Vector[] =>
    job.keys.map(pieces =>
      gather(
        pieces,
        groups.map(id => firstRows[id]),
      ),
    )
  const resultOf = (groups: Uint32Array): Groups => ({
    count: groups.length,
    keys: keysOf(groups),
    values: accumulators.map(accumulator => accumulator.result(groups)),
  })
  const all = rowsUpTo(firstRows.length)
  if (all.length <= job.mostUnsplit) return [await inTurn(() => resultOf(all))]

  const members = Array.from({ length: 2 ** PARTITION_BITS }, (): number[] => [])
  for (let start = 0; start < all.length; start += BLOCK_ROWS) {
    const groups = all.subarray(start, start + BLOCK_ROWS)
    const partitions = await inTurn(() => partitionsOf(groups.length, keysOf(groups)))
    for (let at = 0; at < groups.length; at++) members[partitions[at]].push(groups[at])
  }
  const results: Groups[] = []
  for (const groups of members) results.push(await inTurn(() => resultOf(Uint32Array.from(groups))))
  return results
}
