// The whole value of the selected cell.
import { showCount, showText } from '../../display/text.js'
import { messageOf } from '../engine/failure.js'
import type { Engine, Question, WholeValue } from '../engine/protocol.js'
import { showError } from '../ui/banner.js'
import { button, element } from '../ui/dom.js'
import { clip, indentJson, withLines } from '../ui/text.js'

/** More would take the browser seconds to lay out. */
const SHOWN_CHARACTERS = 100_000

function shownText({ text, kind }: WholeValue): string {
  const start = clip(text, SHOWN_CHARACTERS)
  return kind === 'nested' ? indentJson(start) : withLines(start)
}

export class ValuePanel {
  readonly element: HTMLElement
  readonly #engine: Engine
  readonly #filterBy: (condition: string) => void
  readonly #place = element('p', { class: 'place quiet' })
  readonly #output = element('output', { tabindex: 0, 'aria-label': 'Selected value' })
  readonly #note = element('span', { class: 'quiet', role: 'status' })
  readonly #filter = button('Filter by this value', () => this.filter())
  #asking = new AbortController()
  #value: Promise<WholeValue> | undefined

  constructor(engine: Engine, filterBy: (condition: string) => void) {
    this.#engine = engine
    this.#filterBy = filterBy
    const actions = element(
      'div',
      { class: 'actions' },
      button('Copy', () => this.copy()),
      this.#filter,
      this.#note,
    )
    this.element = element(
      'section',
      { class: 'value-panel', 'aria-label': 'Value' },
      this.#place,
      this.#output,
      actions,
    )
  }

  showOrigin(origin: { row: number; file?: string } | undefined): void {
    const file = origin?.file ? ` of ${showText(origin.file)}` : ''
    if (origin) this.#place.textContent = `Row ${showCount(origin.row)}${file}`
  }

  /** Without a question, the panel is hidden. */
  async show(question?: Question<'value'>): Promise<void> {
    this.#asking.abort()
    this.#asking = new AbortController()
    const { signal } = this.#asking
    this.element.hidden = !question
    this.#place.textContent = this.#output.textContent = this.#note.textContent = ''
    this.#value =
      question &&
      this.#engine.ask('value', question, { signal }).catch(error => ({ text: messageOf(error), kind: 'fault' }))
    const value = await this.#value
    if (!value || signal.aborted) return
    this.#output.textContent = shownText(value)
    this.#output.className = value.kind ?? ''
    this.#output.scrollTo(0, 0)
    this.#filter.disabled = !value.condition
    if (value.text.length > SHOWN_CHARACTERS)
      this.#note.textContent = `Copy takes all ${showCount(value.text.length)} characters.`
  }

  async copy(): Promise<void> {
    const value = await this.#value
    if (!value || value.kind === 'fault') return
    await navigator.clipboard.writeText(value.text).then(() => this.#note.replaceChildren('Copied'), showError)
  }

  async filter(): Promise<void> {
    const condition = (await this.#value)?.condition
    if (condition) this.#filterBy(condition)
  }
}
