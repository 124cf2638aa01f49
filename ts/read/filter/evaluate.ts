// Which of some rows pass a condition, as one bit for each.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { bitAt, emptyBitmap, setBit, setBits } from '../../format/bitmap.js'
import type { Leaf } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import type { Condition, Test } from '../../plan/condition.js'
import { matchKeyList } from '../../plan/lists/match.js'
import { predicateOf } from '../../plan/predicate.js'
import type { Selection } from '../../plan/selection.js'
import { ParquetError, placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import type { RowGroupReader } from '../chunk/row-group-reader.js'
import { matchValues } from './match-values.js'

const PARTS_AT_ONCE = 16

const loadVariants = lazy(() => import('../../table/variant/match.js'))

/** What is tested: the selected rows, or within `$some` all the elements of their lists. */
export interface Slots {
  reader: RowGroupReader
  rows: Selection
  lease: Lease
  count: number
}

function uniformBitmap(length: number, isSet: boolean): Uint8Array {
  const bitmap = emptyBitmap(length)
  if (isSet) setBits(bitmap, 0, length)
  return bitmap
}

function combine(into: Uint8Array, other: Uint8Array, isAll: boolean): void {
  const a = new Int32Array(into.buffer, into.byteOffset, into.length >>> 2)
  const b = new Int32Array(other.buffer, other.byteOffset, a.length)
  for (let i = 0; i < a.length; i++) a[i] = isAll ? a[i] & b[i] : a[i] | b[i]
  for (let i = 4 * a.length; i < into.length; i++) into[i] = isAll ? into[i] & other[i] : into[i] | other[i]
}

const decodeLeaves = (leaves: Leaf[], { reader, rows, lease }: Slots): Promise<DecodedRun[]> =>
  settleAll(leaves.map(leaf => reader.readerOf(leaf).read(rows, lease, null)))

/** The run's values are one bit for each slot of the test's leaf. */
async function decodeTested(test: Test, slots: Slots): Promise<DecodedRun> {
  const { reader, rows, lease } = slots
  const column = reader.readerOf(test.leaf)
  if (test.undecidable) {
    const { values } = await decodeTested(test.undecidable.test, slots)
    if (values?.bytes.some(byte => byte > 0)) throw placed(test.undecidable.error, { rowGroup: reader.rowGroup })
  }
  if (!test.among && !test.box && !test.pattern) return column.read(rows, lease, predicateOf(test))
  const run = await column.read(rows, lease, null)
  const bytes = await matchValues(test, run, reader.context).catch(error =>
    Promise.reject(placed(error, { column: test.name, rowGroup: reader.rowGroup })),
  )
  return {
    ...run,
    values: { count: run.indices?.length ?? (run.values as Values).count, bytes, offsets: null },
    indices: null,
  }
}

async function withPassingElement(
  { some, isNegated = false }: Test,
  offsets: Int32Array,
  slots: Slots,
): Promise<Uint8Array> {
  const elements = await evaluate(some as Condition, { ...slots, count: offsets[slots.count] })
  const passes = emptyBitmap(slots.count)
  for (let slot = 0; slot < slots.count; slot++) {
    let element = offsets[slot]
    while (element < offsets[slot + 1] && !bitAt(elements, element)) element++
    if (element < offsets[slot + 1] !== isNegated) setBit(passes, slot)
  }
  return passes
}

async function evaluateTest(test: Test, slots: Slots): Promise<Uint8Array> {
  const { count } = slots
  const isPrimitive = test.field === test.leaf.field
  if (test.field.type === 'null') return uniformBitmap(count, test.matchesNull)
  if (test.variant) {
    const { matches, leaves } = test.variant
    const [{ matchVariants }, runs] = [await loadVariants(), await decodeLeaves(leaves, slots)]
    return matchVariants(test.field, test.level, runs, count, value => matches(value) !== !!test.isNegated)
  }
  // A group has no keys: once it is not null, it either always passes or never does.
  if (!isPrimitive && !test.some && test.level === 0) return uniformBitmap(count, test.keys.startsInside)

  const { levels, values } = await decodeTested(test, slots)
  if (isPrimitive && values?.count !== count) {
    const place = { column: test.name, rowGroup: slots.reader.rowGroup }
    throw new ParquetError('CORRUPT_PAGE', 'The columns of a list disagree on the number of its elements.', place)
  }
  let passes = isPrimitive ? (values as Values).bytes : uniformBitmap(count, test.keys.startsInside)
  if (test.some) passes = await withPassingElement(test, levels[test.level].offsets as Int32Array, slots)
  const validity = levels[test.level - 1]?.validity
  if (!validity) return passes
  const nullPasses = uniformBitmap(count, test.matchesNull)
  for (let i = 0; i < passes.length; i++) passes[i] = (passes[i] & validity[i]) | (nullPasses[i] & ~validity[i])
  return passes
}

export async function evaluate(condition: Condition, slots: Slots): Promise<Uint8Array> {
  if (condition.kind === 'test') return evaluateTest(condition, slots)
  const isAll = condition.kind === 'all'
  if (condition.list) return matchKeyList(condition.list, isAll, slots.count, leaves => decodeLeaves(leaves, slots))
  const result = uniformBitmap(slots.count, isAll)
  // In groups, so that a filter of very many parts does not hold a bitmap for each.
  for (let first = 0; first < condition.parts.length; first += PARTS_AT_ONCE) {
    const parts = condition.parts.slice(first, first + PARTS_AT_ONCE)
    for (const other of await settleAll(parts.map(part => evaluate(part, slots)))) combine(result, other, isAll)
  }
  return result
}
