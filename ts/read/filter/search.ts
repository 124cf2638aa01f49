import type { DecodedRun, Values } from '../../backend/contract.js'
import type { SearchJob } from '../../backend/query-contract.js'
import { Order } from '../../format/order.js'
import type { Test } from '../../plan/condition.js'
import { loadQueryKernels } from '../../platform/query-kernels.js'
import type { ReadContext } from '../file/context.js'

export async function search(
  test: Test,
  pattern: Omit<SearchJob, 'vector'>,
  run: DecodedRun,
  context: ReadContext,
): Promise<Uint8Array> {
  const [values, { indices }] = [run.values as Values, run]
  const [count, width] = [indices?.length ?? values.count, values.offsets ? 0 : (test.leaf.field.typeLength ?? 0)]
  const validity = run.levels[test.level - 1]?.validity ?? null
  const kernels = await loadQueryKernels(context.backend.name, context.onThread)
  const found = await kernels.search({
    ...pattern,
    vector: { ...values, count, order: Order.BYTES, width, indices, validity },
  })
  return test.isNegated ? found.map((byte, at) => ~byte & ((1 << Math.min(count - 8 * at, 8)) - 1)) : found
}
