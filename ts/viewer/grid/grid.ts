// The rows, as a grid that holds only the cells in view.
import { showCount } from '../../display/text.js'
import type { Engine } from '../engine/protocol.js'
import { afterKey, type Cell, clamp, Surface } from '../ui/surface.js'
import { Blocks, type Listing } from './blocks.js'
import { Columns, widthOf } from './columns.js'
import { heading } from './heading.js'
import { HEAD_HEIGHT, idOf, Lines, ROW_HEIGHT } from './lines.js'

const FILE_NAME_WIDTH = 170
/** In a narrower window the names of files are left out. The style sheet has the same width. */
const WIDE_WINDOW = '(min-width: 761px)'
const RESIZE_STEPS: Record<string, number> = { '+': 24, '=': 24, '-': -24 }

/** Here a column goes by its position in the schema. */
export interface GridListener {
  onSelect(cell: Cell): void
  onSort(column: number): void
  onProfile(column: number): void
  onError(error: unknown): void
  /** Cells have arrived. */
  onLoad(): void
}

export class Grid {
  readonly element: HTMLElement
  readonly columns: Columns
  readonly #engine: Engine
  readonly #listener: GridListener
  readonly #surface: Surface
  readonly #lines: Lines
  #listing: Listing
  #blocks: Blocks
  #edges: number[] = []
  /** Its `column` counts the columns that are shown. */
  #selected: Cell | undefined
  /** Whether the selection is to stay in view when sizes change. Scrolling by hand ends that. */
  #isFollowing = false

  constructor(engine: Engine, listing: Listing, listener: GridListener, closed: AbortSignal) {
    this.#engine = engine
    this.#listing = listing
    this.#listener = listener
    this.columns = new Columns(engine.overview.fields)
    this.#surface = new Surface({ role: 'grid', 'aria-label': 'Rows' }, () => this.#draw(), closed)
    this.element = this.#surface.element
    this.#lines = new Lines(this.#surface.window, this.columns, column =>
      heading(this.columns.fields[column], {
        sort: () => listener.onSort(column),
        profile: () => listener.onProfile(column),
        resize: width => this.#resize(column, width),
      }),
    )
    this.#blocks = this.#newBlocks()
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('click', event => this.#onClick(event))
    closed.addEventListener('abort', () => this.#blocks.close())
  }

  /** With the column's position in the schema. */
  get selected(): Cell | undefined {
    return this.#selected && { row: this.#selected.row, column: this.columns.shown[this.#selected.column] }
  }

  /** Where the selected row is stored, once that is known. */
  get origin(): ReturnType<Blocks['originAt']> {
    return this.#selected && this.#blocks.originAt(this.#selected)
  }

  /** Goes back to the top. A selection stays in its column. */
  list(listing: Listing): void {
    const { selected } = this
    this.#listing = listing
    this.#surface.top = 0
    this.#restart(selected && { ...selected, row: 0 })
  }

  showColumns(shown: number[]): void {
    const { selected } = this
    this.columns.shown = shown
    this.#restart(selected)
  }

  /** For a hidden column it takes the next that is shown. Without `row`, it stays in the row that it is in. */
  select(column: number, row = this.#selected?.row ?? this.#topRow): void {
    const at = this.columns.shown.findIndex(shown => shown >= column)
    this.#select({ row, column: at < 0 ? Infinity : at })
  }

  goTo(row: number): void {
    this.#surface.top = row * ROW_HEIGHT
    this.#select({ row, column: this.#selected?.column ?? this.#leftColumn })
  }

  get #topRow(): number {
    return Math.ceil(this.#surface.top / ROW_HEIGHT)
  }

  get #leftColumn(): number {
    return Math.max(
      this.#edges.findIndex(edge => edge - this.#edges[0] >= this.#surface.left),
      0,
    )
  }

  #restart(selected: Cell | undefined): void {
    this.#blocks.close()
    this.#blocks = this.#newBlocks()
    this.#selected = undefined
    if (selected) this.select(selected.column, selected.row)
    this.#surface.redraw()
  }

  #newBlocks(): Blocks {
    return new Blocks(this.#engine, this.#listing, this.columns.shown, {
      onError: this.#listener.onError,
      onLoad: (columns, block) => {
        for (const [at, cells] of block?.columns.entries() ?? []) this.columns.fit(columns[at], cells)
        this.#surface.redraw()
        this.#listener.onLoad()
      },
    })
  }

  #resize(column: number, width?: number): void {
    this.columns.resize(column, width)
    this.#surface.redraw()
  }

  #onKey(event: KeyboardEvent): void {
    const step = event.ctrlKey || event.metaKey ? undefined : RESIZE_STEPS[event.key]
    if (step && this.#selected) {
      const at = this.#selected.column
      this.#resize(this.columns.shown[at], this.#edges[at + 1] - this.#edges[at] + step)
    }
    const from = this.#selected ?? { row: this.#topRow, column: this.#leftColumn }
    const next = afterKey(event, from, Math.floor((this.#surface.height - HEAD_HEIGHT) / ROW_HEIGHT))
    // The first arrow key only enters the grid.
    const isEntering = !this.#selected && event.key.startsWith('Arrow') && !event.ctrlKey && !event.metaKey
    if (next) this.#select(isEntering ? from : next)
  }

  #onClick({ target }: MouseEvent): void {
    const box = (target as Element).closest('[role=gridcell]')
    if (box) this.#select({ row: Number(box.parentElement?.ariaRowIndex) - 2, column: Number(box.ariaColIndex) - 2 })
  }

  #select({ row, column }: Cell): void {
    const [rowCount, columnCount] = [this.#listing.count, this.columns.shown.length]
    if (rowCount === 0 || columnCount === 0) return
    this.#selected = { row: clamp(row, rowCount - 1), column: clamp(column, columnCount - 1) }
    this.#isFollowing = true
    this.#listener.onSelect(this.selected as Cell)
    this.#layOut()
    this.#surface.redraw()
  }

  #layOut(): void {
    const { lastRow, fileCount } = this.#engine.overview
    const names = fileCount && matchMedia(WIDE_WINDOW).matches ? FILE_NAME_WIDTH : 0
    this.#edges = this.columns.edges(widthOf(Math.max(showCount(lastRow).length, 3)) + names, this.#surface.width)
    this.#surface.resize(this.#edges.at(-1) ?? 0, HEAD_HEIGHT + this.#listing.count * ROW_HEIGHT)
    if (!this.#selected || !this.#isFollowing) return
    const { row, column } = this.#selected
    const [left, right] = [this.#edges[column] - this.#edges[0], this.#edges[column + 1]]
    this.#surface.reveal(left, row * ROW_HEIGHT, right, HEAD_HEIGHT + (row + 1) * ROW_HEIGHT)
  }

  #draw(): void {
    this.#isFollowing &&= !this.#surface.hasMovedSinceReveal
    this.#layOut()
    const { top, left, width, height } = this.#surface
    const edges = this.#edges
    const first = {
      row: Math.floor(top / ROW_HEIGHT),
      column: Math.max(
        edges.findLastIndex(edge => edge <= left + edges[0]),
        0,
      ),
    }
    const last = {
      row: Math.min(Math.floor((top + height - HEAD_HEIGHT) / ROW_HEIGHT), this.#listing.count - 1),
      column: Math.min(
        edges.findLastIndex(edge => edge < left + width),
        edges.length - 2,
      ),
    }
    if (last.row >= first.row) this.#blocks.want(first, last)
    const [selected, { sort }] = [this.#selected, this.#listing.query]
    this.#lines.draw({ first, last, top, left, edges, blocks: this.#blocks, sort, selected })
    this.element.ariaRowCount = String(this.#listing.count + 1)
    this.element.ariaColCount = String(edges.length)
    this.element.setAttribute('aria-activedescendant', selected ? idOf(selected) : '')
  }
}
