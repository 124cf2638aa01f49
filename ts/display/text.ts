// Text that a terminal or a page shows and never obeys.
import { CONTROLS, quoteText as quote } from '../support/escape.js'

export { escapeControls } from '../support/escape.js'
export { quote }

/** Bare, unless it holds a control character or could be taken for something else. */
export function showText(text: string): string {
  return /^$|^null$|^["\s]|\s$/.test(text) || text.search(CONTROLS) >= 0 ? quote(text) : text
}

export const showCount = (count: number): string => count.toLocaleString('en-US')

export function showSize(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB']
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1)
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`
}

export const counted = (count: number, noun: string): string => `${showCount(count)} ${noun}${count === 1 ? '' : 's'}`
