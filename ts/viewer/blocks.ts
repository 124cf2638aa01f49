// The cells in view, read in blocks of rows and columns.
import type { Column, ParquetFile, Table } from '../index.js'
import type { Cell } from './surface.js'

const BLOCK_ROWS = 1000
const BLOCK_COLUMNS = 8
const KEPT_BLOCKS = 32
/** Blocks that a dragged scroll bar only passes are not read at all. */
const SETTLE_MILLISECONDS = 40

interface Block {
  reading: AbortController
  table?: Table
}

/** What a grid shows. */
export interface Rows {
  /** Of the rows found so far. */
  readonly count: number
  readonly isCounted: boolean
  /** Undefined until the cell has arrived. */
  find(cell: Cell): { column: Column; index: number } | undefined
  want(first: Cell, last: Cell): void
}

export interface Listener {
  onCount(): void
  onLoad(table: Table, firstColumn: number): void
  onError(error: unknown): void
}

const cornerOf = ({ row, column }: Cell): Cell => ({
  row: row - (row % BLOCK_ROWS),
  column: column - (column % BLOCK_COLUMNS),
})

const keyOf = ({ row, column }: Cell): string => `${row} ${column}`

export class Blocks implements Rows {
  readonly count: number
  readonly isCounted = true
  readonly #file: ParquetFile
  readonly #listener: Listener
  /** The least recently wanted first. */
  readonly #blocks = new Map<string, Block>()

  constructor(file: ParquetFile, listener: Listener, closed: AbortSignal) {
    this.count = file.numRows
    this.#file = file
    this.#listener = listener
    closed.addEventListener('abort', () => {
      for (const block of this.#blocks.values()) block.reading.abort()
    })
  }

  find(cell: Cell): { column: Column; index: number } | undefined {
    const corner = cornerOf(cell)
    const table = this.#blocks.get(keyOf(corner))?.table
    return table && { column: table.column(cell.column - corner.column), index: cell.row - corner.row }
  }

  /** Reads what is missing from `first` to `last`, and abandons every other read. */
  want(first: Cell, last: Cell): void {
    const wanted = new Set<Block>()
    const start = cornerOf(first)
    for (let row = start.row; row <= last.row; row += BLOCK_ROWS) {
      for (let column = start.column; column <= last.column; column += BLOCK_COLUMNS) {
        const key = keyOf({ row, column })
        const block = this.#blocks.get(key) ?? this.#start({ row, column })
        this.#blocks.delete(key)
        this.#blocks.set(key, block)
        wanted.add(block)
      }
    }
    // A block that failed has no table either, so it is tried again when it next comes into view.
    for (const [key, block] of this.#blocks) {
      if (wanted.has(block) || (block.table && this.#blocks.size <= KEPT_BLOCKS)) continue
      block.reading.abort()
      this.#blocks.delete(key)
    }
  }

  #start({ row, column }: Cell): Block {
    const block: Block = { reading: new AbortController() }
    const { signal } = block.reading
    const length = Math.min(BLOCK_COLUMNS, this.#file.schema.fields.length - column)
    const columns = Array.from({ length }, (_, index) => column + index)
    setTimeout(async () => {
      try {
        block.table = await this.#file.read({ offset: row, limit: BLOCK_ROWS, columns, signal })
        this.#listener.onLoad(block.table, column)
      } catch (error) {
        if (!signal.aborted) this.#listener.onError(error)
      }
    }, SETTLE_MILLISECONDS)
    return block
  }
}
