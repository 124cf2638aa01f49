// The box that takes a filter, and what is wrong with one.
import { exampleFor } from '../../display/where/index.js'
import type { Field } from '../../index.js'
import { failureOf } from '../engine/failure.js'
import { element, onSubmit, quiet } from '../ui/dom.js'

/** So much of a long filter is shown on each side of a fault. */
const CONTEXT_CHARACTERS = 40

/** A filter in JSON cannot be extended as text, so the condition takes its place. */
export function narrowed(where: string, condition: string): string {
  const earlier = where.replace(/^where\s/i, '')
  if (!earlier || earlier.startsWith('{') || earlier === condition) return condition
  return `${/\bor\b|\|\|/i.test(earlier) ? `(${earlier})` : earlier} and ${condition}`
}

export class FilterBar {
  readonly form: HTMLElement
  readonly fault = element('div', { id: 'filter-fault', 'aria-live': 'assertive' })
  readonly input: HTMLInputElement
  readonly #example: string

  constructor(fields: Field[], apply: (where: string) => void) {
    this.#example = exampleFor({ fields }) ?? ''
    const input = element('input', {
      type: 'search',
      placeholder: `Filter, such as ${this.#example}`,
      'aria-label': 'Filter',
      'aria-describedby': this.fault.id,
      spellcheck: false,
      autocapitalize: 'off',
      autocomplete: 'off',
    })
    this.input = input
    const form = element(
      'form',
      { class: 'filter', role: 'search' },
      input,
      element('button', { class: 'primary' }, 'Apply'),
    )
    this.form = onSubmit(form, () => apply(input.value.trim()))
    input.addEventListener('input', () => input.value === '' && apply(''))
  }

  /** Shows this filter, without any fault. */
  set(where: string): void {
    this.input.value = where
    this.input.ariaInvalid = null
    this.fault.replaceChildren()
  }

  refuse(error: unknown): void {
    const { message, position, length = 0 } = failureOf(error)
    this.input.ariaInvalid = 'true'
    const example = element('p', {}, quiet('For example: '), element('code', {}, this.#example))
    this.fault.replaceChildren(element('p', { class: 'fault' }, message), example)
    if (position === undefined) return
    const [text, end] = [this.input.value, position + length]
    const before = text.slice(Math.max(position - CONTEXT_CHARACTERS, 0), position)
    const mark = element('mark', {}, text.slice(position, end) || ' ')
    this.fault.prepend(element('pre', {}, before, mark, text.slice(end, end + CONTEXT_CHARACTERS)))
    this.input.setSelectionRange(position, end)
  }
}
