// Rows that pass `{ id: 7 }` all hold 7 in that column, so its pages need not be decoded a second time.
import type { DecodedRun } from '../../backend/contract.js'
import { Order, orderingOf } from '../../format/order.js'
import { isInList, type Leaf } from '../../format/schema.js'
import { type Condition, isByKeys, type Test } from '../../plan/condition.js'
import { bytesOf } from '../../support/bytes.js'

/** The tests that every passing row has passed. */
function requiredTestsOf(condition: Condition): Test[] {
  if (condition.kind === 'test') return [condition]
  return condition.kind === 'all' && !condition.list ? condition.parts.flatMap(requiredTestsOf) : []
}

/** Only for integers of their full stored width. In other types, several stored values can have one key. */
function soleIntegerOf(test: Test): bigint | undefined {
  const { field, leaf, keys, matchesNull } = test
  const { order, bitWidth } = orderingOf(leaf.field)
  const isInteger = (order === Order.SIGNED || order === Order.UNSIGNED) && bitWidth >= 32
  if (!isInteger || field !== leaf.field || isInList(leaf) || !isByKeys(test) || matchesNull) return undefined
  const [first, end] = keys.cuts as bigint[]
  return !keys.startsInside && keys.cuts.length === 2 && end - first === 1n ? first : undefined
}

function runOf({ field, nesting }: Leaf, value: bigint, count: number): DecodedRun {
  const items =
    field.physicalType === 'INT32' ? new Int32Array(count).fill(Number(value)) : new BigInt64Array(count).fill(value)
  return {
    startedRows: count,
    levels: nesting.map(() => ({ slotCount: count, nullCount: 0, validity: null, offsets: null })),
    values: { count, bytes: bytesOf(items), offsets: null },
    indices: null,
  }
}

/** For each leaf in which `condition` leaves no choice: what so many passing rows decode to. */
export function knownRunsOf(condition: Condition): Map<Leaf, (count: number) => DecodedRun> {
  const known = new Map<Leaf, (count: number) => DecodedRun>()
  for (const test of requiredTestsOf(condition)) {
    const value = soleIntegerOf(test)
    if (value !== undefined) known.set(test.leaf, count => runOf(test.leaf, value, count))
  }
  return known
}
