// From the rows of a scan to groups, each with the states that the plan asks for.
import type { Groups, QueryKernels } from '../../backend/query-contract.js'
import type { Scannable, ScanRequest } from '../../read/scan/parts.js'
import { checkLimit } from '../../support/limits.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import type { Batch } from '../../table/chunk.js'
import { slotsOf, vectorOf } from '../../table/vector.js'
import { Grouping } from './grouping.js'
import { partialsOf } from './partials.js'
import type { AggregatePlan } from './plan.js'

/** A sum of floats depends on where its rows are cut, so they are cut alike whatever the number of threads. */
const THREADS_FOR_FLOAT_SUMS = 4

export async function accumulate(
  kernels: QueryKernels,
  source: Scannable,
  plan: AggregatePlan,
  { options, stats }: Pick<ScanRequest, 'options' | 'stats'>,
): Promise<Groups[]> {
  const { fields, keys, states, addsFloats } = plan
  const { limits } = options
  const groupingOf = (reductions: number[]): Grouping => new Grouping(kernels, reductions, limits.decodedBytes / 4)
  const main = groupingOf(states.map(state => state.reduction))
  // Distinct values are groups too, by the keys and the value. They are counted once they have all been merged.
  const distinct = states.filter(state => state.isDistinct).map(state => ({ state, grouping: groupingOf([]) }))
  const groupings = [main, ...distinct.map(({ grouping }) => grouping)]
  const checkMemory = (): void => {
    const bytes = sum(groupings, grouping => grouping.byteLength)
    checkLimit(
      limits,
      'decodedBytes',
      bytes,
      'The groups and distinct values take',
      'Group by less, or filter the rows. ',
    )
  }
  const reduce = (batch: Batch): Promise<Groups[][]> => {
    const keyVectors = keys.map(({ field, column, derive }) => vectorOf(field, derive(column.chunkIn(batch))))
    const values = states.map(state => (state.isDistinct ? state.blank : state.vectorIn(batch)))
    return settleAll([
      main.reduce(batch.rowCount, keyVectors, values),
      ...distinct.map(({ state, grouping }) =>
        grouping.reduce(batch.rowCount, [...keyVectors, state.vectorIn(batch)], []),
      ),
    ])
  }

  // Without keys there is one group, even if there is no row.
  if (keys.length === 0)
    await main.add(
      await main.reduce(
        1,
        [],
        states.map(state => state.blank),
      ),
    )
  const sliceThreads = addsFloats ? THREADS_FOR_FLOAT_SUMS : undefined
  const request = { fields, options, stats, isStreaming: true, sliceThreads }
  for await (const partials of partialsOf(source, request, plan, reduce)) {
    await settleAll(groupings.map((grouping, index) => grouping.add(partials[index])))
    checkMemory()
  }
  for (const { state, grouping } of distinct) {
    const counting = (await grouping.groups()).map(({ count, keys: vectors }) => {
      const values = states.map(each => (each === state ? slotsOf(count, vectors[keys.length].validity) : each.blank))
      return main.reduce(count, vectors.slice(0, -1), values)
    })
    for (const partial of await settleAll(counting)) await main.add(partial)
  }
  const groups = await main.groups()
  checkMemory()
  return groups
}
