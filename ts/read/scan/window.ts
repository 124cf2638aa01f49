import { type Selection, sliceSelection } from '../../plan/selection.js'
import { ignore } from '../../support/promises.js'

/** Applies `offset` and `limit` to rows that passed a filter, which arrive out of order. */
export class Window {
  readonly #offset: number
  readonly #limit: number
  /** Of the rows that passed in all the slices that have entered. */
  #passedCount = Promise.resolve(0)

  constructor(offset = 0, limit = Number.POSITIVE_INFINITY) {
    this.#offset = offset
    this.#limit = limit
  }

  /** Slices enter in file order. */
  async trim(matching: Promise<Selection | undefined>): Promise<Selection | undefined> {
    if (this.#offset === 0 && this.#limit === Number.POSITIVE_INFINITY) return matching
    const before = this.#passedCount
    this.#passedCount = matching.then(async rows => (await before) + (rows?.count ?? 0))
    this.#passedCount.catch(ignore)
    const rows = await matching
    const from = this.#offset - (await before)
    return rows && sliceSelection(rows, Math.max(from, 0), from + this.#limit)
  }
}
