// Under the grid: how many rows there are, and a way to any of them.
import { counted, showCount, showText } from '../../display/text.js'
import type { Found, Overview, Query } from '../engine/protocol.js'
import { element, onSubmit, quiet } from '../ui/dom.js'

export class StatusBar {
  readonly element: HTMLElement
  readonly #overview: Overview
  readonly #tally = element('p', { class: 'tally', role: 'status' })
  readonly #label = element('span')
  readonly #jump = element('input', { type: 'number', min: 0, required: true })

  constructor(overview: Overview, goTo: (row: number) => void) {
    this.#overview = overview
    const form = element('form', {}, element('label', { class: 'quiet' }, this.#label, this.#jump))
    const keys = element('p', { class: 'keys quiet' })
    for (const [key, use] of Object.entries({
      '/': 'filter',
      S: 'sort',
      P: 'profile',
      F: 'filter by value',
      H: 'hide',
    }))
      keys.append(element('kbd', {}, key), use)
    this.element = element(
      'footer',
      { class: 'status-bar' },
      this.#tally,
      keys,
      onSubmit(form, () => goTo(this.#jump.valueAsNumber)),
    )
  }

  show({ where, sort }: Query, { count, damage }: Found): void {
    const { rowCount, fields } = this.#overview
    const tally = where ? `${showCount(count)} ${count === 1 ? 'match' : 'matches'}` : counted(count, 'row')
    const order = sort
      ? `, by ${showText(fields[sort.column].name)} ${sort.descending ? 'descending' : 'ascending'}`
      : ''
    const gap = damage.length > 0 ? `, without ${counted(damage.length, 'damaged row group')}` : ''
    this.#tally.replaceChildren(
      element('b', {}, tally),
      element('span', { class: 'fault' }, gap),
      quiet((where && !gap ? ` in ${counted(rowCount, 'row')}` : '') + order),
    )
    this.#label.textContent = `Go to ${where ? 'match' : sort ? 'position' : 'row'}`
    this.#jump.max = String(count - 1)
    this.#jump.disabled = count === 0
  }
}
