// The steps that a filter adds to a read. Loaded only when there is one.
import type { Footer } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import { type Condition, isAlways, isNever, leavesOf, substituteAll } from '../../plan/condition.js'
import { compileFilter, loadLists } from '../../plan/filter.js'
import { Pruner, type Verdict } from '../../plan/prune.js'
import { refine, type Selection } from '../../plan/selection.js'
import type { RowGroupReader } from '../chunk/row-group-reader.js'
import type { ReadContext } from '../file/context.js'
import { correctionOf } from '../file/correction.js'
import type { ResolvedOptions } from '../file/options.js'
import { evaluate } from './evaluate.js'
import { evidenceOf } from './evidence.js'
import { knownRunsOf } from './known-values.js'

export class Filtering {
  readonly condition: Condition
  readonly leaves: Leaf[]
  readonly #footer: Footer
  #keptPruner: Pruner | undefined

  constructor(footer: Footer, condition: Condition) {
    this.leaves = leavesOf(condition)
    this.condition = this.leaves.some(leaf => correctionOf(footer, leaf))
      ? substituteAll(condition, test => correctionOf(footer, test.leaf)?.test(test) ?? test)
      : condition
    this.#footer = footer
  }

  /** It is kept for what row groups have in common. A read of thousands of small files would spend most of its memory on it. */
  get #pruner(): Pruner {
    const pruner = this.#keptPruner ?? new Pruner(this.#footer, this.condition)
    if (this.#footer.rowGroups.length > 1) this.#keptPruner = pruner
    return pruner
  }

  passesStatistics(rowGroup: number): boolean {
    return !isNever(this.#pruner.byStatistics(rowGroup))
  }

  prune(context: ReadContext, reader: RowGroupReader): Promise<Verdict> {
    return this.#pruner.prune(reader.rowGroup, evidenceOf(context, reader, this.leaves))
  }

  /** Those of `rows` that pass. */
  async match(
    { condition }: Verdict,
    reader: RowGroupReader,
    rows: Selection,
    lease: Lease,
  ): Promise<Selection | undefined> {
    if (isAlways(condition)) return rows
    const passing = refine(rows, await evaluate(condition, { reader, rows, lease, count: rows.count }))
    return passing && { ...passing, knownRuns: knownRunsOf(condition) }
  }
}

export const filteringOf = async (footer: Footer, options: ResolvedOptions): Promise<Filtering> =>
  new Filtering(footer, await loadLists(compileFilter(options.filter, footer, options)))
