// Text that a terminal or a page shows and never obeys.

/** C0, DEL, C1, the marks that reorder text, and Unicode's own line breaks. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

/** Spelt as in JSON, so that escaped JSON still parses to the same value. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, control => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export const quote = (text: string): string => escapeControls(JSON.stringify(text))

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
