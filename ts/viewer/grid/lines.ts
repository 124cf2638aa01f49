// The elements of the cells in view. They are kept from one drawing to the next, and only moved.
import { isNumeric } from '../../display/fields.js'
import { showCount, showText } from '../../display/text.js'
import type { Query } from '../engine/protocol.js'
import { element, quiet, setChildren } from '../ui/dom.js'
import type { Cell } from '../ui/surface.js'
import type { Blocks } from './blocks.js'
import type { Columns } from './columns.js'

export const ROW_HEIGHT = 28
export const HEAD_HEIGHT = 46

/** A cell's `column` counts the columns that are shown. */
export interface View {
  first: Cell
  last: Cell
  top: number
  left: number
  edges: number[]
  blocks: Blocks
  sort: Query['sort']
  selected: Cell | undefined
}

const range = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, at) => first + at)

export const idOf = ({ row, column }: Cell): string => `cell-${row}-${column}`

export class Lines {
  readonly #parent: HTMLElement
  readonly #columns: Columns
  readonly #headingOf: (column: number) => HTMLElement
  #drawn = new Map<string, HTMLElement>()
  #earlier = new Map<string, HTMLElement>()

  constructor(parent: HTMLElement, columns: Columns, headingOf: (column: number) => HTMLElement) {
    this.#parent = parent
    this.#columns = columns
    this.#headingOf = headingOf
  }

  draw(view: View): void {
    this.#earlier = this.#drawn
    this.#drawn = new Map()
    const columns = range(view.first.column, view.last.column)
    const lines = range(view.first.row, view.last.row).map(row => this.#line(view, row, columns))
    this.#parent.style.setProperty('--gutter', `${view.edges[0]}px`)
    setChildren(this.#parent, [this.#head(view, columns), ...lines])
  }

  #kept(key: string, make: () => HTMLElement): HTMLElement {
    const kept = this.#earlier.get(key) ?? make()
    this.#drawn.set(key, kept)
    return kept
  }

  #place(box: HTMLElement, { edges, left }: View, at: number): HTMLElement {
    box.ariaColIndex = String(at + 2)
    box.classList.toggle('numeric', isNumeric(this.#columns.fields[this.#columns.shown[at]]))
    Object.assign(box.style, { left: `${edges[at] - left}px`, width: `${edges[at + 1] - edges[at]}px` })
    return box
  }

  #head(view: View, columns: number[]): HTMLElement {
    const head = this.#kept('head', () => element('div', { role: 'row', 'aria-rowindex': 1, class: 'head' }))
    const corner = this.#kept('corner', () =>
      element(
        'div',
        { role: 'columnheader', class: 'gutter', 'aria-colindex': 1, title: 'The row in its file, from 0' },
        'row',
      ),
    )
    const headings = columns.map(at => {
      const column = this.#columns.shown[at]
      const box = this.#kept(`heading ${column}`, () => this.#headingOf(column))
      box.ariaSort = view.sort?.column !== column ? null : view.sort.descending ? 'descending' : 'ascending'
      return this.#place(box, view, at)
    })
    setChildren(head, [corner, ...headings])
    return head
  }

  #line(view: View, row: number, columns: number[]): HTMLElement {
    const line = this.#kept(`line ${row}`, () =>
      element('div', { role: 'row', 'aria-rowindex': row + 2, class: 'line' }),
    )
    const gutter = this.#kept(`gutter ${row}`, () =>
      element('div', { role: 'rowheader', class: 'gutter', 'aria-colindex': 1 }),
    )
    const origin = view.blocks.originAt({ row, column: view.first.column })
    const [file, number] = origin ? [origin.file && showText(origin.file), showCount(origin.row)] : []
    if (gutter.textContent !== (file ?? '') + (number ?? '')) {
      gutter.replaceChildren(file ? quiet(file) : '', number ?? '')
      gutter.title = file ?? ''
    }
    line.style.top = `${HEAD_HEIGHT + row * ROW_HEIGHT - view.top}px`
    line.classList.toggle('current', row === view.selected?.row)
    setChildren(line, [gutter, ...columns.map(column => this.#cell(view, { row, column }))])
    return line
  }

  #cell(view: View, cell: Cell): HTMLElement {
    const box = this.#kept(idOf(cell), () => element('div', { role: 'gridcell', id: idOf(cell) }))
    const { text = '', kind = text ? 'value' : 'pending' } = view.blocks.textAt(cell) ?? {}
    const shown = kind === 'fault' ? 'unreadable' : text
    if (box.textContent !== shown) box.textContent = shown
    box.className = kind
    box.title = kind === 'fault' ? text : ''
    box.ariaSelected = String(cell.row === view.selected?.row && cell.column === view.selected.column)
    return this.#place(box, view, cell.column)
  }
}
