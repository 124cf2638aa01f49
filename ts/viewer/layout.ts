// The picture of a file: a band for each row group, a piece for each column chunk. Only the bands in view are parsed.

import { showCount, showSize } from '../display/text.js'
import type { RowGroupMetadata } from '../index.js'
import { sum } from '../support/sum.js'
import { chunkDetails, chunkName } from './chunk-details.js'
import { type Colouring, READ, type Shade } from './colouring.js'
import { element, panel, quiet } from './dom.js'
import { afterKey, type Cell, clamp, Surface } from './surface.js'

const BAND_HEIGHT = 22
const LABEL_WIDTH = 200
const MARGIN = 12
/** Added to every piece, so that the smallest can be seen and pointed at. */
const BASE_WIDTH = 5

const storedBytes = (group: RowGroupMetadata): number => sum(group.columns, chunk => chunk.compressedBytes)

function legendEntry({ label, colour }: Shade): HTMLElement {
  const swatch = element('i')
  swatch.style.background = `var(${colour})`
  return element('li', {}, swatch, label)
}

export class Layout {
  readonly element: HTMLElement
  readonly #rowGroups: RowGroupMetadata[]
  #colouring: Colouring
  readonly #legend = element('ul', { class: 'legend quiet' })
  readonly #surface: Surface
  readonly #canvas = element('canvas')
  readonly #details = element('div', { class: 'details', 'aria-live': 'polite' })
  /** Of the row groups seen so far. It sets the scale. */
  #largestBytes = 1
  #fullWidth = 0
  #selected: Cell = { row: 0, column: 0 }

  constructor(rowGroups: RowGroupMetadata[], colouring: Colouring, closed: AbortSignal) {
    this.#rowGroups = rowGroups
    this.#colouring = colouring
    const attributes = { role: 'application', 'aria-label': 'Column chunks. The arrow keys move between them.' }
    this.#surface = new Surface(attributes, () => this.#draw(), closed)
    this.#surface.window.append(this.#canvas)
    this.#surface.element.addEventListener('keydown', event => this.#onKey(event))
    this.#canvas.addEventListener('pointermove', event => this.#onPointer(event))
    this.#canvas.addEventListener('pointerdown', event => this.#onPointer(event))
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#surface.redraw(), {
      signal: closed,
    })
    const body = element('div', { class: 'picture' }, this.#surface.element, this.#details)
    this.element = panel('layout', 'Layout', [quiet('Row groups and their column chunks, by size'), this.#legend], body)
    this.#details.append(quiet('This file has no column chunks.'))
    this.recolour(colouring)
  }

  recolour(colouring: Colouring): void {
    this.#colouring = colouring
    this.#legend.replaceChildren(...colouring.legend.map(legendEntry))
    this.#select(this.#selected)
  }

  /** Where each piece of a band starts, and where the last ends. */
  #edgesOf(rowGroup: number): number[] {
    const { columns } = this.#rowGroups[rowGroup]
    const room = this.#fullWidth - LABEL_WIDTH - MARGIN - columns.length * BASE_WIDTH
    const edges = [LABEL_WIDTH]
    for (const [index, { compressedBytes }] of columns.entries()) {
      edges.push(edges[index] + BASE_WIDTH + (room * compressedBytes) / this.#largestBytes)
    }
    return edges
  }

  #select(cell: Cell): void {
    const chunk = this.#rowGroups[cell.row]?.columns[cell.column]
    if (!chunk) return
    this.#selected = cell
    this.#details.replaceChildren(...chunkDetails(chunk, cell.row, this.#colouring.describe?.(chunk, cell)))
    this.#surface.redraw()
  }

  #onPointer({ offsetX, offsetY }: PointerEvent): void {
    const row = Math.floor((this.#surface.top + offsetY) / BAND_HEIGHT)
    if (!this.#rowGroups[row] || offsetX < LABEL_WIDTH) return
    const column = this.#edgesOf(row).findIndex(edge => edge > this.#surface.left + offsetX) - 1
    if (row !== this.#selected.row || column !== this.#selected.column) this.#select({ row, column })
  }

  #onKey(event: KeyboardEvent): void {
    const next = afterKey(event, this.#selected, Math.floor(this.#surface.height / BAND_HEIGHT))
    if (!next || this.#rowGroups.length === 0) return
    const row = clamp(next.row, this.#rowGroups.length - 1)
    const column = clamp(next.column, this.#rowGroups[row].columns.length - 1)
    const [left, right = left] = this.#edgesOf(row).slice(column)
    this.#surface.reveal(left - LABEL_WIDTH, row * BAND_HEIGHT, right, (row + 1) * BAND_HEIGHT)
    this.#select({ row, column })
  }

  #draw(): void {
    const { top, width, height } = this.#surface
    const first = Math.floor(top / BAND_HEIGHT)
    const visible = this.#rowGroups.slice(first, Math.ceil((top + height) / BAND_HEIGHT))
    this.#largestBytes = Math.max(this.#largestBytes, ...visible.map(storedBytes))
    const fullWidth = Math.max(width, LABEL_WIDTH + MARGIN + 3 * BASE_WIDTH * (visible[0]?.columns.length ?? 0))
    if (fullWidth !== this.#fullWidth) this.#surface.resize(fullWidth, this.#rowGroups.length * BAND_HEIGHT)
    this.#fullWidth = fullWidth

    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio })
    const context = this.#canvas.getContext('2d')
    if (!context) return
    const style = getComputedStyle(this.#canvas)
    context.font = `11px ${style.fontFamily}`
    context.textBaseline = 'middle'
    context.scale(devicePixelRatio, devicePixelRatio)
    context.translate(0, first * BAND_HEIGHT - top)
    for (const index of visible.keys()) {
      this.#drawPieces(context, style, first + index)
      this.#drawLabel(context, style, first + index)
      context.translate(0, BAND_HEIGHT)
    }
  }

  #drawPieces(context: CanvasRenderingContext2D, style: CSSStyleDeclaration, rowGroup: number): void {
    const { left, width } = this.#surface
    const edges = this.#edgesOf(rowGroup).map(edge => Math.round(edge - left))
    context.textAlign = 'left'
    for (const [index, chunk] of this.#rowGroups[rowGroup].columns.entries()) {
      const start = edges[index]
      const size = edges[index + 1] - start - 2
      if (start + size < LABEL_WIDTH || start > width) continue
      const cell = { row: rowGroup, column: index }
      context.fillStyle = style.getPropertyValue(this.#colouring.shadeOf(chunk, cell).colour)
      // Neighbours of one colour differ in tone, so that the eye can follow a column down.
      context.globalAlpha = index % 2 === 0 ? 1 : 0.8
      context.fillRect(start, 1, size, BAND_HEIGHT - 2)
      context.globalAlpha = 1
      context.fillStyle = style.getPropertyValue(READ.colour)
      const scale = size / chunk.compressedBytes
      for (const { byteOffset, byteLength } of this.#colouring.readRangesOf?.(cell) ?? []) {
        context.fillRect(
          start + (byteOffset - chunk.byteOffset) * scale,
          1,
          Math.max(byteLength * scale, 1),
          BAND_HEIGHT - 2,
        )
      }
      context.fillStyle = style.getPropertyValue('--on-wood')
      const name = chunkName(chunk)
      if (size > 24 && context.measureText(name).width < size - 8) context.fillText(name, start + 5, BAND_HEIGHT / 2)
      if (rowGroup !== this.#selected.row || index !== this.#selected.column) continue
      context.strokeStyle = style.getPropertyValue('--ink')
      context.lineWidth = 2
      context.strokeRect(start, 1, size, BAND_HEIGHT - 2)
    }
  }

  #drawLabel(context: CanvasRenderingContext2D, style: CSSStyleDeclaration, rowGroup: number): void {
    const group = this.#rowGroups[rowGroup]
    context.clearRect(0, 0, LABEL_WIDTH - 1, BAND_HEIGHT)
    context.fillStyle = style.getPropertyValue('--quiet')
    context.fillText(showCount(rowGroup), MARGIN, BAND_HEIGHT / 2)
    context.textAlign = 'right'
    context.fillText(`${showCount(group.numRows)} rows`, LABEL_WIDTH - 70, BAND_HEIGHT / 2)
    context.fillText(showSize(storedBytes(group)), LABEL_WIDTH - 10, BAND_HEIGHT / 2)
  }
}
