import { button, element } from './dom.js'

export interface Tab {
  label: string
  /** Called each time the tab is chosen. */
  show(): HTMLElement
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 }

/** Panels stay in the page while hidden, so that they keep their scroll positions. */
export function tabs(all: Tab[], stage: HTMLElement): { list: HTMLElement; choose(index: number): void } {
  const panels = all.map(({ label }) => element('div', { role: 'tabpanel', 'aria-label': label }))
  const buttons = all.map(({ label }, index) => button(label, () => choose(index), { role: 'tab' }))
  function choose(chosen: number): void {
    for (const [index, tab] of buttons.entries()) {
      tab.ariaSelected = String(index === chosen)
      tab.tabIndex = index === chosen ? 0 : -1
      panels[index].hidden = index !== chosen
    }
    const content = all[chosen].show()
    if (!content.parentNode) panels[chosen].append(content)
    stage.dataset.tab = all[chosen].label
  }
  const list = element('div', { role: 'tablist', 'aria-label': 'Views' }, ...buttons)
  list.addEventListener('keydown', ({ key, target }) => {
    if (!STEPS[key]) return
    const next = (buttons.indexOf(target as HTMLButtonElement) + STEPS[key] + all.length) % all.length
    choose(next)
    buttons[next].focus()
  })
  stage.append(...panels)
  choose(0)
  return { list, choose }
}
