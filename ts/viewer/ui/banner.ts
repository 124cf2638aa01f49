// The one place, under the header, for what went wrong or should be known.
import { failureOf } from '../engine/failure.js'
import { button, element } from './dom.js'

const banner = document.getElementById('banner') as HTMLElement

export const clearBanner = (): void => banner.replaceChildren()

function show(role: 'alert' | 'status', text: string, ...actions: HTMLElement[]): void {
  banner.replaceChildren(
    element('div', { class: role }, element('p', { role }, text), ...actions, button('Dismiss', clearBanner)),
  )
}

export const showNote = (text: string): void => show('status', text)

/** `reopen` is offered if the data has changed. */
export function showError(error: unknown, name?: string, reopen?: () => void): void {
  const { message, code } = failureOf(error)
  if (code === 'ABORTED' || code === 'CLOSED') return
  const actions = reopen && code === 'SOURCE_CHANGED' ? [button('Open again', reopen, { class: 'primary' })] : []
  show('alert', name ? `${name}: ${message}` : message, ...actions)
}
