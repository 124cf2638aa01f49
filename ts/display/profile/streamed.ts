// The summary of values that the aggregate kernels cannot take: those in lists, and those that do not fit into memory.
import type { Field } from '../../index.js'
import { compareValues } from '../order.js'
import { toText } from '../values.js'
import { DistinctSketch } from './distinct-sketch.js'
import { type Point, scaleOf } from './scale.js'
import { binsOf, firstWhere, isFloat, type Summary, summarize } from './summary.js'

/** Goes through all the values once. */
export type Pass = (visit: (value: unknown) => void) => Promise<void>

/** About what an entry of the tally takes besides its key. */
const ENTRY_BYTES = 200

export async function summarizeStream(field: Field, pass: Pass, memoryBytes: number): Promise<Summary> {
  const scale = scaleOf(field)
  const compare = (a: unknown, b: unknown): number =>
    scale ? compareValues(scale.pointOf(a), scale.pointOf(b)) : compareValues(a, b)
  const tally = new Map<string, { value: unknown; count: number }>()
  const sketch = new DistinctSketch()
  const seen = { values: 0, nulls: 0, nans: 0, infinities: 0 }
  let [min, max]: unknown[] = []
  let [low, high]: Point[] = []
  let room = memoryBytes

  await pass(value => {
    seen[value === null ? 'nulls' : 'values']++
    if (value === null) return
    const point = scale?.pointOf(value)
    const isInfinite = value === Infinity || value === -Infinity
    if (isInfinite) seen.infinities++
    if (Number.isNaN(value)) seen.nans++
    else if (point !== undefined && !isInfinite)
      [low, high] = [low <= point ? low : point, high >= point ? high : point]
    const key = point === undefined ? toText(value, field) : String(point)
    const entry = tally.get(key)
    if (entry) return void entry.count++
    sketch.add(key)
    if (!Number.isNaN(value) && (min === undefined || compare(value, min) < 0)) min = value
    if (!Number.isNaN(value) && (max === undefined || compare(value, max) > 0)) max = value
    room -= ENTRY_BYTES + 2 * key.length
    if (room >= 0) tally.set(key, { value, count: 1 })
  })

  if (room >= 0) {
    const entries = [...tally.values()].sort((a, b) => compare(a.value, b.value))
    entries.push({ value: null, count: seen.nulls })
    return summarize(field, { valueAt: index => entries[index].value, counts: entries.map(({ count }) => count) })
  }
  const { values, nulls } = seen
  const distinct = Math.min(sketch.estimate, values)
  const summary = { ...(isFloat(field) ? seen : { values, nulls }), min, max, distinct, isDistinctApproximate: true }
  if (!scale || low === undefined) return summary
  const edges = scale.edges(low, high)
  const counts = edges.map(() => 0)
  await pass(value => {
    if (value === null || (typeof value === 'number' && !Number.isFinite(value))) return
    const point = scale.pointOf(value)
    counts[firstWhere(edges.length, edge => edges[edge] > point) - 1]++
  })
  return { ...summary, histogram: binsOf(scale, edges, bin => counts[bin]) }
}
