// Finds columns by name, and hides or shows them.
import { typeName } from '../../display/fields.js'
import { showCount, showText } from '../../display/text.js'
import type { Columns } from '../grid/columns.js'
import { button, element, longList, menu, onSubmit, quiet } from '../ui/dom.js'

interface Actions {
  show(columns: number[]): void
  goTo(column: number): void
}

/** Without letter case and accents. */
const plain = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{Mark}/gu, '')
    .toLowerCase()

export class ColumnsMenu {
  readonly opener: HTMLElement
  readonly box: HTMLElement
  readonly #columns: Columns
  readonly #actions: Actions
  readonly #search = element('input', {
    type: 'search',
    placeholder: 'Find a column',
    'aria-label': 'Find a column',
    autofocus: true,
  })
  readonly #list = element('div', { class: 'choices' })

  constructor(columns: Columns, actions: Actions) {
    this.#columns = columns
    this.#actions = actions
    const form = onSubmit(element('form', {}, this.#search), () => this.#goTo(this.#found()[0]))
    const all = button('Show all', () => this.#showAndList([...columns.fields.keys()]))
    const only = button('Show only these', () => this.#showAndList(this.#found()))
    const { opener, box } = menu('Columns', form, this.#list, element('footer', {}, all, only))
    this.opener = opener
    this.box = box
    this.#search.addEventListener('input', () => this.#draw())
    box.addEventListener('beforetoggle', () => this.#draw())
  }

  /** False if that would leave no column. */
  setShown(column: number, isShown: boolean): boolean {
    const others = this.#columns.shown.filter(shown => shown !== column)
    return this.#show(isShown ? [...others, column] : others)
  }

  #show(columns: number[]): boolean {
    if (columns.length === 0) return false
    const total = this.#columns.fields.length
    this.#actions.show(columns.toSorted((a, b) => a - b))
    this.opener.replaceChildren(
      'Columns',
      columns.length < total ? quiet(` ${showCount(columns.length)}/${showCount(total)}`) : '',
    )
    return true
  }

  #showAndList(columns: number[]): void {
    this.#show(columns)
    this.#draw()
  }

  /** A column with just that name comes first. */
  #found(): number[] {
    const part = plain(this.#search.value.trim())
    const names = this.#columns.fields.map(field => plain(field.name))
    const found = [...names.keys()].filter(column => names[column].includes(part))
    return found.sort((a, b) => Number(names[b] === part) - Number(names[a] === part))
  }

  #goTo(column: number | undefined): void {
    if (column === undefined) return
    if (!this.#columns.shown.includes(column)) this.setShown(column, true)
    this.box.hidePopover()
    this.#actions.goTo(column)
  }

  #draw(): void {
    const found = this.#found()
    this.#list.replaceChildren(
      found.length > 0 ? longList(found, column => this.#choice(column)) : quiet('No column has such a name.'),
    )
  }

  #choice(column: number): HTMLElement {
    const field = this.#columns.fields[column]
    const name = showText(field.name)
    const tick = element('input', { type: 'checkbox', 'aria-label': `Show ${name}` })
    tick.checked = this.#columns.shown.includes(column)
    tick.addEventListener('click', event => this.setShown(column, tick.checked) || event.preventDefault())
    const link = button(name, () => this.#goTo(column), { class: 'plain', 'aria-label': `Go to ${name}` })
    return element('div', { class: 'choice' }, tick, link, quiet(typeName(field)))
  }
}
