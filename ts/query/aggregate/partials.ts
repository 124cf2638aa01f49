// The partial results of an aggregate in file order, whether a row group was read or its footer answered.
import type { Groups } from '../../backend/query-contract.js'
import type { Footer } from '../../format/footer.js'
import type { SelectionOrigin } from '../../read/scan/origin.js'
import type { Part, Reducer, Scannable, ScanRequest } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import type { Batch } from '../../table/chunk.js'
import { withPlan } from '../with-plan.js'
import { type Answer, answersOf } from './answers.js'
import type { AggregatePlan } from './plan.js'

/** For each grouping, what its `reduce` gives. */
export type Partials = Groups[][]

export async function* partialsOf(
  source: Scannable,
  request: ScanRequest,
  plan: AggregatePlan,
  reduce: Reducer<Partials>,
): AsyncGenerator<Partials> {
  const answers: Answer[] = []
  /** For each row group that is read, how many answers come before it. */
  const answersBefore = new Map<Footer, number[]>()
  const unanswered = withPlan(source, async (asked, signal) => {
    const parts = await source.plan(asked, signal)
    const known = await answersOf(parts, plan, request.options)
    return parts.map((part): Part => {
      const counts: number[] = []
      answersBefore.set(part.file.footer, counts)
      for (const each of part.plans) {
        const answer = known.get(each)
        if (answer) answers.push(answer)
        else counts[each.rowGroup] = answers.length
      }
      return { ...part, plans: part.plans.filter(each => !known.has(each)) }
    })
  })
  const reduceInPlace = async (batch: Batch): Promise<[number, Partials]> => {
    const { footer, rowGroup } = batch.origin as SelectionOrigin
    return [answersBefore.get(footer)?.[rowGroup] ?? 0, await reduce(batch)]
  }
  let next = 0
  function* answersUpTo(end: number): Generator<Partials> {
    while (next < end) yield answers[next++].map(groups => [groups])
  }
  for await (const [before, partials] of scan(unanswered, request, reduceInPlace)) {
    yield* answersUpTo(before)
    yield partials
  }
  yield* answersUpTo(answers.length)
}
