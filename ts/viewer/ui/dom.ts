type Child = Node | string
type Attributes = Record<string, string | number | boolean>

/** Strings become text nodes, so nothing from a file is ever parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value))
  made.append(...children)
  return made
}

export const quiet = (text: string): HTMLElement => element('span', { class: 'quiet' }, text)

export function button(label: Child, onClick: () => unknown, attributes: Attributes = {}): HTMLButtonElement {
  const made = element('button', { type: 'button', ...attributes }, label)
  made.addEventListener('click', onClick)
  return made
}

export function onSubmit(form: HTMLFormElement, act: () => unknown): HTMLFormElement {
  form.addEventListener('submit', event => {
    event.preventDefault()
    act()
  })
  return form
}

export const panel = (name: string, title: string, ...body: Child[]): HTMLElement =>
  element('section', { class: `panel ${name}`, 'aria-label': title }, element('h2', {}, title), ...body)

/** A button, and the box that it opens below itself. */
export function menu(label: string, ...body: Child[]): { opener: HTMLButtonElement; box: HTMLElement } {
  const opener = element('button', { type: 'button', class: 'opener' }, label)
  const box = element('div', { class: 'menu', popover: 'auto', role: 'dialog', 'aria-label': label }, ...body)
  opener.popoverTargetElement = box
  box.addEventListener('beforetoggle', () =>
    box.style.setProperty('--top', `${opener.getBoundingClientRect().bottom + 6}px`),
  )
  return { opener, box }
}

/** Children that stay are not moved, so that a click or a touch on one outlasts a redraw. They must keep their order. */
export function setChildren(parent: Element, children: Element[]): void {
  const wanted = new Set(children)
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove()
  for (const [index, child] of children.entries())
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null)
}

/** Leaves out the entries that have no value. */
export const facts = (entries: [string, string | undefined][]): HTMLElement =>
  element(
    'dl',
    {},
    ...entries.flatMap(([term, value]) => (value ? [element('dt', {}, term), element('dd', {}, value)] : [])),
  )

const ITEMS_AT_ONCE = 200

/** A list that grows on request, since a file may have any number of columns or keys. */
export function longList<Item>(items: readonly Item[], draw: (item: Item) => Child): HTMLElement {
  const list = element('ul')
  const more = button('', () => showMore())
  const showMore = (): void => {
    const start = list.children.length
    list.append(...items.slice(start, start + ITEMS_AT_ONCE).map(item => element('li', {}, draw(item))))
    more.textContent = `Show more (${items.length - list.children.length} left)`
    more.hidden = list.children.length === items.length
  }
  showMore()
  return element('div', {}, list, more)
}

/** `body` is made when it is first opened. */
export function disclosure(summary: Child, body: () => Child, isOpen = false): HTMLElement {
  const details = element('details', {}, element('summary', {}, summary))
  details.addEventListener('toggle', () => details.append(body()), { once: true })
  details.open = isOpen
  return details
}
