// The picture of the data: a band for each row group, a piece for each column chunk. Only the bands in view are parsed.
import type { Band, Engine, Plan } from '../engine/protocol.js'
import { element, facts, quiet } from '../ui/dom.js'
import { afterKey, type Cell, clamp, Surface } from '../ui/surface.js'
import { BAND_HEIGHT, labelWidthOf, MARGIN, Painter, storedBytes } from './painter.js'
import { fateOf, legendOf, type Shade } from './shades.js'

/** Added to every piece, so that the smallest can be seen and pointed at. */
const BASE_WIDTH = 5
const BANDS_AT_ONCE = 32
const KEPT_BANDS = 512

function legendEntry({ label, colour }: Shade): HTMLElement {
  const swatch = element('i', { class: colour ? '' : 'hatched' })
  if (colour) swatch.style.background = `var(${colour})`
  return element('li', {}, swatch, label)
}

export class Layout {
  readonly #element: HTMLElement
  readonly #engine: Engine
  readonly #onError: (error: unknown) => void
  readonly #surface: Surface
  readonly #canvas = element('canvas')
  readonly #summary = element('div', { class: 'plan', role: 'status' })
  readonly #legend = element('ul', { class: 'legend quiet' })
  readonly #details = element('div', { class: 'details', 'aria-live': 'polite' })
  /** Those that are asked for but have not arrived are undefined. */
  #bands = new Map<number, Band | undefined>()
  #where: string | undefined
  #asking = new AbortController()
  /** Of the row groups seen so far. It sets the scale. */
  #largestBytes = 1
  #fullWidth = 0
  #selected: Cell = { row: 0, column: 0 }
  #described: Cell | undefined

  constructor(engine: Engine, onError: (error: unknown) => void, closed: AbortSignal) {
    this.#engine = engine
    this.#onError = onError
    const attributes = { role: 'application', 'aria-label': 'Column chunks. The arrow keys move between them.' }
    this.#surface = new Surface(attributes, () => this.#draw(), closed)
    this.#surface.window.append(this.#canvas)
    this.#surface.element.addEventListener('keydown', event => this.#onKey(event))
    this.#canvas.addEventListener('pointermove', event => this.#onPointer(event))
    this.#canvas.addEventListener('pointerdown', event => this.#onPointer(event))
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#surface.redraw(), {
      signal: closed,
    })
    closed.addEventListener('abort', () => this.#asking.abort())
    const header = element('header', {}, this.#summary, this.#legend)
    const body = element('div', { class: 'split' }, this.#surface.element, this.#details)
    this.#element = element('section', { class: 'layout' }, header, body)
    if (engine.overview.rowGroupCount === 0) this.#details.append(quiet('There are no column chunks.'))
  }

  /** With a filter, the colours say what it reads. */
  show(where: string): HTMLElement {
    if (where === this.#where) return this.#element
    this.#where = where
    this.#asking.abort()
    this.#asking = new AbortController()
    this.#bands = new Map()
    this.#summary.replaceChildren(quiet('Working out what the filter reads…'))
    this.#ask(async signal => this.#showPlan(where ? await this.#engine.ask('plan', { where }, { signal }) : undefined))
    return this.#element
  }

  get #labelWidth(): number {
    return labelWidthOf(this.#surface.width, !!this.#where)
  }

  #ask(work: (signal: AbortSignal) => Promise<void>): void {
    const { signal } = this.#asking
    work(signal).catch(error => signal.aborted || this.#onError(error))
  }

  #showPlan(plan: Plan | undefined): void {
    const lines = plan
      ? [element('b', {}, plan.summary), ...plan.advice.map(quiet)]
      : [quiet('Row groups and their column chunks, by size')]
    this.#summary.replaceChildren(...lines.map(line => element('p', {}, line)))
    this.#legend.replaceChildren(...legendOf(plan).map(legendEntry))
    this.#selected = { ...this.#selected, row: plan?.firstRead ?? this.#selected.row }
    this.#surface.resize(this.#fullWidth, this.#engine.overview.rowGroupCount * BAND_HEIGHT)
    this.#surface.top = (this.#selected.row - 2) * BAND_HEIGHT
  }

  /** Asks for the band if it is not here yet. */
  #bandAt(row: number): Band | undefined {
    const bands = this.#bands
    if (bands.has(row)) return bands.get(row)
    if (bands.size > KEPT_BANDS) bands.clear()
    const start = row - (row % BANDS_AT_ONCE)
    const count = Math.min(BANDS_AT_ONCE, this.#engine.overview.rowGroupCount - start)
    for (let index = 0; index < count; index++) bands.set(start + index, undefined)
    this.#ask(async signal => {
      const arrived = await this.#engine.ask('bands', { where: this.#where ?? '', start, count }, { signal })
      for (const [index, band] of arrived.entries()) bands.set(start + index, band)
      this.#largestBytes = Math.max(this.#largestBytes, ...arrived.map(storedBytes))
      this.#surface.redraw()
    })
    return undefined
  }

  /** Where each piece of a band starts, and where the last ends. */
  #edgesOf(row: number): number[] {
    const pieces = this.#bands.get(row)?.pieces ?? []
    const edges = [this.#labelWidth]
    const room = this.#fullWidth - edges[0] - MARGIN - pieces.length * BASE_WIDTH
    for (const [index, { byteLength }] of pieces.entries())
      edges.push(edges[index] + BASE_WIDTH + (room * byteLength) / this.#largestBytes)
    return edges
  }

  #onPointer({ offsetX, offsetY }: PointerEvent): void {
    const row = Math.floor((this.#surface.top + offsetY) / BAND_HEIGHT)
    const column = this.#edgesOf(row).findIndex(edge => edge > this.#surface.left + offsetX) - 1
    if (column < 0 || offsetX < this.#labelWidth || (row === this.#selected.row && column === this.#selected.column))
      return
    this.#selected = { row, column }
    this.#surface.redraw()
  }

  #onKey(event: KeyboardEvent): void {
    const next = afterKey(event, this.#selected, Math.floor(this.#surface.height / BAND_HEIGHT))
    if (!next) return
    const edges = this.#edgesOf(this.#selected.row)
    const row = clamp(next.row, this.#engine.overview.rowGroupCount - 1)
    const column = next.column === this.#selected.column ? next.column : clamp(next.column, edges.length - 2)
    const [left = edges[0], right = left] = edges.slice(column)
    this.#selected = { row, column }
    this.#surface.reveal(left - edges[0], row * BAND_HEIGHT, right, (row + 1) * BAND_HEIGHT)
    this.#surface.redraw()
  }

  #draw(): void {
    const { top, left, width, height } = this.#surface
    const { rowGroupCount } = this.#engine.overview
    const first = Math.floor(top / BAND_HEIGHT)
    const count = Math.min(Math.ceil((top + height) / BAND_HEIGHT), rowGroupCount) - first
    const bands = Array.from({ length: count }, (_, index) => this.#bandAt(first + index))
    const mostPieces = Math.max(0, ...bands.map(band => band?.pieces.length ?? 0))
    if (mostPieces > 0) this.#fullWidth = Math.max(width, this.#labelWidth + MARGIN + 3 * BASE_WIDTH * mostPieces)
    this.#surface.resize(this.#fullWidth, rowGroupCount * BAND_HEIGHT)
    const painter = new Painter(this.#canvas, { width, height, top: first * BAND_HEIGHT - top }, !!this.#where)
    for (const [index, band] of bands.entries()) {
      const edges = this.#edgesOf(first + index).map(edge => edge - left)
      painter.paint(band, edges, first + index === this.#selected.row ? this.#selected.column : undefined)
    }
    this.#describeSelection()
  }

  #describeSelection(): void {
    const cell = this.#selected
    const band = this.#bands.get(cell.row)
    if (cell === this.#described || !band?.pieces[cell.column]) return
    this.#described = cell
    const where = this.#where ?? ''
    this.#ask(async signal => {
      const chunk = await this.#engine.ask('chunk', { where, band: cell.row, piece: cell.column }, { signal })
      if (cell !== this.#selected) return
      const title = element('h3', {}, chunk.title, ' ', quiet(chunk.place))
      this.#details.replaceChildren(title, facts([['Filter', where && fateOf(band)], ...chunk.facts]))
    })
  }
}
