// The rows, as a grid that holds only the cells in view.
import { isNumeric, typeName } from '../display/fields.js'
import { showCount, showText } from '../display/text.js'
import { showValue } from '../display/values.js'
import type { Column, Field, Filter, ParquetFile, Table } from '../index.js'
import { Blocks, type Listener, type Rows } from './blocks.js'
import { clip, element, panel, quiet } from './dom.js'
import { messageOf } from './errors.js'
import { Matches } from './matches.js'
import { afterKey, type Cell, clamp, Surface } from './surface.js'

const ROW_HEIGHT = 28
const HEAD_HEIGHT = 46
const CHARACTER_WIDTH = 7.6
const CELL_PADDING = 26
const MAX_CELL_CHARACTERS = 48
const MEASURED_ROWS = 50

interface Text {
  text: string
  kind: 'value' | 'null' | 'fault' | 'pending'
}

const widthOf = (characters: number): number =>
  Math.ceil(Math.min(characters, MAX_CELL_CHARACTERS + 1) * CHARACTER_WIDTH) + CELL_PADDING

/** Enough of a long value to fill a cell. */
function startOf(value: unknown): unknown {
  const isSequence = typeof value === 'string' || value instanceof Uint8Array || Array.isArray(value)
  return isSequence ? value.slice(0, 2 * MAX_CELL_CHARACTERS) : value
}

function textOf(column: Column, index: number, isWhole = false): Text {
  try {
    const value = column.get(index)
    const text = showValue(isWhole ? value : startOf(value), column.field)
    return { text: isWhole ? text : clip(text, MAX_CELL_CHARACTERS), kind: value === null ? 'null' : 'value' }
  } catch (error) {
    return { text: messageOf(error), kind: 'fault' }
  }
}

export class Grid {
  readonly element: HTMLElement
  readonly #fields: Field[]
  readonly #rows: Rows
  readonly #noun: 'row' | 'match'
  readonly #tally = element('span', { class: 'tally quiet', role: 'status' })
  readonly #jump = element('input', { type: 'number', min: 0, required: true })
  readonly #surface: Surface
  readonly #gutterWidth: number
  readonly #widths: number[]
  readonly #place = quiet('Select a cell to see its whole value.')
  readonly #value = element('output', { tabindex: 0, 'aria-label': 'Selected value' })
  /** Where each column starts, and where the last ends. */
  #edges: number[] = []
  #selected: Cell | undefined
  #described: Cell | undefined

  constructor(file: ParquetFile, filter: Filter | undefined, closed: AbortSignal, onError: (error: unknown) => void) {
    this.#fields = file.schema.fields
    const listener: Listener = {
      onLoad: (table, firstColumn) => this.#fit(table, firstColumn),
      onCount: () => this.#recount(),
      onError,
    }
    this.#rows = filter ? new Matches(file, filter, listener, closed) : new Blocks(file, listener, closed)
    this.#noun = filter ? 'match' : 'row'
    this.#gutterWidth = widthOf(showCount(file.numRows).length)
    this.#widths = this.#fields.map(field => widthOf(Math.max(field.name.length + 1, typeName(field).length, 8)))
    const size = { 'aria-colcount': this.#fields.length + 1 }
    this.#surface = new Surface({ role: 'grid', 'aria-label': 'Rows', ...size }, () => this.#draw(), closed)
    this.#surface.element.addEventListener('keydown', event => {
      const from = this.#selected ?? { row: Math.ceil(this.#surface.top / ROW_HEIGHT), column: 0 }
      const next = afterKey(event, from, Math.floor((this.#surface.height - HEAD_HEIGHT) / ROW_HEIGHT))
      if (next) this.#select(next)
    })
    const footer = file.numRows > 0 ? [this.#place, this.#value] : [quiet('This file has no rows.')]
    this.element = panel(
      'rows',
      'Rows',
      [this.#tally, this.#jumpForm()],
      this.#surface.element,
      element('footer', {}, ...footer),
    )
    this.#recount()
  }

  #recount(): void {
    const { count, isCounted } = this.#rows
    const tally = `${showCount(count)} ${count === 1 ? 'match' : 'matches'}${isCounted ? '' : ' so far'}`
    if (this.#noun === 'match') this.#tally.textContent = tally
    this.#jump.max = String(count - 1)
    this.#jump.disabled = count === 0
    this.#surface.element.ariaRowCount = String(isCounted ? count + 1 : -1)
    this.#layOut()
  }

  #jumpForm(): HTMLElement {
    const input = this.#jump
    const form = element('form', {}, element('label', { class: 'quiet' }, `Go to ${this.#noun}`, input))
    form.addEventListener('submit', event => {
      event.preventDefault()
      this.#surface.top = input.valueAsNumber * ROW_HEIGHT
      this.#select({ row: input.valueAsNumber, column: this.#selected?.column ?? 0 })
      this.#surface.element.focus()
    })
    return form
  }

  #layOut(): void {
    let edge = this.#gutterWidth
    this.#edges = [edge]
    for (const width of this.#widths) {
      edge += width
      this.#edges.push(edge)
    }
    this.#surface.resize(edge, HEAD_HEIGHT + this.#rows.count * ROW_HEIGHT)
  }

  /** Columns only ever widen, so that they settle, and never push the selection out of view. */
  #fit(table: Table, firstColumn: number): void {
    for (const position of table.columnNames.keys()) {
      const column = table.column(position)
      const length = Math.min(table.numRows, MEASURED_ROWS)
      const widths = Array.from({ length }, (_, index) => widthOf(textOf(column, index).text.length))
      this.#widths[firstColumn + position] = Math.max(this.#widths[firstColumn + position], ...widths)
    }
    const { top, left, width } = this.#surface
    const column = this.#selected?.column ?? -1
    const wasInView = this.#edges[column] >= left && this.#edges[column] < left + width
    this.#layOut()
    if (wasInView) this.#reveal(column, top, top)
  }

  #select(cell: Cell): void {
    if (this.#rows.count === 0) return
    const row = clamp(cell.row, this.#rows.count - 1)
    const column = clamp(cell.column, this.#fields.length - 1)
    this.#selected = { row, column }
    this.#reveal(column, row * ROW_HEIGHT, HEAD_HEIGHT + (row + 1) * ROW_HEIGHT)
  }

  #reveal(column: number, top: number, bottom: number): void {
    this.#surface.reveal(this.#edges[column] - this.#gutterWidth, top, this.#edges[column + 1], bottom)
  }

  #draw(): void {
    const { top, left, width, height } = this.#surface
    const firstRow = Math.floor(top / ROW_HEIGHT)
    const lastRow = Math.min(Math.floor((top + height - HEAD_HEIGHT) / ROW_HEIGHT), this.#rows.count - 1)
    const columns = [...this.#fields.keys()].filter(
      column => this.#edges[column + 1] > left && this.#edges[column] < left + width,
    )
    if (lastRow >= firstRow && columns.length > 0) {
      this.#rows.want({ row: firstRow, column: columns[0] }, { row: lastRow, column: columns[columns.length - 1] })
    }
    const head = columns.map(column => this.#heading(column, left))
    const lines = [this.#line(-1, 0, head)]
    for (let row = firstRow; row <= lastRow; row++) {
      const cells = columns.map(column => this.#cell({ row, column }, left))
      lines.push(this.#line(row, HEAD_HEIGHT + row * ROW_HEIGHT - top, cells))
    }
    this.#surface.window.replaceChildren(...lines)
    this.#describeSelection()
  }

  /** Row -1 holds the headings. */
  #line(row: number, top: number, cells: HTMLElement[]): HTMLElement {
    const isHead = row < 0
    const attributes = { role: isHead ? 'columnheader' : 'rowheader', class: 'gutter', 'aria-colindex': 1 }
    const gutter = element('div', attributes, isHead ? '#' : showCount(row))
    gutter.style.width = `${this.#gutterWidth}px`
    const line = element(
      'div',
      { role: 'row', 'aria-rowindex': row + 2, class: isHead ? 'head' : 'line' },
      gutter,
      ...cells,
    )
    Object.assign(line.style, { top: `${top}px`, height: `${isHead ? HEAD_HEIGHT : ROW_HEIGHT}px` })
    return line
  }

  #box(role: string, column: number, left: number, ...content: (Node | string)[]): HTMLElement {
    const box = element('div', { role, 'aria-colindex': column + 2 }, ...content)
    box.classList.toggle('numeric', isNumeric(this.#fields[column]))
    Object.assign(box.style, { left: `${this.#edges[column] - left}px`, width: `${this.#widths[column]}px` })
    return box
  }

  #heading(column: number, left: number): HTMLElement {
    const field = this.#fields[column]
    return this.#box('columnheader', column, left, element('b', {}, showText(field.name)), quiet(typeName(field)))
  }

  #cell(cell: Cell, left: number): HTMLElement {
    const found = this.#rows.find(cell)
    const { text, kind } = found ? textOf(found.column, found.index) : { text: '', kind: 'pending' }
    const box = this.#box('gridcell', cell.column, left, text)
    box.classList.add(kind)
    box.ariaSelected = String(cell.row === this.#selected?.row && cell.column === this.#selected.column)
    box.addEventListener('mousedown', () => this.#select(cell))
    return box
  }

  #describeSelection(): void {
    const cell = this.#selected
    if (!cell || cell === this.#described) return
    const found = this.#rows.find(cell)
    this.#place.textContent = `${this.#noun === 'row' ? 'Row' : 'Match'} ${showCount(cell.row)}, ${showText(this.#fields[cell.column].name)}`
    this.#value.textContent = found ? textOf(found.column, found.index, true).text : ''
    this.#described = found && cell
  }
}
