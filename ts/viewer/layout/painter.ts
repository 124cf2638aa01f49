// Paints the bands of the layout on a canvas.
import { showCount, showSize } from '../../display/text.js'
import { sum } from '../../support/sum.js'
import type { Band } from '../engine/protocol.js'
import { READ, shadeOf } from './shades.js'

export const BAND_HEIGHT = 26
export const MARGIN = 12
const HATCH_PIXELS = 7
const PIECE_HEIGHT = BAND_HEIGHT - 4

export const storedBytes = (band: Band): number => sum(band.pieces, piece => piece.byteLength)

/** A narrow window has room only for the number of a row group, and for whether it is read. */
export const labelWidthOf = (width: number, isFiltered: boolean): number =>
  (width < 600 ? 52 : 210) + (isFiltered ? 56 : 0)

export class Painter {
  readonly #context: CanvasRenderingContext2D
  readonly #style: CSSStyleDeclaration
  readonly #width: number
  readonly #isFiltered: boolean
  readonly #hatch: CanvasPattern

  /** Clears the canvas. The first band starts at `top`. */
  constructor(canvas: HTMLCanvasElement, size: { width: number; height: number; top: number }, isFiltered: boolean) {
    Object.assign(canvas, { width: size.width * devicePixelRatio, height: size.height * devicePixelRatio })
    this.#context = canvas.getContext('2d') as CanvasRenderingContext2D
    this.#style = getComputedStyle(canvas)
    this.#width = size.width
    this.#isFiltered = isFiltered
    this.#hatch = this.#makeHatch()
    this.#context.font = `11px ${this.#style.fontFamily}`
    this.#context.textBaseline = 'middle'
    this.#context.scale(devicePixelRatio, devicePixelRatio)
    this.#context.translate(0, size.top)
  }

  /** Moves on to the next band. `edges` are where the pieces start in the window, and where the last ends. */
  paint(band: Band | undefined, edges: number[], selected: number | undefined): void {
    if (band) {
      for (const index of band.pieces.keys()) {
        const [start, end] = [Math.round(edges[index]), Math.round(edges[index + 1]) - 2]
        if (end > 0 && start < this.#width) this.#paintPiece(band, index, start, end - start, index === selected)
      }
      this.#paintLabel(band)
    }
    this.#context.translate(0, BAND_HEIGHT)
  }

  #colour(name: string): string {
    return this.#style.getPropertyValue(name)
  }

  #makeHatch(): CanvasPattern {
    const tile = new OffscreenCanvas(HATCH_PIXELS, HATCH_PIXELS)
    const context = tile.getContext('2d') as OffscreenCanvasRenderingContext2D
    context.strokeStyle = this.#colour('--hatch')
    context.stroke(new Path2D(`M0 ${HATCH_PIXELS}L${HATCH_PIXELS} 0`))
    return this.#context.createPattern(tile, 'repeat') as CanvasPattern
  }

  #paintPiece(band: Band, index: number, start: number, size: number, isSelected: boolean): void {
    const context = this.#context
    const piece = band.pieces[index]
    const { colour } = shadeOf(band, piece, this.#isFiltered)
    context.fillStyle = colour ? this.#colour(colour) : this.#hatch
    // Neighbours of one colour differ in tone, so that the eye can follow a column down.
    context.globalAlpha = index % 2 === 0 ? 1 : 0.8
    context.fillRect(start, 2, size, PIECE_HEIGHT)
    context.globalAlpha = 1
    context.fillStyle = this.#colour(READ.colour)
    for (const [from, length] of piece.readShares ?? [])
      context.fillRect(start + from * size, 2, Math.max(length * size, 1), PIECE_HEIGHT)
    context.fillStyle = this.#colour('--on-wood')
    context.textAlign = 'left'
    if (colour && context.measureText(piece.name).width < size - 8)
      context.fillText(piece.name, start + 5, BAND_HEIGHT / 2)
    if (colour && !isSelected) return
    context.strokeStyle = this.#colour(isSelected ? '--ink' : '--hatch')
    context.lineWidth = isSelected ? 2 : 1
    context.strokeRect(start + 0.5, 2.5, size - 1, PIECE_HEIGHT - 1)
  }

  #paintLabel(band: Band): void {
    const context = this.#context
    const [end, middle] = [labelWidthOf(this.#width, this.#isFiltered), BAND_HEIGHT / 2]
    context.clearRect(0, 0, end - 1, BAND_HEIGHT)
    context.fillStyle = this.#colour(this.#isFiltered && !band.skippedBy ? '--ink' : '--quiet')
    context.textAlign = 'left'
    context.fillText(showCount(band.index), MARGIN, middle)
    context.textAlign = 'right'
    if (this.#isFiltered) context.fillText(band.skippedBy ? 'skipped' : 'read', end - 10, middle)
    if (labelWidthOf(this.#width, false) < 200) return
    context.fillText(`${showCount(band.rowCount)} rows`, 140, middle)
    context.fillText(showSize(storedBytes(band)), 200, middle)
  }
}
