// The rows that pass a filter. One scan goes on as far as the view needs, and only its latest rows are kept.
import type { Column, Filter, ParquetFile, Table } from '../index.js'
import type { Listener, Rows } from './blocks.js'
import type { Cell } from './surface.js'

const BATCH_ROWS = 1000
const AHEAD_ROWS = 2000
const KEPT_CELLS = 1_000_000

interface Scan {
  stop: AbortController
  batches: AsyncGenerator<Table>
  kept: { start: number; table: Table }[]
  /** The numbers of the first match that is kept, and of the next to be found. */
  start: number
  end: number
  isBusy: boolean
  isOver: boolean
}

export class Matches implements Rows {
  count = 0
  isCounted = false
  readonly #file: ParquetFile
  readonly #filter: Filter
  readonly #listener: Listener
  readonly #keptRows: number
  #scan: Scan
  #wantedEnd = AHEAD_ROWS

  constructor(file: ParquetFile, filter: Filter, listener: Listener, closed: AbortSignal) {
    this.#file = file
    this.#filter = filter
    this.#listener = listener
    this.#keptRows = Math.max(Math.floor(KEPT_CELLS / file.schema.fields.length), 2 * (AHEAD_ROWS + BATCH_ROWS))
    this.#scan = this.#scanFrom(0)
    closed.addEventListener('abort', () => this.#stop())
    this.#advance(this.#scan)
  }

  find({ row, column }: Cell): { column: Column; index: number } | undefined {
    const batch = this.#scan.kept.find(({ start, table }) => row >= start && row < start + table.numRows)
    return batch && { column: batch.table.column(column), index: row - batch.start }
  }

  want(first: Cell, last: Cell): void {
    this.#wantedEnd = last.row + AHEAD_ROWS
    if (first.row < this.#scan.start) {
      this.#stop()
      // Well before the view, so that scrolling on upwards does not start yet another scan.
      this.#scan = this.#scanFrom(Math.max(first.row - Math.floor(this.#keptRows / 2), 0))
    }
    this.#advance(this.#scan)
  }

  #scanFrom(offset: number): Scan {
    const stop = new AbortController()
    const batches = this.#file.batches({ filter: this.#filter, offset, batchRows: BATCH_ROWS, signal: stop.signal })
    return { stop, batches, kept: [], start: offset, end: offset, isBusy: false, isOver: false }
  }

  #stop(): void {
    this.#scan.isOver = true
    this.#scan.stop.abort()
    this.#scan.batches.return(undefined).catch(this.#listener.onError)
  }

  async #advance(scan: Scan): Promise<void> {
    if (scan.isBusy) return
    scan.isBusy = true
    try {
      while (!scan.isOver && scan.end < this.#wantedEnd) {
        const next = await scan.batches.next()
        if (scan.isOver) return
        if (next.done) scan.isOver = this.isCounted = true
        else this.#keep(scan, next.value)
        this.#listener.onCount()
      }
    } catch (error) {
      if (!scan.isOver) this.#listener.onError(error)
      scan.isOver = true
    }
    scan.isBusy = false
  }

  #keep(scan: Scan, table: Table): void {
    scan.kept.push({ start: scan.end, table })
    scan.end += table.numRows
    while (scan.end - scan.start > this.#keptRows) {
      scan.kept.shift()
      scan.start = scan.kept[0].start
    }
    this.count = Math.max(this.count, scan.end)
    // Batches on the way to a distant row are not worth measuring.
    if (scan.kept.length === 1 || scan.end >= this.#wantedEnd) this.#listener.onLoad(table, 0)
  }
}
