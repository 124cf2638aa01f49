// The steps that a filter adds to a read. Loaded only when there is one.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { emptyBitmap, setBits } from '../../format/bitmap.js'
import type { Footer } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import { type Condition, isNever, substitute, type Test, testsOf } from '../../plan/condition.js'
import { compileFilter } from '../../plan/filter.js'
import { predicateOf } from '../../plan/predicate.js'
import { Pruner, type Verdict } from '../../plan/prune.js'
import { refine, type Selection } from '../../plan/selection.js'
import { placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import type { RowGroupReader } from '../chunk/row-group-reader.js'
import type { ReadContext } from '../file/context.js'
import { correctionOf } from '../file/correction.js'
import type { ResolvedOptions } from '../file/options.js'
import { evidenceOf } from './evidence.js'

const PARTS_AT_ONCE = 16

const loadBoxMatching = lazy(() => import('./box.js'))

function uniformBitmap(length: number, isSet: boolean): Uint8Array {
  const bitmap = emptyBitmap(length)
  if (isSet) setBits(bitmap, 0, length)
  return bitmap
}

/** The run's values are one bit for each selected row. Kernels test keys, but know no geometry. */
async function decodeTested(test: Test, reader: RowGroupReader, rows: Selection, lease: Lease): Promise<DecodedRun> {
  const column = reader.readerOf(test.leaf)
  if (test.undecidable) {
    const { values } = await decodeTested(test.undecidable.test, reader, rows, lease)
    if (values?.bytes.some(byte => byte > 0)) throw placed(test.undecidable.error, { rowGroup: reader.rowGroup })
  }
  if (!test.box) return column.read(rows, lease, predicateOf(test))
  const { matchBox } = await loadBoxMatching()
  const run = await column.read(rows, lease, null)
  const bytes = await matchBox(test, test.box, run).catch(error =>
    Promise.reject(placed(error, { column: test.name, rowGroup: reader.rowGroup })),
  )
  return { ...run, values: { count: rows.count, bytes, offsets: null }, indices: null }
}

/** One bit for each selected row. */
async function evaluateTest(test: Test, reader: RowGroupReader, rows: Selection, lease: Lease): Promise<Uint8Array> {
  const isPrimitive = test.field === test.leaf.field
  if (test.field.type === 'null') return uniformBitmap(rows.count, test.matchesNull)
  // A group has no keys: once it is not null, it either always passes or never does.
  if (!isPrimitive && test.level === 0) return uniformBitmap(rows.count, test.keys.startsInside)

  const { levels, values } = await decodeTested(test, reader, rows, lease)
  const passes = isPrimitive ? (values as Values).bytes : uniformBitmap(rows.count, test.keys.startsInside)
  const validity = levels[test.level - 1]?.validity
  if (!validity) return passes
  const nullPasses = uniformBitmap(rows.count, test.matchesNull)
  for (let i = 0; i < passes.length; i++) passes[i] = (passes[i] & validity[i]) | (nullPasses[i] & ~validity[i])
  return passes
}

async function evaluate(
  condition: Condition,
  reader: RowGroupReader,
  rows: Selection,
  lease: Lease,
): Promise<Uint8Array> {
  if (condition.kind === 'test') return evaluateTest(condition, reader, rows, lease)
  const isAll = condition.kind === 'all'
  const result = uniformBitmap(rows.count, isAll)
  // In groups, so that a filter of very many parts does not hold a bitmap for each.
  for (let first = 0; first < condition.parts.length; first += PARTS_AT_ONCE) {
    const parts = condition.parts.slice(first, first + PARTS_AT_ONCE)
    for (const other of await settleAll(parts.map(part => evaluate(part, reader, rows, lease)))) {
      for (let i = 0; i < result.length; i++) result[i] = isAll ? result[i] & other[i] : result[i] | other[i]
    }
  }
  return result
}

export class Filtering {
  readonly condition: Condition
  readonly leaves: Leaf[]
  readonly #pruner: Pruner

  constructor(footer: Footer, condition: Condition) {
    this.condition = substitute(condition, test => correctionOf(footer, test.leaf)?.test(test) ?? test)
    this.leaves = testsOf(this.condition).map(test => test.leaf)
    this.#pruner = new Pruner(footer, this.condition)
  }

  passesStatistics(rowGroup: number): boolean {
    return !isNever(this.#pruner.byStatistics(rowGroup))
  }

  prune(context: ReadContext, reader: RowGroupReader): Promise<Verdict> {
    return this.#pruner.prune(reader.rowGroup, evidenceOf(context, reader))
  }

  /** Those of `rows` that pass. */
  async match(
    { condition }: Verdict,
    reader: RowGroupReader,
    rows: Selection,
    lease: Lease,
  ): Promise<Selection | undefined> {
    if (testsOf(condition).length === 0 && !isNever(condition)) return rows
    return refine(rows, await evaluate(condition, reader, rows, lease))
  }
}

export const filteringOf = (footer: Footer, options: ResolvedOptions): Filtering =>
  new Filtering(footer, compileFilter(options.filter, footer, options))
