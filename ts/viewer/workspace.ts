// All that is shown of one open file, folder or table, and the query that its parts share.
import { counted, showSize, showText } from '../display/text.js'
import type { Source } from '../index.js'
import { failureOf } from './engine/failure.js'
import type { Engine, Query, SaveFormat } from './engine/protocol.js'
import { Seeker } from './grid/seeker.js'
import { Layout } from './layout/layout.js'
import { FilterBar, narrowed } from './panels/filter-bar.js'
import { racePanel } from './panels/race.js'
import { save, saveMenu } from './panels/save.js'
import { schemaTab } from './panels/schema.js'
import { RowsTab } from './rows-tab.js'
import { clearBanner } from './ui/banner.js'
import { element, quiet } from './ui/dom.js'
import { Job } from './ui/job.js'
import { tabs } from './ui/tabs.js'

const FILTER_FAULTS = ['INVALID_ARGUMENT', 'INVALID_VALUE', 'UNKNOWN_COLUMN', 'AMBIGUOUS_COLUMN']

/** Ascending, then descending, then as stored. */
function nextSort({ sort }: Query, column: number): Query['sort'] {
  if (sort?.column !== column) return { column, descending: false }
  return sort.descending ? undefined : { column, descending: true }
}

export class Workspace {
  /** For the page's header. */
  readonly heading: HTMLElement[]
  readonly element = element('div', { class: 'stage' })
  readonly #engine: Engine
  readonly #onError: (error: unknown) => void
  readonly #closing = new AbortController()
  readonly #searching = new Job()
  readonly #saving = new Job()
  readonly #seeking: Job
  readonly #filterBar: FilterBar
  readonly #rows: RowsTab
  readonly #layout: Layout
  #query: Query = { where: '' }

  /** `source` has the bytes for the race. */
  constructor(engine: Engine, source: Source, onError: (error: unknown) => void) {
    const { overview } = engine
    const { signal: closed } = this.#closing
    this.#engine = engine
    this.#onError = onError
    this.#filterBar = new FilterBar(overview.fields, where => this.#filter(where))
    const sort = (column: number): unknown => this.#apply({ ...this.#query, sort: nextSort(this.#query, column) })
    const filterBy = (condition: string): unknown => this.#filter(narrowed(this.#query.where, condition))
    const seeker = new Seeker(engine)
    this.#seeking = seeker.job
    this.#rows = new RowsTab(seeker.engine, { sort, filterBy, onError }, closed)
    this.#layout = new Layout(engine, onError, closed)

    const { opener, box } = this.#rows.columnsMenu
    const tools = element('div', { class: 'tools' }, opener, box, ...saveMenu(format => this.#save(format)))
    this.element.append(element('div', { class: 'toolbar' }, this.#filterBar.form, tools, this.#filterBar.fault))
    const [schema, race] = [schemaTab(overview), overview.course && racePanel(source, overview, closed)]
    const { list } = tabs(
      [
        { label: 'Rows', show: () => this.#rows.element },
        { label: 'Schema', show: () => schema },
        { label: 'Layout', show: () => this.#layout.show(this.#query.where) },
        ...(race ? [{ label: 'Race', show: () => race }] : []),
      ],
      this.element,
    )
    this.element.append(
      element('div', { class: 'jobs' }, this.#searching.element, this.#seeking.element, this.#saving.element),
    )
    this.heading = [this.#title(), list]
    addEventListener('keydown', event => this.#onKey(event), { signal: closed })
  }

  close(): void {
    this.#closing.abort()
    this.#searching.cancel()
    this.#seeking.cancel()
    this.#saving.cancel()
    this.#engine.close()
  }

  #title(): HTMLElement {
    const { name, fields, fileCount, byteLength } = this.#engine.overview
    const figures = [counted(fields.length, 'column'), fileCount && counted(fileCount, 'file'), showSize(byteLength)]
    return element(
      'div',
      { class: 'title' },
      element('h1', {}, showText(name)),
      quiet(figures.filter(Boolean).join(' · ')),
    )
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== '/' || event.target instanceof HTMLInputElement) return
    event.preventDefault()
    this.#filterBar.input.focus()
  }

  #filter(where: string): void {
    this.#filterBar.set(where)
    this.#apply({ ...this.#query, where })
  }

  /** The rows on show stay until the new ones are counted. */
  async #apply(query: Query): Promise<void> {
    const { where, sort } = query
    const isNewFilter = where !== this.#query.where
    // Matches and sorted rows may lie all over the file, so showing them may fetch every page of the columns on show.
    const columns = [...this.#rows.grid.columns.shown, ...(sort ? [sort.column] : [])]
    clearBanner()
    try {
      const found = await this.#searching.start({
        label: sort && !isNewFilter ? 'Sorting' : 'Filtering',
        cost: async task => (sort || (where && isNewFilter) ? this.#engine.ask('cost', { where, columns }, task) : 0),
        run: task => this.#engine.ask('search', query, task),
      })
      if (!found) return
      this.#query = query
      this.#rows.show(query, found)
      this.#seeking.cancel()
      if (this.element.dataset.tab === 'Layout') this.#layout.show(where)
    } catch (error) {
      const { code = '', position } = failureOf(error)
      if (isNewFilter && (position !== undefined || FILTER_FAULTS.includes(code))) this.#filterBar.refuse(error)
      else this.#onError(error)
    }
  }

  #save(format: SaveFormat): void {
    const question = { query: this.#query, columns: this.#rows.grid.columns.shown, format }
    save(this.#engine, this.#saving, question).catch(this.#onError)
  }
}
