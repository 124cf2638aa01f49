// The grid and all that acts on it.
import { counted } from '../display/text.js'
import type { Engine, Found, Query } from './engine/protocol.js'
import { Grid } from './grid/grid.js'
import { ColumnsMenu } from './panels/columns-menu.js'
import { Inspector } from './panels/inspector.js'
import { StatusBar } from './panels/status-bar.js'
import { showNote } from './ui/banner.js'
import { element } from './ui/dom.js'

interface Host {
  sort(column: number): void
  filterBy(condition: string): void
  onError(error: unknown): void
}

export class RowsTab {
  readonly element: HTMLElement
  readonly grid: Grid
  readonly columnsMenu: ColumnsMenu
  readonly #host: Host
  readonly #inspector: Inspector
  readonly #statusBar: StatusBar
  readonly #empty = element('p', { class: 'empty quiet' })
  #query: Query = { where: '' }

  constructor(engine: Engine, host: Host, closed: AbortSignal) {
    const { overview } = engine
    this.#host = host
    const showOrigin = (): void => this.#inspector.value.showOrigin(this.grid.origin)
    this.grid = new Grid(
      engine,
      { query: this.#query, count: overview.rowCount },
      {
        onSelect: ({ row, column }) => {
          this.#inspector.show(this.#query, column, row)
          showOrigin()
        },
        onSort: host.sort,
        onProfile: column => this.#profile(column),
        onError: host.onError,
        onLoad: showOrigin,
      },
      closed,
    )
    const focusGrid = (): void => this.grid.element.focus()
    this.#inspector = new Inspector(engine, { ...host, hide: column => this.#hide(column), onClose: focusGrid })
    this.columnsMenu = new ColumnsMenu(this.grid.columns, {
      show: columns => this.grid.showColumns(columns),
      goTo: column => {
        this.grid.select(column)
        focusGrid()
      },
    })
    this.#statusBar = new StatusBar(overview, row => {
      this.grid.goTo(row)
      focusGrid()
    })
    const body = element(
      'div',
      { class: 'split' },
      element('div', { class: 'sheet' }, this.grid.element, this.#empty),
      this.#inspector.element,
    )
    this.element = element('section', { class: 'rows' }, body, this.#statusBar.element)
    this.grid.element.addEventListener('keydown', event => this.#onGridKey(event))
    body.addEventListener('keydown', event => event.key === 'Escape' && this.#inspector.close())
    closed.addEventListener('abort', () => this.#inspector.profile.cancel())
    this.show(this.#query, { count: overview.rowCount, damage: [] })
  }

  show(query: Query, found: Found): void {
    const { count, damage } = found
    this.#query = query
    this.#inspector.update(query)
    this.grid.list({ query, count })
    this.#statusBar.show(query, found)
    this.#empty.textContent = count > 0 ? '' : query.where ? 'No rows pass this filter.' : 'There are no rows here.'
    if (damage.length > 0)
      showNote(
        `The filter could not be tested in ${counted(damage.length, 'row group')}, whose rows are left out. ${damage[0]}`,
      )
  }

  #profile(column: number): void {
    if (this.grid.selected) this.grid.select(column)
    else this.#inspector.show(this.#query, column)
    this.#inspector.profile.compute()
  }

  #hide(column: number): void {
    if (this.columnsMenu.setShown(column, false) && !this.grid.selected) this.#inspector.close()
  }

  #onGridKey(event: KeyboardEvent): void {
    const { selected } = this.grid
    if (!selected || event.altKey) return
    const { column } = selected
    const { value } = this.#inspector
    const actions: Record<string, () => unknown> =
      event.ctrlKey || event.metaKey
        ? { c: () => value.copy() }
        : {
            s: () => this.#host.sort(column),
            p: () => this.#profile(column),
            f: () => value.filter(),
            h: () => this.#hide(column),
            enter: () => this.grid.select(column),
          }
    const act = actions[event.key.toLowerCase()]
    if (!act) return
    event.preventDefault()
    act()
  }
}
