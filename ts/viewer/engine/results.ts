// The rows of a query. Only the places of a few stretches of them are held, and the cells that were last shown.
import type { Matches } from '../../query/browse/matches.js'
import { BoundedCache } from '../../support/bounded-cache.js'
import { type Cell, cellText, readCells, wholeValue } from './cells.js'
import type { Block, Found, Query, Question, Task, WholeValue } from './protocol.js'
import { progressOf, type Subject } from './subject.js'

/** Each stretch of a sorted result costs a scan. No block of the grid crosses from one to the next. */
const STRETCH_ROWS = 2 ** 15
const KEPT_STRETCHES = 3
const KEPT_FILTERS = 4
const KEPT_BLOCKS = 6

interface Stretch {
  key: string
  places: Promise<Float64Array>
  locating: AbortController
}

interface Shown {
  key: string
  start: number
  columns: number[]
  cells: Cell[][]
}

const keyOf = ({ where, sort }: Query): string => JSON.stringify([where, sort?.column, sort?.descending])

export class Results {
  readonly #subject: Subject
  readonly #matches = new BoundedCache(KEPT_FILTERS)
  /** Both have the latest first. */
  #stretches: Stretch[] = []
  #shown: Shown[] = []

  constructor(subject: Subject) {
    this.#subject = subject
  }

  async search(query: Query, task: Task): Promise<Found> {
    const matches = await this.#matchesOf(query, task)
    if (query.sort) {
      const stretch = this.#stretchAt(matches, query, 0, task)
      task.signal.addEventListener('abort', () => stretch.locating.abort())
      await stretch.places
    }
    return { count: matches.count, damage: matches.damage.map(error => this.#subject.describeDamage(error)) }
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
    for (const { key, start, columns, cells } of this.#shown) {
      const cell = key === keyOf(query) && cells[columns.indexOf(column)]?.[row - start]
      if (cell) return wholeValue(cell)
    }
    const places = await this.#placesOf(query, row, 1, task)
    return wholeValue((await readCells(this.#subject.browser, places, [column], task.signal))[0][0])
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
    const matches = await this.#matchesOf(query, task)
    if (!query.sort) return matches.locate({ offset: start, limit: count, signal: task.signal })
    const within = start % STRETCH_ROWS
    return (await this.#stretchAt(matches, query, start - within, task).places).subarray(within, within + count)
  }

  /** Many blocks wait for one stretch, so it goes on without the one that began it, until later stretches push it out. */
  #stretchAt(matches: Matches, query: Query, offset: number, task: Task): Stretch {
    const key = `${offset} ${keyOf(query)}`
    let stretch = this.#stretches.find(known => known.key === key)
    if (!stretch) {
      const locating = new AbortController()
      const options = { orderBy: this.#subject.orderOf(query), signal: locating.signal, onProgress: progressOf(task) }
      const started = { key, locating, places: matches.locate({ ...options, offset, limit: STRETCH_ROWS }) }
      started.places.catch(() => {
        this.#stretches = this.#stretches.filter(known => known !== started)
      })
      stretch = started
    }
    this.#stretches = [stretch, ...this.#stretches.filter(known => known !== stretch)]
    for (const old of this.#stretches.splice(KEPT_STRETCHES)) old.locating.abort()
    return stretch
  }
}
