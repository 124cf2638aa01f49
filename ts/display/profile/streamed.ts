// The summary of values that the aggregate kernels cannot take: those in lists, and those that do not fit into memory.
import { isFloat } from '../../format/fields.js'
import type { Field } from '../../index.js'
import { compareValues } from '../order.js'
import { toText } from '../values.js'
import { DistinctSketch } from './distinct-sketch.js'
import { type Point, type Scale, scaleOf } from './scale.js'
import { type Bin, binsOf, firstWhere, type Summary, summarize } from './summary.js'

/** Goes through all the values once. */
export type Pass = (visit: (value: unknown) => void) => Promise<void>

/** About what an entry of the tally takes besides its key. */
const ENTRY_BYTES = 200

/** Has the count of each value for as long as they fit, and what is known without those counts. */
class Tally {
  entries: Map<string, { value: unknown; count: number }> | undefined = new Map()
  readonly sketch = new DistinctSketch()
  readonly counts = { values: 0, nulls: 0, nans: 0, infinities: 0 }
  min: { value: unknown; rank: unknown } | undefined
  max: { value: unknown; rank: unknown } | undefined
  /** The range of the finite numbers, which a histogram of floats covers. */
  low = Infinity
  high = -Infinity
  readonly #field: Field
  readonly #scale: Scale | undefined
  #room: number

  constructor(field: Field, memoryBytes: number) {
    this.#field = field
    this.#scale = scaleOf(field)
    this.#room = memoryBytes
  }

  /** What `compareValues` orders a value by. */
  rankOf(value: unknown): unknown {
    return this.#scale ? this.#scale.pointOf(value) : value
  }

  add(value: unknown): void {
    if (value === null) return void this.counts.nulls++
    this.counts.values++
    const rank = this.rankOf(value)
    if (typeof rank === 'number') this.#addFloat(rank)
    const key = this.#scale ? String(rank) : toText(value, this.#field)
    const entry = this.entries?.get(key)
    if (entry) return void entry.count++
    this.sketch.add(key)
    this.#room -= ENTRY_BYTES + 2 * key.length
    if (this.#room < 0) this.entries = undefined
    this.entries?.set(key, { value, count: 1 })
    if (Number.isNaN(rank)) return
    if (!this.min || compareValues(rank, this.min.rank) < 0) this.min = { value, rank }
    if (!this.max || compareValues(rank, this.max.rank) > 0) this.max = { value, rank }
  }

  #addFloat(value: number): void {
    if (!Number.isFinite(value)) return void this.counts[Number.isNaN(value) ? 'nans' : 'infinities']++
    this.low = Math.min(this.low, value)
    this.high = Math.max(this.high, value)
  }
}

async function histogramOf(scale: Scale, edges: Point[], pass: Pass): Promise<Bin[]> {
  const counts = edges.map(() => 0)
  await pass(value => {
    if (value === null || (typeof value === 'number' && !Number.isFinite(value))) return
    const point = scale.pointOf(value)
    counts[firstWhere(edges.length, edge => edges[edge] > point) - 1]++
  })
  return binsOf(scale, edges, bin => counts[bin])
}

export async function summarizeStream(field: Field, pass: Pass, memoryBytes: number): Promise<Summary> {
  const tally = new Tally(field, memoryBytes)
  await pass(value => tally.add(value))
  const { counts, min, max } = tally
  const { values, nulls } = counts
  if (tally.entries) {
    const entries = Array.from(tally.entries.values(), entry => ({ ...entry, rank: tally.rankOf(entry.value) }))
    entries.sort((a, b) => compareValues(a.rank, b.rank)).push({ value: null, rank: null, count: nulls })
    return summarize(field, { valueAt: index => entries[index].value, counts: entries.map(({ count }) => count) })
  }
  const scale = scaleOf(field)
  const [low, high] = (isFloat(field) ? [tally.low, tally.high] : [min?.rank, max?.rank]) as Point[]
  return {
    ...(isFloat(field) ? counts : { values, nulls }),
    min: min?.value,
    max: max?.value,
    distinct: Math.min(tally.sketch.estimate, values),
    isDistinctApproximate: true,
    histogram: scale && low <= high ? await histogramOf(scale, scale.edges(low, high), pass) : undefined,
  }
}
