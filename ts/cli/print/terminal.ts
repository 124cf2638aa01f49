// Columns of text that line up in a terminal.

const PLAIN_ASCII = /^[ -~]*$/
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{20000}-\u{3fffd}]/u
/** A longer cell pushes the rest of its own line along, and leaves the other lines alone. */
const MAX_COLUMN_WIDTH = 60

export function displayWidth(text: string): number {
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

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text
