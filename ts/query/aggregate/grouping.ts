// Each batch is reduced to its groups where it is decoded, and those partial results are merged by the same kernel.
import { type Groups, type QueryKernels, Reduction, type Vector } from '../../backend/query-contract.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'

/** More groups are split into partitions, which threads merge apart. */
const MOST_UNSPLIT = 2 ** 15
/** Each merge goes over all the groups again, so partial results wait until they outweigh those. */
const WAITING_FACTOR = 3
const MIN_WAITING_BYTES = 2 ** 26
/** About what the objects of a vector take, and what a merge takes for each group. */
const VECTOR_BYTES = 1024
const GROUP_BYTES = 16

const vectorBytes = ({ bytes, offsets, indices, validity }: Vector): number =>
  VECTOR_BYTES + sum([bytes, offsets, indices, validity], part => part?.byteLength ?? 0)

const bytesOf = (partitions: Groups[]): number =>
  sum(partitions, ({ count, keys, values }) => GROUP_BYTES * count + sum([...keys, ...values], vectorBytes))

export class Grouping {
  /** What the groups took when they were last merged. */
  byteLength = 0
  readonly #kernels: QueryKernels
  readonly #reductions: number[]
  readonly #maxWaitingBytes: number
  /** For each partition, its results in the order of their rows, which is the order in which floats are added. */
  #partitions: Groups[][] = [[]]
  #waitingBytes = 0

  constructor(kernels: QueryKernels, reductions: number[], maxWaitingBytes: number) {
    this.#kernels = kernels
    this.#reductions = reductions
    this.#maxWaitingBytes = maxWaitingBytes
  }

  /** May run for many batches at once. */
  reduce(rowCount: number, keys: Vector[], values: Vector[]): Promise<Groups[]> {
    return this.#kernels.group({
      rowCounts: [rowCount],
      keys: keys.map(key => [key]),
      values: values.map((value, index) => ({ reduction: this.#reductions[index], pieces: [value] })),
      mostUnsplit: this.#partitions.length > 1 ? 0 : MOST_UNSPLIT,
    })
  }

  /** Takes what `reduce` gave, one at a time and in the order of the rows. */
  async add(partial: Groups[]): Promise<void> {
    if (partial.length > this.#partitions.length) {
      const [unsplit] = this.#partitions
      this.#partitions = partial.map(() => [])
      if (unsplit.length > 0) this.#append(await this.#merge(unsplit, 0))
    }
    this.#append(partial.length < this.#partitions.length ? await this.#merge(partial, 0) : partial)
    this.#waitingBytes += bytesOf(partial)
    const enough = Math.min(Math.max(WAITING_FACTOR * this.byteLength, MIN_WAITING_BYTES), this.#maxWaitingBytes)
    if (this.#waitingBytes >= enough) await this.groups()
  }

  /** All so far. They are split just if they are many, so their order does not depend on how the rows came in batches. */
  async groups(): Promise<Groups[]> {
    const mostUnsplit = this.#partitions.length > 1 ? Number.POSITIVE_INFINITY : MOST_UNSPLIT
    const merging = this.#partitions.map(async pieces =>
      pieces.length > 1 ? this.#merge(pieces, mostUnsplit) : pieces,
    )
    const merged = await settleAll(merging)
    this.#partitions = merged[0].length > 1 ? merged[0].map(groups => [groups]) : merged
    this.byteLength = bytesOf(merged.flat())
    this.#waitingBytes = 0
    return merged.flat().filter(groups => groups.count > 0)
  }

  #append(partial: Groups[]): void {
    for (const [partition, groups] of partial.entries()) if (groups.count > 0) this.#partitions[partition].push(groups)
  }

  #merge(pieces: Groups[], mostUnsplit: number): Promise<Groups[]> {
    return this.#kernels.group({
      rowCounts: pieces.map(piece => piece.count),
      keys: pieces[0].keys.map((_, index) => pieces.map(piece => piece.keys[index])),
      values: this.#reductions.map((reduction, index) => ({
        reduction: reduction === Reduction.COUNT ? Reduction.SUM : reduction,
        pieces: pieces.map(piece => piece.values[index]),
      })),
      mostUnsplit,
    })
  }
}
