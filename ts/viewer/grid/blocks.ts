// The cells in view, asked for in blocks of rows and columns.
import type { Block, CellText, Engine, Query } from '../engine/protocol.js'
import type { Cell } from '../ui/surface.js'

const BLOCK_COLUMNS = 8
const KEPT_BLOCKS = 48
/** Blocks that a dragged scroll bar only passes are not read at all. */
const SETTLE_MILLISECONDS = 40
const NOT_READ: CellText = { text: 'These rows could not be read.', kind: 'fault' }

/** The rows that a grid shows. */
export interface Listing {
  query: Query
  count: number
}

interface Entry {
  reading: AbortController
  block?: Block
  hasFailed?: boolean
}

interface Listener {
  onLoad(columns: number[], block?: Block): void
  onError(error: unknown): void
}

/** The further rows lie apart, the more pages each of them costs. */
const blockRowsOf = ({ where, sort }: Query): number => (sort ? 64 : where ? 256 : 1024)

/** Its cells' `column` counts the columns that are shown. */
export class Blocks {
  readonly #engine: Engine
  readonly #listing: Listing
  readonly #columns: number[]
  readonly #listener: Listener
  readonly #blockRows: number
  /** The least recently wanted first. */
  readonly #entries = new Map<string, Entry>()

  constructor(engine: Engine, listing: Listing, columns: number[], listener: Listener) {
    this.#engine = engine
    this.#listing = listing
    this.#columns = columns
    this.#listener = listener
    this.#blockRows = blockRowsOf(listing.query)
  }

  /** Undefined until the cell has arrived. */
  textAt(cell: Cell): CellText | undefined {
    const { block, hasFailed } = this.#entries.get(this.#keyOf(cell)) ?? {}
    return hasFailed ? NOT_READ : block?.columns[cell.column % BLOCK_COLUMNS][cell.row % this.#blockRows]
  }

  /** Where the cell's row is stored. */
  originAt(cell: Cell): { row: number; file?: string } | undefined {
    const block = this.#entries.get(this.#keyOf(cell))?.block
    const index = cell.row % this.#blockRows
    return block && { row: block.rows[index], file: block.files?.[index] }
  }

  /** Asks for what is missing from `first` to `last`, and abandons every other read. */
  want(first: Cell, last: Cell): void {
    const wanted = new Set<Entry>()
    for (let row = first.row - (first.row % this.#blockRows); row <= last.row; row += this.#blockRows) {
      for (let column = first.column - (first.column % BLOCK_COLUMNS); column <= last.column; column += BLOCK_COLUMNS) {
        const key = this.#keyOf({ row, column })
        const entry = this.#entries.get(key) ?? this.#start({ row, column })
        this.#entries.delete(key)
        this.#entries.set(key, entry)
        wanted.add(entry)
      }
    }
    // A block that failed is dropped too, so it is tried again when it next comes into view.
    for (const [key, entry] of this.#entries) {
      if (wanted.has(entry) || (entry.block && this.#entries.size <= KEPT_BLOCKS)) continue
      entry.reading.abort()
      this.#entries.delete(key)
    }
  }

  close(): void {
    for (const { reading } of this.#entries.values()) reading.abort()
  }

  #keyOf({ row, column }: Cell): string {
    return `${Math.floor(row / this.#blockRows)} ${Math.floor(column / BLOCK_COLUMNS)}`
  }

  #start({ row: start, column }: Cell): Entry {
    const entry: Entry = { reading: new AbortController() }
    const { signal } = entry.reading
    const { query, count } = this.#listing
    const columns = this.#columns.slice(column, column + BLOCK_COLUMNS)
    const question = { query, start, count: Math.min(this.#blockRows, count - start), columns }
    const read = async (): Promise<void> => {
      try {
        signal.throwIfAborted()
        entry.block = await this.#engine.ask('block', question, { signal })
      } catch (error) {
        entry.hasFailed = true
        if (!signal.aborted) this.#listener.onError(error)
      }
      if (!signal.aborted) this.#listener.onLoad(columns, entry.block)
    }
    setTimeout(read, start === 0 ? 0 : SETTLE_MILLISECONDS)
    return entry
  }
}
