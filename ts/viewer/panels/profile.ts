// The profile of one column, for the rows that pass the filter.
import { targetsOf } from '../../display/profile/targets.js'
import { showCount, showText } from '../../display/text.js'
import { messageOf } from '../engine/failure.js'
import type { Bar, Engine, Profile } from '../engine/protocol.js'
import { button, element, facts, quiet } from '../ui/dom.js'
import { Job } from '../ui/job.js'

/** An element whose `--share` is the bar's count against the largest. */
function barOf({ count }: Bar, bars: Bar[]): HTMLElement {
  const bar = element('i', { class: count > 0 ? 'bar' : '' })
  bar.style.setProperty('--share', `${(100 * count) / Math.max(...bars.map(each => each.count))}%`)
  return bar
}

function histogram(bins: Bar[]): HTMLElement[] {
  const items = bins.map(bin => {
    const text = `${bin.label} to under ${bin.end}: ${showCount(bin.count)}`
    return element('li', { title: text, 'aria-label': text }, barOf(bin, bins))
  })
  const axis = element('p', { class: 'axis' }, quiet(bins[0].label), quiet(bins.at(-1)?.end ?? ''))
  return [element('ul', { class: 'histogram', 'aria-label': 'Histogram' }, ...items), axis]
}

function commonest(values: Bar[], filterBy: (condition: string) => void): HTMLElement[] {
  const items = values.map(value => {
    const { label, count, condition } = value
    const name = condition
      ? button(label, () => filterBy(condition), { class: 'plain', title: `Filter by ${label}` })
      : element('span', { title: label }, label)
    return element('li', {}, barOf(value, values), name, quiet(showCount(count)))
  })
  return [
    element('h3', {}, 'Commonest'),
    element('ul', { class: 'commonest', 'aria-label': 'Commonest values' }, ...items),
  ]
}

export class ProfilePanel {
  readonly element: HTMLElement
  readonly #engine: Engine
  readonly #filterBy: (condition: string) => void
  readonly #job = new Job()
  readonly #part = element('select', { 'aria-label': 'Part to profile' })
  readonly #start = button('Compute', () => this.compute(), { 'aria-label': 'Compute the profile' })
  readonly #scope = quiet('')
  readonly #result = element('div', { 'aria-live': 'polite' })
  #column: number | undefined
  #where = ''

  constructor(engine: Engine, filterBy: (condition: string) => void) {
    this.#engine = engine
    this.#filterBy = filterBy
    this.#part.addEventListener('change', () => this.compute())
    const header = element('header', {}, element('h3', {}, 'Profile ', this.#scope), this.#start)
    this.element = element(
      'section',
      { class: 'profile', 'aria-label': 'Profile' },
      header,
      this.#part,
      this.#job.element,
      this.#result,
    )
  }

  /** What is on show stays only while it is still true. */
  aim(column: number, where: string): void {
    if (column === this.#column && where === this.#where) return
    if (column !== this.#column) {
      const names = targetsOf({ fields: [this.#engine.overview.fields[column]] }).map(target => target.name)
      this.#part.replaceChildren(...names.map(value => element('option', { value }, showText(value))))
      this.#part.hidden = names.length === 1
    }
    this.#column = column
    this.#where = where
    this.#scope.textContent = where ? 'of the matches' : 'of all rows'
    this.cancel()
    this.#result.replaceChildren()
  }

  cancel(): void {
    this.#job.cancel()
  }

  async compute(): Promise<void> {
    const question = { where: this.#where, column: this.#column ?? 0, part: this.#part.selectedIndex }
    this.#result.replaceChildren()
    // After the job has put up its progress.
    requestAnimationFrame(() => this.element.scrollIntoView({ block: 'nearest' }))
    try {
      const profile = await this.#job.start({
        label: 'Profiling',
        cost: task => this.#engine.ask('profileCost', question, task),
        run: task => this.#engine.ask('profile', question, task),
      })
      if (profile) this.#draw(profile)
    } catch (error) {
      this.#result.replaceChildren(element('p', { class: 'fault' }, messageOf(error)))
    }
  }

  #draw(profile: Profile): void {
    this.#result.replaceChildren(
      facts(profile.facts),
      ...(profile.histogram?.length ? histogram(profile.histogram) : []),
      ...(profile.commonest?.length ? commonest(profile.commonest, this.#filterBy) : []),
    )
    this.element.scrollIntoView({ block: 'nearest' })
  }
}
