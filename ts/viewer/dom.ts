type Child = Node | string

/** Strings become text nodes, so nothing from a file is ever parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number | boolean> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value))
  made.append(...children)
  return made
}

export const quiet = (text: string): HTMLElement => element('span', { class: 'quiet' }, text)

export const panel = (name: string, title: string, tools: Child[], ...body: Child[]): HTMLElement =>
  element(
    'section',
    { class: `panel ${name}`, 'aria-label': title },
    element('header', {}, element('h2', {}, title), ...tools),
    ...body,
  )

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
  const button = element('button', { type: 'button' })
  const showMore = (): void => {
    const start = list.children.length
    list.append(...items.slice(start, start + ITEMS_AT_ONCE).map(item => element('li', {}, draw(item))))
    button.textContent = `Show more (${items.length - list.children.length} left)`
    button.hidden = list.children.length === items.length
  }
  button.addEventListener('click', showMore)
  showMore()
  return element('div', {}, list, button)
}

/** `body` is made when it is first opened. */
export function disclosure(summary: Child, body: () => Child, isOpen = false): HTMLElement {
  const details = element('details', {}, element('summary', {}, summary))
  details.addEventListener('toggle', () => details.append(body()), { once: true })
  details.open = isOpen
  return details
}

export const clip = (text: string, maxLength: number): string =>
  text.length > maxLength ? `${text.slice(0, maxLength).replace(/\p{Surrogate}$/u, '')}…` : text
