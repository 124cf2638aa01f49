// What the start of a file says of its delimiter, its title and its names.
import { ParquetError, quote } from '../../support/errors.js'
import type { ConvertOptions } from '../options.js'
import { isEmptyRow, parseText } from './records.js'

const DELIMITERS = [',', '\t', ';', '|']
const SAMPLE_ROWS = 200

export interface Layout {
  delimiter: string
  names: string[]
  /** For each column, whether the header left its name out. */
  isUnnamed: boolean[]
  /** How many rows come before the data. */
  leadingRows: number
  notes: string[]
}

/** The most common number of cells, and the share of the rows that have it. */
function usualWidth(rows: string[][]): { width: number; share: number } {
  const filled = rows.slice(0, SAMPLE_ROWS).filter(row => !isEmptyRow(row))
  const counts = new Map<number, number>()
  for (const { length } of filled) counts.set(length, (counts.get(length) ?? 0) + 1)
  const [[width, count] = [1, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])
  return { width, share: count / (filled.length || 1) }
}

function chooseDelimiter(sample: string, isWhole: boolean, skipRows = 0): string {
  const fits = DELIMITERS.map(delimiter => {
    const { rows, badRow } = parseText(sample, delimiter, isWhole)
    return { delimiter, ...usualWidth(rows.slice(skipRows, badRow)) }
  })
  return fits.filter(fit => fit.width > 1).sort((a, b) => b.share - a.share || b.width - a.width)[0]?.delimiter ?? ','
}

const isNumber = (cell: string): boolean => /^\s*[+-]?\d[\d.,]*\s*$/.test(cell)

/** A title has one cell, or starts with #, or is narrower than the table and has an empty row below it. */
function findHeader(rows: string[][]): number {
  const first = Math.max(
    rows.findIndex(row => !isEmptyRow(row)),
    0,
  )
  const { width } = usualWidth(rows)
  if (width === 1) return first
  const found = rows.findIndex(row => !isEmptyRow(row.slice(1)) && (row.length === width || !row[0].startsWith('#')))
  if (found < 0) return first
  const full = rows.findIndex(row => row.length === width && !isEmptyRow(row.slice(1)))
  const index = full > found && isEmptyRow(rows[full - 1]) && !rows[full].some(isNumber) ? full : found
  if (index === first || !rows[index].some(isNumber) || isEmptyRow(rows[index - 1])) return index
  // Numbers right below are data, so this is a header, perhaps with names or delimiters missing.
  return rows[index - 1].length === width ? index - 1 : first
}

function uniqueNames(cells: string[], notes: string[]): string[] {
  const wanted = cells.map((cell, index) => cell.trim() || `column_${index + 1}`)
  const taken = new Set(wanted)
  const lastSuffix = new Map<string, number>()
  return wanted.map(name => {
    let suffix = (lastSuffix.get(name) ?? 0) + 1
    while (suffix > 1 && taken.has(`${name}_${suffix}`)) suffix++
    lastSuffix.set(name, suffix)
    if (suffix === 1) return name
    const renamed = `${name}_${suffix}`
    taken.add(renamed)
    notes.push(`A repeat of the name ${quote(name)} became ${quote(renamed)}.`)
    return renamed
  })
}

export function findLayout(sample: string, isWhole: boolean, options: ConvertOptions): Layout {
  const { skipRows, header = true } = options
  // Excel reads and writes this line.
  const stated = /^sep=([^"\r\n])[\r\n]/i.exec(sample)?.[1]
  const delimiter = options.delimiter ?? stated ?? chooseDelimiter(sample, isWhole, skipRows)
  const { rows } = parseText(sample, delimiter, isWhole)
  const skipped = skipRows ?? (stated ? 1 : 0)
  const below = rows.slice(skipped)
  const first = below.findIndex(row => !isEmptyRow(row))
  if (first < 0) throw new ParquetError('INVALID_VALUE', 'The input has no row to take the columns from.')
  const index = header && skipRows === undefined ? findHeader(below) : first
  const cells = below[index]
  const notes: string[] = []
  if (index > first)
    notes.push(
      `Row ${skipped + index + 1} is the header, and what is above it was taken for a title. If not, set the skipRows option.`,
    )
  if (header && cells.some(isNumber)) notes.push('The header holds numbers. If it is data, pass header: false.')
  if (header && cells.slice(1, -1).some(cell => cell.trim() === ''))
    notes.push('The header lacks some names. If they are in a row below it, set the skipRows option.')
  return {
    delimiter,
    names: uniqueNames(header ? cells : cells.map(() => ''), notes),
    isUnnamed: cells.map(cell => header && cell.trim() === ''),
    leadingRows: skipped + index + (header ? 1 : 0),
    notes,
  }
}
