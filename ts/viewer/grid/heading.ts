// The heading of a column: it sorts, opens the profile, and has a handle for the width.
import { typeName } from '../../display/fields.js'
import { showText } from '../../display/text.js'
import type { Field } from '../../index.js'
import { button, element, quiet } from '../ui/dom.js'

interface Actions {
  sort(): void
  profile(): void
  resize(width?: number): void
}

function handleOf(box: HTMLElement, resize: Actions['resize']): HTMLElement {
  const handle = element('i', { class: 'handle', title: 'Drag to resize, double-click to fit' })
  let offset = 0
  handle.addEventListener('pointerdown', event => {
    event.preventDefault()
    handle.setPointerCapture(event.pointerId)
    offset = box.offsetWidth - event.clientX
  })
  handle.addEventListener(
    'pointermove',
    event => handle.hasPointerCapture(event.pointerId) && resize(event.clientX + offset),
  )
  handle.addEventListener('dblclick', () => resize())
  return handle
}

/** Its buttons are left out of the tab order, since the grid's keys do the same for the selected column. */
export function heading(field: Field, actions: Actions): HTMLElement {
  const name = showText(field.name)
  const sort = button(element('b', {}, name), actions.sort, {
    class: 'sort',
    tabindex: -1,
    title: name,
    'aria-label': `Sort by ${name}`,
  })
  sort.append(quiet(typeName(field)))
  const profile = button('', actions.profile, {
    class: 'chart',
    tabindex: -1,
    title: 'Profile',
    'aria-label': `Profile ${name}`,
  })
  const box = element('div', { role: 'columnheader', 'aria-label': name }, sort, profile)
  box.append(handleOf(box, actions.resize))
  return box
}
