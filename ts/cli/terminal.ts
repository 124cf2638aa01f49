// Text that a terminal shows and never obeys.

/** C0, DEL, C1, the marks that reorder text, and Unicode's own line breaks. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu
const PLAIN_ASCII = /^[ -~]*$/
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{20000}-\u{3fffd}]/u
/** A longer cell pushes the rest of its own line along, and leaves the other lines alone. */
const MAX_COLUMN_WIDTH = 60

/** Spelt as in JSON, so that escaped JSON still parses to the same value. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, control => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export const quote = (text: string): string => escapeControls(JSON.stringify(text))

/** Bare, unless it holds a control character or could be taken for something else. */
export function showText(text: string): string {
  return /^$|^null$|^["\s]|\s$/.test(text) || text.search(CONTROLS) >= 0 ? quote(text) : text
}

function displayWidth(text: string): number {
  if (PLAIN_ASCII.test(text)) return text.length
  let width = 0
  for (const character of text) if (!ZERO_WIDTH.test(character)) width += DOUBLE_WIDTH.test(character) ? 2 : 1
  return width
}

export function columnWidths(rows: string[][]): number[] {
  return (rows[0] ?? []).map((_, index) =>
    rows.reduce((width, row) => Math.max(width, Math.min(displayWidth(row[index]), MAX_COLUMN_WIDTH)), 0),
  )
}

export function alignRow(cells: string[], widths: number[], toRight: boolean[]): string {
  const padded = cells.map((cell, index) => {
    const padding = ' '.repeat(Math.max(widths[index] - displayWidth(cell), 0))
    return toRight[index] ? padding + cell : cell + padding
  })
  return padded.join('  ').trimEnd()
}

export function alignRows(rows: string[][], toRight: boolean[] = []): string[] {
  const widths = columnWidths(rows)
  return rows.map(row => alignRow(row, widths, toRight))
}

export const showCount = (count: number): string => count.toLocaleString('en-US')

export function showSize(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB']
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1)
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`
}
