// The rows of a query. Only the places of a few stretches of them are held, and the cells that were last shown.
import type { Matches } from '../../query/browse/matches.js'
import { BoundedCache } from '../../support/bounded-cache.js'
import { type Cell, cellText, readCells, wholeValue } from './cells.js'
import { errorOf } from './failure.js'
import {
  type Block,
  type Found,
  NOT_SOUGHT,
  type Query,
  type Question,
  STRETCH_ROWS,
  type Task,
  type WholeValue,
} from './protocol.js'
import { progressOf, type Subject } from './subject.js'

const KEPT_STRETCHES = 3
const KEPT_FILTERS = 4
const KEPT_BLOCKS = 6

interface Shown {
  key: string
  start: number
  columns: number[]
  cells: Cell[][]
}

const keyOf = ({ where, sort }: Query): string => JSON.stringify([where, sort?.column, sort?.descending])

const stretchStartOf = (row: number): number => row - (row % STRETCH_ROWS)
const stretchKeyOf = (query: Query, row: number): string => `${stretchStartOf(row)} ${keyOf(query)}`

export class Results {
  readonly #subject: Subject
  readonly #matches = new BoundedCache(KEPT_FILTERS)
  readonly #stretches = new BoundedCache(KEPT_STRETCHES)
  /** The latest first. */
  #shown: Shown[] = []

  constructor(subject: Subject) {
    this.#subject = subject
  }

  async search(query: Query, task: Task): Promise<Found> {
    const matches = await this.#matchesOf(query, task)
    if (query.sort) await this.seek({ query, row: 0 }, task)
    return { count: matches.count, damage: matches.damage.map(error => this.#subject.describeDamage(error)) }
  }

  async seek({ query, row }: Question<'seek'>, task: Task): Promise<null> {
    const key = stretchKeyOf(query, row)
    if (this.#stretches.get(key)) return null
    const matches = await this.#matchesOf(query, task)
    const options = { orderBy: this.#subject.orderOf(query), signal: task.signal, onProgress: progressOf(task) }
    this.#stretches.set(key, await matches.locate({ ...options, offset: stretchStartOf(row), limit: STRETCH_ROWS }), 1)
    return null
  }

  async seekCost({ query, row }: Question<'seek'>, task: Task): Promise<number> {
    const { where, sort } = query
    const scanCount = (await this.#matchesOf(query, task)).scansFor(stretchStartOf(row))
    return sort ? scanCount * (await this.#subject.bytesToFetch(where, [sort.column], task)) : 0
  }

  async block({ query, start, count, columns }: Question<'block'>, task: Task): Promise<Block> {
    const { browser, fileNames } = this.#subject
    const places = await this.#placesOf(query, start, count, task)
    const ascending = places.toSorted()
    const indexOf = new Map(Array.from(ascending, (place, index) => [place, index]))
    const read = await readCells(browser, ascending, columns, task.signal)
    const cells = read.map(column => Array.from(places, place => column[indexOf.get(place) as number]))
    this.#shown = [{ key: keyOf(query), start, columns, cells }, ...this.#shown].slice(0, KEPT_BLOCKS)
    const files = Array.from(places, place => browser.fileAt(place))
    return {
      rows: files.map((file, index) => places[index] - browser.files[file].firstPlace),
      files: fileNames && files.map(file => fileNames[file]),
      columns: cells.map(column => column.map(cellText)),
    }
  }

  async value({ query, row, column }: Question<'value'>, task: Task): Promise<WholeValue> {
    const canFilter = this.#subject.hasOwnName(column)
    for (const { key, start, columns, cells } of this.#shown) {
      const cell = key === keyOf(query) && cells[columns.indexOf(column)]?.[row - start]
      if (cell) return wholeValue(cell, canFilter)
    }
    const places = await this.#placesOf(query, row, 1, task)
    return wholeValue((await readCells(this.#subject.browser, places, [column], task.signal))[0][0], canFilter)
  }

  async #matchesOf({ where }: Query, task: Task): Promise<Matches> {
    const { browser } = this.#subject
    const matches =
      this.#matches.get<Matches>(where) ??
      (await browser.search({
        filter: this.#subject.filterOf(where),
        signal: task.signal,
        onProgress: progressOf(task),
      }))
    this.#matches.set(where, matches, 1)
    return matches
  }

  async #placesOf(query: Query, start: number, count: number, task: Task): Promise<Float64Array> {
    if (!query.sort)
      return (await this.#matchesOf(query, task)).locate({ offset: start, limit: count, signal: task.signal })
    // A scan may be a large download, so scrolling alone never starts one.
    const stretch = this.#stretches.get<Float64Array>(stretchKeyOf(query, start))
    if (!stretch) throw errorOf({ message: 'These sorted rows have not been found yet.', code: NOT_SOUGHT })
    return stretch.subarray(start % STRETCH_ROWS, (start % STRETCH_ROWS) + count)
  }
}
