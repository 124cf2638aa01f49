// Reads cells so that damage spoils only those that it touches, and spells them.
import { showValue, toText } from '../../display/values.js'
import { conditionFor } from '../../display/where/index.js'
import type { Column } from '../../index.js'
import type { RowBrowser } from '../../query/browse/browser.js'
import { isDamage } from '../../support/damage.js'
import { clip } from '../ui/text.js'
import { messageOf } from './failure.js'
import type { CellText, WholeValue } from './protocol.js'

const CELL_CHARACTERS = 200
/** A longer value would not fit the filter box in any useful way. */
const CONDITION_CHARACTERS = 2000

export type Cell = { column: Column; index: number } | { fault: string }

/** For each column, a cell for each of the places, which ascend. */
export async function readCells(
  browser: RowBrowser,
  places: Float64Array,
  columns: number[],
  signal: AbortSignal,
): Promise<Cell[][]> {
  const read = (some: Float64Array, of = columns): Promise<Cell[][]> => readCells(browser, some, of, signal)
  try {
    const table = await browser.take(places, { columns, signal })
    return columns.map((_, at) => Array.from(places, (_, index) => ({ column: table.column(at), index })))
  } catch (error) {
    if (!isDamage(error)) throw error
    if (columns.length > 1) return (await Promise.all(columns.map(column => read(places, [column])))).flat()
    if (places.length === 1) return [[{ fault: messageOf(error) }]]
    // Pages hold runs of rows, so close neighbours of which the first and the last are spoilt are all spoilt.
    const isRun = places[places.length - 1] - places[0] === places.length - 1
    const ends = isRun ? await Promise.all([read(places.subarray(0, 1)), read(places.subarray(-1))]) : undefined
    if (ends?.every(([[cell]]) => 'fault' in cell)) return [Array.from(places, () => ends[0][0][0])]
    const half = places.length >> 1
    return [[...(await read(places.subarray(0, half)))[0], ...(await read(places.subarray(half)))[0]]]
  }
}

/** A single value may still prove too large, or not to be text. */
function spell<Text>(cell: Cell, spellValue: (value: unknown, column: Column) => Text): Text | CellText {
  if ('fault' in cell) return { text: cell.fault, kind: 'fault' }
  try {
    return spellValue(cell.column.get(cell.index), cell.column)
  } catch (error) {
    return { text: messageOf(error), kind: 'fault' }
  }
}

/** Enough of a long value to fill a cell. */
function startOf(value: unknown): unknown {
  const isSequence = typeof value === 'string' || value instanceof Uint8Array || Array.isArray(value)
  return isSequence ? value.slice(0, CELL_CHARACTERS + 1) : value
}

export const cellText = (cell: Cell): CellText =>
  spell(cell, (value, { field }): CellText => {
    const text = clip(showValue(startOf(value), field), CELL_CHARACTERS)
    return value === null ? { text, kind: 'null' } : { text }
  })

export const wholeValue = (cell: Cell, canFilter: boolean): WholeValue =>
  spell(cell, (value, { field }): WholeValue => {
    const text = toText(value, field)
    const isNested = typeof value === 'object' && /^[[{]/.test(text)
    return {
      text,
      kind: value === null ? 'null' : isNested ? 'nested' : undefined,
      condition:
        canFilter && text.length <= CONDITION_CHARACTERS ? conditionFor([field.name], value, field) : undefined,
    }
  })
