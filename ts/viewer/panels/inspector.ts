// Beside the grid: the selected value, and the profile of its column.
import { typeName } from '../../display/fields.js'
import { showText } from '../../display/text.js'
import type { Engine, Query } from '../engine/protocol.js'
import { button, element, quiet } from '../ui/dom.js'
import { ProfilePanel } from './profile.js'
import { ValuePanel } from './value.js'

interface Actions {
  filterBy(condition: string): void
  sort(column: number): void
  hide(column: number): void
  onClose(): void
}

export class Inspector {
  readonly element: HTMLElement
  readonly value: ValuePanel
  readonly profile: ProfilePanel
  readonly #engine: Engine
  readonly #actions: Actions
  readonly #title = element('h2')
  #column = 0

  constructor(engine: Engine, actions: Actions) {
    this.#engine = engine
    this.#actions = actions
    this.value = new ValuePanel(engine, actions.filterBy)
    this.profile = new ProfilePanel(engine, actions.filterBy)
    const header = element(
      'header',
      {},
      this.#title,
      button('Sort', () => actions.sort(this.#column)),
      button('Hide', () => actions.hide(this.#column)),
      button('×', () => this.close(), { class: 'close', 'aria-label': 'Close' }),
    )
    const body = element('div', {}, this.value.element, this.profile.element)
    this.element = element('aside', { class: 'inspector', 'aria-label': 'Selection', hidden: true }, header, body)
  }

  /** Without a row, it shows only the column. */
  show(query: Query, column: number, row?: number): void {
    const field = this.#engine.overview.fields[column]
    const name = showText(field.name)
    this.#column = column
    this.#title.replaceChildren(element('span', { title: name }, name), quiet(typeName(field)))
    this.value.show(row === undefined ? undefined : { query, row, column })
    this.profile.aim(column, query.where)
    this.element.hidden = false
    this.value.element.scrollIntoView({ block: 'nearest' })
  }

  /** For a new query, where no cell is selected. */
  update(query: Query): void {
    if (!this.element.hidden) this.show(query, this.#column)
  }

  close(): void {
    this.profile.cancel()
    this.element.hidden = true
    this.#actions.onClose()
  }
}
