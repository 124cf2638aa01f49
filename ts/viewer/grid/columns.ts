// Which columns are shown, and how wide.
import { isNumeric, typeName } from '../../display/fields.js'
import type { Field } from '../../index.js'
import { sum } from '../../support/sum.js'
import type { CellText } from '../engine/protocol.js'

/** Of the grid's font, in any of the families that the style sheet names. */
const CHARACTER_WIDTH = 7.6
const CELL_PADDING = 26
/** For the sort mark and the profile button. */
const HEADING_CHARACTERS = 5
const NAME_CHARACTERS = 28
/** Text is cut at this width, unless the window has room to spare. */
const TEXT_CHARACTERS = 44
const MIN_WIDTH = 56

export const widthOf = (characters: number): number => Math.ceil(characters * CHARACTER_WIDTH) + CELL_PADDING

/** East Asian characters take about two places, and emoji have two units already. */
const lengthOf = (text: string): number =>
  text.length + (text.match(/[\u1100-\u115f\u2e80-\ud7a3\uff00-\uff60]/g)?.length ?? 0)

export class Columns {
  readonly fields: Field[]
  /** Positions in the schema, ascending. */
  shown: number[]
  /** What the longest value so far needs. It only grows, so that the columns settle. */
  readonly #needed: number[]
  readonly #chosen = new Map<number, number>()

  constructor(fields: Field[]) {
    this.fields = fields
    this.shown = [...fields.keys()]
    this.#needed = fields.map(field =>
      widthOf(Math.max(Math.min(lengthOf(field.name), NAME_CHARACTERS) + HEADING_CHARACTERS, typeName(field).length)),
    )
  }

  fit(column: number, cells: CellText[]): void {
    const longest = cells.reduce((most, { text, kind }) => (kind ? most : Math.max(most, lengthOf(text))), 0)
    this.#needed[column] = Math.max(this.#needed[column], widthOf(longest))
  }

  /** Without a width, the column fits its values again. */
  resize(column: number, width?: number): void {
    if (width === undefined) this.#chosen.delete(column)
    else this.#chosen.set(column, Math.max(width, MIN_WIDTH))
  }

  /** Where each shown column starts, and where the last ends. Columns that are cut share what is left of the window. */
  edges(start: number, windowWidth: number): number[] {
    const widths = this.shown.map(column => {
      const most = isNumeric(this.fields[column]) ? Infinity : Math.min(widthOf(TEXT_CHARACTERS), windowWidth - start)
      return this.#chosen.get(column) ?? Math.max(Math.min(this.#needed[column], most), MIN_WIDTH)
    })
    const lacks = this.shown.map((column, at) => (this.#chosen.has(column) ? 0 : this.#needed[column] - widths[at]))
    const spare = Math.max(windowWidth - start - sum(widths, width => width), 0)
    const share = Math.min(spare / (sum(lacks, lack => lack) || 1), 1)
    const edges = [start]
    for (const [at, width] of widths.entries()) edges.push(edges[at] + width + Math.floor(lacks[at] * share))
    return edges
  }
}
